"""A cell's KPIs and scores over time, for charts."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class CellHistory:
    """One entry per point in time, oldest first. NaN is a value that was not known then."""

    time: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    kpis: dict[str, NDArray[np.float32]] = field(default_factory=dict)  # points x (value, baseline, low, high)
    scores: dict[str, NDArray[np.float32]] = field(default_factory=dict)  # 0 to 1: "score", and each detector's
    ues: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
