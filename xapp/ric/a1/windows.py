"""Maintenance windows: a single span, or one that repeats each week on a local clock."""

from datetime import datetime, time, timedelta
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from xapp.ric.a1.period import zone_named

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)
# Patterns rather than `format`, which the mediator need not check. They keep to what Go's regexp reads.
_CLOCK = r"([01][0-9]|2[0-3]):[0-5][0-9]"
_INSTANT = rf"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}T{_CLOCK}(:[0-5][0-9](\.[0-9]+)?)?(Z|[+-]{_CLOCK})$"


class SingleWindow(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    start: str = Field(pattern=_INSTANT, description="With its UTC offset, as in 2027-03-01T02:00:00+01:00.")
    end: str = Field(pattern=_INSTANT, description="The same form, and later than the start.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if datetime.fromisoformat(self.start) >= datetime.fromisoformat(self.end):
            raise ValueError("a maintenance window must end after it starts")
        return self

    def covers(self, now: float) -> bool:
        return datetime.fromisoformat(self.start).timestamp() <= now < datetime.fromisoformat(self.end).timestamp()


class WeeklyWindow(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    days: list[Day] = Field(min_length=1, max_length=len(DAYS), description="The days on which it starts.")
    start: str = Field(pattern=f"^{_CLOCK}$", description="Local time, as in 23:00.")
    end: str = Field(pattern=f"^{_CLOCK}$", description="Local time. If not after the start, it is on the next day.")
    timezone: Annotated[str, AfterValidator(lambda name: zone_named(name).key)] = Field(
        description="An IANA name, such as Europe/Paris or UTC."
    )

    def covers(self, now: float) -> bool:
        local = datetime.fromtimestamp(now, ZoneInfo(self.timezone))
        start, end, clock = time.fromisoformat(self.start), time.fromisoformat(self.end), local.time()
        starts_today = DAYS[local.weekday()] in self.days
        if start < end:
            return starts_today and start <= clock < end
        started_yesterday = DAYS[(local - timedelta(days=1)).weekday()] in self.days
        return (starts_today and clock >= start) or (started_yesterday and clock < end)
