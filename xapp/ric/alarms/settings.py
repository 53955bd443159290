from pydantic import BaseModel, ConfigDict, Field


class AlarmSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    enabled: bool = Field(default=True, description="Raise alarms at the RIC's alarm manager.")
    url: str = Field(
        default="http://service-ricplt-alarmmanager-http.ricplt:8080",
        pattern=r"^https?://\S+$",
        description="The alarm manager, without the `/ric/v1` prefix.",
    )
    first_id: int = Field(
        default=20101, ge=1, le=2**31 - 6, description="The first of our five alarm ids at the manager."
    )
    sync_period_s: float = Field(
        default=15.0, gt=0, description="How often to check that the manager's alarms match ours."
    )
    no_data_after_s: float = Field(default=30.0, ge=0, description="How long a cell is silent before that is notified.")
    gather_s: float = Field(
        default=1.5,
        ge=0,
        description="With several cells, how long a notification waits for others hit by the same event.",
    )
    update_every_s: float = Field(default=10.0, ge=0, description="The least time between updates of one alarm.")
