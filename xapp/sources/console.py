"""Console traces: tables of one line per UE and period, under a header that comes again and again.

They carry no times. A period ends at a header, or where a UE appears for the second time.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from xapp.kpi import Rat
from xapp.sources.fields import Fields, columns_of
from xapp.sources.input_file import InputFile
from xapp.sources.notes import Notes
from xapp.sources.numbers import SI_PREFIXES, parse_quantity
from xapp.sources.options import ReadOptions
from xapp.sources.rows import Rows
from xapp.sources.samples import BATCH_ROWS, Samples
from xapp.sources.terminal import CLEARED, shown_lines

SCREEN_ROWS = 200
IDLE_WORDS = 4
DAMAGED = "Damaged or cut-off lines of the trace skipped"
_ROW_START = re.compile(r"\s*(?:(?:lte|nr|[0-9a-f]{1,5})[\s|]+){2}[^a-m]{20}", re.IGNORECASE)
_MIN_MEAN_OF = re.compile(r"\d+/([\d.]+)/\d+")


@dataclass(frozen=True)
class ConsoleStack:
    header: re.Pattern[str]  # matches from the first heading on
    names: Mapping[str, tuple[str, ...]]  # a heading's field; then its field where it comes again, for the uplink
    fields: Fields
    identify: Callable[[Mapping[str, str]], tuple[str, str, Rat]]  # cell, UE and RAT; ValueError if they are none
    idle: Mapping[str, float] | None = None  # the fields of a line that only says `[idle]`


class _Layout:
    def __init__(self, stack: ConsoleStack, line: str, start: int) -> None:
        self._identify, self._idle = stack.identify, stack.idle
        self._prefix = len(_words(line[:start]))  # what a log collector puts before each line
        headings = _words(line[start:].lower())
        self._names = []
        for place, heading in enumerate(headings):
            names = stack.names.get(heading, (heading,))
            self._names.append(names[min(headings[:place].count(heading), len(names) - 1)])
        self._measured = [name for name in columns_of(stack.fields) if name in self._names]

    def parse(self, line: str) -> tuple[str, str, Rat, dict[str, float]]:
        cells = _words(line)[self._prefix :]
        if self._idle and len(cells) == IDLE_WORDS and cells[-1] == "[idle]":
            return *self._identify(dict(zip(self._names, cells, strict=False))), dict(self._idle)
        words = dict(zip(self._names, cells, strict=True))
        return *self._identify(words), {name: _number(words[name]) for name in self._measured}


def _words(line: str) -> list[str]:
    return line.replace("|", " ").split()


@lru_cache(maxsize=1 << 14)
def _number(word: str) -> float:
    spread = _MIN_MEAN_OF.fullmatch(word)
    number, suffix = parse_quantity(spread[1] if spread else word)
    if suffix != "%" and suffix not in SI_PREFIXES:
        raise ValueError(word)
    return number * SI_PREFIXES.get(suffix, 1.0)


def read_console(stack: ConsoleStack, file: InputFile, options: ReadOptions) -> Iterator[Rows]:
    period_s = file.notes.period(options.period_s, "A console trace has no times")
    samples = Samples(stack.fields)
    period, in_period = -1, set[tuple[str, str]]()
    for after_header, (cell, ue, rat, raw) in _rows(stack, shown_lines(file.lines()), file.notes):
        if after_header or (cell, ue) in in_period:
            period += 1
            in_period.clear()
        in_period.add((cell, ue))
        samples.add(period * period_s, cell, ue, rat, period_s, raw)
        if len(samples) >= BATCH_ROWS:
            yield Rows(samples.take())
    yield Rows(samples.take())


def _rows(
    stack: ConsoleStack, lines: Iterator[str], notes: Notes
) -> Iterator[tuple[bool, tuple[str, str, Rat, dict[str, float]]]]:
    layout, after_header, repainting = None, False, False
    on_screen: deque[list[str]] = deque(maxlen=SCREEN_ROWS)
    row_length = 0
    for line in lines:
        if line.startswith(CLEARED):
            repainting = True
        elif header := stack.header.search(line):
            layout, after_header = _Layout(stack, line, header.start()), True
        elif layout is None:
            notes.count("Lines of the trace skipped because no header is above them", bool(_ROW_START.match(line)))
        elif not line.endswith(("\n", "\r")) and len(line) < row_length:
            notes.count(DAMAGED, bool(_ROW_START.match(line)))
        elif repainting and _words(line) in on_screen:
            notes.count("Lines skipped because the terminal drew them again")
        else:
            try:
                row = layout.parse(line)
            except ValueError:
                notes.count(DAMAGED, bool(_ROW_START.match(line)))
                continue
            yield after_header, row
            on_screen.append(_words(line))
            after_header, repainting, row_length = False, False, len(line.rstrip())
