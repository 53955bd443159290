"""Cells: their state, explanation, history and baseline. A cell's name may hold slashes."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from xapp.api.backend import Backend, Service
from xapp.api.errors import found
from xapp.api.pacing import CostlyRoute
from xapp.api.replies import encode, json_reply
from xapp.api.routes.parameters import Name, Strict, Time
from xapp.api.states import worst_first
from xapp.detect.status import CellState, CellStatus
from xapp.explain.explanation import Explanation

LARGEST_PAGE = 1000
DEFAULT_HISTORY_S = 600
HISTORY_DECIMALS = 4

router = APIRouter(prefix="/v1/cells", tags=["Cells"])
listings = APIRouter(prefix="/v1/cells", tags=["Cells"], route_class=CostlyRoute)  # include it before `router`
CellName = Annotated[str, Path(max_length=1000)]
Series = list[float | None]


class CellFilter(Strict):
    state: CellState | None = None
    search: Name = Field("", description="Part of the name, in any case.")
    limit: int = Field(LARGEST_PAGE, ge=1, le=LARGEST_PAGE)
    offset: int = Field(0, ge=0)


class CellPage(BaseModel):
    items: list[CellStatus]
    total: int


class Span(Strict):
    since: Time | None = Field(None, description="Unix seconds or ISO 8601. Ten minutes before `until` if left out.")
    until: Time | None = Field(None, description="Now if left out.")


class KpiSeries(BaseModel):
    value: Series
    baseline: Series
    low: Series
    high: Series


class History(BaseModel):
    time: list[float]
    kpis: dict[str, KpiSeries]
    scores: dict[str, Series]
    ues: Series


@listings.get("", response_model=CellPage)
def list_cells(service: Service, wanted: Annotated[CellFilter, Query()]) -> Response:
    """Worst first, each with its state, its KPIs against their baselines, and the jammers it cannot see."""
    cells = matching(service, wanted.state, wanted.search)
    # One call for all would hold the interpreter until it is done.
    items = [encode(cell) for cell in cells[wanted.offset : wanted.offset + wanted.limit]]
    return json_reply(b'{"items":[%b],"total":%d}' % (b",".join(items), len(cells)))


@router.get("/{cell:path}/explanation", response_model=Explanation)
def explain_cell(service: Service, cell: CellName) -> Response:
    """What the network makes of the cell at this moment, healthy or not."""
    return json_reply(found(service.explain(cell), "cell", "cell", cell))


@listings.get("/{cell:path}/history", response_model=History)
def get_history(service: Service, cell: CellName, span: Annotated[Span, Query()]) -> Response:
    """Recent KPIs with their usual range, and each detector's score. All series share `time`."""
    known(service, cell)
    until = service.now() if span.until is None else span.until
    history = service.history(cell, until - DEFAULT_HISTORY_S if span.since is None else span.since, until)
    kpis = {
        name: dict(zip(KpiSeries.model_fields, band.T.astype(float).round(HISTORY_DECIMALS), strict=True))
        for name, band in history.kpis.items()
    }
    scores = {name: score.astype(float).round(HISTORY_DECIMALS) for name, score in history.scores.items()}
    return json_reply({"time": history.time, "kpis": kpis, "scores": scores, "ues": history.ues})


@router.post("/{cell:path}/baseline/accept", status_code=204)
def accept_baseline(service: Service, cell: CellName) -> None:
    """After a planned change, take the cell as it now is for its new normal. The old baseline is kept."""
    service.accept_baseline(known(service, cell).cell)


@router.post("/{cell:path}/baseline/rollback", status_code=204)
def roll_back_baseline(service: Service, cell: CellName) -> None:
    """Return to the baseline from before the last accept."""
    service.roll_back_baseline(known(service, cell).cell)


@router.get("/{cell:path}", response_model=CellStatus)
def get_cell(service: Service, cell: CellName) -> Response:
    """One cell, as in the list."""
    return json_reply(known(service, cell))


def known(service: Backend, cell: str) -> CellStatus:
    return found(service.cell(cell), "cell", "cell", cell)


def matching(service: Backend, state: CellState | None, search: str) -> list[CellStatus]:
    part = search.strip().casefold()
    return worst_first(cell for cell in service.cells() if state in (None, cell.state) and part in cell.cell.casefold())
