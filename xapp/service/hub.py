"""The middle of the service: what its parts submit to and hear from.

sockets -> inbox -> detection thread -> announcer -> store, then listeners
                                     -> archive -> charts, evidence
"""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

from xapp.detect.engine import Engine
from xapp.detect.incident import Event
from xapp.detect.status import CellStatus
from xapp.kpi import Reports, SpectrumVerdict
from xapp.service.announcer import Announcer
from xapp.service.archive import Archive
from xapp.service.cell_book import CellBook
from xapp.service.clock import Clock, SteadyClock
from xapp.service.detection import Detection
from xapp.service.part import PartStatus
from xapp.service.placement import Placement
from xapp.service.settings import LimitSettings
from xapp.service.shards import SharedCells
from xapp.service.upkeep import Upkeep
from xapp.sources.settings import POST_SOURCE
from xapp.store import Store
from xapp.store.snapshots import Snapshot
from xapp.store.uptime import last_heartbeat

if TYPE_CHECKING:
    from xapp.sources.cell_map import CellMap

CHECK_ABANDONED_EVERY_S = 30.0

T = TypeVar("T")


class LiveHub:
    def __init__(
        self,
        store: Store,
        engine: Engine,
        *,
        limits: LimitSettings | None = None,
        cell_map: "CellMap | None" = None,
        placement: Placement | None = None,
        clock: Clock | None = None,
    ) -> None:
        limits = limits or LimitSettings()
        self.store = store
        self._placement = placement = placement or Placement()
        self.instance = str(placement.shard)
        self._clock = clock or SteadyClock(last_heartbeat(store, self.instance))
        self._book = CellBook(engine, store, self.instance)
        self.archive = Archive(store, self._clock, limits)
        self._announcer = Announcer(store, lambda event: self.archive.evidence.note(event, self.now()))
        self._upkeep = Upkeep(store, self.instance, self._clock, self._tidy)
        self._check_abandoned_at = 0.0
        self.shared = SharedCells(store, self.instance) if placement.shards > 1 else None
        self.detection = Detection(
            engine, self._book, self._announcer, self.archive, self._clock, limits, cell_map, self.shared
        )

    def start(self) -> None:
        self._announcer.add(self._book.restore(self._is_ours, self.now()), [])
        for runner in (self._announcer.worker, self.archive.worker, self._upkeep, self.detection):
            runner.start()

    def stop(self) -> None:
        self.detection.stop()
        self._announcer.worker.stop()
        self._announcer.flush()
        self.archive.worker.stop()
        self._upkeep.stop()

    def statuses(self) -> dict[str, PartStatus]:
        detection = self.detection.status()
        problem = detection.problem or self._announcer.worker.problem or self.archive.worker.problem
        return {
            "detection": PartStatus(problem, detection.counters, detection.items),
            "store": self._upkeep.status(),
            "clock": PartStatus(self._clock.problem()),
        }

    def now(self) -> float:
        return self._clock.now()

    def submit(self, source: str, origin: str, read: Callable[[], Reports | None], size: int = 0) -> None:
        self.detection.submit(source, origin, read, size)

    def submit_spectrum(self, cell: str, verdict: SpectrumVerdict) -> None:
        """Every shard hears every watchdog, and only one may act on it."""
        if self.watches(cell) or (self.owns(cell) and cell not in self.elsewhere()):
            self.call(lambda _: self.detection.observe_spectrum(cell, verdict))

    def call(self, job: Callable[[Engine], T]) -> Future[T]:
        return self.detection.call(job)

    def listen(self, listener: Callable[[Event], None]) -> None:
        self._announcer.listeners.append(listener)

    def flush(self) -> None:
        """Store and announce, on this thread, what the engine has decided so far."""
        self._announcer.flush()

    def owns(self, node: str) -> bool:
        return self._placement.owns(node)

    def watches(self, cell: str) -> bool:
        return cell in self._book

    def cells(self) -> list[CellStatus]:
        return list(self._book.statuses.values())

    def cell(self, cell: str) -> CellStatus | None:
        return self._book.statuses.get(cell)

    def elsewhere(self) -> dict[str, tuple[str, CellStatus]]:
        """The other shards' cells, each with its shard."""
        cells = self.shared.elsewhere(self.now()) if self.shared else {}
        return {cell: held for cell, held in cells.items() if not self.watches(cell)}

    def origin_of(self, cell: str) -> str | None:
        return self._book.origin_of(cell)

    def _is_ours(self, snapshot: Snapshot) -> bool:
        """Posted rows are watched by the shard that they were posted to."""
        if snapshot.source == POST_SOURCE and int(snapshot.shard) < self._placement.shards:
            return snapshot.shard == self.instance
        return self.owns(snapshot.cell)

    def _tidy(self) -> None:
        if self.shared:
            self.shared.write()
        if time.monotonic() >= self._check_abandoned_at:
            self._check_abandoned_at = time.monotonic() + CHECK_ABANDONED_EVERY_S
            self._announcer.close_abandoned(lambda cell: not self.shared or cell in self._book.statuses, self.now())
