"""Keeps the KPIs around each incident of a replay, for `detect --report`."""

import heapq

import numpy as np

from xapp.api.report import MOST_FULL_VIEWS
from xapp.api.states import RANK
from xapp.detect.engine import Engine, Outcome
from xapp.detect.incident import Incident
from xapp.kpi import Reports
from xapp.service.recent import HistoryRecorder
from xapp.store.history import CellHistory

BEFORE_S, AFTER_S = 120.0, 60.0
LONGEST_S = 3_600.0  # of a longer incident, the start is shown


class IncidentCharts:
    step_s = 10.0  # how often the usual range is noted

    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._recorder = HistoryRecorder()
        self._running: dict[str, Incident] = {}
        self._kept: dict[str, tuple[Incident, CellHistory]] = {}
        self._noted_at = -self.step_s

    def begin(self, engine: Engine) -> None:
        self._keep(list(self._running.values()))
        self._engine, self._recorder, self._noted_at = engine, HistoryRecorder(), -self.step_s

    def add(self, reports: Reports, outcome: Outcome) -> None:
        assert self._engine
        self._recorder.add(reports, outcome)
        self._running |= {event.incident.id: event.incident for event in outcome.events}
        for cell in {event.incident.cell for event in outcome.events}:
            self._recorder.add_band(self._engine.status(cell))
        now = reports.time[-1]
        if now - self._noted_at >= self.step_s:
            self._noted_at = now
            self._running |= {incident.id: incident for incident in self._engine.open_incidents()}
            for cell in self._engine.cells():
                self._recorder.add_band(self._engine.status(cell))
            self._keep([incident for incident in self._running.values() if _shown_until(incident) <= now])

    def histories(self) -> dict[str, CellHistory]:
        self._keep(list(self._running.values()))
        return {name: history for name, (_, history) in self._kept.items()}

    def _keep(self, incidents: list[Incident]) -> None:
        for incident in incidents:
            del self._running[incident.id]
            history = self._recorder.history(incident.cell, incident.onset_at - BEFORE_S, _shown_until(incident))
            for series in history.kpis.values():
                # A short run has no usual range yet when it is first noted.
                first = np.isfinite(series[:, 1]).argmax()
                series[:first, 1:] = series[first, 1:]
            self._kept[incident.id] = incident, self._kept.get(incident.id, (None, history))[1]
        if len(self._kept) > 2 * MOST_FULL_VIEWS:
            worst = heapq.nsmallest(MOST_FULL_VIEWS, self._kept.values(), lambda k: (RANK[k[0].kind], -k[0].strength))
            self._kept = {incident.id: (incident, history) for incident, history in worst}


def _shown_until(incident: Incident) -> float:
    latest = incident.onset_at + LONGEST_S
    return latest if incident.closed_at is None else min(incident.closed_at + AFTER_S, latest)
