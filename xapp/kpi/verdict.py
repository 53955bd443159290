"""A spectrum watchdog's opinion, as the engine and the explanation take it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SpectrumVerdict:
    time: float  # Unix seconds at which it was received
    watchdog: str
    jammed: bool
    score: float  # higher is more jammed
    kind: str | None = None
    band_hz: tuple[float, float] | None = None
    duty_cycle: float | None = None
    over_floor_db: float | None = None
