"""Labelled features, ready for fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from xapp.detect.detector import FEATURE_NAMES, Features
from xapp.detect.supervised import FEATURE_LIMIT, kpi_of
from xapp.kpi import KPI_NAMES

RADIO_QUALITY = ("cqi", "dl_mcs", "ul_mcs", "dl_retx_rate", "ul_retx_rate", "pusch_snr", "dl_sinr")
HELD_OUT_SHARE = 0.2
KPI_OF_FEATURE = np.array([kpi_of(name) for name in FEATURE_NAMES])


@dataclass(frozen=True)
class Examples:
    windows: NDArray[np.float32]  # examples x k x FEATURE_NAMES, newest last
    jammed: NDArray[np.bool_]
    jammer: NDArray[np.object_]  # "" if clean or of unknown type
    run: NDArray[np.int64]

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.jammed)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(self.windows[rows], self.jammed[rows], self.jammer[rows], self.run[rows])

    @property
    def rows(self) -> NDArray[np.float32]:
        return self.windows[:, -1]

    @property
    def features(self) -> Features:
        return Features(np.ascontiguousarray(self.rows), self.windows, np.zeros(len(self), np.int32))

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.jammed.sum() < len(self)

    @property
    def kpis(self) -> tuple[str, ...]:
        present = KPI_OF_FEATURE[~np.isnan(self.rows).all(axis=0)]
        return tuple(name for name in KPI_NAMES if name in present)

    def inputs(self) -> dict[str, Any]:
        """The manifest fields that say what a detector fitted on these examples reads and needs."""
        kpis = self.kpis
        return {
            "features": tuple(np.array(FEATURE_NAMES)[~np.isnan(self.rows).all(axis=0)].tolist()),
            "needs_one_of": tuple(name for name in kpis if name in RADIO_QUALITY) or kpis,
        }

    def table(self, columns: NDArray[np.intp]) -> NDArray[np.float32]:
        return np.clip(self.rows[:, columns], -FEATURE_LIMIT, FEATURE_LIMIT)

    def split(self, rng: np.random.Generator) -> tuple[Self, Self]:
        """Most runs to fit on, and the rest to calibrate probabilities on. With too few runs, the rest is empty."""
        kinds: dict[int, set[str]] = {run: set() for run in np.unique(self.run).tolist()}
        for run, jammer in zip(self.run[self.jammed].tolist(), self.jammer[self.jammed], strict=True):
            kinds[run].add(jammer)
        held = np.isin(
            self.run, np.array(list(kinds))[hold_out(list(map(frozenset, kinds.values())), HELD_OUT_SHARE, rng)]
        )
        if self[held].has_both_classes and self[~held].has_both_classes:
            return self[~held], self[held]
        return self, self[:0]


def hold_out(kinds: Sequence[object], share: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Choose about `share` of the runs, evenly among their kinds, and never the only run of a kind."""
    held = np.zeros(len(kinds), bool)
    for kind in dict.fromkeys(kinds):
        alike = [run for run, other in enumerate(kinds) if other == kind]
        count = min(max(round(share * len(alike)), 1), len(alike) - 1)
        held[rng.choice(alike, count, replace=False)] = True
    return held
