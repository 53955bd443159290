"""A batch of KPI reports: what every source produces and the engine consumes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xapp.kpi.vocabulary import COLUMN, KPIS

WHOLE_CELL = ""
"""The `ue` of a row about the cell itself. With no values, it only says that the node still reports."""


class Rat(IntEnum):
    UNKNOWN = 0
    LTE = 1
    NR = 2


@dataclass(frozen=True, slots=True)
class Reports:
    """One row per UE and period, of any number of cells, in time order.

    Rows of one cell that share a time belong in the same batch. A missing value is NaN, never 0.
    """

    time: NDArray[np.float64]  # Unix seconds
    cell: NDArray[np.object_]  # str
    ue: NDArray[np.object_]  # str
    rat: NDArray[np.int8]
    values: NDArray[np.float64]  # rows x KPIS

    @classmethod
    def of(
        cls,
        time: ArrayLike,
        cell: str | Sequence[str],
        ue: Sequence[str],
        kpis: Mapping[str, ArrayLike],
        rat: Rat = Rat.UNKNOWN,
    ) -> Self:
        """Build a batch with a row for each of `ue`. A scalar stands for every row."""
        count = len(ue)
        values = np.full((count, len(KPIS)), np.nan)
        for name, column in kpis.items():
            values[:, COLUMN[name]] = column
        return cls(
            np.full(count, time, np.float64),
            np.full(count, cell, object),
            np.array(ue, object),
            np.full(count, rat, np.int8),
            values,
        )

    @classmethod
    def heartbeat(cls, time: float, cell: str) -> Self:
        return cls.of(time, cell, [WHOLE_CELL], {})

    @classmethod
    def join(cls, batches: Sequence["Reports"]) -> Self:
        return cls(*(np.concatenate([getattr(batch, field.name) for batch in batches]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(self.time[rows], self.cell[rows], self.ue[rows], self.rat[rows], self.values[rows])

    def column(self, kpi: str) -> NDArray[np.float64]:
        return self.values[:, COLUMN[kpi]]
