"""The product's output: incidents, and the events that announce them."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from xapp.explain.explanation import Cause, Explanation

Kind = Literal["jamming", "degradation", "outage", "no_data"]


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    at: float
    kind: Kind
    note: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Incident:
    """An immutable snapshot. Each change is a new one with the same `id` and a higher `revision`."""

    id: str  # a function of run, cell and first opening, so that a replay gives the same one
    revision: int = 1
    run: str = ""
    cell: str
    kind: Kind  # stays `jamming` once announced as that; later doubt is in `history`
    onset_at: float
    opened_at: float  # when it was first announced as this kind
    closed_at: float | None = None
    last_bad_at: float | None = None  # of jamming or degradation: when it last showed, or could not be ruled out
    strength: float = (
        0.0  # the worst loss of quality that the signal does not account for, in units of 3 dB; 1 at least
    )
    causes: list[Cause] = field(default_factory=list)
    history: list[HistoryEntry] = field(default_factory=list)
    explanation: Explanation
    model: str = ""  # the version of the model that judged it

    def listed(self) -> dict[str, Any]:
        """Its fields as every list shows them: with the gist of the explanation in place of the whole."""
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "explanation"}
        return own | {name: getattr(self.explanation, name) for name in ("summary", "direction", "next_check")}


@dataclass(frozen=True, slots=True)
class Event:
    """`updated` only refreshes the stored record. The others deserve a notification."""

    type: Literal["opened", "reclassified", "worsened", "updated", "closed"]
    at: float
    incident: Incident
