"""A1 policies and their reports."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from xapp.api.backend import Backend, Service
from xapp.api.errors import not_found
from xapp.api.pacing import CostlyRoute
from xapp.api.replies import attachment, json_reply
from xapp.api.routes.parameters import Name, Strict, ZoneName
from xapp.api.views.render import render
from xapp.ric.a1.period import parse_period, zone_named
from xapp.ric.a1.report import PolicyReport
from xapp.ric.a1.report_csv import to_csv

router = APIRouter(prefix="/v1/policies", tags=["Policies"], route_class=CostlyRoute)


class PolicySummary(BaseModel):
    id: str
    in_force: bool
    updated_at: float
    deleted_at: float | None
    policy: dict[str, Any]
    cells: list[str]


class Policies(BaseModel):
    items: list[PolicySummary]


class ReportRequest(Strict):
    start: Name | None = Field(None, description="A date, ISO 8601 or Unix seconds. A week before `end` if left out.")
    end: Name | None = Field(None, description="A date takes in its whole day. Now if left out.")
    timezone: ZoneName = "UTC"
    format: Literal["json", "html", "csv"] = "json"


@router.get("", response_model=Policies)
def list_policies(service: Service) -> Response:
    """Every policy that has a report: the default one, those from A1, and deleted ones."""
    return json_reply({"items": service.policies()})


@router.get(
    "/{policy:path}/report",
    response_model=PolicyReport,
    responses={200: {"content": {"text/html": {}, "text/csv": {}}}},
)
def get_policy_report(
    service: Service, policy: Annotated[str, Path(max_length=1000)], wanted: Annotated[ReportRequest, Query()]
) -> Response:
    """What was enforced when and where, the incidents, time jammed and blind, and what the policy suppressed."""
    report = report_of(service, policy, wanted.start, wanted.end, wanted.timezone)
    if wanted.format == "csv":
        headers = attachment(f"policy-{policy}-{report.end.date()}.csv")
        return Response(to_csv(report), media_type="text/csv", headers=headers)
    if wanted.format == "html":
        zone = zone_named(report.timezone)
        return HTMLResponse(render("policy_report.html", zone, title=f"Policy {policy}", report=report))
    return json_reply(report)


def report_of(service: Backend, policy: str, start: str | None, end: str | None, timezone: str) -> PolicyReport:
    since, until = parse_period(start, end, timezone, service.now())
    try:
        return service.policy_report(policy, since, until, timezone)
    except KeyError:
        raise not_found("policy", "policy", policy) from None
