"""Labels from a list of the intervals in which a jammer was on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from xapp.errors import InputError
from xapp.kpi import Reports
from xapp.sources.column_map import column_key
from xapp.sources.input_file import InputFile, open_input
from xapp.sources.mapped_table import locate, read_texts
from xapp.sources.notes import Notes
from xapp.sources.numbers import NumberReader
from xapp.sources.options import ReadOptions
from xapp.sources.tables import open_table
from xapp.sources.times import TimeReader

BOUNDS = ("start", "end")
OPTIONAL_COLUMNS = ("run", "cell", "jammer")


@dataclass(frozen=True)
class Interval:
    start: float
    end: float  # not included
    run: str  # empty: every run
    cell: str  # empty: every cell
    jammer: str


class Intervals:
    """Rows inside an interval are jammed, and all others are clean."""

    def __init__(self, intervals: list[Interval], notes: Notes) -> None:
        self._intervals = intervals
        self._unused = set(intervals)
        self._notes = notes
        self._first, self._last = np.inf, -np.inf

    @classmethod
    def load(cls, options: ReadOptions, notes: Notes) -> Self:
        assert options.labels
        with open_input(options.labels, Notes()) as file:
            intervals = _read_intervals(file, options, notes)
            if file.notes.lines():
                raise InputError("the list of jammed intervals is cut off")
        return cls(intervals, notes)

    def label(self, reports: Reports, runs: NDArray[np.object_]) -> tuple[NDArray[np.float64], NDArray[np.object_]]:
        jammed, jammer = np.zeros(len(reports)), np.full(len(reports), "", object)
        self._first, self._last = reports.time.min(initial=self._first), reports.time.max(initial=self._last)
        order = np.argsort(reports.time)
        times = reports.time[order]
        for interval in self._intervals:
            rows = order[slice(*np.searchsorted(times, [interval.start, interval.end]))]
            rows = rows[runs[rows] == interval.run] if interval.run else rows
            rows = rows[reports.cell[rows] == interval.cell] if interval.cell else rows
            if len(rows):
                jammed[rows], jammer[rows] = 1, interval.jammer
                self._unused.discard(interval)
        return jammed, jammer

    def check_used(self) -> None:
        if self._unused == set(self._intervals):
            raise InputError(
                f"no row lies in a jammed interval: the rows span {self._first:.0f} to {self._last:.0f} in Unix "
                f"seconds, and the first interval starts at {self._intervals[0].start:.0f}. "
                "Check the time zone and the names of cells and runs"
            )
        self._notes.count("Jammed intervals in which no row lies", len(self._unused))


def _read_intervals(file: InputFile, options: ReadOptions, notes: Notes) -> list[Interval]:
    table = open_table(file, lambda header: set(BOUNDS) <= set(map(column_key, header)))
    if table is None:
        raise InputError("a list of jammed intervals needs the columns `start` and `end`")
    optional = [name for name in OPTIONAL_COLUMNS if name in map(column_key, table.header)]
    positions = locate(table.header, [*BOUNDS, *optional])
    numbers = NumberReader(options.decimal, table.delimiter)
    times = TimeReader(numbers, notes, zone=options.timezone, layout=options.time_format)
    intervals = []
    for batch in table.batches(list(positions.values())):
        numbers.survey(batch[positions[name]] for name in BOUNDS)
        starts, ends = (times.read(name, batch[positions[name]]).tolist() for name in BOUNDS)
        texts = [read_texts(batch[positions[n]]) if n in positions else [""] * len(starts) for n in OPTIONAL_COLUMNS]
        intervals += [Interval(*row) for row in zip(starts, ends, *texts, strict=True) if not np.isnan(row[:2]).all()]
    for number, interval in enumerate(intervals, start=1):
        if not interval.start < interval.end:
            raise InputError(f"interval {number} needs a start and a later end")
    if not intervals:
        raise InputError("the list of jammed intervals is empty")
    return intervals
