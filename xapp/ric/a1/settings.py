from pydantic import BaseModel, ConfigDict, Field

POLICY_TYPE_ID = 20100


class A1Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    enabled: bool = Field(True, description="Take policies from the A1 mediator.")
    url: str = Field(
        "http://service-ricplt-a1mediator-http.ricplt:10000",
        pattern=r"^https?://\S+$",
        description="The A1 mediator, without the `/A1-P/v2` prefix.",
    )
    sync_period_s: float = Field(
        10.0, gt=0, description="How often to compare our policies with the mediator's, which never resends one."
    )
    report_period_s: float = Field(300.0, gt=0, description="How often each policy's report is written to SDL.")
