"""Unix time that never jumps, whatever is done to the system clock."""

import threading
import time
from collections.abc import Callable
from typing import Protocol

SLEW = 0.1  # seconds of correction per second: too little to look like a gap or a burst of reports
TOLERATED_OFFSET_S = 2.0
LONGEST_HEAD_START_S = 86_400.0


class Clock(Protocol):
    def now(self) -> float: ...

    def problem(self) -> str | None: ...


class SteadyClock:
    """Runs on the monotonic clock and drifts towards the system's.

    `not_before` is the latest time of an earlier process, so that time does not run backwards over a restart either.
    One that is more than a day ahead came from a wrong clock, and is not carried on.
    """

    def __init__(
        self,
        not_before: float = 0.0,
        system: Callable[[], float] = time.time,
        monotonic: Callable[[], float] = time.monotonic,
    ) -> None:
        self._system = system
        self._monotonic = monotonic
        self._lock = threading.Lock()
        self._read_at = monotonic()
        self._now = system()
        if 0 < not_before - self._now < LONGEST_HEAD_START_S:
            self._now = not_before

    def now(self) -> float:
        with self._lock:
            read_at = self._monotonic()
            elapsed, self._read_at = read_at - self._read_at, read_at
            self._now += elapsed
            self._now += min(max(self._system() - self._now, -SLEW * elapsed), SLEW * elapsed)
            return self._now

    def problem(self) -> str | None:
        offset = self._system() - self.now()
        if abs(offset) < TOLERATED_OFFSET_S:
            return None
        return (
            f"the system clock was stepped and is {abs(offset):.0f} s {'ahead of' if offset > 0 else 'behind'} "
            f"the times on incidents. Detection is unaffected; the two agree again in {abs(offset) / SLEW:.0f} s"
        )
