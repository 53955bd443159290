"""Settings of the interpreter and the allocator, for a process whose job is to answer quickly for months."""

import ctypes
import gc
import platform
import sys

SWITCH_INTERVAL_S = 0.0005  # the longest that another thread keeps the interpreter from detection; Python's is 5 ms
M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8  # from glibc's malloc.h
RETURNED_FROM_BYTES = 1 << 20


def tune_process() -> None:
    """Call it after the imports, and before building anything that may be replaced."""
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.freeze()
    if platform.libc_ver()[0] == "glibc":
        # Left alone, glibc keeps the arrays that the engine has outgrown, and a heap of its own for each thread.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, RETURNED_FROM_BYTES)
        libc.mallopt(M_ARENA_MAX, 1)
