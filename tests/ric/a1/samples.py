"""Policies and incidents in a few words."""

from xapp.explain.explanation import Cause
from xapp.ric.a1.policy import Policy, Terms
from xapp.ric.a1.precedence import PolicyBook, default_policy
from xapp.store import IncidentRecord

DEFAULT = default_policy(Terms(), false_alarms_per_week=1)


def book(**bodies):
    return PolicyBook({"default": DEFAULT} | {name: Policy.model_validate(body) for name, body in bodies.items()})


def incident(cell, onset_at, closed_at=None, kind="jamming", **fields):
    usual = {"id": f"{cell}@{onset_at}", "revision": 1, "run": "", "opened_at": onset_at, "strength": 1.0, "model": ""}
    told = {"summary": f"Trouble on {cell}.", "direction": None, "next_check": "Look.", "history": [], "group": "g"}
    causes = [Cause("uplink_jamming", "Uplink jamming", 0.9)] if kind == "jamming" else []
    fields = usual | told | {"causes": causes} | fields
    return IncidentRecord(cell=cell, kind=kind, onset_at=onset_at, closed_at=closed_at, **fields)
