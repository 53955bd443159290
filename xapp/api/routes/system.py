"""The service itself: its health, its inputs, its metrics and its events."""

from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Header, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from xapp.api.backend import Backend, Service
from xapp.api.errors import Refusal, found
from xapp.api.gate import ROWS_PATH
from xapp.api.metrics import CONTENT_TYPE, exposition
from xapp.api.replies import json_reply, produces
from xapp.api.states import count_states
from xapp.api.stream import EventStream

VERSION = version("jamwatch")
ROW_BODIES = {
    "text/csv": {"schema": {"type": "string"}, "example": "time,cell,ue,cqi\n1767225600,hall-1,7,12\n"},
    "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
}

router = APIRouter(tags=["Service"])
probes = APIRouter(prefix="/ric/v1/health", tags=["Probes"])


class PartHealth(BaseModel):
    name: str
    problem: str | None = Field(description="What is wrong and its remedy. null when all is well.")
    counters: dict[str, int]
    items: list[dict[str, Any]]


class Status(BaseModel):
    ready: bool
    version: str
    model: str
    time: float
    cells: dict[str, int] = Field(description="How many are in each state.")
    parts: list[PartHealth]


class Items(BaseModel):
    items: list[dict[str, Any]]


class Accepted(BaseModel):
    rows: int
    notes: list[str]


class Probe(BaseModel):
    ok: bool


@probes.get("/alive", response_model=Probe, openapi_extra={"security": []})
async def alive(service: Service) -> Response:
    """200 while the detection thread runs. Needs no token."""
    return _probe(service.alive(), "Detection has stopped.")


@probes.get("/ready", response_model=Probe, openapi_extra={"security": []})
async def ready(service: Service) -> Response:
    """200 once the service has started. Does not wait for the RIC, and needs no token."""
    return _probe(service.ready(), "Not ready.")


@router.get("/v1/status", response_model=Status)
def get_status(service: Service) -> Response:
    """Every part of the service, with what is wrong with it."""
    parts = [
        {"name": name, "problem": part.problem, "counters": part.counters, "items": part.items}
        for name, part in service.parts().items()
    ]
    about = {"ready": service.ready(), "version": VERSION, "model": service.model().version, "time": service.now()}
    return json_reply({**about, "cells": count_states(service.cells()), "parts": parts})


@router.get("/v1/subscriptions", response_model=Items)
def list_subscriptions(service: Service) -> Response:
    """Each E2 node, with the state of its subscriptions and the KPIs that it offers."""
    return json_reply({"items": items_of(service, "ric")})


@router.get("/v1/feeds", response_model=Items)
def list_feeds(service: Service) -> Response:
    """The gNB metrics feeds."""
    return json_reply({"items": items_of(service, "feeds")})


@router.get("/v1/watchdogs", response_model=Items)
def list_watchdogs(service: Service) -> Response:
    """The spectrum watchdogs, each with its last verdict."""
    return json_reply({"items": items_of(service, "spectrum")})


@router.get("/v1/watchdogs/{name:path}/waterfall.png", **produces("image/png"))
def get_waterfall(service: Service, name: Annotated[str, Path(max_length=1000)]) -> Response:
    """Its recent spectrum: low frequencies on the left, the newest row at the bottom."""
    return Response(found(service.waterfall(name), "name", "waterfall of", name).png(), media_type="image/png")


@router.post(
    ROWS_PATH, status_code=202, response_model=Accepted, openapi_extra={"requestBody": {"content": ROW_BODIES}}
)
async def post_reports(service: Service, request: Request) -> dict[str, Any]:
    """Send rows of the tidy KPI table, from a source that jamwatch has no reader for. At most 8 MiB a request."""
    return await run_in_threadpool(service.post_rows, await request.body(), request.headers.get("content-type", ""))


@router.get("/v1/events", **produces("text/event-stream"))
async def follow_events(
    request: Request, last_event_id: Annotated[str | None, Header(max_length=64)] = None
) -> Response:
    """Server-sent events: `opened`, `reclassified`, `worsened` and `closed`, each with its incident.

    With `Last-Event-ID` the stream resumes. `missed` says that it could not, and that the list should be read again.
    """
    events: EventStream = request.app.state.events
    if events.client_count >= request.app.state.settings.max_streams:
        raise Refusal(429, "Too many event streams are open. Raise api.max_streams.", headers={"Retry-After": "5"})
    unbuffered = {"X-Accel-Buffering": "no"}
    return StreamingResponse(events.follow(last_event_id), media_type="text/event-stream", headers=unbuffered)


@router.get("/metrics", **produces("text/plain"))
def get_metrics(service: Service, request: Request) -> Response:
    """For Prometheus."""
    return Response(exposition(service, request.app.state.tally), media_type=CONTENT_TYPE)


def items_of(service: Backend, part: str) -> list[dict[str, Any]]:
    running = service.parts().get(part)
    return running.items if running else []


def _probe(is_well: bool, otherwise: str) -> Response:
    if not is_well:
        raise Refusal(503, otherwise)
    return json_reply({"ok": True})
