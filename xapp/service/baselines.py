"""The operator's word on a cell: close its incident, accept a planned change, or take that back."""

from collections.abc import Callable
from typing import TypeVar

from xapp.detect.engine import Engine
from xapp.errors import InputError
from xapp.service.hub import LiveHub

ROLLBACKS = "rollbacks"
ANSWER_WITHIN_S = 10.0

T = TypeVar("T")


def ask(hub: LiveHub, job: Callable[[Engine], T]) -> T:
    """A job that times out is withdrawn, so that it cannot take effect after its caller was told that it failed."""
    future = hub.call(job)
    try:
        return future.result(ANSWER_WITHIN_S)
    except TimeoutError:
        if future.cancel():
            raise
        return future.result()


def close_incident(hub: LiveHub, cell: str, incident_id: str, note: str) -> None:
    def close(engine: Engine) -> None:
        if engine.status(cell).incident_id != incident_id:
            raise InputError("the incident is already closed")
        hub.detection.publish(engine.close_incident(cell, hub.now(), note or "Closed by the operator."))

    ask(hub, close)
    hub.flush()


def accept_baseline(hub: LiveHub, cell: str) -> None:
    def accept(engine: Engine) -> bytes:
        # Closed first, so that rolling back does not bring back an incident that was announced as over.
        events = engine.close_incident(cell, hub.now(), "The operator accepted the present state as the new baseline.")
        before = engine.export_cell(cell)
        hub.detection.publish(events + engine.accept_baseline(cell, hub.now()), cell)
        return before

    hub.store.put(ROLLBACKS, cell, ask(hub, accept), hub.now())
    hub.flush()


def roll_back_baseline(hub: LiveHub, cell: str) -> None:
    before = hub.store.get(ROLLBACKS, cell)
    if before is None:
        raise InputError("no baseline was accepted for this cell, so there is nothing to roll back")

    def roll_back(engine: Engine) -> None:
        events = engine.close_incident(cell, hub.now(), "The operator went back to the earlier baseline.")
        engine.import_cell(before, engine.status(cell).last_report_at)
        engine.excuse(cell, hub.now())
        hub.detection.publish(events, cell)

    ask(hub, roll_back)
    hub.flush()
    hub.store.delete(ROLLBACKS, cell)
