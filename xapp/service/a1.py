"""Wires policies into the service: the mediator, the engine's tuning, and reports."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from xapp.detect.incident import Event
from xapp.ric.a1.handler import COUNTERS, PolicyHandler
from xapp.ric.a1.mediator import Mediator
from xapp.ric.a1.period import DAY_S, check_period
from xapp.ric.a1.precedence import default_policy
from xapp.ric.a1.report import PolicyReport
from xapp.ric.a1.reporting import MAX_LISTED_INCIDENTS, Facts, build_report
from xapp.ric.a1.settings import A1Settings
from xapp.ric.a1.spans import union
from xapp.ric.rmr.transport import Transport
from xapp.service.enforcement import Enforcement
from xapp.service.part import Hub, PartStatus
from xapp.service.threads import Worker
from xapp.store import IncidentQuery
from xapp.store.uptime import HEARTBEAT_S, uptime

REFRESH_PERIOD_S = 0.5
STOP_WAIT_S = 1.0
REPORT_POLL_S = 2.0
REPORT_REST = 100  # times as long as writing them took, so that reports never crowd out detection
REPORTS = "policy_reports"
SUPPRESSION_REASONS = "suppression_reasons"
STORED_REPORT_SPAN_S = DAY_S
STORED_REPORT_INCIDENTS = 100  # the RIC's Redis is shared with the platform
SHOWN_PROBLEMS = 3
HEARTBEAT_LAG_S = 3 * HEARTBEAT_S  # a shard heard from this lately is taken to be running


class A1Part:
    name = "a1"

    def __init__(self, hub: Hub, settings: A1Settings, enforcement: Enforcement, transport: Transport | None) -> None:
        self._hub, self._built_at = hub, hub.now()
        self.enforcement = enforcement
        self.rules = enforcement.rules
        self._workers = [
            Worker("policy-tuning", enforcement.refresh, REFRESH_PERIOD_S),
            Worker("policy-reports", self._store_reports, min(settings.report_period_s, REPORT_POLL_S)),
        ]
        self._report_period_s = settings.report_period_s
        self._news = 0  # incidents opened, changed or closed
        self._reported: object = None
        self._report_due_at = self._report_rest_until = 0.0
        hub.listen(self._hear)
        self._mediator: Mediator | None = None
        self._handler: PolicyHandler | None = None
        if transport:
            self._mediator = Mediator(settings.url)
            self._handler = handler = PolicyHandler(enforcement, transport, self._mediator, lambda: requests.wake())
            requests = Worker("a1-requests", handler.answer_requests, REFRESH_PERIOD_S)
            self._workers += [requests, Worker("a1-sync", handler.synchronise, settings.sync_period_s)]

    def start(self) -> None:
        for worker in self._workers:
            worker.start()

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop(STOP_WAIT_S)
        if self._mediator:
            self._mediator.close()

    def status(self) -> PartStatus:
        problems = [worker.problem for worker in self._workers if worker.problem]
        problems += self._handler.problems() if self._handler else []
        counters = dict(self._handler.counts) if self._handler else dict.fromkeys(COUNTERS, 0)
        return PartStatus("; ".join(problems[:SHOWN_PROBLEMS]) or None, counters)

    def policies(self) -> list[dict[str, Any]]:
        """The latest version of each policy, deleted ones too for as long as they have a report."""
        latest = {revision.policy_id: revision for revision in self.enforcement.history.revisions()}
        covered: dict[str, list[str]] = {policy_id: [] for policy_id in latest}
        for cell in sorted(self.enforcement.own_cells):
            for policy_id in self.rules(cell).policies:
                covered.setdefault(policy_id, []).append(cell)
        return [
            {
                "id": policy_id,
                "in_force": revision.until is None,
                "updated_at": revision.since,
                "deleted_at": revision.until,
                "policy": revision.body,
                "cells": covered[policy_id],
            }
            for policy_id, revision in latest.items()
        ]

    def report(
        self, policy_id: str, start: float, end: float, timezone: str = "UTC", max_listed: int = MAX_LISTED_INCIDENTS
    ) -> PolicyReport:
        """Raises KeyError for an unknown policy, and InputError for a bad period or zone."""
        check_period(start, end)
        store, history, now = self._hub.store, self.enforcement.history, self._hub.now()
        watches = history.watches()
        facts = Facts(
            now=now,
            retention_days=store.retention_days,
            revisions=history.revisions(),
            watches=watches,
            uptime={shard: self._uptime(shard, start, now) for shard in {watch.instance for watch in watches.values()}},
            incidents=store.each_incident(IncidentQuery(since=start, until=end)),
            suppressed_for=store.items(SUPPRESSION_REASONS),
            joined=self.enforcement.book.joined,
        )
        return build_report(policy_id, facts, (start, end), timezone, max_listed)

    def _uptime(self, shard: str, start: float, now: float) -> list[tuple[float, float]]:
        spans = uptime(self._hub.store, start - HEARTBEAT_LAG_S, now, shard)
        if shard == self._hub.instance:
            return union([*spans, (self._built_at, now)])
        if spans and now - spans[-1][1] < HEARTBEAT_LAG_S:
            spans[-1] = (spans[-1][0], now)
        return union(spans)

    def _hear(self, event: Event) -> None:
        self._news += event.type != "updated"

    def _store_reports(self) -> None:
        began, state = time.monotonic(), (self.enforcement.book, self.enforcement.own_cells, self._news)
        if began < self._report_due_at and (state == self._reported or began < self._report_rest_until):
            return
        now = self._hub.now()
        start = now - STORED_REPORT_SPAN_S
        for policy in self.policies():
            if (policy["deleted_at"] or now) > start:
                report = self.report(policy["id"], start, now, max_listed=STORED_REPORT_INCIDENTS)
                self._hub.store.put(REPORTS, policy["id"], report.model_dump(mode="json"), now)
        self._reported, self._report_due_at = state, began + self._report_period_s
        self._report_rest_until = began + REPORT_REST * (time.monotonic() - began)


def build(
    hub: Hub,
    settings: A1Settings,
    false_alarms_per_week: float,
    transport: Transport | None,
    cells: Mapping[str, Sequence[str]] | None = None,
) -> A1Part:
    """`cells` is the setting that joins cells. Its keys are an E2 node's name or `<feed>/<PCI>`."""
    transport = transport if settings.enabled else None
    enforcement = Enforcement(
        hub,
        default_policy(settings.default_policy, false_alarms_per_week),
        {cell: {key.partition("/")[0] for key in keys} for cell, keys in (cells or {}).items()},
        keep_a1=transport is not None,
    )
    return A1Part(hub, settings, enforcement, transport)
