"""Builds a policy report from stored facts. No I/O and no clock."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import chain
from zoneinfo import ZoneInfo

from xapp.ric.a1.coverage import coverage_of
from xapp.ric.a1.history import Revision, Watch
from xapp.ric.a1.period import DAY_S, WEEK_S, check_period, midnight, zone_named
from xapp.ric.a1.precedence import Joined
from xapp.ric.a1.report import (
    CellTally,
    DayTally,
    Enforcement,
    Override,
    PolicyReport,
    ReportedIncident,
    SuppressionReason,
    Tally,
)
from xapp.ric.a1.spans import Span, Spans, difference, intersection, length, span_of, union
from xapp.store import IncidentRecord

MAX_LISTED_INCIDENTS = 5000
BUDGET = "false_alarm_budget"


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    now: float
    retention_days: float
    revisions: Sequence[Revision]
    watches: Mapping[str, Watch]
    uptime: Mapping[str, Spans]  # by shard
    incidents: Iterable[IncidentRecord]  # those that touch the period, the newest first; read once
    suppressed_for: Mapping[str, SuppressionReason]  # by incident
    joined: Joined = field(default_factory=dict)


class _Ledger:
    """Sums by cell, by local day and in all."""

    def __init__(self, period: Span, zone: ZoneInfo) -> None:
        self._zone = zone
        self.total: dict[str, float] = defaultdict(float)
        self.cells: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self.days: dict[date, dict[str, float]] = {day: defaultdict(float) for day, _ in self._by_day([period])}

    def add_time(self, cell: str, name: str, spans: Spans, per_second: float = 1) -> None:
        for day, seconds in self._by_day(spans):
            for sums in (self.total, self.cells[cell], self.days[day]):
                sums[name] += seconds * per_second

    def count(self, cell: str, name: str, at: float) -> None:
        for sums in (self.total, self.cells[cell], self.days[datetime.fromtimestamp(at, self._zone).date()]):
            sums[name] += 1

    def _by_day(self, spans: Spans) -> Iterator[tuple[date, float]]:
        for start, end in spans:
            day = datetime.fromtimestamp(start, self._zone).date()
            while start < end:
                next_day = day + timedelta(days=1)
                stop = min(end, midnight(next_day, self._zone))
                yield day, stop - start
                start, day = stop, next_day


def build_report(
    policy_id: str, facts: Facts, asked: Span, timezone: str, max_listed: int = MAX_LISTED_INCIDENTS
) -> PolicyReport:
    """Raises KeyError for a policy of which nothing is known."""
    zone = zone_named(timezone)
    check_period(*asked)
    own = [revision for revision in facts.revisions if revision.policy_id == policy_id]
    if not own:
        raise KeyError(policy_id)
    period, notes = _available(asked, facts, zone)
    coverage = coverage_of(policy_id, facts.revisions, facts.watches, facts.joined, period)
    ledger = _Ledger(period, zone)
    covered = {cell: union(chain(*by_budget.values())) for cell, by_budget in coverage.cells.items()}

    listed: list[ReportedIncident] = []
    kinds, causes, suppressions = Counter[str](), Counter[str](), Counter[str]()
    spent: dict[tuple[str, str], Spans] = defaultdict(list)
    for record in facts.incidents:
        onset, end = span_of(record, facts.now)
        life = (onset, max(end, math.nextafter(onset, math.inf)))  # one of a single report still has to be counted
        spans = intersection([life], covered.get(record.cell, []))
        if not spans:
            continue
        row = _row(record, length(spans), facts.suppressed_for.get(record.id), zone)
        if len(listed) < max_listed:
            listed.append(row)
        kinds[record.kind] += 1
        if row.cause:
            causes[row.cause] += 1
        ledger.count(record.cell, "incidents", spans[0][0])
        if record.suppressed_by == policy_id:
            suppressions[row.suppressed_for or "unknown"] += 1
            ledger.count(record.cell, "suppressed", spans[0][0])
        if record.verdict == "false":
            ledger.count(record.cell, "marked_false", spans[0][0])
        if record.verdict != "false" or record.kind == "no_data":
            spent[record.cell, record.kind] += spans

    for cell, spans in covered.items():
        watch = facts.watches.get(cell)
        watched = intersection(spans, [(watch.since, watch.until or math.inf)]) if watch else []
        down = difference(watched, facts.uptime[watch.instance]) if watch else []
        ledger.add_time(cell, "covered_s", spans)
        ledger.add_time(cell, "downtime_s", down)
        ledger.add_time(cell, "blind_s", union(down + spent[cell, "no_data"] + difference(spans, watched)))
        ledger.add_time(cell, "jammed_s", difference(union(spent[cell, "jamming"]), down))
        ledger.add_time(cell, "outage_s", difference(union(spent[cell, "outage"]), down))
        for per_week, budgeted in coverage.cells[cell].items():
            ledger.add_time(cell, BUDGET, union(budgeted), per_week / WEEK_S)

    notes += _unseen(own[-1], facts)
    if not coverage.stretches:
        notes.append("The policy was not in force in this period.")
    if kinds.total() > len(listed):
        notes.append(f"Only the newest {len(listed)} incidents are listed. The sums count all {kinds.total()}.")
    totals = Tally(**_rounded(ledger.total))
    cells = [
        CellTally(cell=cell, node=facts.watches[cell].node if cell in facts.watches else None, **_rounded(sums))
        for cell, sums in ledger.cells.items()
    ]
    return PolicyReport(
        policy_id=policy_id,
        in_force=any(revision.until is None for revision in own),
        timezone=timezone,
        start=_local(period[0], zone),
        end=_local(period[1], zone),
        generated_at=_local(facts.now, zone),
        retention_days=facts.retention_days,
        notes=notes,
        totals=totals,
        within_budget=totals.marked_false <= totals.false_alarm_budget,
        kinds=dict(kinds.most_common()),
        causes=dict(causes.most_common()),
        suppressions=dict(suppressions.most_common()),
        enforcement=[
            Enforcement(
                start=_local(stretch.start, zone),
                end=_local(stretch.end, zone),
                policy=stretch.body,
                cells=stretch.cells,
                overridden=[Override(term=term, by=by, cells=hit) for (term, by), hit in stretch.overridden.items()],
            )
            for stretch in coverage.stretches
        ],
        cells=sorted(cells, key=lambda tally: (-tally.jammed_s, -tally.blind_s, tally.cell)),
        days=[DayTally(day=day, **_rounded(sums)) for day, sums in ledger.days.items()],
        incidents=listed,
    )


def _available(asked: Span, facts: Facts, zone: ZoneInfo) -> tuple[Span, list[str]]:
    """The part of the period that has happened and is still remembered."""
    oldest = facts.now - facts.retention_days * DAY_S
    start = min(max(asked[0], oldest), asked[1])
    end = max(min(asked[1], facts.now), start)
    notes = []
    if asked[0] < oldest:
        gone = _local(oldest, zone).isoformat(timespec="minutes")
        notes.append(f"Records are kept for {facts.retention_days:g} days, so nothing before {gone} is counted.")
    return (start, end), notes


def _unseen(revision: Revision, facts: Facts) -> list[str]:
    scope = revision.body.get("scope", {})
    nodes = {node for cell, watch in facts.watches.items() for node in (watch.node, *facts.joined.get(cell, ()))}
    seen = {"cells": facts.watches.keys(), "nodes": nodes}
    missing = {what: [name for name in names if name not in seen[what]] for what, names in scope.items()}
    return [
        f"These {what} in its scope have never reported: {', '.join(names)}."
        for what, names in missing.items()
        if names
    ]


def _row(
    record: IncidentRecord, duration_s: float, reason: SuppressionReason | None, zone: ZoneInfo
) -> ReportedIncident:
    cause = record.causes[0] if record.causes else None
    return ReportedIncident(
        id=record.id,
        cell=record.cell,
        kind=record.kind,
        onset_at=_local(record.onset_at, zone),
        closed_at=None if record.closed_at is None else _local(record.closed_at, zone),
        duration_s=round(duration_s, 3),
        cause=cause.name if cause else None,
        cause_probability=round(cause.probability, 3) if cause else None,
        summary=record.summary,
        verdict=record.verdict,
        suppressed_by=record.suppressed_by,
        suppressed_for=reason if record.suppressed_by else None,
    )


def _rounded(sums: Mapping[str, float]) -> dict:
    return {name: round(value, 6 if name == BUDGET else 3) for name, value in sums.items()}


def _local(at: float, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(round(at, 3), zone)
