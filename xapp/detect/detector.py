"""The one interface of the forest, the LSTM and the autoencoder ensemble."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from xapp.kpi import KPI_NAMES

EVIDENCE_NAMES = ("downlink", "uplink", "downlink_recent", "uplink_recent", "signal_loss_db")
FEATURE_NAMES = (
    *(f"{name}.deviation" for name in KPI_NAMES),  # this report, in usual spreads from baseline; positive is worse
    *(f"{name}.recent" for name in KPI_NAMES),  # the same, averaged over about three seconds
    *EVIDENCE_NAMES,  # loss of quality that weaker signal does not account for, and that signal loss
)


@dataclass(frozen=True, slots=True)
class Features:
    """Reports relative to their baselines. NaN is a KPI that is missing or has no baseline yet."""

    rows: NDArray[np.float32]  # reports x FEATURE_NAMES
    windows: NDArray[np.float32]  # reports x k x FEATURE_NAMES: the UE's last k, newest last, padded with NaN
    cell: NDArray[np.int32]  # the engine's slot of each report's cell


class Detector(Protocol):
    name: str
    window: int  # reports of history that it reads
    pairs_rats: bool  # an NSA UE's window interleaves its LTE and NR reports

    def abstains(self, kpis: Set[str]) -> str | None:
        """Why it cannot judge a cell that sends only these KPIs; None if it can."""

    def score(self, features: Features) -> NDArray[np.float32]:
        """0 to 1 per report, higher is more jammed, NaN where it abstains. No report affects another's score."""

    def to_files(self) -> dict[str, bytes]:
        """Its part of a model directory: JSON, NumPy and ONNX files named `<name>.*`."""

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        """Raises InputError if they are damaged."""
