"""A stack's JSON messages as reports, whether they come from a socket or from a file."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median
from typing import Any, NamedTuple

from xapp.errors import InputError
from xapp.kpi import Rat, Reports
from xapp.sources.fields import Fields
from xapp.sources.input_file import InputFile
from xapp.sources.json_stream import JsonStream
from xapp.sources.options import ReadOptions
from xapp.sources.rows import Rows
from xapp.sources.samples import BATCH_ROWS, Samples
from xapp.sources.times import YEAR_2100
from xapp.sources.wording import quoted

MAX_CELLS = 1_024
GAPS_REMEMBERED = 5
GONE_AFTER_S = 120.0
EMPTY_CELLS = ""  # stands for the cells that a message does not name because they have no UE
Message = Mapping[str, Any]


class Ue(NamedTuple):
    name: str
    rat: Rat
    raw: Mapping[str, Any]


@dataclass(frozen=True)
class JsonStack:
    fields: Fields
    cells: Callable[[Message], dict[str, list[Ue]] | None]  # None for a message about something else
    time_keys: tuple[str, ...]


@dataclass
class _Pace:
    """When a cell reports. The median of its gaps is not misled by a lost message."""

    last_at: float
    has_ues: bool
    gaps: deque[float] = field(default_factory=lambda: deque(maxlen=GAPS_REMEMBERED))

    @property
    def period_s(self) -> float:
        return float(f"{median(self.gaps):.3g}") if self.gaps else math.nan

    def heard(self, time: float, has_ues: bool) -> None:
        if time != self.last_at:
            self.gaps.append(abs(time - self.last_at))
        self.last_at, self.has_ues = time, has_ues

    def is_due(self, time: float) -> bool:
        """Whether a message that does not name the cell means that it is empty. It may be about another cell."""
        return time != self.last_at and not abs(time - self.last_at) < self.period_s * (1.5 if self.has_ues else 0.5)


class MessageDecoder:
    def __init__(self, stack: JsonStack, period_s: float | None = None) -> None:
        self._stack = stack
        self._period_s = period_s
        self._paces: dict[str, _Pace] = {}
        self.samples = Samples(stack.fields)

    def cells_in(self, message: Message) -> dict[str, list[Ue]] | None:
        try:
            return self._stack.cells(message)
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"a message is not laid out as expected ({type(error).__name__}: {error})") from error

    def time_of(self, message: Message) -> float | None:
        stamp = next((message[key] for key in self._stack.time_keys if message.get(key) is not None), None)
        if stamp is None:
            return None
        try:
            time = _unix_seconds(stamp)
        except (TypeError, ValueError, OverflowError):
            time = math.nan
        if not abs(time) < YEAR_2100:
            raise InputError(f"the time {quoted(stamp)} is neither Unix seconds nor ISO 8601")
        return time

    def add(self, cells: dict[str, list[Ue]], sent_at: float, stamp: float) -> None:
        """The sender's clock gives the period, and the reports get the time `stamp`."""
        named = {cell: ues for cell, ues in cells.items() if cell != EMPTY_CELLS}
        if EMPTY_CELLS in cells:
            named |= {cell: [] for cell, pace in self._paces.items() if cell not in named and pace.is_due(sent_at)}
        elif named:
            # The node has gone on without these cells, as after a change of PCI.
            self._paces = {cell: pace for cell, pace in self._paces.items() if sent_at - pace.last_at < GONE_AFTER_S}
        if len(self._paces.keys() | named.keys()) > MAX_CELLS:
            raise InputError(f"one source names more than {MAX_CELLS:,} cells")
        for cell, ues in named.items():
            pace = self._paces.setdefault(cell, _Pace(sent_at, bool(ues)))
            pace.heard(sent_at, bool(ues))
            period_s = self._period_s or pace.period_s
            for ue in ues:
                self.samples.add(stamp, cell, ue.name, ue.rat, period_s, ue.raw)
            if not ues:
                self.samples.add_heartbeat(stamp, cell)

    def decode(self, message: Message, now: float) -> Reports | None:
        """A live message, whose reports are stamped on receipt. None if it is about something else."""
        if (cells := self.cells_in(message)) is None:
            return None
        self.add(cells, self.time_of(message) or now, now)
        return self.samples.take()


def _unix_seconds(stamp: Any) -> float:
    if not isinstance(stamp, str) or ":" not in stamp:
        return float(stamp)
    moment = datetime.fromisoformat(stamp)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def read_messages(stack: JsonStack, file: InputFile, options: ReadOptions) -> Iterator[Rows]:
    decoder = MessageDecoder(stack, options.period_s)
    has_times, count = None, 0
    for message in _messages_in(file):
        if (cells := decoder.cells_in(message)) is None:
            continue
        time = decoder.time_of(message)
        has_times = time is not None if has_times is None else has_times
        if not has_times:
            time = count * file.notes.period(options.period_s, "The messages have no times")
        elif time is None:
            file.notes.count("Messages skipped because they have no time")
            continue
        decoder.add(cells, time, time)
        count += 1
        if len(decoder.samples) >= BATCH_ROWS:
            yield Rows(decoder.samples.take())
    yield Rows(decoder.samples.take())


def _messages_in(file: InputFile) -> Iterable[Message]:
    stream = JsonStream(file.notes)
    for text in file.text_blocks():
        yield from stream.feed(text)
    yield from stream.feed("", last=True)
