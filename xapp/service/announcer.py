"""Events are stored, then announced, on a thread of their own.

An event that deserves a notification commits together with the state of its cell. After a crash the engine
therefore comes back with every incident that anyone was told of: none is lost, and none opens a second time.
"""

import dataclasses
import logging
import threading
from collections.abc import Callable, Iterable

from xapp.detect.incident import Event, HistoryEntry, Incident
from xapp.service.groups import Groups
from xapp.service.threads import Worker
from xapp.store import IncidentQuery, Store
from xapp.store.snapshots import Snapshot, save_snapshot

UPDATE_EVERY_S = 1.0  # what deserves no notification waits this long, to share a commit

log = logging.getLogger(__name__)


class Announcer:
    def __init__(self, store: Store, before_storing: Callable[[Event], None]) -> None:
        self._before_storing = before_storing
        self.listeners: list[Callable[[Event], None]] = []
        self.worker = Worker("announcer", self.flush, UPDATE_EVERY_S)
        self._store = store
        self._groups = Groups()
        self._events: dict[object, Event] = {}
        self._snapshots: dict[str, Snapshot] = {}
        self._lock = threading.Lock()
        self._flushing = threading.RLock()

    def add(self, events: Iterable[Event], snapshots: Iterable[Snapshot]) -> None:
        urgent = False
        with self._lock:
            for event in events:
                # Only an incident's latest refresh is kept, so a slow disk cannot make this grow with time.
                self._events.pop(event.incident.id, None)
                self._events[event.incident.id if event.type == "updated" else object()] = event
                urgent |= event.type != "updated"
            self._snapshots |= {snapshot.cell: snapshot for snapshot in snapshots}
        if urgent:
            self.worker.wake()

    def flush(self) -> None:
        with self._flushing:
            with self._lock:
                events, self._events = list(self._events.values()), {}
                snapshots, self._snapshots = self._snapshots, {}
            with self._store.transaction():
                for event in events:
                    self._before_storing(event)
                    self._store.save_incident(event.incident, self._group_of(event.incident))
                while snapshots:
                    save_snapshot(self._store, snapshots.popitem()[1])
            if events:
                self._store.settle()
            for event in events:
                self._announce(event)

    def close_abandoned(self, is_ours: Callable[[str], bool], now: float) -> None:
        """Close what the store has open but the engine does not, because the cell's state could not be restored."""
        with self._flushing:
            self.flush()
            for record in self._store.each_incident(IncidentQuery(open=True)):
                if record.id in self._groups or not is_ours(record.cell):
                    continue
                if incident := self._store.full_incident(record.id):
                    entry = HistoryEntry(now, incident.kind, "The cell's state was lost in a restart.")
                    closed = dataclasses.replace(
                        incident,
                        revision=incident.revision + 1,
                        closed_at=max(now, incident.opened_at),
                        history=[*incident.history, entry],
                    )
                    self._store.save_incident(closed)
                    self._announce(Event("closed", now, closed))

    def _group_of(self, incident: Incident) -> str:
        if incident.id not in self._groups and (record := self._store.incident(incident.id)):
            self._groups.resume(record)
        return self._groups.assign(incident)

    def _announce(self, event: Event) -> None:
        incident = event.incident
        if event.type != "updated":
            level = logging.WARNING if incident.kind != "degradation" and event.type != "closed" else logging.INFO
            context = {"cell": incident.cell, "incident": incident.id, "kind": incident.kind}
            log.log(level, "%s on %s %s", incident.kind, incident.cell, event.type, extra={"mdc": context})
        for listener in self.listeners:
            try:
                listener(event)
            except Exception:
                log.exception("a listener failed on incident %s", incident.id)
