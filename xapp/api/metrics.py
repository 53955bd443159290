"""Prometheus metrics. Every label has a fixed set of values, except `cell`, which is capped."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, product
from typing import get_args

from prometheus_client import Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from xapp.api.backend import Backend
from xapp.api.states import count_states, worst_first
from xapp.detect.incident import Event, Kind
from xapp.detect.status import CellStatus
from xapp.kpi import KPI_NAMES

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
MOST_NAMED_CELLS = 100
KINDS: tuple[str, ...] = get_args(Kind)
TROUBLED_STATES = (*KINDS, "suspect")
ANNOUNCEMENTS = ("opened", "reclassified", "worsened", "closed")
LEVELS = ("waiting", "owed", "cells")  # a part's figures that also go down

_PROCESS = ProcessCollector(registry=None)


class EventTally:
    def __init__(self) -> None:
        # Every series starts at 0, or `increase()` would miss the first incident.
        self.counts = dict.fromkeys(product(KINDS, ANNOUNCEMENTS), 0)

    def count(self, event: Event) -> None:
        if event.type in ANNOUNCEMENTS:
            self.counts[event.incident.kind, event.type] += 1


class _Scrape(Collector):
    def __init__(self, *families: Iterable[Metric]) -> None:
        self._families = families

    def collect(self) -> Iterator[Metric]:
        for group in self._families:
            yield from group


def exposition(backend: Backend, tally: EventTally) -> bytes:
    events = CounterMetricFamily("jamwatch_incident_events", "Incident events since start.", labels=["kind", "type"])
    for labels, count in tally.counts.items():
        events.add_metric(labels, count)
    return generate_latest(_Scrape(_cell_metrics(backend.cells()), [events], _health(backend), _PROCESS.collect()))


def _cell_metrics(cells: Sequence[CellStatus]) -> Iterator[Metric]:
    yield _gauge("cells", "Cells in each state.", "state", count_states(cells).items())
    troubled = GaugeMetricFamily(
        "jamwatch_cell_trouble",
        f"1 for each suspect cell and each in an incident, for the worst {MOST_NAMED_CELLS}.",
        labels=["cell", "state"],
    )
    for cell in worst_first(cell for cell in cells if cell.state in TROUBLED_STATES)[:MOST_NAMED_CELLS]:
        troubled.add_metric([cell.cell, cell.state], 1)
    yield troubled
    yield GaugeMetricFamily("jamwatch_ues", "UEs in all cells.", sum(cell.ues for cell in cells))
    yield GaugeMetricFamily(
        "jamwatch_evidence_highest",
        "The evidence in the worst cell. 1 opens an incident.",
        max((cell.evidence for cell in cells), default=0),
    )
    senders = Counter(name for cell in cells for name in cell.kpis)
    yield _gauge("kpi_cells", "Cells that send each KPI.", "kpi", ((name, senders[name]) for name in KPI_NAMES))
    yield GaugeMetricFamily(
        "jamwatch_cells_with_blind_spots",
        "Cells whose KPIs cannot reveal some kind of jammer.",
        sum(bool(cell.blind_spots) for cell in cells),
    )


def _health(backend: Backend) -> Iterator[Metric]:
    parts = backend.parts()
    problems = ((name, part.problem is not None) for name, part in parts.items())
    yield _gauge("part_problem", "1 while a part has a problem. /v1/status says which.", "part", problems)
    for name, part in parts.items():
        yield from _counters(name, part.counters)
    yield GaugeMetricFamily("jamwatch_backlog_seconds", "The wait of the oldest unjudged message.", backend.lag_s())
    bounds_s, counts, sum_s = backend.latency()
    buckets = list(zip([*(repr(float(bound)) for bound in bounds_s), "+Inf"], accumulate(counts), strict=True))
    yield HistogramMetricFamily("jamwatch_latency_seconds", "From receipt of a report to its verdict.", buckets, sum_s)
    yield _gauge("model_info", "The model in use.", "version", [(backend.model().version, 1)])


def _counters(part: str, counters: Mapping[str, int]) -> Iterator[Metric]:
    for name, count in counters.items():
        family, when = (GaugeMetricFamily, "now") if name.endswith(LEVELS) else (CounterMetricFamily, "since start")
        yield family(f"jamwatch_{part}_{name}", f"{part}: {name.replace('_', ' ')}, {when}.", count)


def _gauge(name: str, meaning: str, label: str, values: Iterable[tuple[str, float]]) -> Metric:
    gauge = GaugeMetricFamily(f"jamwatch_{name}", meaning, labels=[label])
    for key, value in values:
        gauge.add_metric([key], value)
    return gauge
