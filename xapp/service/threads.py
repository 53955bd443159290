"""A background loop that survives its own errors."""

import logging
import threading
from collections.abc import Callable

STOP_WAIT_S = 5.0

log = logging.getLogger(__name__)


class Worker:
    """Calls `step` at the start, then every `period_s` and whenever it is woken."""

    def __init__(self, name: str, step: Callable[[], object], period_s: float) -> None:
        self._step = step
        self._period_s = period_s
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.stopping = False
        self.problem: str | None = None  # of the latest step

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, wait_s: float = STOP_WAIT_S) -> None:
        self.stopping = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(wait_s)

    def _run(self) -> None:
        while not self.stopping:
            try:
                self._step()
                self.problem = None
            except Exception as error:
                problem = f"{self._thread.name} failed: {error!r}"
                if problem != self.problem and not self.stopping:
                    log.exception(problem)
                self.problem = problem
            self._woken.wait(self._period_s)
            self._woken.clear()
