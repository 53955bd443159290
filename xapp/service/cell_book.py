"""The service's knowledge about its cells: where each comes from, its latest status, and its saved state."""

import functools
import logging
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from xapp.detect.engine import Engine
from xapp.detect.incident import Event
from xapp.detect.status import CellStatus
from xapp.errors import InputError
from xapp.store import Store
from xapp.store.snapshots import Snapshot, each_snapshot, load_snapshot
from xapp.store.uptime import last_heartbeat

# With many cells each of these stretches, so that its share of the processor stays the same.
STATUS_EVERY_S, STATUS_EVERY_S_PER_CELL = 0.5, 0.01
SNAPSHOT_EVERY_S, SNAPSHOT_EVERY_S_PER_CELL = 30.0, 0.5
LATELY_S = 30.0
FUTURE_S = 60.0
CHANCE_TO_REPORT_S = 3600.0

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Cell:
    source: str
    origin: str
    entered_at: float  # in this process
    saved_at: float = 0.0
    changed: bool = False  # since then


class _Rota:
    """Hands out cells in turn, so that each comes up once a period and the work is spread evenly."""

    def __init__(self, period_s: float, period_s_per_cell: float) -> None:
        self._period_s = period_s
        self._period_s_per_cell = period_s_per_cell
        self._waiting: deque[str] = deque()
        self._next_at = 0.0

    def due(self, cells: dict[str, _Cell], now: float) -> str | None:
        if not cells or now < self._next_at:
            return None
        self._waiting = self._waiting or deque(cells)
        step_s = max(self._period_s / len(cells), self._period_s_per_cell)
        self._next_at = max(self._next_at, now - STATUS_EVERY_S) + step_s
        cell = self._waiting.popleft()
        return cell if cell in cells else None


class CellBook:
    """Belongs to the detection thread. Other threads may read `statuses` and call `origin_of`."""

    def __init__(self, engine: Engine, store: Store, instance: str) -> None:
        self.statuses: dict[str, CellStatus] = {}
        self._engine = engine
        self._store = store
        self._instance = instance
        self._cells: dict[str, _Cell] = {}
        self._of_origin: dict[str, set[str]] = {}
        self._status_rota = _Rota(STATUS_EVERY_S, STATUS_EVERY_S_PER_CELL)
        self._snapshot_rota = _Rota(SNAPSHOT_EVERY_S, SNAPSHOT_EVERY_S_PER_CELL)

    def __contains__(self, cell: str) -> bool:
        return cell in self._cells

    def __len__(self) -> int:
        return len(self._cells)

    def origin_of(self, cell: str) -> str | None:
        known = self._cells.get(cell)
        return known.origin if known else None

    def cells_of(self, origins: Iterable[str]) -> list[str]:
        return [cell for origin in origins for cell in self._of_origin.get(origin, ())]

    def restore(self, is_ours: Callable[[Snapshot], bool], now: float) -> list[Event]:
        stopped_at = functools.cache(functools.partial(last_heartbeat, self._store))
        for snapshot in each_snapshot(self._store):
            if is_ours(snapshot) and self._import(snapshot, stopped_at(snapshot.shard), now):
                self._enter(snapshot.cell, snapshot.source, snapshot.origin, now)
                self.refresh(snapshot.cell)
        return [Event("updated", now, incident) for incident in self._engine.open_incidents()]

    def heard(self, cell: str, source: str, origin: str, now: float) -> list[Event]:
        """Call before the engine sees a cell's reports. A cell that another shard knew brings its state along."""
        known = self._cells.get(cell)
        if known:
            if known.origin != origin and source != "spectrum":
                self._enter(cell, source, origin, now)
            self._cells[cell].changed = True
            return []
        self._enter(cell, source, origin, now)
        self._cells[cell].changed = True
        saved = load_snapshot(self._store, cell)
        if not (saved and self._import(saved, last_heartbeat(self._store, saved.shard), now)):
            return []
        return [Event("updated", now, incident) for incident in self._engine.open_incidents() if incident.cell == cell]

    def refresh(self, cell: str) -> CellStatus:
        status = self.statuses[cell] = self._engine.status(cell)
        return status

    def snapshot(self, cell: str, now: float) -> Snapshot:
        known = self._cells[cell]
        known.saved_at, known.changed = now, False
        return Snapshot(cell, known.source, known.origin, self._instance, now, self._engine.export_cell(cell))

    def saved_lately(self, cell: str, now: float) -> bool:
        return now - self._cells[cell].saved_at < LATELY_S

    def unsaved(self) -> list[str]:
        return [cell for cell, known in self._cells.items() if known.changed and cell in self.statuses]

    def status_due(self, now: float) -> str | None:
        return self._status_rota.due(self._cells, now)

    def snapshot_due(self, now: float) -> str | None:
        cell = self._snapshot_rota.due(self._cells, now)
        return cell if cell is not None and self._cells[cell].changed else None

    def silent_for(self, status: CellStatus, now: float) -> float:
        """Our own downtime does not count against a cell before it has had the chance to report again."""
        known = self._cells[status.cell]
        if known.changed or now - known.entered_at < CHANCE_TO_REPORT_S:
            return 0.0
        return now - (status.last_report_at or known.entered_at)

    def forget(self, cell: str, now: float) -> Snapshot:
        """Returns the empty snapshot that removes the saved one."""
        self._leave(cell)
        known = self._cells.pop(cell)
        self.statuses.pop(cell, None)
        self._engine.forget_cell(cell)
        return Snapshot(cell, known.source, known.origin, self._instance, now, b"")

    def _enter(self, cell: str, source: str, origin: str, now: float) -> None:
        if cell in self._cells:
            self._leave(cell)
        self._cells[cell] = _Cell(source, origin, now)
        self._of_origin.setdefault(origin, set()).add(cell)

    def _leave(self, cell: str) -> None:
        origin = self._cells[cell].origin
        self._of_origin[origin].discard(cell)
        if not self._of_origin[origin]:
            del self._of_origin[origin]

    def _import(self, snapshot: Snapshot, stopped_at: float, now: float) -> bool:
        """Had the cell fallen silent before its process stopped, there would be a later snapshot that says so."""
        try:
            if snapshot.at > now + FUTURE_S:
                raise InputError("its state was saved under a clock that was ahead")
            self._engine.import_cell(snapshot.state, min(stopped_at, now))
        except InputError as error:
            log.warning("%s is learned anew: %s", snapshot.cell, error, extra={"mdc": {"cell": snapshot.cell}})
            return False
        self._engine.excuse(snapshot.cell, now)
        return True
