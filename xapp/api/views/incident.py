"""One incident with all that is drawn beside it. The dashboard and the file reports show this same view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import TYPE_CHECKING

from xapp.api.views.charts import Chart, TimeAxis, kpi_charts, score_charts, time_axis
from xapp.api.views.render import moved_first
from xapp.api.views.spectra import Spectrum, on_one_scale
from xapp.detect.incident import Incident
from xapp.explain.explanation import Explanation
from xapp.kpi import KPI_NAMES
from xapp.store import IncidentRecord
from xapp.store.history import CellHistory

if TYPE_CHECKING:
    from xapp.spectrum.waterfall import Waterfall

MOST_KPI_CHARTS = 9


@dataclass(frozen=True)
class IncidentView:
    incident: Incident | IncidentRecord
    explanation: Explanation
    axis: TimeAxis | None
    charts: list[Chart]
    spectra: list[Spectrum]

    @property
    def record(self) -> IncidentRecord | None:
        """Only a stored incident has an operator's marks."""
        return self.incident if isinstance(self.incident, IncidentRecord) else None


def incident_view(
    incident: Incident | IncidentRecord,
    explanation: Explanation,
    history: CellHistory | None,
    zone: tzinfo,
    spectrograms: Sequence[tuple[str, "Waterfall"]] = (),
) -> IncidentView:
    spectra = on_one_scale(spectrograms)
    if history is None or len(history.time) == 0:
        return IncidentView(incident, explanation, None, [], spectra)
    since, until = min(history.time[0], incident.onset_at), max(history.time[-1], incident.opened_at)
    axis = time_axis(float(since), float(until), zone, [incident])
    axis = replace(axis, focus=(incident.onset_at, incident.closed_at or axis.until))
    telling_first = dict.fromkeys([*(evidence.kpi for evidence in moved_first(explanation.kpis)), *KPI_NAMES])
    charts = kpi_charts(history, axis, telling_first, MOST_KPI_CHARTS) + score_charts(history, axis)
    return IncidentView(incident, explanation, axis, charts, spectra)
