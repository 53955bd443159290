from pydantic import BaseModel, ConfigDict, Field

from xapp.ric.a1.policy import Terms


class A1Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    enabled: bool = Field(default=True, description="Take policies from the A1 mediator.")
    url: str = Field(
        default="http://service-ricplt-a1mediator-http.ricplt:10000",
        pattern=r"^https?://\S+$",
        description="The A1 mediator, without the `/A1-P/v2` prefix.",
    )
    sync_period_s: float = Field(
        default=10.0,
        gt=0,
        description="How often to compare our policies with the mediator's, which never resends one.",
    )
    report_period_s: float = Field(
        default=300.0, gt=0, description="How often reports are written to SDL while nothing happens."
    )
    default_policy: Terms = Field(
        default=Terms(), description="What holds where no A1 policy says otherwise, or A1 is off."
    )
