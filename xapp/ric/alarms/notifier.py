"""Decides what people are told. No I/O and no clock.

On each step, every open incident is judged by its cell's policy: held back, or due. The due ones of one group and
kind make one alarm, and if every cell is silent their alarms give way to one for the platform. Notifications are
the difference between those alarms and the ones already raised, so a step that is repeated after a crash, from the
saved alarms, tells nothing twice.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, get_args

from xapp.ric.a1.policy import DEFAULT_POLICY_ID, Severity
from xapp.ric.a1.precedence import Rules
from xapp.ric.a1.report import SuppressionReason
from xapp.ric.alarms.notice import Alarm, AlarmKind, Member
from xapp.ric.alarms.settings import AlarmSettings
from xapp.store import IncidentRecord

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first
PLATFORM: tuple[AlarmKind, str] = ("platform", "all")
PLATFORM_SEVERITY: Severity = "MAJOR"  # at least
SAME_EVENT_S = 60.0  # cells that join this soon are the same news; also the least time between updates


class Suppression(NamedTuple):
    policy: str
    reason: SuppressionReason


@dataclass(slots=True)
class _Tracked:
    record: IncidentRecord
    due_since: float | None = None  # once due, a window that opens later does not take it back
    severity: Severity = "NONE"
    suppression: Suppression | None = None
    worsened: bool = False


@dataclass(slots=True)
class Decisions:
    notices: list[dict[str, Any]] = field(default_factory=list)
    alarms: dict[str, Alarm | None] = field(default_factory=dict)  # those that changed; None once cleared
    suppressions: dict[str, Suppression | None] = field(default_factory=dict)  # by incident; None once lifted


class Notifier:
    def __init__(
        self, settings: AlarmSettings, rules: Callable[[str], Rules], now: float, raised: Iterable[Alarm] = ()
    ) -> None:
        """After a restart, `observe` every open incident and every active member of `raised` before the first step."""
        self._settings, self._rules = settings, rules
        self.alarms = {alarm.id: alarm for alarm in raised}
        self._tracked: dict[str, _Tracked] = {}
        self._listening_since = now  # silence counts from here: nodes need a moment after we or the platform return

    def observe(self, record: IncidentRecord, event: str = "updated") -> None:
        """`record` may be newer than the event."""
        tracked = self._tracked.get(record.id)
        if tracked is None:
            announced = any(self._has_announced(alarm, record) for alarm in self.alarms.values())
            if record.closed_at is not None and not announced and event != "opened":
                return  # its end is already dealt with
            tracked = self._tracked[record.id] = _Tracked(record, record.opened_at if announced else None)
        elif tracked.record.kind != record.kind:
            tracked.due_since = None
        tracked.record = record
        tracked.worsened |= event == "worsened"

    def step(self, now: float, cells: Collection[str]) -> Decisions:
        decisions = Decisions()
        for tracked in self._tracked.values():
            self._judge(tracked, now, decisions)
        wanted = self._wanted(now, cells)
        finished = self.alarms.keys() - wanted.keys()
        for alarm_id, (kind, group, due) in wanted.items():
            if alarm := self.alarms.get(alarm_id):
                self._revise(alarm, due, now, decisions)
            elif len(cells) < 2 or kind == "platform" or self._gathered(due, now):
                self._raise(alarm_id, kind, group, due, now, decisions)
            else:
                continue
            if all(tracked.record.closed_at is not None for tracked in due):
                finished.add(alarm_id)
        for alarm_id in sorted(finished):
            self._clear(self.alarms.pop(alarm_id), now, decisions)
        waiting = {
            it.record.id for id_, (*_, due) in wanted.items() if id_ not in finished | self.alarms.keys() for it in due
        }
        self._tracked = {
            id_: tracked for id_, tracked in self._tracked.items() if tracked.record.closed_at is None or id_ in waiting
        }
        return decisions

    @staticmethod
    def _has_announced(alarm: Alarm, record: IncidentRecord) -> bool:
        return record.id in alarm.active and alarm.members[record.id].kind == record.kind

    def _judge(self, tracked: _Tracked, now: float, decisions: Decisions) -> None:
        record = tracked.record
        rules, at = self._rules(record.cell), now if record.closed_at is None else record.closed_at
        tracked.severity, severity_policy = rules.severity(record.kind)
        suppression = None
        if tracked.severity == "NONE":
            tracked.due_since = None
            if record.kind != "degradation" or severity_policy != DEFAULT_POLICY_ID:
                suppression = Suppression(severity_policy, "severity")
        elif tracked.due_since is None:
            if record.kind == "no_data" and not self._lasting(record, at):
                return
            if policy := rules.maintenance(at):
                suppression = Suppression(policy, "maintenance")
            elif at - record.onset_at < rules.min_duration.value:
                suppression = Suppression(rules.min_duration.policy, "min_duration")
            else:
                tracked.due_since = now
        if suppression != tracked.suppression or (suppression is None and record.suppressed_by):
            tracked.suppression = decisions.suppressions[record.id] = suppression
            tracked.record = replace(record, suppressed_by=None)

    def _lasting(self, record: IncidentRecord, at: float) -> bool:
        return at - max(record.onset_at, self._listening_since) >= self._settings.no_data_after_s

    def _gathered(self, due: list[_Tracked], now: float) -> bool:
        return any(now - (tracked.due_since or now) >= self._settings.gather_s for tracked in due)

    def _wanted(self, now: float, cells: Collection[str]) -> dict[str, tuple[AlarmKind, str, list[_Tracked]]]:
        silent = [it for it in self._tracked.values() if it.record.kind == "no_data" and it.record.closed_at is None]
        all_silent = len(cells) > 1 and {tracked.record.cell for tracked in silent}.issuperset(cells)
        if _alarm_id(*PLATFORM) in self.alarms and not all_silent:
            self._listening_since = now
            for tracked in self._tracked.values():
                if tracked.record.kind == "no_data":
                    tracked.due_since = None
        groups: dict[tuple[AlarmKind, str], list[_Tracked]] = defaultdict(list)
        for tracked in self._tracked.values():
            if tracked.due_since is not None:
                groups[tracked.record.kind, tracked.record.group].append(tracked)
        # A cell that has long been silent must not make a brief break everywhere else look lasting.
        latest = max(silent, key=lambda tracked: tracked.record.onset_at, default=None)
        if all_silent and latest and any(tracked.due_since is not None for tracked in silent):
            if _alarm_id(*PLATFORM) in self.alarms or self._lasting(latest.record, now):
                groups = {key: due for key, due in groups.items() if key[0] != "no_data"} | {PLATFORM: silent}
            else:
                groups = {
                    key: due for key, due in groups.items() if key[0] != "no_data" or _alarm_id(*key) in self.alarms
                }
        return {_alarm_id(*key): (*key, due) for key, due in groups.items()}

    def _raise(
        self, alarm_id: str, kind: AlarmKind, group: str, due: list[_Tracked], now: float, decisions: Decisions
    ) -> None:
        members = {tracked.record.id: Member.of(tracked.record) for tracked in due}
        self.alarms[alarm_id] = decisions.alarms[alarm_id] = alarm = Alarm(
            id=alarm_id,
            kind=kind,
            group=group,
            severity=_gravest(kind, due),
            raised_at=now,
            notified_at=now,
            members=members,
            active=_open_ids(due),
        )
        for tracked in due:
            tracked.worsened = False
        decisions.notices.append(alarm.notice("raised", now))

    def _revise(self, alarm: Alarm, due: list[_Tracked], now: float, decisions: Decisions) -> None:
        joined = any(tracked.record.id not in alarm.members for tracked in due)
        worsened = any(tracked.worsened for tracked in due)
        active = _open_ids(due)
        if joined or worsened or active != alarm.active:
            alarm.active = active
            alarm.has_news |= joined or worsened
            alarm.urgent |= worsened or (joined and now - alarm.raised_at > SAME_EVENT_S)
            self._refresh_members(alarm, due)
            decisions.alarms[alarm.id] = alarm
        if not active:
            return
        severity = _gravest(alarm.kind, [tracked for tracked in due if tracked.record.id in active])
        if severity != alarm.severity or (alarm.has_news and now - alarm.notified_at >= SAME_EVENT_S):
            alarm.severity = severity
            self._refresh_members(alarm, due)
            decisions.notices.append(alarm.notice("updated", now))
            alarm.notified_at, alarm.has_news, alarm.urgent = now, False, False
            decisions.alarms[alarm.id] = alarm

    @staticmethod
    def _refresh_members(alarm: Alarm, due: list[_Tracked]) -> None:
        for tracked in due:
            alarm.members[tracked.record.id], tracked.worsened = Member.of(tracked.record), False
        alarm.forget_oldest()

    def _clear(self, alarm: Alarm, now: float, decisions: Decisions) -> None:
        last = [self._tracked[id_] for id_ in alarm.active if id_ in self._tracked]
        self._refresh_members(alarm, last)
        lingering = [tracked for tracked in last if tracked.record.closed_at is None]
        if not lingering or alarm.kind == "platform":
            reason = "it is over"
        elif all(tracked.severity == "NONE" and tracked.record.kind == alarm.kind for tracked in lingering):
            reason = "a policy now silences it"
        else:
            reason = "it is now classed otherwise"
        decisions.alarms[alarm.id] = None
        decisions.notices.append(alarm.notice("cleared", now, reason))


def _alarm_id(kind: AlarmKind, group: str) -> str:
    return f"{kind}:{group}"


def _open_ids(due: list[_Tracked]) -> set[str]:
    return {tracked.record.id for tracked in due if tracked.record.closed_at is None}


def _gravest(kind: AlarmKind, due: list[_Tracked]) -> Severity:
    severities = [tracked.severity for tracked in due] + ([PLATFORM_SEVERITY] if kind == "platform" else [])
    return min(severities, key=SEVERITIES.index)
