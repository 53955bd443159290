"""Incidents: finding them, their explanation and evidence, and the operator's word on them."""

from datetime import tzinfo
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from xapp.api.backend import Backend, Service
from xapp.api.errors import Refusal, found
from xapp.api.pacing import CostlyRoute
from xapp.api.replies import attachment, json_reply, produces
from xapp.api.report import report_html
from xapp.api.routes.parameters import Name, Note, Strict, Time, ZoneName
from xapp.api.views.incident import IncidentView, incident_view
from xapp.detect.incident import Kind
from xapp.explain.explanation import Explanation
from xapp.store import IncidentQuery, IncidentRecord
from xapp.store.records import Position, Verdict

LARGEST_PAGE = 500
LEAD_S = 120  # of history shown before an incident whose evidence is not stored yet

router = APIRouter(prefix="/v1", tags=["Incidents"])
downloads = APIRouter(prefix="/v1", tags=["Incidents"], route_class=CostlyRoute)
IncidentId = Annotated[str, Path(alias="id", max_length=200)]


class IncidentFilter(Strict):
    cell: Name | None = None
    kind: Kind | None = None
    open: bool | None = None
    verdict: Literal[Verdict, "unmarked"] | None = Field(None, description="The operator's mark.")
    acknowledged: bool | None = None
    group: Name | None = Field(None, description="Incidents of one kind that overlap in time share a group.")
    since: Time | None = Field(None, description="Only those that had not closed by then. Unix seconds or ISO 8601.")
    until: Time | None = Field(None, description="Only those that had begun by then.")
    limit: int = Field(IncidentQuery().limit, ge=1, le=LARGEST_PAGE)
    cursor: Name | None = Field(None, description="The `next_cursor` of the previous page.")

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.since is not None and self.until is not None and self.since > self.until:
            raise Refusal(422, "since: is later than until", "since")
        if self.cursor:
            try:
                Position.of(self.cursor)
            except ValueError as error:
                raise Refusal(422, str(error), "cursor") from None
        return self

    def query(self) -> IncidentQuery:
        return IncidentQuery(**vars(self))


class IncidentPage(BaseModel):
    items: list[IncidentRecord]
    next_cursor: str | None


class Marks(Strict):
    """What is left out stays as it is."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"acknowledged": True, "verdict": "true"}]})

    acknowledged: StrictBool = False
    verdict: Literal[Verdict, True, False] | None = Field(
        None, description="Whether it was real. null removes the mark."
    )
    note: Note = ""


class Closing(Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [{"note": "Source found and switched off"}]})

    note: Note = ""


@router.get("/incidents", response_model=IncidentPage)
def list_incidents(service: Service, wanted: Annotated[IncidentFilter, Query()]) -> Response:
    """Newest first. Each says which cell, since when, in which direction, why, and what to check next."""
    return json_reply(service.incidents(wanted.query()).json)


@router.get("/incidents/{id}", response_model=IncidentRecord)
def get_incident(service: Service, incident_id: IncidentId) -> Response:
    """One incident, as in the list."""
    return json_reply(stored(service, incident_id))


@router.get("/incidents/{id}/explanation", response_model=Explanation)
def explain_incident(service: Service, incident_id: IncidentId) -> Response:
    """Its causes, likeliest first, the causal graph, each KPI against its baseline, and what could not be observed."""
    return json_reply(found(service.explanation(incident_id), "id", "incident", incident_id))


@downloads.get("/incidents/{id}/evidence", **produces("application/zip"))
def download_evidence(service: Service, incident_id: IncidentId) -> Response:
    """The KPIs before and after, the spectrograms and the model version. `jamwatch detect FILE` replays it."""
    stored(service, incident_id)
    archive = found(service.evidence_file(incident_id), "id", "evidence for incident", incident_id)
    return Response(archive, media_type="application/zip", headers=attachment(f"incident-{incident_id}.zip"))


@downloads.get("/incidents/{id}/report", **produces("text/html"))
def download_incident_report(service: Service, incident_id: IncidentId, timezone: ZoneName = "UTC") -> Response:
    """The dashboard's view of it, as one file that can be forwarded."""
    zone = ZoneInfo(timezone)
    page = report_html(f"Incident {incident_id}", [], [view_of(service, incident_id, zone)], zone=zone)
    return HTMLResponse(page, headers=attachment(f"incident-{incident_id}.html"))


@router.patch("/incidents/{id}", response_model=IncidentRecord)
def mark_incident(service: Service, incident_id: IncidentId, marks: Marks) -> Response:
    """Acknowledge it, mark it true or false, or add a note."""
    stored(service, incident_id)
    given = marks.model_dump(exclude_unset=True)
    if isinstance(marks.verdict, bool):
        given["verdict"] = str(marks.verdict).lower()
    return json_reply(service.mark(incident_id, **given))


@router.post("/incidents/{id}/close", response_model=IncidentRecord)
def close_incident(service: Service, incident_id: IncidentId, closing: Closing | None = None) -> Response:
    """Close it by the operator's word, as when the UEs are gone and no good report will come."""
    if stored(service, incident_id).closed_at is not None:
        raise Refusal(409, "The incident is closed already.", "id")
    return json_reply(service.close_incident(incident_id, closing.note if closing else ""))


@router.get("/labels.csv", **produces("text/csv"))
def download_labelled_table(service: Service) -> Response:
    """The reports of every incident marked true or false, as a table for `jamwatch train`."""
    return StreamingResponse(service.labelled_table(), media_type="text/csv", headers=attachment("labels.csv"))


def stored(service: Backend, incident_id: str) -> IncidentRecord:
    return found(service.incident(incident_id), "id", "incident", incident_id)


def view_of(service: Backend, incident_id: str, zone: tzinfo) -> IncidentView:
    """An open incident is charted from the live history, for as long as that reaches back to before its onset."""
    record = stored(service, incident_id)
    explanation = found(service.explanation(incident_id), "id", "incident", incident_id)
    end = service.now() if record.closed_at is None else record.closed_at + LEAD_S / 2
    history = service.history(record.cell, record.onset_at - LEAD_S, end)
    is_live = record.closed_at is None and len(history.time) > 0 and history.time[0] < record.onset_at
    if not is_live and (evidence := service.evidence(incident_id)) and len(evidence.history.time):
        history = evidence.history
    return incident_view(record, explanation, history, zone, service.spectrograms(incident_id))
