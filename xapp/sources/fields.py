"""How a KPI follows from a source's own fields. Built-in stacks and users' column maps speak this one language."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
import pydantic
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from xapp.kpi import COLUMN, KPIS

_RATE_UNITS = {
    prefix + unit: factor
    for prefix, factor in {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}.items()
    for unit in ("bit/s", "bps", "b/s")
}
UNITS: dict[str, dict[str, float]] = {
    "bit/s": _RATE_UNITS | {"byte/s": 8.0, "bits": 1.0, "kbit": 1e3, "mbit": 1e6, "bytes": 8.0},
    "1/s": {"1/s": 1.0, "/s": 1.0, "count": 1.0},
    "share": {"share": 1.0, "%": 0.01, "percent": 0.01},
    "ms": {"ms": 1.0, "s": 1e3, "us": 1e-3, "\u03bcs": 1e-3, "\u00b5s": 1e-3},
    "dB": {"db": 1.0, "dbm": 1.0, "dbfs": 1.0},
    "dBm": {"dbm": 1.0},
    "index": {"index": 1.0},
    "iterations": {"iterations": 1.0},
}
PER_PERIOD = frozenset({"bits", "kbit", "mbit", "bytes", "count"})


def _as_tuple(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,)


Names = Annotated[tuple[str, ...], BeforeValidator(_as_tuple)]
_Token = Annotated[float | str, pydantic.Field(union_mode="left_to_right")]  # "-999" is also "-999.0"
Tokens = Annotated[tuple[_Token, ...], BeforeValidator(_as_tuple)]


class Field(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    column: Names  # several are added up
    unit: str | None = None  # None: the KPI's own
    of: Names = ()  # divide by the sum of these
    when: Names = ()  # a measurement only while the sum of these is above 0
    missing: Tokens = ()  # what stands for "no measurement"

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str | list) else value

    @property
    def needs(self) -> tuple[str, ...]:
        return (*self.column, *self.of, *self.when)

    @property
    def is_per_period(self) -> bool:
        return (self.unit or "").lower() in PER_PERIOD


Fields = Mapping[str, Field]  # by KPI name
ReadColumn = Callable[[str, float, Mapping[str, float]], NDArray[np.float64]]
"""Takes a column's name, the factor for its bare numbers, and the units that its cells may name."""


def fields_of(**fields: Any) -> dict[str, Field]:
    return {kpi: Field.model_validate(field) for kpi, field in fields.items()}


def columns_of(fields: Fields) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for field in fields.values() for name in field.needs))


def units_of(kpi: str) -> dict[str, float]:
    return UNITS[KPIS[COLUMN[kpi]].unit]


def compute_kpis(
    fields: Fields, read: ReadColumn, rows: int, period_s: float | NDArray[np.float64]
) -> NDArray[np.float64]:
    def total(names: tuple[str, ...], scale: float = 1.0, units: Mapping[str, float] = {}) -> NDArray[np.float64]:
        return sum((read(name, scale, units) for name in names[1:]), read(names[0], scale, units))

    values = np.full((rows, len(KPIS)), np.nan)
    with np.errstate(all="ignore"):
        for kpi, field in fields.items():
            units = units_of(kpi)
            scale = units[field.unit.lower()] if field.unit else 1.0
            value = total(field.column, scale, units)
            for token in field.missing:
                if not isinstance(token, str):
                    value = np.where(value == token * scale, np.nan, value)
            if field.is_per_period:
                value = np.where(value == 0, 0, value / period_s)  # even while the period is unknown
            if field.of:
                whole = total(field.of)
                value = np.where(whole > 0, value / whole, np.nan)
            if field.when:
                value = np.where(total(field.when) > 0, value, np.nan)
            values[:, COLUMN[kpi]] = value
    return values
