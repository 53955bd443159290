"""Chunks of samples, and the ways to pace, buffer and cut a stream of them."""

import queue
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from xapp.errors import InputError
from xapp.spectrum.tuning import Tuning

MAX_MAGNITUDE = 1e10  # above any converter's count, and its square still fits a float32
_BACKLOG_S = 0.25
_BACKLOG_BYTES = 256 << 20


class Chunk(NamedTuple):
    tuning: Tuning
    position: int  # of its first sample in the stream; it skips the samples that are known to be lost
    samples: np.ndarray  # complex64, full scale at 1
    after_gap: bool = False

    @property
    def start_s(self) -> float:
        return self.position / self.tuning.sample_rate_hz


def check_values(values: np.ndarray, origin: str, remedy: str) -> None:
    if len(values) and not -MAX_MAGNITUDE <= values.min() <= values.max() <= MAX_MAGNITUDE:
        raise InputError(f"{origin} holds values that are not finite or absurdly large: {remedy}")


class Cutter:
    """Cuts chunks into pieces of one length. A piece never spans a gap."""

    def __init__(self, length: int):
        self._length = length
        self._held: list[np.ndarray] = []
        self._count = 0

    def restart(self) -> None:
        self._held, self._count = [], 0

    def cut(self, chunk: Chunk) -> Iterator[Chunk]:
        if chunk.after_gap:
            self.restart()
        used = 0
        while (missing := self._length - self._count) <= len(chunk.samples) - used:
            last, used = chunk.samples[used : used + missing], used + missing
            samples = np.concatenate([*self._held, last]) if self._held else last
            self.restart()
            yield Chunk(chunk.tuning, chunk.position + used - self._length, samples)
        if used < len(chunk.samples):
            self._held.append(chunk.samples[used:])
            self._count += len(chunk.samples) - used


def in_real_time(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Hold each chunk of a recording back until a radio would have received it."""
    due = time.monotonic()
    for chunk in chunks:
        due = max(due, time.monotonic() - _BACKLOG_S) + len(chunk.samples) / chunk.tuning.sample_rate_hz
        time.sleep(max(0.0, due - time.monotonic()))
        yield chunk


def in_background(chunks: Generator[Chunk | None, None, None]) -> Iterator[Chunk]:
    """Receive on a thread that does nothing else. If the reader falls behind, chunks are dropped and the gap marked.

    A live source yields None when nothing has come for a moment, which lets the thread see that it should stop.
    """
    waiting: queue.SimpleQueue[Chunk | Exception | None] = queue.SimpleQueue()
    stopping = threading.Event()
    taken = 0

    def receive() -> None:
        given, dropped = 0, False
        try:
            for chunk in chunks:
                if stopping.is_set():
                    break
                if chunk is None:
                    continue
                if given - taken > min(
                    _BACKLOG_S * chunk.tuning.sample_rate_hz, _BACKLOG_BYTES / chunk.samples.itemsize
                ):
                    dropped = True
                    continue
                waiting.put(chunk._replace(after_gap=chunk.after_gap or dropped))
                given, dropped = given + len(chunk.samples), False
            chunks.close()
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    thread = threading.Thread(target=receive, name="receive", daemon=True)
    thread.start()
    try:
        while (item := waiting.get()) is not None:
            if isinstance(item, Exception):
                raise item
            taken += len(item.samples)
            yield item
    finally:
        stopping.set()
        thread.join()
