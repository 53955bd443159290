"""Notifications that are owed to one destination: stored first, then delivered in order until they are taken."""

import itertools
import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from xapp.service.part import Hub, PartStatus
from xapp.service.threads import Worker

CAPACITY = 2000
POLL_S = 0.1
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 10.0
STOP_WAIT_S = 1.0  # a delivery that hangs is abandoned, and repeated by the next process

log = logging.getLogger(__name__)


class Undeliverable(Exception):
    """The destination refuses this notification and always will."""


class Outbox:
    """Delivery is at least once: a crash just after it repeats one notification, under the same `id`."""

    def __init__(self, hub: Hub, name: str, deliver: Callable[[dict[str, Any]], None]) -> None:
        self.name = name
        self._store = hub.store
        self._collection = f"outbox.{name}.{hub.instance}"
        self._deliver = deliver
        self._lock = threading.Lock()
        self._owed = list(self._store.items(self._collection))
        # Numbered from the clock, so that a key is not used again while Redis remembers its deletion.
        self._numbers = itertools.count(max([time.time_ns(), *(int(key) + 1 for key in self._owed)]))
        self._retry_s = 0.0
        self._retry_at = 0.0
        self._problem: str | None = None
        self._counts = dict.fromkeys(("delivered", "retries", "refused", "dropped"), 0)
        self._worker = Worker(f"outbox-{name}", self._drain, POLL_S)

    def start(self) -> None:
        self._worker.start()

    def stop(self) -> None:
        self._worker.stop(STOP_WAIT_S)

    def status(self) -> PartStatus:
        return PartStatus(self._problem or self._worker.problem, self._counts | {"owed": len(self._owed)})

    def put(self, notification: dict[str, Any]) -> None:
        """Inside a store transaction, it is owed only if that commits."""
        key = f"{next(self._numbers):020}"
        with self._store.transaction():
            self._store.put(self._collection, key, notification)
            self._store.after_commit(lambda: self._owe(key))

    def _owe(self, key: str) -> None:
        with self._lock:
            self._owed.append(key)
            surplus, self._owed = self._owed[:-CAPACITY], self._owed[-CAPACITY:]
        for oldest in surplus:
            self._store.delete(self._collection, oldest)
            self._counts["dropped"] += 1
        self._worker.wake()

    def _drain(self) -> None:
        while self._owed and time.monotonic() >= self._retry_at and not self._worker.stopping:
            key = self._owed[0]
            self._store.settle()
            notification = self._store.get(self._collection, key)
            if notification is None or self._attempt(notification):
                self._store.delete(self._collection, key)
                self._store.settle()
                with self._lock:
                    self._owed = [owed for owed in self._owed if owed != key]

    def _attempt(self, notification: dict[str, Any]) -> bool:
        """Whether it is no longer owed."""
        try:
            self._deliver(notification)
        except Undeliverable as error:
            self._counts["refused"] += 1
            self._problem = f"{self.name} refused a notification: {error}"
            log.error(self._problem)
        except Exception as error:
            self._counts["retries"] += 1
            self._problem = f"cannot deliver to {self.name}: {str(error) or repr(error)}. It is kept and retried"
            if not self._retry_s:
                log.warning(self._problem)
            self._retry_s = min(max(2 * self._retry_s, FIRST_RETRY_S), LONGEST_RETRY_S)
            self._retry_at = time.monotonic() + self._retry_s
            return False
        else:
            self._counts["delivered"] += 1
            self._problem = None
        self._retry_s = 0.0
        return True
