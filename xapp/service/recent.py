"""What each cell's KPIs and scores have been lately, in bounded memory: the dashboard's charts."""

import threading
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from xapp.detect.status import CellStatus
from xapp.kpi import KPI_NAMES, WHOLE_CELL, Reports
from xapp.store.history import CellHistory

if TYPE_CHECKING:
    from xapp.detect.engine import Outcome

POINT_S = 0.5  # faster reports are averaged
BAND_EVERY_S = 15.0
FEWEST_POINTS, MOST_POINTS = 120, 6 * 3600
SCORES = ("score", "ensemble", "forest", "lstm")

_POINT = np.dtype([("time", "f8"), ("kpis", "f4", len(KPI_NAMES)), ("scores", "f4", len(SCORES)), ("ues", "f4")])
_BAND = np.dtype([("time", "f8"), ("band", "f4", (len(KPI_NAMES), 3))])
_BYTES_PER_POINT = _POINT.itemsize + _BAND.itemsize / BAND_EVERY_S


class _Track:
    """Rows in time order, of which the newest are kept."""

    def __init__(self, dtype: np.dtype) -> None:
        self._room = np.empty(0, dtype)
        self.rows = self._room

    def extend(self, rows: np.ndarray, keep: int) -> None:
        held = len(self.rows)
        if held + len(rows) > len(self._room):
            kept = self.rows[-keep:]
            held = len(kept)
            self._room = np.empty(held + len(rows) + held // 8 + 16, rows.dtype)
            self._room[:held] = kept
        self._room[held : held + len(rows)] = rows
        self.rows = self._room[: held + len(rows)]


class HistoryRecorder:
    """The cells share `memory_mb`, so a small site gets hours and a large one minutes."""

    def __init__(self, memory_mb: float = 32) -> None:
        self._memory_bytes = memory_mb * 1e6
        self._points: dict[str, _Track] = {}
        self._bands: dict[str, _Track] = {}
        self._lock = threading.Lock()

    def add(self, reports: Reports, outcome: "Outcome") -> None:
        self.add_scores(reports, score_table(outcome))

    def add_scores(self, reports: Reports, scores: NDArray[np.float32]) -> None:
        if not len(reports):
            return
        cells, slots = number_cells(reports)
        order = np.argsort(slots, kind="stable")
        slots, time = slots[order], reports.time[order]
        new_cell = np.diff(slots, prepend=-1) != 0
        starts = np.flatnonzero(new_cell | (np.diff(time // POINT_S, prepend=-1) != 0))
        points = np.empty(len(starts), _POINT)
        points["time"] = np.maximum.reduceat(time, starts)
        points["kpis"] = _means(reports.values[order], starts)
        points["scores"] = _means(scores[order], starts)
        periods = np.add.reduceat(new_cell | (np.diff(time, prepend=-1) != 0), starts)
        points["ues"] = np.add.reduceat((reports.ue != WHOLE_CELL)[order], starts) / periods
        edges = np.searchsorted(slots[starts], np.arange(len(cells) + 1)).tolist()
        with self._lock:
            for cell, first, end in zip(cells, edges, edges[1:], strict=False):
                if cell not in self._points:
                    self._points[cell] = _Track(_POINT)
                self._points[cell].extend(points[first:end], self._capacity())

    def add_band(self, status: CellStatus) -> None:
        """Note the cell's usual range as it stands now."""
        if status.last_report_at is None:
            return
        track = self._bands.get(status.cell) or self._bands.setdefault(status.cell, _Track(_BAND))
        if not len(track.rows) or status.last_report_at - track.rows["time"][-1] >= BAND_EVERY_S:
            track.extend(_band_of(status), int(self._capacity() / BAND_EVERY_S))

    def forget(self, cell: str) -> None:
        with self._lock:
            self._points.pop(cell, None)
            self._bands.pop(cell, None)

    def history(self, cell: str, since: float, until: float, status: CellStatus | None = None) -> CellHistory:
        """`status` gives the usual range for a cell of which none was noted."""
        points = self._points.get(cell, _Track(_POINT)).rows
        points = points[(points["time"] >= since) & (points["time"] <= until)]
        noted = self._bands.get(cell, _Track(_BAND)).rows
        if not len(noted):
            noted = _band_of(status)
        bands = noted["band"][np.maximum(np.searchsorted(noted["time"], points["time"], "right") - 1, 0)]
        return CellHistory(
            points["time"],
            {
                name: np.column_stack([points["kpis"][:, column], bands[:, column]])
                for name, column in _known(KPI_NAMES, points["kpis"])
            },
            {name: points["scores"][:, column] for name, column in _known(SCORES, points["scores"])},
            points["ues"],
        )

    def _capacity(self) -> int:
        fair_share = self._memory_bytes / _BYTES_PER_POINT / max(len(self._points), 1)
        return int(min(max(fair_share, FEWEST_POINTS), MOST_POINTS))


def score_table(outcome: "Outcome") -> NDArray[np.float32]:
    """Reports x SCORES."""
    table = np.full((len(outcome.score), len(SCORES)), np.nan, np.float32)
    for name, score in {"score": outcome.score, **outcome.detectors}.items():
        if name in SCORES:
            table[:, SCORES.index(name)] = score
    return table


def number_cells(reports: Reports) -> tuple[list[str], NDArray[np.int32]]:
    """The cells of a batch, and each row's place among them. Rows of one cell mostly come in runs."""
    starts = np.flatnonzero(np.append(True, reports.cell[1:] != reports.cell[:-1]))
    places: dict[str, int] = {}
    of_runs = [places.setdefault(cell, len(places)) for cell in reports.cell[starts]]
    return list(places), np.repeat(np.array(of_runs, np.int32), np.diff(starts, append=len(reports)))


def _means(values: NDArray[np.floating], starts: NDArray[np.intp]) -> NDArray[np.float64]:
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.add.reduceat(np.where(known, values, 0), starts) / np.add.reduceat(known, starts))


def _known(names: tuple[str, ...], table: NDArray[np.float32]) -> list[tuple[str, int]]:
    return [(names[column], column) for column in np.flatnonzero(~np.isnan(table).all(axis=0)).tolist()]


def _band_of(status: CellStatus | None) -> np.ndarray:
    kpis = status.kpis if status else {}
    unknown = (None, None, None)
    band = [(kpis[name].baseline, kpis[name].low, kpis[name].high) if name in kpis else unknown for name in KPI_NAMES]
    return np.array([((status and status.last_report_at) or 0.0, np.array(band, np.float32))], _BAND)
