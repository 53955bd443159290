"""What a detector says about one stretch of air time."""

from dataclasses import dataclass
from typing import Literal

JammerKind = Literal["barrage", "partial_band", "tone", "chirp", "pulsed", "ssb"]
# Overloaded: it clips or has a large DC offset. Deaf: its floor is far below the baseline. Either may hide a jammer.
ReceiverHealth = Literal["ok", "overloaded", "deaf"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    start_s: float
    end_s: float
    jammed: bool
    score: float  # 1 is the threshold
    kind: JammerKind | None = None
    band_hz: tuple[float, float] | None = None
    duty_cycle: float | None = None
    over_floor_db: float | None = None  # while it is on and within its band; for a tone, over the channel's floor
    receiver: ReceiverHealth = "ok"
