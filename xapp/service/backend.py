"""The running service as the API sees it; `xapp.api.backend.Backend` has the contract."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xapp.detect.engine import Engine
from xapp.detect.incident import Event
from xapp.detect.model import Model
from xapp.detect.status import CellStatus
from xapp.errors import InputError
from xapp.explain.explanation import Explanation
from xapp.service import baselines
from xapp.service.feeds import FeedsPart
from xapp.service.hub import LiveHub
from xapp.service.latency import BOUNDS_S
from xapp.service.part import PartStatus
from xapp.service.warm_up import warm_up
from xapp.store import IncidentQuery, IncidentRecord, Page
from xapp.store.evidence import Evidence, load_evidence
from xapp.store.history import CellHistory
from xapp.store.model_dir import load_model

if TYPE_CHECKING:
    from xapp.ric.a1.report import PolicyReport
    from xapp.service.a1 import A1Part
    from xapp.service.spectrum import SpectrumLink
    from xapp.spectrum.waterfall import Waterfall


class LiveBackend:
    def __init__(
        self,
        hub: LiveHub,
        engine: Engine,
        model_folder: Path | None,
        a1: "A1Part",
        feeds: FeedsPart,
        spectrum: "SpectrumLink | None",
        statuses: Callable[[], Mapping[str, PartStatus]],
    ) -> None:
        self.started = False
        self._hub, self._store, self._engine = hub, hub.store, engine
        self._model_folder, self._a1, self._spectrum, self._statuses = model_folder, a1, spectrum, statuses
        self._feeds = feeds
        self._reloading = threading.Lock()

    def now(self) -> float:
        return self._hub.now()

    def alive(self) -> bool:
        return self._hub.detection.alive()

    def ready(self) -> bool:
        return self.started and self.alive()

    def lag_s(self) -> float:
        return self._hub.detection.lag_s()

    def latency(self) -> tuple[Sequence[float], Sequence[int], float]:
        histogram = self._hub.detection.latency
        return BOUNDS_S, list(histogram.counts), histogram.sum_s

    def parts(self) -> Mapping[str, PartStatus]:
        return self._statuses()

    def listen(self, listener: Callable[[Event], None]) -> None:
        self._hub.listen(listener)

    def cells(self) -> Sequence[CellStatus]:
        return self._hub.cells() + [status for _, status in self._hub.elsewhere().values()]

    def cell(self, cell: str) -> CellStatus | None:
        return self._hub.cell(cell) or self._hub.elsewhere().get(cell, (None, None))[1]

    def explain(self, cell: str) -> Explanation | None:
        if self._hub.watches(cell):
            return baselines.ask(self._hub, lambda engine: engine.explain(cell))
        return self._hub.shared.explanation(cell) if self._hub.shared else None

    def history(self, cell: str, since: float, until: float) -> CellHistory:
        return self._hub.archive.charts.history(cell, since, until)

    def accept_baseline(self, cell: str) -> None:
        baselines.accept_baseline(self._hub, self._ours(cell))

    def roll_back_baseline(self, cell: str) -> None:
        baselines.roll_back_baseline(self._hub, self._ours(cell))

    def post_rows(self, body: bytes, content_type: str) -> dict[str, Any]:
        return self._feeds.post_rows(body, content_type)

    def incidents(self, query: IncidentQuery) -> Page:
        return self._store.incidents(query)

    def incident(self, incident_id: str) -> IncidentRecord | None:
        return self._store.incident(incident_id)

    def explanation(self, incident_id: str) -> Explanation | None:
        return self._store.explanation(incident_id)

    def mark(self, incident_id: str, **marks: Any) -> IncidentRecord:
        record = self._store.mark(incident_id, self.now(), **marks)
        self._store.settle()
        return record

    def close_incident(self, incident_id: str, note: str) -> IncidentRecord:
        record = self._store.incident(incident_id)
        if record is None:
            raise KeyError(incident_id)
        if record.closed_at is not None:
            raise InputError("the incident is already closed")
        baselines.close_incident(self._hub, self._ours(record.cell), incident_id, note)
        return self._store.incident(incident_id) or record

    def evidence(self, incident_id: str) -> Evidence | None:
        self._hub.archive.file()
        self._hub.archive.evidence.catch_up(incident_id, self.now())
        return load_evidence(self._store, incident_id)

    def evidence_file(self, incident_id: str) -> bytes | None:
        from xapp.service.downloads import evidence_file

        evidence = self.evidence(incident_id)
        return evidence_file(self._store, evidence) if evidence else None

    def labelled_table(self) -> Iterator[str]:
        from xapp.service.downloads import labelled_table

        return labelled_table(self._store)

    def spectrograms(self, incident_id: str) -> Sequence[tuple[str, "Waterfall"]]:
        from xapp.service.spectrum import incident_spectrograms

        return incident_spectrograms(self._store, incident_id)

    def waterfall(self, watchdog: str) -> "Waterfall | None":
        return self._spectrum.waterfall(watchdog) if self._spectrum else None

    def model(self) -> Model:
        return self._engine.model

    def reload_model(self) -> Model:
        """The new model is read and tried on this thread. Detection only swaps it in."""
        with self._reloading:
            model = load_model(self._model_folder)
            warm_up(model)
            baselines.ask(self._hub, lambda engine: engine.use_model(model))
        return model

    def policies(self) -> list[dict[str, Any]]:
        return self._a1.policies()

    def policy_report(self, policy_id: str, start: float, end: float, timezone: str) -> "PolicyReport":
        return self._a1.report(policy_id, start, end, timezone)

    def _ours(self, cell: str) -> str:
        if self._hub.watches(cell):
            return cell
        shard, _ = self._hub.elsewhere()[cell]
        raise InputError(f"shard {shard} watches this cell: send the request to that instance")
