"""When the service was running. The gaps are time in which it saw nothing."""

import math

from xapp.store.store import Store

HEARTBEAT_S = 5.0
LONGEST_SPAN_S = 86_400.0  # so that retention, which goes by a span's end, can remove the old ones


def uptime(store: Store, since: float, until: float, instance: str = "0") -> list[tuple[float, float]]:
    """The spans of running within the period, in order. One that is still going ends at its last heartbeat."""
    spans: list[tuple[float, float]] = []
    for start, end in store.between(_collection(instance), since, until + 2 * LONGEST_SPAN_S):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], min(end, until))
        elif start < until:
            spans.append((max(start, since), min(end, until)))
    return spans


def last_heartbeat(store: Store, instance: str) -> float:
    return max((end for _, end in uptime(store, -math.inf, math.inf, instance)), default=0.0)


class UptimeLog:
    def __init__(self, store: Store, instance: str, now: float) -> None:
        self._store = store
        self._collection = _collection(instance)
        self._start = now

    def beat(self, now: float) -> None:
        self._store.put(self._collection, repr(self._start), (self._start, now), at=now)
        if now - self._start > LONGEST_SPAN_S:
            self._start = now


def _collection(instance: str) -> str:
    return f"uptime.{instance}"
