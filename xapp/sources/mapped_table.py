"""A table and its column map, turned into rows of KPIs."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from xapp.errors import InputError
from xapp.kpi import COLUMN, KPIS, WHOLE_CELL, Rat, Reports
from xapp.sources.column_map import ColumnMap, column_key
from xapp.sources.fields import columns_of, compute_kpis
from xapp.sources.notes import Notes
from xapp.sources.numbers import NO_MEASUREMENT, NumberReader
from xapp.sources.options import ReadOptions
from xapp.sources.rows import ONLY_CELL, ONLY_UE, Rows
from xapp.sources.tables import Table
from xapp.sources.times import YEAR_2001, TimeReader
from xapp.sources.wording import quoted

RATS = {"lte": Rat.LTE, "4g": Rat.LTE, "nr": Rat.NR, "5g": Rat.NR} | dict.fromkeys(NO_MEASUREMENT, Rat.UNKNOWN)
LABELS = (
    dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), 1.0)
    | dict.fromkeys(("0", "0.0", "0,0", "false", "no"), 0.0)
    | dict.fromkeys(NO_MEASUREMENT, np.nan)
)
FORMULA_STARTS = ("=", "+", "-", "@")
_WHOLE_NUMBER_AS_FLOAT = re.compile(r"\d+[.,]0")  # how pandas writes a column of identifiers that has gaps
# A few shares above 1 are glitches, and are dropped. More than this part of the positive ones are percentages.
MOST_SHARES_ABOVE_ONE = 0.1
DOUBTFUL_PERIOD_S = 10.0  # the shortest period that a stack has, if its milliseconds are taken for seconds


def locate(header: list[str], names: list[str]) -> dict[str, int]:
    keys = [column_key(name) for name in header]
    for name in names:
        if keys.count(column_key(name)) > 1:
            raise InputError(f"two columns are called {quoted(name)}: remove or rename one")
    return {name: keys.index(column_key(name)) for name in names}


def read_texts(column: pa.Array) -> NDArray[np.object_]:
    names, codes = _distinct_texts(column)
    return np.array(names, object)[codes]


def _distinct_texts(column: pa.Array) -> tuple[list[str], NDArray[np.int32]]:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    encoded = pc.fill_null(column.cast(pa.string()), "").dictionary_encode()
    names = [name.replace("\u00a0", " ").strip() for name in encoded.dictionary.to_pylist()]
    if all(_WHOLE_NUMBER_AS_FLOAT.fullmatch(name) for name in names if name):
        names = [name[:-2] for name in names]
    # The apostrophe is what keeps a spreadsheet from running the text as a formula.
    names = [name[1:] if name[:1] == "'" and name[1:].startswith(FORMULA_STARTS) else name for name in names]
    return names, encoded.indices.to_numpy()


class MappedTable:
    def __init__(self, table: Table, column_map: ColumnMap, options: ReadOptions, notes: Notes) -> None:
        self._table = table
        self._map = column_map
        self._notes = notes
        self._numbers = NumberReader(options.decimal, table.delimiter)
        time = column_map.time
        self._times = TimeReader(
            self._numbers, notes, time.unit, options.time_format or time.format, time.timezone or options.timezone
        )
        self._fields = {
            kpi: field.model_copy(update={"missing": (*field.missing, *column_map.missing)})
            for kpi, field in column_map.kpis.items()
        }
        self._missing_texts = {t for field in self._fields.values() for t in field.missing if isinstance(t, str)}
        self._period_s = 1.0
        if any(field.is_per_period for field in self._fields.values()):
            self._period_s = notes.period(options.period_s or column_map.period, "The table holds counts per period")
        self._shares = [kpi for kpi, field in self._fields.items() if KPIS[COLUMN[kpi]].unit == "share"]
        self._positive: Counter[str] = Counter()
        self._like_percent: Counter[str] = Counter()
        self._named: set[str] = set()  # roles that some row has filled in
        self._first_blank: dict[str, int] = {}
        self._last_cell = ONLY_CELL
        self._rows_read = 0

    def rows(self) -> Iterator[Rows]:
        positions = locate(self._table.header, self._map.columns)
        for batch in self._table.batches(list(dict.fromkeys(positions.values()))):
            rows = self._convert({name: batch[position] for name, position in positions.items()})
            self._rows_read += len(rows.reports)
            yield rows
        self._refuse_percentages()

    def _convert(self, columns: dict[str, pa.Array]) -> Rows:
        def read(name: str, scale: float, units: Mapping[str, float]) -> NDArray[np.float64]:
            return self._numbers.read(name, columns[name], scale, units, self._missing_texts)

        time_name = self._map.time.column
        self._numbers.survey(columns[name] for name in (time_name, *columns_of(self._fields)))
        time = self._times.read(time_name, columns[time_name])
        values = compute_kpis(self._fields, read, len(time), self._period_s)
        if np.isnan(time).any():
            timed = self._rows_with_time(time, values)
            time, values = time[timed], values[timed]
            columns = {name: column.filter(timed) for name, column in columns.items()}
        self._tally_shares(values)
        if not self._rows_read and not self._map.time.unit:
            self._doubt_seconds(time_name, time)

        cell, ue, run, jammer = (self._texts(role, columns, len(time)) for role in ("cell", "ue", "run", "jammer"))
        self._refuse_gaps("run", run, values)
        self._refuse_gaps("cell", cell, values)
        cell = np.full(len(time), ONLY_CELL, object) if cell is None else self._named_cells(cell)
        if ue is None:
            ue = np.where(np.isnan(values).all(axis=1), np.array(WHOLE_CELL, object), np.array(ONLY_UE, object))
        rat = self._look_up("rat", columns, len(time), RATS, "lte or nr")
        reports = Reports(time, cell, ue, (np.zeros(len(time)) if rat is None else rat).astype(np.int8), values)
        return Rows(reports, run, self._look_up("jammed", columns, len(time), LABELS, "0, 1 or empty"), jammer)

    def _rows_with_time(self, time: NDArray[np.float64], values: NDArray[np.float64]) -> NDArray[np.bool_]:
        stranded = np.isnan(time) & ~np.isnan(values).all(axis=1)
        if stranded.any():
            raise InputError(f"data row {self._rows_read + stranded.argmax() + 1:,} has values but no time")
        return ~np.isnan(time)

    def _doubt_seconds(self, name: str, time: NDArray[np.float64]) -> None:
        """Unix times show their unit by their size. Times from the start of a recording do not."""
        steps = np.diff(np.unique(time))
        if len(steps) and time.max() < YEAR_2001 and (period_s := np.median(steps)) >= DOUBTFUL_PERIOD_S:
            self._notes.say(
                f"Column {quoted(name)} was read as seconds, which makes a report every {period_s:g} s. "
                "If it is in ms, call it 'time [ms]', or give `unit: ms` in a column map."
            )

    def _column(self, role: str, columns: dict[str, pa.Array], count: int) -> pa.Array | None:
        if (entry := getattr(self._map, role)) is None:
            return None
        return columns[entry.column] if entry.column else pa.repeat(entry.value, count)

    def _texts(self, role: str, columns: dict[str, pa.Array], count: int) -> NDArray[np.object_] | None:
        column = self._column(role, columns, count)
        return None if column is None else read_texts(column)

    def _look_up(
        self, role: str, columns: dict[str, pa.Array], count: int, meanings: Mapping[str, float], expected: str
    ) -> NDArray[np.float64] | None:
        if (column := self._column(role, columns, count)) is None:
            return None
        names, codes = _distinct_texts(column)
        if odd := [name for name in names if name.lower() not in meanings]:
            raise InputError(f"`{role}` holds {quoted(odd[0])}, but must be {expected}")
        return np.array([meanings[name.lower()] for name in names], np.float64)[codes]

    def _refuse_gaps(self, role: str, names: NDArray[np.object_] | None, values: NDArray[np.float64]) -> None:
        """Merged spreadsheet cells name a run or cell only in its first row."""
        if names is None:
            return
        blank = names == ""
        if not blank.all():
            self._named.add(role)
        measured = np.flatnonzero(blank)[~np.isnan(values[blank]).all(axis=1)]
        if len(measured):
            self._first_blank.setdefault(role, self._rows_read + int(measured[0]) + 1)
        if role in self._named and role in self._first_blank:
            raise InputError(f"data row {self._first_blank[role]:,} names no {role}, while other rows do: fill it in")

    def _named_cells(self, cell: NDArray[np.object_]) -> NDArray[np.object_]:
        """A log's rows without a UE often lack the cell too. They belong to the cell of the rows around them."""
        named = np.flatnonzero(cell != "")
        if len(named):
            self._last_cell = cell[named[-1]]
        if len(named) == len(cell):
            return cell
        if not len(named):
            return np.full(len(cell), self._last_cell, object)
        return cell[named[np.maximum(np.searchsorted(named, np.arange(len(cell)), side="right") - 1, 0)]]

    def _tally_shares(self, values: NDArray[np.float64]) -> None:
        for kpi in self._shares:
            share = values[:, COLUMN[kpi]]
            self._positive[kpi] += int(np.count_nonzero(share > 0))
            self._like_percent[kpi] += int(np.count_nonzero((share > 1) & (share <= 100)))

    def _refuse_percentages(self) -> None:
        for kpi, count in self._like_percent.items():
            field = self._fields[kpi]
            if count > MOST_SHARES_ABOVE_ONE * self._positive[kpi] and not field.unit and not field.of:
                raise InputError(
                    f"{kpi} must be a share from 0 to 1, but column {quoted(field.column[0])} looks like percent "
                    f"({count:,} values from 1 to 100). Call it '{kpi} [%]', or give `unit: \"%\"` in a column map"
                )
