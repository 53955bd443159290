"""The store's background work: the heartbeat, retention, the Redis mirror and recovery from a full disk."""

import time
from collections.abc import Callable

from xapp.service.clock import Clock
from xapp.service.part import PartStatus
from xapp.service.threads import Worker
from xapp.store import Store
from xapp.store.uptime import HEARTBEAT_S, UptimeLog

STEP_S = 0.5
PRUNE_EVERY_S = 600.0
PRUNE_FIRST_AFTER_S = 30.0


class Upkeep:
    name = "store"

    def __init__(self, store: Store, instance: str, clock: Clock, also: Callable[[], None]) -> None:
        self._store = store
        self._clock = clock
        self._also = also
        self._uptime = UptimeLog(store, instance, clock.now())
        self._beat_at = 0.0
        self._prune_at = time.monotonic() + PRUNE_FIRST_AFTER_S
        self._workers = [Worker("upkeep", self._step, STEP_S)]
        if store.mirror:  # on its own thread, because a Redis that is down takes seconds to say so
            self._workers.append(Worker("redis", store.mirror.sync, STEP_S))

    def start(self) -> None:
        for worker in self._workers:
            worker.start()

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._uptime.beat(self._clock.now())

    def status(self) -> PartStatus:
        problems = [*self._store.problems(), *(worker.problem for worker in self._workers if worker.problem)]
        return PartStatus("; ".join(problems) or None)

    def _step(self) -> None:
        now = self._clock.now()
        if now >= self._beat_at:
            self._beat_at = now + HEARTBEAT_S
            self._store.local.recover()
            self._uptime.beat(now)
        self._also()
        if time.monotonic() >= self._prune_at:
            self._prune_at = time.monotonic() + PRUNE_EVERY_S
            self._store.prune(now)
