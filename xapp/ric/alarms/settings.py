from pydantic import BaseModel, ConfigDict, Field


class AlarmSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    enabled: bool = Field(True, description="Raise alarms at the RIC's alarm manager.")
    url: str = Field(
        "http://service-ricplt-alarmmanager-http.ricplt:8080",
        pattern=r"^https?://\S+$",
        description="The alarm manager, without the `/ric/v1` prefix.",
    )
