"""How a receiver is set. A baseline holds for one tuning only."""

import math
from dataclasses import dataclass

import numpy as np

from xapp.errors import InputError

MIN_SAMPLE_RATE_HZ = 1e5
MAX_SAMPLE_RATE_HZ = 1e9
MAX_CENTER_HZ = 1e12
MIN_CHANNEL_SHARE = 1 / 8
_RATE_TOLERANCE = 1e-6
_CENTER_TOLERANCE_HZ = 100.0
_GAIN_TOLERANCE_DB = 0.05


@dataclass(frozen=True, slots=True)
class Tuning:
    sample_rate_hz: float
    center_hz: float = 0.0  # 0 when unknown; bands are then offsets from the centre
    gain_db: float | None = None
    channel_hz: float | None = None  # the width of the cell's channel; what lies outside is not judged

    def __post_init__(self) -> None:
        if not MIN_SAMPLE_RATE_HZ <= self.sample_rate_hz <= MAX_SAMPLE_RATE_HZ:
            raise InputError(f"the sample rate is {self.sample_rate_hz:g} Hz, outside 1e5 to 1e9: give it in Hz")
        if not 0 <= self.center_hz <= MAX_CENTER_HZ:
            raise InputError(f"the centre frequency is {self.center_hz:g} Hz, outside 0 to 1e12")
        if self.gain_db is not None and not math.isfinite(self.gain_db):
            raise InputError("the gain is not a finite number")
        if self.channel_hz is not None and not MIN_CHANNEL_SHARE <= self.channel_hz / self.sample_rate_hz < math.inf:
            raise InputError(f"the channel is {self.channel_hz:g} Hz wide, under an eighth of the sample rate")

    def __str__(self) -> str:
        gain = "" if self.gain_db is None else f", gain {self.gain_db:g} dB"
        return f"{self.sample_rate_hz / 1e6:.9g} MS/s around {self.center_hz / 1e6:.9g} MHz{gain}"

    def difference(self, baseline: "Tuning") -> str | None:
        """Why a baseline made at another tuning does not hold here."""
        if not math.isclose(self.sample_rate_hz, baseline.sample_rate_hz, rel_tol=_RATE_TOLERANCE):
            return (
                f"the sample rate is {self.sample_rate_hz:.0f} Hz, but the baseline's is {baseline.sample_rate_hz:.0f}"
            )
        if abs(self.center_hz - baseline.center_hz) > _CENTER_TOLERANCE_HZ:
            return f"the frequency is {self.center_hz:.0f} Hz, but the baseline's is {baseline.center_hz:.0f}"
        if (
            self.gain_db is None
            or baseline.gain_db is None
            or abs(self.gain_db - baseline.gain_db) <= _GAIN_TOLERANCE_DB
        ):
            return None
        return f"the gain is {self.gain_db:g} dB, but the baseline's is {baseline.gain_db:g}"

    def in_channel(self, parts: int) -> slice:
        """Which of `parts` equal parts of the sampled band lie in the channel."""
        outside = round(parts * max(0.0, 1 - (self.channel_hz or math.inf) / self.sample_rate_hz) / 2)
        return slice(outside, parts - outside)

    def band_hz(self, first: float, end: float, parts: int) -> tuple[float, float]:
        """The radio frequencies at which part `first` starts and part `end` would."""
        low, high = self.center_hz + (np.array([first, end]) / parts - 0.5) * self.sample_rate_hz
        return float(low), float(high)
