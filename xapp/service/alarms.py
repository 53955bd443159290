"""Wires notifications into the service: stored incidents in, one outbox for each destination out."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from xapp.detect.incident import Event
from xapp.ric.alarms.manager import SYNC, AlarmManager
from xapp.ric.alarms.notice import Alarm
from xapp.ric.alarms.notifier import Decisions, Notifier
from xapp.ric.alarms.settings import AlarmSettings
from xapp.service.a1 import SUPPRESSION_REASONS, A1Part
from xapp.service.outbox import Outbox
from xapp.service.part import Hub, PartStatus
from xapp.service.threads import Worker
from xapp.store import IncidentQuery

STEP_PERIOD_S = 0.25
ALARM_MANAGER = "alarm_manager"
COUNTERS = ("raised", "updated", "cleared")

Destinations = Mapping[str, Callable[[dict[str, Any]], None]]


class AlarmsPart:
    name = "alarms"

    def __init__(self, hub: Hub, settings: AlarmSettings, a1: A1Part, destinations: Destinations) -> None:
        self._hub, self._settings, self._a1 = hub, settings, a1
        self._collection = f"alarms.{hub.instance}"
        self._manager: AlarmManager | None = None
        if settings.enabled:
            # Each shard is its own application there, so that none clears another's alarms.
            self._manager = AlarmManager(settings, "jamwatch" if hub.instance == "0" else f"jamwatch-{hub.instance}")
            destinations = {**destinations, ALARM_MANAGER: self._manager.deliver}
        self._outboxes = {name: Outbox(hub, name, deliver) for name, deliver in destinations.items()}
        self._heard: deque[tuple[str, str]] = deque()
        self._notifier: Notifier | None = None
        self._sync_at = 0.0
        self._counts = dict.fromkeys(COUNTERS, 0)
        self._worker = Worker("notifier", self._step, STEP_PERIOD_S)
        hub.listen(self._hear)

    def start(self) -> None:
        self._worker.start()
        for outbox in self._outboxes.values():
            outbox.start()

    def stop(self) -> None:
        self._worker.stop()
        for outbox in self._outboxes.values():
            outbox.stop()
        if self._manager:
            self._manager.close()

    def status(self) -> PartStatus:
        statuses = {name: outbox.status() for name, outbox in self._outboxes.items()}
        problems = filter(None, [self._worker.problem, *(status.problem for status in statuses.values())])
        counters = {f"{name}_{what}": n for name, status in statuses.items() for what, n in status.counters.items()}
        alarms = list(self._notifier.alarms.values()) if self._notifier else []
        items = [alarm.model_dump(include={"id", "kind", "group", "severity", "raised_at"}) for alarm in alarms]
        return PartStatus("; ".join(problems) or None, self._counts | counters, items)

    def _hear(self, event: Event) -> None:
        if not self._worker.stopping:
            self._heard.append((event.incident.id, event.type))
            if event.type != "updated":
                self._worker.wake()

    def _step(self) -> None:
        if not self._a1.enforcement.has_taken_stock:
            return
        # Until this step has committed, the store is the only truth: if it fails, the next starts from there.
        notifier, now = self._notifier or self._restored(), self._hub.now()
        try:
            while self._heard:
                incident_id, event = self._heard.popleft()
                if record := self._hub.store.incident(incident_id):
                    notifier.observe(record, event)
            self._commit(notifier.step(now, self._a1.enforcement.own_cells), now)
        except Exception:
            self._notifier = None
            raise
        self._notifier = notifier
        self._synchronise(notifier, now)

    def _restored(self) -> Notifier:
        store = self._hub.store
        raised = [Alarm.model_validate(fields) for fields in store.items(self._collection).values()]
        notifier = Notifier(self._settings, self._a1.rules, self._hub.now(), raised)
        members = (store.incident(incident_id) for alarm in raised for incident_id in alarm.active)
        still_open = store.each_incident(IncidentQuery(open=True))
        for record in [*members, *(it for it in still_open if it.cell in self._a1.enforcement.own_cells)]:
            if record:
                notifier.observe(record)
        return notifier

    def _commit(self, decisions: Decisions, now: float) -> None:
        """In one transaction, so that a crash can neither lose a notification nor repeat it."""
        store = self._hub.store
        with store.transaction():
            for incident_id, suppression in decisions.suppressions.items():
                store.suppress(incident_id, suppression.policy if suppression else None)
                store.put(SUPPRESSION_REASONS, incident_id, suppression and suppression.reason, now)
            for alarm_id, alarm in decisions.alarms.items():
                if alarm:
                    store.put(self._collection, alarm_id, alarm.model_dump(mode="json"))
                else:
                    store.delete(self._collection, alarm_id)
            for notice in decisions.notices:
                self._counts[notice["type"]] += 1
                for outbox in self._outboxes.values():
                    outbox.put(notice)

    def _synchronise(self, notifier: Notifier, now: float) -> None:
        """Mend a manager that has lost alarms. Through the outbox, so that it cannot overtake a notification."""
        outbox = self._outboxes.get(ALARM_MANAGER)
        if outbox and now >= self._sync_at and not outbox.status().counters["owed"]:
            self._sync_at = now + self._settings.sync_period_s
            active = [alarm.notice("raised", alarm.raised_at) for alarm in notifier.alarms.values()]
            outbox.put({"id": f"{SYNC}/{now:.3f}", "type": SYNC, "at": now, "active": active})


def build(hub: Hub, settings: AlarmSettings, a1: A1Part, destinations: Destinations) -> AlarmsPart:
    return AlarmsPart(hub, settings, a1, destinations)
