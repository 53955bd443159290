"""What every file reader yields: reports in the file's order, with their runs and labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xapp.kpi import Reports

ONLY_CELL = "cell"
ONLY_UE = "ue"


@dataclass(frozen=True, slots=True)
class Rows:
    reports: Reports  # not necessarily in time order
    run: NDArray[np.object_] | None = None
    jammed: NDArray[np.float64] | None = None
    jammer: NDArray[np.object_] | None = None
