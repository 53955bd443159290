"""What the API needs from the running service. Any thread may call.

Reads come from snapshots or the store. Only `explain` and the writes wait for the detection thread, and raise
TimeoutError if it does not answer. A write raises KeyError for an unknown name and InputError if it is refused.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from fastapi import Depends, Request

from xapp.detect.incident import Event
from xapp.detect.status import CellStatus
from xapp.explain.explanation import Explanation
from xapp.store import IncidentQuery, IncidentRecord, Page
from xapp.store.evidence import Evidence
from xapp.store.history import CellHistory

if TYPE_CHECKING:
    from xapp.detect.model import Model
    from xapp.ric.a1.report import PolicyReport
    from xapp.spectrum.waterfall import Waterfall


class PartView(Protocol):
    @property
    def problem(self) -> str | None: ...

    @property
    def counters(self) -> dict[str, int]: ...

    @property
    def items(self) -> list[dict[str, Any]]: ...


class Backend(Protocol):
    def now(self) -> float: ...

    def alive(self) -> bool: ...

    def ready(self) -> bool: ...

    def lag_s(self) -> float:
        """How long the oldest message has been waiting for the detector; 0 if none is. Called on every request."""

    def latency(self) -> tuple[Sequence[float], Sequence[int], float]:
        """Receipt to verdict: bucket bounds in seconds, a count per bucket and one for overflow, and the sum."""

    def parts(self) -> Mapping[str, PartView]:
        """The items of "ric", "feeds" and "spectrum" are the subscriptions, feeds and watchdogs."""

    def listen(self, listener: Callable[[Event], None]) -> None: ...

    def cells(self) -> Sequence[CellStatus]: ...

    def cell(self, cell: str) -> CellStatus | None: ...

    def explain(self, cell: str) -> Explanation | None: ...

    def history(self, cell: str, since: float, until: float) -> CellHistory: ...

    def accept_baseline(self, cell: str) -> None: ...

    def roll_back_baseline(self, cell: str) -> None: ...

    def post_rows(self, body: bytes, content_type: str) -> dict[str, Any]: ...

    def incidents(self, query: IncidentQuery) -> Page: ...

    def incident(self, incident_id: str) -> IncidentRecord | None: ...

    def explanation(self, incident_id: str) -> Explanation | None: ...

    def mark(self, incident_id: str, **marks: Any) -> IncidentRecord:
        """Change those of `acknowledged`, `verdict` and `note` that are given."""

    def close_incident(self, incident_id: str, note: str) -> IncidentRecord: ...

    def evidence(self, incident_id: str) -> Evidence | None: ...

    def evidence_file(self, incident_id: str) -> bytes | None: ...

    def spectrograms(self, incident_id: str) -> Sequence[tuple[str, "Waterfall"]]: ...

    def labelled_table(self) -> Iterator[str]: ...

    def waterfall(self, watchdog: str) -> "Waterfall | None": ...

    def model(self) -> "Model": ...

    def reload_model(self) -> "Model": ...

    def policies(self) -> list[dict[str, Any]]: ...

    def policy_report(self, policy_id: str, start: float, end: float, timezone: str) -> "PolicyReport":
        """Raises KeyError for a policy that never existed."""


async def _backend(request: Request) -> Backend:
    return request.app.state.backend


Service = Annotated[Backend, Depends(_backend)]
