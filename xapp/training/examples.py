"""Labelled features, ready for fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from xapp.detect.detector import FEATURE_NAMES, Features
from xapp.detect.supervised import FEATURE_LIMIT, kpi_of
from xapp.errors import InputError
from xapp.kpi import KPI_NAMES, KPIS

RADIO_QUALITY = ("cqi", "dl_mcs", "ul_mcs", "dl_retx_rate", "ul_retx_rate", "pusch_snr", "dl_sinr")
HELD_OUT_SHARE = 0.25
HIDDEN_KPI_SHARE = 0.25
HIDDEN_LINK_SHARE = 0.15
_KPI_OF_FEATURE = np.array([kpi_of(name) for name in FEATURE_NAMES])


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

    def inputs(self) -> dict[str, Any]:
        """The manifest fields that say what a detector fitted on these examples reads and needs."""
        present = ~np.isnan(self.rows).all(axis=0)
        kpis = [name for name in KPI_NAMES if name in _KPI_OF_FEATURE[present]]
        if not kpis or not self.has_both_classes:
            raise InputError(
                f"training needs jammed and clean reports that have a baseline, and found {self.jammed.sum()} jammed "
                f"and {(~self.jammed).sum()} clean: record longer, and mark each kind in the `jammed` column"
            )
        return {
            "features": tuple(np.array(FEATURE_NAMES)[present].tolist()),
            "needs_one_of": tuple(name for name in kpis if name in RADIO_QUALITY) or tuple(kpis),
        }

    def table(self, columns: NDArray[np.intp]) -> NDArray[np.float32]:
        return np.clip(self.rows[:, columns], -FEATURE_LIMIT, FEATURE_LIMIT)

    def split(self, rng: np.random.Generator) -> tuple[Self, Self]:
        """Most runs to fit on, and the rest to calibrate probabilities on. With too few runs, the rest is empty."""
        runs, place = np.unique(self.run, return_inverse=True)
        attacked = np.bincount(place, self.jammed) > 0
        held = np.isin(self.run, runs[hold_out(attacked.tolist(), HELD_OUT_SHARE, rng)])
        if self[held].has_both_classes and self[~held].has_both_classes:
            return self[~held], self[held]
        return self, self[:0]

    def with_kpis_hidden(self, rng: np.random.Generator) -> Self:
        """A copy in which each example lacks some KPIs, or a whole link, as another stack's report would."""
        hidden = np.zeros((len(self), len(FEATURE_NAMES)), bool)
        lost_link = rng.choice(
            ["downlink", "uplink", ""], len(self), p=[HIDDEN_LINK_SHARE] * 2 + [1 - 2 * HIDDEN_LINK_SHARE]
        )
        for kpi in KPIS:
            lost = (rng.random(len(self)) < HIDDEN_KPI_SHARE) | (lost_link == kpi.link)
            hidden[:, kpi.name == _KPI_OF_FEATURE] = lost[:, None]
        for link in ("downlink", "uplink"):
            hidden[:, np.char.startswith(_KPI_OF_FEATURE, link)] = (lost_link == link)[:, None]
        windows = np.where(hidden[:, None], np.float32(np.nan), self.windows)
        return type(self)(windows, self.jammed, self.jammer, self.run)


def hold_out(kinds: Sequence[object], share: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Choose about `share` of the runs, evenly among their kinds, and never the only run of a kind."""
    held = np.zeros(len(kinds), bool)
    for kind in dict.fromkeys(kinds):
        alike = [run for run, other in enumerate(kinds) if other == kind]
        count = min(max(round(share * len(alike)), 1), len(alike) - 1)
        held[rng.choice(alike, count, replace=False)] = True
    return held
