"""How a source or an output plugs into the running service."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from xapp.detect.incident import Event
from xapp.detect.status import CellStatus
from xapp.kpi import Reports, SpectrumVerdict

if TYPE_CHECKING:
    from xapp.detect.engine import Engine
    from xapp.store import Store

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class PartStatus:
    problem: str | None = None  # what is wrong and its remedy; None when all is well
    counters: dict[str, int] = field(default_factory=dict)  # a fixed set of names, for /metrics
    items: list[dict[str, Any]] = field(default_factory=list)  # its subscriptions, feeds or watchdogs


class Part(Protocol):
    name: str

    def start(self) -> None:
        """Bind and start threads. Never waits for a peer."""

    def stop(self) -> None: ...

    def status(self) -> PartStatus: ...


class Hub(Protocol):
    """The service as its parts see it. Any thread may call; nothing blocks."""

    store: "Store"
    instance: str  # names this process among the shards; part of the collection of any state that is its alone

    def now(self) -> float:
        """Unix seconds that never jump: the clock for stamping reports on receipt."""

    def submit(self, source: str, origin: str, read: Callable[[], Reports | None], size: int = 0) -> None:
        """Queue a message. `read` decodes it later, on the detection thread.

        `source` is "kpm" or a feed's name. `origin` is the node or feed, among which drops are shared fairly.
        `size` is the bytes that the message holds. An error from `read` is counted and survived.
        """

    def submit_spectrum(self, cell: str, verdict: SpectrumVerdict) -> None: ...

    def call(self, job: Callable[["Engine"], T]) -> Future[T]:
        """Run `job` on the detection thread, between batches."""

    def listen(self, listener: Callable[[Event], None]) -> None:
        """Hear each event once it is stored. The listener must not block."""

    def owns(self, node: str) -> bool:
        """Whether this shard is the one that watches an E2 node, a feed or a cell."""

    def cells(self) -> list[CellStatus]:
        """This shard's cells, as they were at most a few seconds ago."""

    def origin_of(self, cell: str) -> str | None:
        """The node or feed from which a cell's reports come."""
