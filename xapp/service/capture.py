"""Keeping the last minutes of reports, and saving those around each incident as its evidence."""

import dataclasses
import sys
import threading
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xapp.detect.incident import Event, Incident
from xapp.kpi import KPIS, Reports, SpectrumVerdict
from xapp.service.recent import HistoryRecorder, number_cells
from xapp.store import Store
from xapp.store.evidence import Evidence, load_evidence, save_evidence
from xapp.store.snapshots import Snapshot, load_snapshot

LONGEST_MEMORY_S = 600.0
BEFORE_ONSET_S = 120.0
AFTER_OPENING_S = 180.0
AFTER_CLOSING_S = 20.0
EXTEND_EVERY_S = 15.0
VERDICT_BYTES = 400
MOST_ROWS = 100_000
MOST_EARLIER_STATES = 50
CAPTURES_PER_STEP = 2  # a jammer over hundreds of cells must not take the processor from detection


class _Block(NamedTuple):
    """Reports of any cells, with only the KPIs that arrive."""

    cells: dict[str, int]
    slot: NDArray[np.int32]
    time: NDArray[np.float64]
    ue: NDArray[np.object_]
    rat: NDArray[np.int8]
    columns: NDArray[np.intp]
    values: NDArray[np.float32]

    def of_cell(self, cell: str) -> Reports:
        rows = np.flatnonzero(self.slot == self.cells[cell])
        values = np.full((len(rows), len(KPIS)), np.nan)
        values[:, self.columns] = self.values[rows]
        return Reports(self.time[rows], np.full(len(rows), cell, object), self.ue[rows], self.rat[rows], values)


class Heard(NamedTuple):
    cell: str
    verdict: SpectrumVerdict


Recent = list[Reports | Snapshot | Heard]


class RecentReports:
    """Reports, and the snapshots and verdicts among them, in the order in which the engine met them."""

    def __init__(self, memory_mb: float) -> None:
        self._memory_bytes = memory_mb * 1e6
        self._held: deque[tuple[float, int, _Block | Snapshot | Heard]] = deque()
        self._bytes = 0

    def add(self, reports: Reports, now: float) -> None:
        cells, slot = number_cells(reports)
        values = reports.values.astype(np.float32)
        columns = np.flatnonzero(~np.isnan(values).all(axis=0))
        ues = np.array(list(map(sys.intern, reports.ue.tolist())), object)
        places = {cell: place for place, cell in enumerate(cells)}
        block = _Block(places, slot, reports.time, ues, reports.rat, columns, values[:, columns])
        self._hold(block, sum(map(sys.getsizeof, block[:-1])) + block.values.nbytes, now)

    def add_aside(self, item: Snapshot | Heard, now: float) -> None:
        size = len(item.state) if isinstance(item, Snapshot) else VERDICT_BYTES
        if size < self._memory_bytes / 8:  # or it would push out the reports that it is there for
            self._hold(item, size, now)

    def of_cell(self, cell: str) -> Recent:
        return [
            item.of_cell(cell) if isinstance(item, _Block) else item
            for _, _, item in list(self._held)
            if (cell in item.cells if isinstance(item, _Block) else item.cell == cell)
        ]

    def reach_s(self, now: float) -> float:
        return now - self._held[0][0] if self._held else 0.0

    def _hold(self, item: _Block | Snapshot | Heard, size: int, now: float) -> None:
        self._held.append((now, size, item))
        self._bytes += size
        while self._held and (self._bytes > self._memory_bytes or self._held[0][0] < now - LONGEST_MEMORY_S):
            self._bytes -= self._held.popleft()[1]


@dataclass
class _Capture:
    incident: Incident
    due_at: float
    ends_at: float
    started: bool
    earlier_state: Snapshot | None  # kept until it is started


class EvidenceCapture:
    """Evidence is saved as soon as an incident opens, and extended until shortly after it closes."""

    def __init__(self, store: Store, recent: RecentReports, charts: HistoryRecorder) -> None:
        self._store = store
        self._recent = recent
        self._charts = charts
        self._captures: dict[str, _Capture] = {}
        self._lock = threading.Lock()

    def note(self, event: Event, now: float) -> None:
        """Call it before the event is stored, while the store still has the cell's state from before."""
        incident, capture = event.incident, self._captures.get(event.incident.id)
        if event.type in ("opened", "reclassified") and incident.kind != "no_data":
            if capture:
                capture.incident, capture.ends_at = incident, now + AFTER_OPENING_S
                return
            is_crowded = sum(not held.started for held in list(self._captures.values())) >= MOST_EARLIER_STATES
            earlier = None if is_crowded else load_snapshot(self._store, incident.cell)
            self._captures[incident.id] = _Capture(incident, now, now + AFTER_OPENING_S, False, earlier)
        elif event.type == "closed" and capture:
            capture.ends_at = min(capture.ends_at, now + AFTER_CLOSING_S)

    def step(self, now: float) -> None:
        due = [capture for capture in list(self._captures.values()) if capture.due_at <= now]
        for capture in sorted(due, key=lambda capture: (capture.started, capture.due_at))[:CAPTURES_PER_STEP]:
            with self._lock:
                self._save(capture, now)

    def catch_up(self, incident_id: str, now: float) -> None:
        """Bring an incident's evidence up to this moment, because someone is asking for it."""
        if capture := self._captures.get(incident_id):
            with self._lock:
                self._save(capture, now)

    def _save(self, capture: _Capture, now: float) -> None:
        incident = capture.incident
        capture.due_at = min(now + min(EXTEND_EVERY_S, self._recent.reach_s(now) / 2), capture.ends_at)
        if now >= capture.ends_at:
            self._captures.pop(incident.id, None)
        recent = self._recent.of_cell(incident.cell)
        earlier = load_evidence(self._store, incident.id) if capture.started else None
        if (
            evidence := _extended(earlier, recent)
            if earlier
            else _first_evidence(incident, recent, capture.earlier_state)
        ):
            since = min(evidence.reports.time[0], incident.onset_at - BEFORE_ONSET_S)
            history = self._charts.history(incident.cell, since, evidence.reports.time[-1])
            save_evidence(self._store, dataclasses.replace(evidence, history=history), now)
            capture.started, capture.earlier_state = True, None


def _first_evidence(incident: Incident, recent: Recent, earlier: Snapshot | None) -> Evidence | None:
    """It starts from a snapshot, so that a replay needs no learning: best from one that lies among the reports."""
    among = [(i, item) for i, item in enumerate(recent) if isinstance(item, Snapshot) and item.at < incident.onset_at]
    early = [(i, item) for i, item in among if item.at < incident.onset_at - BEFORE_ONSET_S]
    first, snapshot = (early[-1] if early else among[0]) if among else (0, earlier)
    batches = [item for item in recent[first:] if isinstance(item, Reports)]
    if not batches:
        return None
    reports = Reports.join(batches)
    if len(reports) > MOST_ROWS // 2:
        reports = reports[reports.time >= reports.time[-MOST_ROWS // 2]]
    usable = snapshot and (among or snapshot.at <= reports.time[0])
    state = snapshot.state if snapshot and usable else None
    verdicts = [item.verdict for item in recent[first:] if isinstance(item, Heard)]
    return Evidence(incident.id, incident.model, reports, cell_state=state, verdicts=verdicts)


def _extended(evidence: Evidence, recent: Recent) -> Evidence:
    last = evidence.reports.time[-1]
    later = [item[item.time > last] for item in recent if isinstance(item, Reports) and item.time[-1] > last]
    reports = Reports.join([evidence.reports, *later])
    if len(reports) > MOST_ROWS:
        reports = reports[reports.time < reports.time[MOST_ROWS]]
    known = set(evidence.verdicts)
    verdicts = [item.verdict for item in recent if isinstance(item, Heard) and item.verdict not in known]
    verdicts = [*evidence.verdicts, *(verdict for verdict in verdicts if verdict.time >= last)]
    return dataclasses.replace(evidence, reports=reports, verdicts=verdicts)
