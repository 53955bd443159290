"""Incidents as one HTML file that needs no server, no network and no script."""

from collections.abc import Mapping, Sequence
from datetime import UTC, tzinfo
from pathlib import Path

from xapp.api.states import RANK
from xapp.api.views.incident import IncidentView, incident_view
from xapp.api.views.render import render
from xapp.detect.incident import Incident
from xapp.store.history import CellHistory

MOST_FULL_VIEWS = 100  # about 50 kB each. Every incident has a line in the table


def write_report(
    path: Path,
    incidents: Sequence[Incident],
    *,
    title: str,
    histories: Mapping[str, CellHistory] | None = None,
    notes: Sequence[str] = (),
) -> None:
    """`histories` are by incident id. An incident that has none is shown without charts."""
    worst = sorted(incidents, key=lambda incident: (RANK[incident.kind], -incident.strength))[:MOST_FULL_VIEWS]
    chosen = {incident.id for incident in worst}
    views = [
        incident_view(incident, incident.explanation, (histories or {}).get(incident.id), UTC)
        for incident in incidents
        if incident.id in chosen
    ]
    path.write_text(report_html(title, incidents, views, notes), encoding="utf-8", errors="backslashreplace")


def report_html(
    title: str,
    listed: Sequence[Incident],
    views: Sequence[IncidentView],
    notes: Sequence[str] = (),
    zone: tzinfo = UTC,
) -> str:
    shown = {view.incident.id for view in views}
    return render("incident_report.html", zone, title=title, incidents=listed, views=views, shown=shown, notes=notes)
