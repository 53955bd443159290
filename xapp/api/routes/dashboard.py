"""The dashboard's pages. They are drawn here, and a small script fetches them again to keep them live."""

import mimetypes
from datetime import UTC, tzinfo
from typing import Annotated, Any, get_args
from urllib.parse import unquote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from xapp.api.access import Right
from xapp.api.backend import Backend, Service
from xapp.api.errors import found
from xapp.api.pacing import CostlyRoute
from xapp.api.routes import cells, incidents, policies, system
from xapp.api.routes.parameters import Name
from xapp.api.states import count_states
from xapp.api.views import overview, reference
from xapp.api.views.charts import kpi_charts, score_charts, time_axis
from xapp.api.views.render import STATIC, render, static_text
from xapp.api.views.spectra import Spectrum, on_one_scale
from xapp.detect.incident import Kind
from xapp.detect.status import CellState, CellStatus
from xapp.errors import InputError
from xapp.kpi import COLUMN, KPIS
from xapp.ric.a1.period import zone_named
from xapp.ric.a1.policy import DEFAULT_POLICY_ID
from xapp.store import IncidentQuery, IncidentRecord
from xapp.store.history import CellHistory

ZONE_COOKIE = "jamwatch_zone"
SPANS_S = (120, 600, 3600)
DEFAULT_SPAN_S = 600
SHORTEST_SPAN_S = 30
STALLED_S = 10
RECENT_INCIDENTS = 8
CARD_CANDIDATES = 25
STATIC_NAMES = {file.name: file.name for file in STATIC.iterdir()}

router = APIRouter(route_class=CostlyRoute)
assets = APIRouter()


@router.get("/")
def overview_page(service: Service, request: Request, state: CellState | None = None, search: Name = "") -> Response:
    counts = count_states(service.cells())
    shown = cells.matching(service, state, search)
    strips = [_strip(service, cell, _zone(request)) for cell in overview.charted(shown)]
    open_by_kind = [_incidents(service, open=True, kind=kind, limit=CARD_CANDIDATES) for kind in get_args(Kind)]
    return _page(
        request,
        "overview.html",
        counts=counts,
        state=state,
        search=search,
        cells=shown,
        strips=strips,
        prefix=overview.shared_prefix([cell.cell for cell in shown]),
        cards=overview.worst_incidents(open_by_kind),
        open_count=sum(counts[kind] for kind in get_args(Kind)),
        recent=_incidents(service, open=False, limit=RECENT_INCIDENTS),
    )


@router.get("/cell")
def cell_page(
    service: Service, request: Request, name: Name, span: Annotated[int, Query(ge=1, le=86_400)] = DEFAULT_SPAN_S
) -> Response:
    cell = cells.known(service, name)
    history, since, until = _recent(service, name, span)
    axis = time_axis(since, until, _zone(request), _incidents(service, cell=name, since=since))
    by_link = {
        link: kpi_charts(history, axis, [name for name in overview.TELLING_KPIS if KPIS[COLUMN[name]].link == link])
        for link in ("uplink", "downlink")
    }
    watchdogs = [watchdog for watchdog in system.items_of(service, "spectrum") if name in watchdog["cells"]]
    return _page(
        request,
        "cell.html",
        cell=cell,
        explanation=service.explain(name),
        remedies=[
            node["enable"] for node in system.items_of(service, "ric") if node["node"] == name and node.get("enable")
        ],
        span=span,
        spans=SPANS_S,
        axis=axis,
        scores=score_charts(history, axis),
        charts=by_link,
        watchdogs=_with_waterfalls(service, watchdogs),
        incident=service.incident(cell.incident_id) if cell.incident_id else None,
        recent=_incidents(service, cell=name, limit=RECENT_INCIDENTS),
    )


@router.get("/incidents")
def incidents_page(
    service: Service, request: Request, wanted: Annotated[incidents.IncidentFilter, Query()]
) -> Response:
    filters = {name: value for name, value in request.query_params.items() if name != "cursor"}
    page = service.incidents(wanted.query())
    return _page(request, "incidents.html", page=page, filters=filters, kinds=get_args(Kind), paged=bool(wanted.cursor))


@router.get("/incident")
def incident_page(service: Service, request: Request, incident_id: Annotated[Name, Query(alias="id")]) -> Response:
    view = incidents.view_of(service, incident_id, _zone(request))
    assert view.record
    group = [
        other
        for other in _incidents(service, group=view.record.group, limit=RECENT_INCIDENTS)
        if other.id != incident_id
    ]
    return _page(request, "incident.html", view=view, group=group)


@router.get("/spectrum")
def spectrum_page(service: Service, request: Request) -> Response:
    return _page(request, "spectrum.html", watchdogs=_with_waterfalls(service, system.items_of(service, "spectrum")))


@router.get("/policies")
def policies_page(
    service: Service,
    request: Request,
    policy: Name = DEFAULT_POLICY_ID,
    start: Name | None = None,
    end: Name | None = None,
) -> Response:
    report = policies.report_of(service, policy, start, end, str(_zone(request)))
    return _page(request, "policies.html", policies=service.policies(), report=report, start=start, end=end)


@router.get("/system")
def system_page(service: Service, request: Request) -> Response:
    return _page(request, "system.html", parts=service.parts(), model=service.model(), version=system.VERSION)


@router.get("/docs")
def reference_page(request: Request) -> Response:
    document = request.app.openapi()
    operations, schemas = reference.operations_by_tag(document), reference.members_by_schema(document)
    base = str(request.base_url).removesuffix("/")
    return _page(request, "reference.html", info=document["info"], operations=operations, schemas=schemas, base=base)


@router.get("/pulse")
def empty_page(request: Request) -> Response:
    """What a page that does not change fetches, to keep its clock and headline live."""
    return _page(request, "dashboard.html")


@assets.get("/static/{name}")
async def static_file(name: str) -> Response:
    text = static_text(found(STATIC_NAMES.get(name), "name", "file", name))
    return Response(text, media_type=mimetypes.types_map["." + name.rpartition(".")[2]])


def _page(request: Request, template: str, **context: Any) -> Response:
    service: Backend = request.app.state.backend
    worst, headline = overview.headline(count_states(service.cells()))
    if not service.alive() or service.lag_s() > STALLED_S:
        worst, headline = "suspect", "Detection is not keeping up: the states shown are old"
    page = render(
        template,
        _zone(request),
        now=service.now(),
        worst=worst,
        headline=headline,
        problems={name: part.problem for name, part in service.parts().items() if part.problem},
        may_write=request.state.right is Right.WRITE,
        has_token=request.app.state.settings.has_token,
        **context,
    )
    return HTMLResponse(page)


def _zone(request: Request) -> tzinfo:
    try:
        return zone_named(unquote(request.cookies.get(ZONE_COOKIE, "UTC")))
    except InputError:
        return UTC


def _incidents(service: Backend, **filters: Any) -> list[IncidentRecord]:
    return service.incidents(IncidentQuery(**filters)).items


def _recent(service: Backend, cell: str, span_s: float) -> tuple[CellHistory, float, float]:
    """A cell that is younger than the span fills the width all the same."""
    until = service.now()
    history = service.history(cell, until - span_s, until)
    since = min(float(history.time[0]), until - SHORTEST_SPAN_S) if len(history.time) else until - span_s
    return history, since, until


def _strip(service: Backend, cell: CellStatus, zone: tzinfo) -> overview.Strip:
    history, since, until = _recent(service, cell.cell, DEFAULT_SPAN_S)
    return overview.strip(cell, history, _incidents(service, cell=cell.cell, since=since), since, until, zone)


def _with_waterfalls(service: Backend, watchdogs: list[dict[str, Any]]) -> list[tuple[dict[str, Any], list[Spectrum]]]:
    waterfalls = [service.waterfall(watchdog["name"]) for watchdog in watchdogs]
    return [
        (watchdog, on_one_scale([("Waterfall", waterfall)] if waterfall else []))
        for watchdog, waterfall in zip(watchdogs, waterfalls, strict=True)
    ]
