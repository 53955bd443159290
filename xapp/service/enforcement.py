"""Keeps the engine tuned to the policies in force, as policies and cells come and go."""

import contextlib
import threading
from typing import TYPE_CHECKING

from xapp.ric.a1.history import PolicyHistory
from xapp.ric.a1.policy import DEFAULT_POLICY_ID, Policy
from xapp.ric.a1.precedence import Cells, Joined, PolicyBook, Rules
from xapp.service.part import Hub

if TYPE_CHECKING:
    from xapp.detect.engine import Engine

ENGINE_WAIT_S = 5.0
OTHER_SHARDS_PERIOD_S = 60.0  # how often their cells are counted again, for a site's budget

Tuning = tuple[float, bool]  # false alarms a week, and whether learning is frozen


class Enforcement:
    def __init__(self, hub: Hub, default: Policy, joined: Joined, *, keep_a1: bool) -> None:
        self._hub = hub
        self.history = PolicyHistory(hub.store, hub.instance)
        # With A1 off, nobody could delete a policy left from an earlier run.
        self.book = PolicyBook({**(self.history.current() if keep_a1 else {}), DEFAULT_POLICY_ID: default}, joined)
        self.history.record(self.book, hub.now())
        self.own_cells: Cells = {}
        self._site: Cells = {cell: watch.node for cell, watch in self.history.watches().items() if not watch.until}
        self._counted_at = 0.0
        self._tuned: dict[str, Tuning] = {}
        self._tuned_to: tuple[PolicyBook, Cells] | None = None
        self._lock = threading.Lock()

    @property
    def has_taken_stock(self) -> bool:
        """Whether `own_cells` is known yet."""
        return bool(self._counted_at)

    def rules(self, cell: str) -> Rules:
        return self.book.rules(cell, self._hub.origin_of(cell) or self._site.get(cell))

    def apply(self, policy_id: str, policy: Policy | None) -> None:
        with self._lock:
            others = {other: held for other, held in self.book.policies.items() if other != policy_id}
            book = PolicyBook(others if policy is None else others | {policy_id: policy}, self.book.joined)
            self._tune(book)
            self.history.record(book, self._hub.now())
            self.book = book
        self._hub.store.settle()

    def refresh(self) -> None:
        # A detection thread that is stuck reports that itself.
        with self._lock, contextlib.suppress(TimeoutError):
            self._tune(self.book)

    def _tune(self, book: PolicyBook) -> None:
        self._take_stock()
        if self._tuned_to == (book, self._site):
            return
        budgets = book.budgets(self._site)
        wanted = {cell: (budgets[cell], book.rules(cell, self._site[cell]).learning_frozen) for cell in self.own_cells}
        changes = {cell: tuning for cell, tuning in wanted.items() if self._tuned.get(cell) != tuning}

        def tune(engine: "Engine") -> None:
            for cell, (budget, frozen) in changes.items():
                engine.tune(cell, false_alarms_per_week=budget, learning_frozen=frozen)

        # If the wait fails the job may still run, so until it succeeds nothing is known to be tuned.
        self._tuned, self._tuned_to = {}, None
        self._hub.call(tune).result(ENGINE_WAIT_S)
        self._tuned, self._tuned_to = wanted, (book, self._site)

    def _take_stock(self) -> None:
        names = self._hub.call(lambda engine: engine.cells()).result(ENGINE_WAIT_S)
        cells, now = {cell: self._hub.origin_of(cell) for cell in names}, self._hub.now()
        if cells != self.own_cells or now - self._counted_at > OTHER_SHARDS_PERIOD_S:
            self._site = {cell: watch.node for cell, watch in self.history.record_cells(cells, now).items()}
            self.own_cells, self._counted_at, self._tuned_to = cells, now, None
