"""Time series as SVG paths in a box of 1000 by 1000, which the page stretches to fit."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from xapp.api.views import words
from xapp.detect.incident import Incident
from xapp.kpi import COLUMN, KPIS, Kpi
from xapp.store import IncidentRecord
from xapp.store.history import CellHistory

Floats = NDArray[np.floating]

BOX = 1000
LINE_BUCKETS = 150
BAND_POINTS = 80
GAP_RATIO = 4
FUSED_SCORE = "score"  # the other scores of a history are its detectors'
TIME_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
MOST_TIME_TICKS = 5
LEAST_RANGE = {"dB": 25, "dBm": 25, "index": 12, "share": 0.4, "iterations": 6}
HEADROOM = 1.25
RATE_HEADROOM = 1.5
FRESH_S = 5


@dataclass(frozen=True)
class Mark:
    label: str
    percent: float  # from the left or the top
    width: float = 0


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    low: float
    high: float
    ticks: list[Mark]
    lines: dict[str, str]  # name: path
    figure: str = ""
    remark: str = ""  # what the figure is, or what it usually is
    unusual: bool = False
    band: str = ""
    baseline: str = ""


@dataclass(frozen=True)
class TimeAxis:
    since: float
    until: float
    ticks: list[Mark]
    shades: list[Mark] = field(default_factory=list)  # incidents, labelled with their kind
    focus: tuple[float, float] | None = None  # the span whose worst values the captions quote, in place of the latest

    def place(self, time: Floats) -> Floats:
        return (time - self.since) * (BOX / (self.until - self.since))


def time_axis(
    since: float, until: float, zone: tzinfo, incidents: Iterable[Incident | IncidentRecord] = ()
) -> TimeAxis:
    until = max(until, since + 1)
    span = until - since

    def percent(time: float) -> float:
        return round(min(max((time - since) / span, 0), 1) * 100, 2)

    least_step = span / MOST_TIME_TICKS
    step = next((step for step in TIME_STEPS_S if step >= least_step), math.ceil(least_step / 86_400) * 86_400)
    offset = datetime.fromtimestamp(since, zone).utcoffset() if words.is_dated(since) else None
    first = since + -(since + (offset.total_seconds() if offset else 0)) % step
    pattern = "%H:%M:%S" if step < 60 else "%H:%M" if step < 86_400 else "%d %b"
    ticks = [Mark(words.moment(time, zone, pattern), percent(time)) for time in np.arange(first, until, step).tolist()]
    shades = []
    for incident in incidents:
        closed = until if incident.closed_at is None else incident.closed_at
        quiet = closed if incident.last_bad_at is None else incident.last_bad_at
        left, middle, right = map(percent, (incident.onset_at, quiet, closed))
        if middle > 0 and left < 100:
            shades.append(Mark(incident.kind, left, round(middle - left, 2)))
        if right > middle:
            shades.append(Mark(f"{incident.kind} lingering", middle, round(right - middle, 2)))
    return TimeAxis(since, until, [tick for tick in ticks if 4 < tick.percent < 96], shades)


def kpi_charts(history: CellHistory, axis: TimeAxis, names: Iterable[str], most: int | None = None) -> list[Chart]:
    present = (name for name in names if name in history.kpis and np.isfinite(history.kpis[name][:, 0]).any())
    return [_kpi_chart(name, history, axis) for name in islice(present, most)]


def score_chart(history: CellHistory, axis: TimeAxis) -> Chart:
    score = history.scores.get(FUSED_SCORE, np.full(len(history.time), np.nan))
    quoted = score[row] if (row := _quoted_row(history.time, score, axis)) is not None else None
    lines = {"score": _line(history.time, score, axis, 0, 1)}
    figure = words.MISSING if quoted is None else f"{quoted:.2f}"
    return Chart("Jamming score", "", 0, 1, _ticks(0, 1), lines, figure, "highest" if axis.focus else "")


def score_charts(history: CellHistory, axis: TimeAxis) -> list[Chart]:
    detectors = {name: score for name, score in history.scores.items() if name != FUSED_SCORE}
    lines = {name: path for name, score in detectors.items() if (path := _line(history.time, score, axis, 0, 1))}
    return [
        score_chart(history, axis),
        *([Chart("Detectors", "", 0, 1, _ticks(0, 1), lines)] if lines else []),
        _ue_chart(history, axis),
    ]


def _ue_chart(history: CellHistory, axis: TimeAxis) -> Chart:
    ues = np.asarray(history.ues, float)
    most = max(np.nanmax(ues, initial=0) + 1, 3)
    row = _quoted_row(history.time, -ues, axis)
    figure = words.MISSING if row is None else f"{ues[row]:.0f}"
    lines = {"UEs": _line(history.time, ues, axis, 0, most)}
    return Chart("UEs", "", 0, most, _ticks(0, most), lines, figure, "fewest" if axis.focus else "")


def _kpi_chart(name: str, history: CellHistory, axis: TimeAxis) -> Chart:
    kpi = KPIS[COLUMN[name]]
    columns = np.clip(history.kpis[name].astype(float), kpi.low, kpi.high)
    least, most = _range(kpi, columns)
    factor, unit = words.display_unit(kpi.unit, most)
    low, high = least * factor, most * factor
    value, baseline, band_low, band_high = np.clip(columns * factor, low, high).T
    few = _spread(len(value), BAND_POINTS)
    row = _quoted_row(history.time, value if kpi.worse == "higher" else -value, axis)
    quoted, usual, usual_low, usual_high = np.full(4, np.nan) if row is None else columns[row]
    remarks = [f"usual {words.quantity(usual, kpi.unit)}"] if math.isfinite(usual) else []
    return Chart(
        kpi.label,
        unit,
        low,
        high,
        _ticks(low, high),
        {kpi.label: _line(history.time, value, axis, low, high)},
        figure=words.quantity(quoted, kpi.unit),
        remark=", ".join([*remarks, "worst"] if axis.focus else remarks),
        unusual=bool(quoted < usual_low if kpi.worse == "lower" else quoted > usual_high),
        band=_band(axis.place(history.time[few]), *(_height(edge[few], low, high) for edge in (band_low, band_high))),
        baseline=_line(history.time[few], baseline[few], axis, low, high),
    )


def _range(kpi: Kpi, columns: Floats) -> tuple[float, float]:
    """Never so narrow that a healthy cell's noise fills the chart. The band, huge while learning, has no say."""
    least, most = float(np.nanmin(columns[:, :2])), float(np.nanmax(columns[:, :2]))
    if kpi.unit not in LEAST_RANGE:
        return 0, most * RATE_HEADROOM or 1
    span = min(max((most - least) * HEADROOM, LEAST_RANGE[kpi.unit]), kpi.high - kpi.low)
    low = min(max((least + most - span) / 2, kpi.low), kpi.high - span)
    return low, low + span


def _line(time: Floats, values: Floats, axis: TimeAxis, low: float, high: float) -> str:
    """Broken at gaps, so that silence never looks like data. Thinning keeps the extremes, and so every pulse."""
    if len(time) == 0:
        return ""
    stretch = np.cumsum(_follows_gap(time) | ~np.isfinite(values))
    shown = np.flatnonzero(np.isfinite(values))
    x = axis.place(time)
    if len(shown) > 2 * LINE_BUCKETS:
        bucket = (x[shown] * (LINE_BUCKETS / BOX)).astype(int)
        by_value = np.lexsort((values[shown], bucket))
        firsts = np.flatnonzero(np.diff(bucket[by_value], prepend=bucket[0] - 1))
        shown = np.unique(shown[by_value[np.concatenate([firsts, firsts - 1])]])
    starts = np.diff(stretch[shown], prepend=-1) != 0
    points = _points(x[shown], _height(values[shown], low, high))
    # `h0` makes a dot of a report that stands alone.
    return "".join(f"M{point}h0" if start else f"L{point}" for start, point in zip(starts, points, strict=True))


def _follows_gap(time: Floats) -> NDArray[np.bool_]:
    """A step far longer than is typical, and than a step beside it: a slower period alone is no gap."""
    steps = np.diff(time)
    if len(steps) < 2:
        return np.zeros(len(time), bool)
    beside = np.pad(steps, 1, constant_values=np.inf)
    expected = np.maximum(np.minimum(beside[:-2], beside[2:]), np.median(steps))
    return np.append(False, steps > GAP_RATIO * expected)


def _band(x: Floats, bottom: Floats, top: Floats) -> str:
    known = np.flatnonzero(np.isfinite(bottom + top))
    shapes = []
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        if len(run):
            shapes.append(f"M{'L'.join([*_points(x[run], top[run]), *_points(x[run], bottom[run])[::-1]])}Z")
    return "".join(shapes)


def _ticks(low: float, high: float) -> list[Mark]:
    least_step = (high - low) / 4
    power = 10 ** math.floor(math.log10(least_step))
    step = next(multiple * power for multiple in (1, 2, 5, 10) if multiple * power >= least_step)
    values = (index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [Mark(f"{value:zg}", round((high - value) / (high - low) * 100, 1)) for value in values]


def _height(values: Floats, low: float, high: float) -> Floats:
    return (high - values) * (BOX / (high - low))


def _points(x: Floats, y: Floats) -> Sequence[str]:
    columns = (np.rint(column).astype(int).tolist() for column in (x, y))
    return [f"{left} {top}" for left, top in zip(*columns, strict=True)]


def _spread(count: int, most: int) -> NDArray[np.int_]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _quoted_row(time: Floats, badness: Floats, axis: TimeAxis) -> int | None:
    """The worst row within the axis's focus, or else the last one, unless that is too old to pass for the present."""
    known = np.flatnonzero(np.isfinite(badness))
    if axis.focus:
        within = known[(time[known] >= axis.focus[0]) & (time[known] <= axis.focus[1])]
        return int(within[badness[within].argmax()]) if len(within) else None
    period = np.diff(time[-GAP_RATIO:]).min() if len(time) > 1 else 0
    is_fresh = len(known) and axis.until - time[known[-1]] <= max(FRESH_S, GAP_RATIO * period)
    return int(known[-1]) if is_fresh else None
