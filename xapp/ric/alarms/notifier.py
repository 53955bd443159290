"""Decides what people are told. No I/O and no clock.

On each step, every open incident is judged by its cell's policy: held back, or due. The due ones of one group and
kind make one alarm, and if every cell is silent their alarms give way to one for the platform. Notifications are
the difference between those alarms and the ones already raised, so a process that starts from the saved alarms
tells nothing twice.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

from xapp.ric.a1.policy import Severity
from xapp.ric.a1.precedence import Rules
from xapp.ric.alarms.judge import Case, Suppression
from xapp.ric.alarms.notice import Alarm, AlarmKind, Member
from xapp.ric.alarms.settings import AlarmSettings
from xapp.store import IncidentRecord

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first
PLATFORM_SEVERITY: Severity = "MAJOR"  # at least
SAME_EVENT_S = 60.0  # cells that join this soon are the same news


class _Key(NamedTuple):
    kind: AlarmKind
    group: str

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.group}"


PLATFORM = _Key("platform", "all")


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
        self._cases: dict[str, Case] = {}
        self._listening_since = now  # silence counts from here: nodes need a moment after we or the platform return

    def observe(self, record: IncidentRecord, event: str = "updated") -> None:
        """`record` may be newer than the event."""
        case = self._cases.get(record.id)
        if case is None:
            told_as = {alarm.members[record.id].kind for alarm in self.alarms.values() if record.id in alarm.active}
            if record.closed_at is not None and not told_as and event != "opened":
                return  # its end is already dealt with
            case = self._cases[record.id] = Case(record, record.opened_at if record.kind in told_as else None)
        elif case.record.kind != record.kind:
            case.due_since = None
        case.record = record
        case.worsened |= event == "worsened"

    def step(self, now: float, cells: Collection[str]) -> Decisions:
        decisions = Decisions()
        for case in self._cases.values():
            before, first = case.suppression, not case.judged
            case.judge(self._rules(case.record.cell), now, worth_telling=not case.is_silence or self._lasts(case, now))
            if case.suppression != before or (first and case.record.suppressed_by):  # by an earlier process
                decisions.suppressions[case.record.id] = case.suppression

        standing, gathering = set[str](), set[str]()
        for key, due in self._due(now, cells).items():
            if key.id in self.alarms:
                self._revise(self.alarms[key.id], due, now, decisions)
            elif len(cells) < 2 or key == PLATFORM or self._gathered(due, now):
                self._raise(key, due, now, decisions)
            else:
                gathering.update(case.record.id for case in due)
            if any(case.is_open for case in due):
                standing.add(key.id)
        for alarm_id in sorted(self.alarms.keys() - standing):
            self._clear(self.alarms.pop(alarm_id), now, decisions)
        self._cases = {id_: case for id_, case in self._cases.items() if case.is_open or id_ in gathering}
        return decisions

    def _lasts(self, silence: Case, now: float) -> bool:
        since = max(silence.record.onset_at, self._listening_since)
        return silence.showed_until(now) - since >= self._settings.no_data_after_s

    def _gathered(self, due: list[Case], now: float) -> bool:
        return any(case.due_since is not None and now - case.due_since >= self._settings.gather_s for case in due)

    def _due(self, now: float, cells: Collection[str]) -> dict[_Key, list[Case]]:
        silent = [case for case in self._cases.values() if case.is_silence and case.is_open]
        all_silent = len(cells) > 1 and {case.record.cell for case in silent}.issuperset(cells)
        if PLATFORM.id in self.alarms and not all_silent:
            self._listening_since = now
            for case in self._cases.values():
                if case.is_silence:
                    case.due_since = None
        groups: dict[_Key, list[Case]] = defaultdict(list)
        for case in self._cases.values():
            if case.due_since is not None:
                groups[_Key(case.record.kind, case.record.group)].append(case)
        if not (all_silent and any(case.due_since is not None for case in silent)):
            return groups
        # The last cell to go sets the time, or one long dead would make a brief break everywhere look lasting.
        if PLATFORM.id in self.alarms or all(self._lasts(case, now) for case in silent):
            return {key: due for key, due in groups.items() if key.kind != "no_data"} | {PLATFORM: silent}
        return {key: due for key, due in groups.items() if key.kind != "no_data" or key.id in self.alarms}

    def _raise(self, key: _Key, due: list[Case], now: float, decisions: Decisions) -> None:
        self.alarms[key.id] = decisions.alarms[key.id] = alarm = Alarm(
            id=key.id,
            kind=key.kind,
            group=key.group,
            severity=_gravest(key.kind, due),
            raised_at=now,
            notified_at=now,
            members={},
            active={case.record.id for case in due if case.is_open},
        )
        _take_in(alarm, due)
        decisions.notices.append(alarm.notice("raised", now))

    def _revise(self, alarm: Alarm, due: list[Case], now: float, decisions: Decisions) -> None:
        joined = any(case.record.id not in alarm.members for case in due)
        worsened = any(case.worsened for case in due)
        still_open = [case for case in due if case.is_open]
        active = {case.record.id for case in still_open}
        if joined or worsened or active != alarm.active:
            alarm.active = active
            alarm.has_news |= joined or worsened
            alarm.urgent |= worsened or (joined and now - alarm.raised_at > SAME_EVENT_S)
            _take_in(alarm, due)
            decisions.alarms[alarm.id] = alarm
        if not still_open:
            return
        severity = _gravest(alarm.kind, still_open)
        if severity != alarm.severity or (alarm.has_news and now - alarm.notified_at >= self._settings.update_every_s):
            alarm.severity = severity
            _take_in(alarm, due)
            decisions.notices.append(alarm.notice("updated", now))
            alarm.notified_at, alarm.has_news, alarm.urgent = now, False, False
            decisions.alarms[alarm.id] = alarm

    def _clear(self, alarm: Alarm, now: float, decisions: Decisions) -> None:
        last = [self._cases[id_] for id_ in alarm.active if id_ in self._cases]
        _take_in(alarm, last)
        lingering = [case for case in last if case.is_open]
        if not lingering or (alarm.kind == "platform" and len(lingering) < len(last)):
            reason = "it is over"
        elif all(case.severity == "NONE" and case.record.kind == alarm.kind for case in lingering):
            reason = "a policy now silences it"
        else:
            reason = "it is now classed otherwise"
        decisions.alarms[alarm.id] = None
        decisions.notices.append(alarm.notice("cleared", now, reason))


def _take_in(alarm: Alarm, cases: list[Case]) -> None:
    for case in cases:
        alarm.members[case.record.id], case.worsened = Member.of(case.record), False
    alarm.forget_oldest()


def _gravest(kind: AlarmKind, due: list[Case]) -> Severity:
    severities = [case.severity for case in due] + ([PLATFORM_SEVERITY] if kind == "platform" else [])
    return min(severities, key=SEVERITIES.index)
