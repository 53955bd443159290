"""Shards answer for each other's cells, by publishing them in the store."""

import dataclasses
import threading
import time

from pydantic import TypeAdapter

from xapp.detect.status import CellStatus
from xapp.explain.explanation import Explanation
from xapp.store import Store
from xapp.store.store import plain

STATUSES = "cell-status"
EXPLANATIONS = "cell-explanations"
PUBLISH_EVERY_S = 10.0
STALE_AFTER_S = 35.0
CACHE_S = 1.0

_STATUS = TypeAdapter(CellStatus)
_EXPLANATION = TypeAdapter(Explanation)


class SharedCells:
    """Every shard's cells, as last published."""

    def __init__(self, store: Store, instance: str) -> None:
        self._store = store
        self._instance = instance
        self._published: dict[str, tuple[str, float]] = {}
        self._unwritten: dict[str, tuple[CellStatus, Explanation, float] | None] = {}
        self._cached: dict[str, tuple[str, CellStatus]] = {}
        self._cached_until = 0.0
        self._lock = threading.Lock()

    def is_due(self, status: CellStatus, now: float) -> bool:
        state, at = self._published.get(status.cell, (None, 0.0))
        return state != status.state or now - at > PUBLISH_EVERY_S

    def publish(self, status: CellStatus, explanation: Explanation, now: float) -> None:
        """For the detection thread; `write` does the slow part."""
        self._published[status.cell] = (status.state, now)
        self._unwritten[status.cell] = (status, explanation, now)

    def write(self) -> None:
        with self._store.transaction():
            while self._unwritten:
                cell, news = self._unwritten.popitem()
                if news is None:
                    self._store.delete(STATUSES, cell)
                    self._store.delete(EXPLANATIONS, cell)
                    continue
                status, explanation, at = news
                self._store.put(STATUSES, cell, {"shard": self._instance, "at": at, **plain(_STATUS, status)}, at)
                self._store.put(EXPLANATIONS, cell, plain(_EXPLANATION, explanation), at)

    def withdraw(self, cell: str) -> None:
        self._published.pop(cell, None)
        self._unwritten[cell] = None

    def elsewhere(self, now: float) -> dict[str, tuple[str, CellStatus]]:
        """The shard and status of each cell that another shard watches. One whose shard fell silent is `no_data`."""
        with self._lock:
            if time.monotonic() >= self._cached_until:
                self._cached = {
                    cell: (fields["shard"], _as_of(_STATUS.validate_python(fields), now - fields["at"]))
                    for cell, fields in self._store.items(STATUSES).items()
                    if fields["shard"] != self._instance
                }
                self._cached_until = time.monotonic() + CACHE_S
            return self._cached

    def explanation(self, cell: str) -> Explanation | None:
        fields = self._store.get(EXPLANATIONS, cell)
        return _EXPLANATION.validate_python(fields) if fields else None


def _as_of(status: CellStatus, age_s: float) -> CellStatus:
    return status if age_s < STALE_AFTER_S or status.incident_id else dataclasses.replace(status, state="no_data")
