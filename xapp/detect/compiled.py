"""How the per-report logic is compiled."""

import hashlib
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
_njit: Any = numba.njit  # its stub lacks the options used here

as_int = cast(Callable[[Any], int], np.int64)
"""numba compiles a callee again for each literal or narrower integer that it is given, unless told this way."""


def kernel(function: F) -> F:
    """A function that is only called from compiled code, which saves building its Python wrapper."""
    return cast(F, _njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")(function))


def entry(function: F) -> F:
    """A compiled function that Python calls, cached on disk."""
    return cast(F, _njit(cache=True, nogil=True, error_model="numpy")(function))


def fingerprint(*modules: ModuleType) -> int:
    """numba's cache misses edits to a callee in another file, but not a change in a closure: close over this."""
    source = "".join(inspect.getsource(module) for module in modules)
    return int.from_bytes(hashlib.sha256(source.encode()).digest()[:4])
