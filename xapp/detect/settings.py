"""What a user may set about detection."""

from pydantic import BaseModel, ConfigDict, Field


class DetectSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    false_alarms_per_week: float = Field(
        default=1.0, ge=1e-6, le=1e4, description="Nominal budget of false jamming incidents for each cell."
    )
