"""What reports need to remember: each version of each policy, and when each cell was ours to watch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from xapp.ric.a1.policy import Policy
from xapp.ric.a1.precedence import Cells, PolicyBook
from xapp.store import Store

CELLS = "watched_cells"  # shared by the shards


@dataclass(frozen=True, slots=True)
class Revision:
    policy_id: str
    body: dict[str, Any]
    since: float
    until: float | None = None


@dataclass(frozen=True, slots=True)
class Watch:
    node: str | None
    instance: str  # the shard whose downtime is this cell's
    since: float
    until: float | None = None


class PolicyHistory:
    """Only what has ended is subject to the store's retention."""

    def __init__(self, store: Store, instance: str) -> None:
        self._store, self._instance = store, instance
        self._collection = f"policies.{instance}"
        self._current = {revision.policy_id: revision for revision in self.revisions() if revision.until is None}

    def revisions(self) -> list[Revision]:
        revisions = (Revision(**fields) for fields in self._store.items(self._collection).values())
        return sorted(revisions, key=lambda revision: (revision.since, revision.until is None))

    def current(self) -> Mapping[str, Policy]:
        return {policy_id: Policy.model_validate(revision.body) for policy_id, revision in self._current.items()}

    def record(self, book: PolicyBook, now: float) -> None:
        bodies = {policy_id: policy.body() for policy_id, policy in book.policies.items()}
        with self._store.transaction():
            for policy_id, revision in list(self._current.items()):
                if revision.body != bodies.get(policy_id):
                    self._save(replace(self._current.pop(policy_id), until=now))
            for policy_id in bodies.keys() - self._current.keys():
                self._current[policy_id] = Revision(policy_id, bodies[policy_id], now)
                self._save(self._current[policy_id])

    def watches(self) -> dict[str, Watch]:
        return {cell: Watch(**fields) for cell, fields in self._store.items(CELLS).items()}

    def record_cells(self, cells: Cells, now: float) -> dict[str, Watch]:
        """Note which cells are this shard's now. Returns those of every shard."""
        known = self.watches()
        watches = {
            cell: replace(watch, until=now) if watch.instance == self._instance and watch.until is None else watch
            for cell, watch in known.items()
        }
        for cell, node in cells.items():
            before = known.get(cell, Watch(node, self._instance, now))
            watches[cell] = Watch(node or before.node, self._instance, before.since)
        with self._store.transaction():
            for cell, watch in watches.items():
                if watch != known.get(cell):
                    self._store.put(CELLS, cell, asdict(watch), watch.until)
        return {cell: watch for cell, watch in watches.items() if watch.until is None}

    def _save(self, revision: Revision) -> None:
        self._store.put(self._collection, f"{revision.policy_id}/{revision.since!r}", asdict(revision), revision.until)
