"""Parameter types that several routes share."""

from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

LATEST_TIME = 2.5e11  # in the year 9892. Unix milliseconds, given by mistake, are past it


class Strict(BaseModel):
    """A misspelt filter would otherwise be ignored, and the reply would look right."""

    model_config = ConfigDict(extra="forbid")


def _unix_seconds(given: object) -> object:
    if not isinstance(given, str):
        return given
    try:
        return float(given)
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(given)
    except ValueError:
        raise ValueError("give Unix seconds or ISO 8601, such as 2025-03-01T12:00Z (write + as %2B)") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def known_zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _zone_name(name: str) -> str:
    if known_zone(name) is None:
        raise ValueError("give an IANA time zone, such as Europe/Berlin")
    return name


Time = Annotated[
    float,
    Field(ge=0, le=LATEST_TIME, allow_inf_nan=False),
    BeforeValidator(_unix_seconds),
    WithJsonSchema({"anyOf": [{"type": "number", "minimum": 0}, {"type": "string", "format": "date-time"}]}),
]
ZoneName = Annotated[str, Field(max_length=64, examples=["Europe/Berlin"]), AfterValidator(_zone_name)]
Name = Annotated[str, Field(max_length=1000)]
Note = Annotated[str, Field(max_length=2000)]
