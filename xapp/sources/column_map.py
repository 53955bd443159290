"""A column map: where in a table the time, the identifiers and the KPIs are."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveFloat, StringConstraints, ValidationError, model_validator

from xapp.errors import InputError
from xapp.kpi import KPI_NAMES
from xapp.sources.fields import Field, Tokens, units_of
from xapp.sources.times import SPREADSHEET_DAYS, TICKS_PER_SECOND
from xapp.sources.wording import quoted
from xapp.yaml_text import read_yaml

TEXT_ROLES = ("run", "cell", "ue", "rat", "jammed", "jammer")
_NAME_AND_UNIT = re.compile(r"(.*?)\s*[\[(](.*)[\])]")


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value


class TimeEntry(_Entry):
    column: str
    unit: Literal["s", "ms", "us", "ns", "days"] | None = None
    format: str | None = None
    timezone: str | None = None


class TextEntry(_Entry):
    column: Annotated[str, StringConstraints(min_length=1)] | None = None
    value: str | None = None  # the same for every row

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.column is None) == (self.value is None):
            raise ValueError("give either `column` or `value`")
        return self


class ColumnMap(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    time: TimeEntry
    run: TextEntry | None = None
    cell: TextEntry | None = None
    ue: TextEntry | None = None
    rat: TextEntry | None = None
    jammed: TextEntry | None = None
    jammer: TextEntry | None = None
    period: PositiveFloat | None = None  # seconds, for amounts per period
    missing: Tokens = ()  # in every column
    kpis: dict[str, Field]

    @model_validator(mode="after")
    def _knows_kpis_and_units(self) -> Self:
        if not self.kpis:
            raise ValueError("`kpis` is empty")
        for kpi, field in self.kpis.items():
            if kpi not in KPI_NAMES:
                raise ValueError(f"{quoted(kpi)} is not a KPI. These are: {', '.join(KPI_NAMES)}")
            if not field.column:
                raise ValueError(f"{kpi} names no column")
            if field.unit and field.unit.lower() not in units_of(kpi):
                raise ValueError(f"{kpi} cannot be in {quoted(field.unit)}. Its units: {', '.join(units_of(kpi))}")
        return self

    @property
    def text_columns(self) -> dict[str, str]:
        entries = {role: getattr(self, role) for role in TEXT_ROLES}
        return {role: entry.column for role, entry in entries.items() if entry and entry.column}

    @property
    def columns(self) -> list[str]:
        of_kpis = (name for field in self.kpis.values() for name in field.needs)
        return list(dict.fromkeys([self.time.column, *self.text_columns.values(), *of_kpis]))

    def absent_from(self, header: list[str]) -> list[str]:
        present = set(map(column_key, header))
        return [name for name in self.columns if column_key(name) not in present]

    def within(self, header: list[str]) -> "ColumnMap | None":
        """Cut down to the KPIs that this header has, since a stack's columns vary with its version."""
        absent = set(self.absent_from(header))
        kpis = {kpi: field for kpi, field in self.kpis.items() if absent.isdisjoint(field.needs)}
        if not kpis or absent & {self.time.column, *self.text_columns.values()}:
            return None
        return self.model_copy(update={"kpis": kpis})


def column_key(name: str) -> str:
    """Names are compared without regard to case, or to spaces against underscores."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def tidy_map(header: list[str]) -> ColumnMap | None:
    """The map of a tidy table, whose names may carry a unit: `dl_bitrate [Mbit/s]`."""
    entries: dict[str, Any] = {}
    kpis: dict[str, Any] = {}
    for name in header:
        with_unit = _NAME_AND_UNIT.fullmatch(name)
        key, unit = (column_key(with_unit[1]), with_unit[2].strip()) if with_unit else (column_key(name), None)
        if key in entries | kpis and column_key(name) != column_key((entries | kpis)[key]["column"]):
            raise InputError(f"two columns hold {key}: remove or rename one")
        if key == "time":
            entries[key] = {"column": name, "unit": unit if unit in (*TICKS_PER_SECOND, SPREADSHEET_DAYS) else None}
        elif key in TEXT_ROLES:
            entries[key] = {"column": name}
        elif key in KPI_NAMES:
            kpis[key] = {"column": name, "unit": unit}
    return _validated(entries | {"kpis": kpis}) if kpis and "time" in entries else None


def load_column_map(path: Path) -> ColumnMap:
    try:
        if not isinstance(document := read_yaml(path), dict):
            raise InputError("expected the keys `time` and `kpis`")
        return _validated(document)
    except InputError as error:
        raise InputError(f"column map {path}: {error}") from error


def _validated(content: object) -> ColumnMap:
    try:
        return ColumnMap.model_validate(content)
    except ValidationError as error:
        problems = (
            ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")]))
            for problem in error.errors()
        )
        raise InputError("; ".join(problems)) from error
