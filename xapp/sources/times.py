"""A column of times, however spelled, as Unix seconds."""

import re
import warnings
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from xapp.errors import InputError
from xapp.sources.notes import Notes
from xapp.sources.numbers import NumberReader, parse_quantity
from xapp.sources.wording import quoted

if TYPE_CHECKING:
    import pandas as pd

TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
SPREADSHEET_DAYS = "days"
SPREADSHEET_DAY_OF_1970 = 25_569
SECONDS_PER_DAY = 86_400
YEAR_2001, YEAR_2100 = 1e9, 4.1e9
SHORTEST_PERIOD_S = 1e-3


class TimeReader:
    def __init__(
        self, numbers: NumberReader, notes: Notes, unit: str | None = None, layout: str | None = None, zone: str = "UTC"
    ) -> None:
        self._numbers = numbers
        self._notes = notes
        self._unit = unit
        self._is_unix_time = False
        self._layout = layout
        self._layout_is_given = layout is not None
        self._zone = zone
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise InputError(f"unknown time zone {quoted(zone)}: give a name such as Europe/Berlin") from error

    def read(self, name: str, column: pa.Array) -> NDArray[np.float64]:
        if pa.types.is_timestamp(column.type):
            return self._from_timestamps(column)
        if not pa.types.is_string(column.type) or (self._layout is None and _starts_with_number(column)):
            return self._from_numbers(name, self._numbers.read(name, column))
        column = pc.utf8_trim_whitespace(column)
        column = pc.if_else(pc.equal(column, ""), None, column)
        if self._layout is None:
            for iso_type in (pa.timestamp("ns", "UTC"), pa.timestamp("ns")):
                try:
                    stamps = column.cast(iso_type)
                except pa.ArrowInvalid:
                    continue
                return self._from_timestamps(stamps)
        encoded = column.dictionary_encode()
        seconds = self._from_dates(name, encoded.dictionary.to_pylist())
        return np.append(seconds, np.nan)[pc.fill_null(encoded.indices, len(seconds)).to_numpy()]

    def _from_numbers(self, name: str, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        known = numbers[~np.isnan(numbers)]
        if not len(known):
            return numbers
        if self._unit is None:
            self._unit = self._unit_of(name, known)
            self._is_unix_time = bool(np.median(known) >= YEAR_2001)
        if self._unit == SPREADSHEET_DAYS:
            return np.round((numbers - SPREADSHEET_DAY_OF_1970) * SECONDS_PER_DAY, 3)
        seconds = numbers / TICKS_PER_SECOND[self._unit]
        if np.isinf(seconds).any():
            raise InputError(f"column {quoted(name)} holds an infinite time")
        if (wild := (np.abs(seconds) > YEAR_2100) | (self._is_unix_time & (seconds < YEAR_2001 / 2))).any():
            raise InputError(
                f"column {quoted(name)} holds {numbers[wild][0]:.0f}, which is no Unix time in {self._unit}. "
                "Correct it or, for dates in digits, give --time-format, such as %Y%m%d%H%M%S"
            )
        return seconds

    def _unit_of(self, name: str, numbers: NDArray[np.float64]) -> str:
        for unit, ticks in TICKS_PER_SECOND.items():
            if YEAR_2001 <= np.median(numbers) / ticks <= YEAR_2100:
                if unit != "s":
                    self._notes.say(f"Column {quoted(name)} was read as Unix time in {unit}.")
                return unit
        steps = np.diff(np.unique(numbers))
        if 1 < numbers[0] / SPREADSHEET_DAY_OF_1970 < 3 and len(steps) and np.median(steps) < SHORTEST_PERIOD_S:
            raise InputError(
                f"column {quoted(name)} holds {numbers[0]}, which looks like a spreadsheet's count of days. "
                f"Save it as dates, or call the column '{name} [{SPREADSHEET_DAYS}]'"
            )
        return "s"

    def _from_timestamps(self, stamps: pa.Array) -> NDArray[np.float64]:
        if stamps.type.tz is None and self._zone != "UTC":
            try:
                stamps = pc.assume_timezone(stamps, self._zone)
            except pa.ArrowInvalid as error:
                raise InputError(f"{error}. Save the times in UTC or with their offset") from error
        # Whole microseconds fit a float exactly, so a date gives the same float as its Unix time.
        microseconds = stamps.cast(pa.timestamp("us", stamps.type.tz), safe=False).cast(pa.int64())
        return np.asarray(microseconds.cast(pa.float64(), safe=False)) / 1e6

    def _from_dates(self, name: str, dates: list[str]) -> NDArray[np.float64]:
        if not dates:
            return np.empty(0)
        if not self._layout_is_given:
            dates = [re.sub(r"(:\d\d),(\d)", r"\1.\2", " ".join(date.split())) for date in dates]
        layouts = [self._layout] if self._layout else _possible_layouts(dates[0])
        readings = {layout: _parse_dates(dates, layout) for layout in layouts}
        whole = {layout: stamps for layout, stamps in readings.items() if not stamps.hasnans}
        if not whole:
            odd = dates[int(next(iter(readings.values())).isna().argmax())] if readings else dates[0]
            raise InputError(
                f"column {quoted(name)} holds {quoted(odd)}, which is not a time"
                + (f" like {layouts[0]}" if layouts else "")
                + ". Use Unix seconds or ISO 8601, or give the layout with --time-format"
            )
        (layout, stamps), *others = whole.items()
        if any(not stamps.equals(other) for _, other in others):
            raise InputError(
                f"column {quoted(name)} holds {quoted(dates[0])}, where the day or the month may come first. "
                f"Say which with --time-format {' or '.join(map(repr, whole))}"
            )
        self._layout = None if others else layout
        return self._from_timestamps(pa.array(stamps))


def _starts_with_number(column: pa.Array) -> bool:
    first = next((text for text in (cell.as_py() for cell in column.drop_null()) if text.strip()), "")
    for decimal in ".,":
        try:
            if not parse_quantity(first, decimal)[1]:
                return True
        except ValueError:
            continue
    return False


def _possible_layouts(date: str) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    if re.fullmatch(r"\d{4}\.\d\d\.\d\d_\d\d\.\d\d\.\d\d", date):
        return ["%Y.%m.%d_%H.%M.%S"]
    if re.match(r"\d{4}-\d\d-\d\d[T ][\d:.]+ ?(Z|[-+][\d:]+)?$", date):
        return ["ISO8601"]
    if re.match(r"\d\d?([-./])\d\d?\1(\d\d|\d{4})\b", date):
        mark = re.findall("[-./]", date)[0]
        year = "%Y" if re.match(r"\d+.\d+.\d{4}", date) else "%y"
        clock = guess_datetime_format(re.sub(r"^\d+.\d+.\d+", "2001-01-13", date))
        orders = [("%d", "%m", year)] + ([] if mark == "." else [("%m", "%d", year)])
        return [clock.replace("%Y-%m-%d", mark.join(order)) for order in orders] if clock else []
    with warnings.catch_warnings(action="ignore"):
        layout = guess_datetime_format(date)
    return [layout] if layout else []


def _parse_dates(dates: list[str], layout: str) -> "pd.DatetimeIndex":
    import pandas as pd

    has_offset = "%z" in layout.lower() or (layout == "ISO8601" and bool(re.search(r":.*(Z|[-+][\d:]+)$", dates[0])))
    # Writers leave out a fraction that happens to be zero.
    twin = layout.replace(".%f", "") if ".%f" in layout else layout.replace("%S", "%S.%f")
    try:
        stamps, twins = (pd.to_datetime(dates, format=each, errors="coerce", utc=has_offset) for each in (layout, twin))
    except (ValueError, re.error) as error:
        cause = "some name their offset and some do not" if layout == "ISO8601" else error
        raise InputError(f"cannot read times like {layout}: {cause}") from error
    return pd.DatetimeIndex(stamps.as_unit("us").where(stamps.notna(), twins.as_unit("us")))
