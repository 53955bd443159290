"""Parameter types that several routes share."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, WithJsonSchema

from xapp.errors import InputError
from xapp.ric.a1.period import LATEST, instant, zone_named


class Strict(BaseModel):
    """A misspelt filter would otherwise be ignored, and the reply would look right."""

    model_config = ConfigDict(extra="forbid")


def _unix_seconds(given: object, about: ValidationInfo) -> object:
    try:
        return instant("end" if about.field_name == "until" else "start", str(given), zone_named("UTC"))
    except InputError:
        raise ValueError("give Unix seconds, a date, or ISO 8601 such as 2027-03-01T14:30Z") from None


def _zone_name(name: str) -> str:
    return zone_named(name).key


Time = Annotated[
    float,
    Field(ge=0, le=LATEST, allow_inf_nan=False),
    BeforeValidator(_unix_seconds),
    WithJsonSchema({"anyOf": [{"type": "number", "minimum": 0}, {"type": "string", "format": "date-time"}]}),
]
ZoneName = Annotated[str, Field(max_length=64, examples=["Europe/Berlin"]), AfterValidator(_zone_name)]
Name = Annotated[str, Field(max_length=1000)]
Note = Annotated[str, Field(max_length=2000)]
