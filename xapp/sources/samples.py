"""Collects a stack's raw fields UE by UE, and turns them into reports all at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xapp.errors import InputError
from xapp.kpi import WHOLE_CELL, Rat, Reports
from xapp.sources.fields import Fields, columns_of, compute_kpis
from xapp.sources.numbers import NO_MEASUREMENT
from xapp.sources.wording import quoted

BATCH_ROWS = 20_000


class Samples:
    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._columns = columns_of(fields)
        self._keys: list[tuple[float, str, str, Rat, float]] = []
        self._raw: list[list[Any]] = []

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, time: float, cell: str, ue: str, rat: Rat, period_s: float, raw: Mapping[str, Any]) -> None:
        self._raw.append(list(map(raw.get, self._columns)))
        self._keys.append((time, cell, ue, rat, period_s))

    def add_heartbeat(self, time: float, cell: str) -> None:
        self.add(time, cell, WHOLE_CELL, Rat.UNKNOWN, np.nan, {})

    def take(self) -> Reports:
        keys, rows, self._keys, self._raw = self._keys, self._raw, [], []
        time, cell, ue, rat, period_s = zip(*keys, strict=True) if keys else [()] * 5
        try:
            raw = np.array(rows, np.float64).reshape(len(rows), len(self._columns))
        except (TypeError, ValueError, OverflowError):
            raw = np.array([list(map(_measurement, self._columns, row)) for row in rows])
        columns = dict(zip(self._columns, raw.T, strict=True))
        values = compute_kpis(self._fields, lambda name, scale, _: columns[name] * scale, len(raw), np.array(period_s))
        return Reports(
            np.array(time, np.float64), np.array(cell, object), np.array(ue, object), np.array(rat, np.int8), values
        )


def _measurement(name: str, value: Any) -> float:
    if value is None or (isinstance(value, str) and value.strip().lower() in NO_MEASUREMENT):
        return np.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is {quoted(value)}, which is not a number") from None
