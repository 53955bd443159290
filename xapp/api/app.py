"""The ASGI application: the routes behind the gate."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response

from xapp.api.access import Access
from xapp.api.backend import Backend
from xapp.api.errors import ERROR_RESPONSES, Refusal, answer_errors
from xapp.api.gate import Gate
from xapp.api.metrics import EventTally
from xapp.api.pacing import Pacer
from xapp.api.routes import cells, dashboard, incidents, model, policies, session, system
from xapp.api.settings import ApiSettings
from xapp.api.stream import EventStream

DESCRIPTION = (
    "Times are Unix seconds. Once a token is set, send it as `Authorization: Bearer <token>`. "
    'Every error is `{"error": {"status": ..., "message": ..., "field": ...}}`.'
)
DOCUMENTED = (
    system.probes,
    incidents.router,
    incidents.downloads,
    cells.listings,
    cells.router,
    model.router,
    policies.router,
    system.router,
)


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The gate checks the token, where FastAPI does not see it."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}] if self.state.settings.has_token else []
        return schema


def create_app(
    backend: Backend, settings: ApiSettings, callbacks: Sequence[APIRouter], counters: Counter[str]
) -> FastAPI:
    app = _App(
        title="jamwatch",
        version=system.VERSION,
        description=DESCRIPTION,
        openapi_tags=[{"name": tag} for tag in ("Incidents", "Cells", "Model", "Policies", "Service", "Probes")],
        docs_url=None,  # FastAPI's pages load their scripts from the internet
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )

    app.state.backend = backend
    app.state.settings = settings
    app.state.access = Access(settings)
    app.state.pacer = Pacer()
    app.state.events = EventStream()
    app.state.tally = EventTally()
    backend.listen(app.state.events.publish)
    backend.listen(app.state.tally.count)

    for router in DOCUMENTED:
        app.include_router(router, responses=ERROR_RESPONSES)
    for router in (dashboard.router, dashboard.assets, session.router, *callbacks):
        app.include_router(router, include_in_schema=False)
    answer_errors(app, _refuse)
    app.add_middleware(
        Gate,
        access=app.state.access,
        open_paths={getattr(route, "path", "") for router in (system.probes, *callbacks) for route in router.routes},
        lag_s=backend.lag_s,
        counters=counters,
        refuse=_refuse,
    )
    return app


def _refuse(request: Request, refusal: Refusal) -> Response:
    """A person who follows a link gets a page. A program always gets JSON."""
    is_person = "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith(
        ("/v1", "/ric")
    )
    return session.refusal_page(request, refusal) if is_person else refusal.response()
