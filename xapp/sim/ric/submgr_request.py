"""A subscription request as submgr's swagger definition allows it. Unlike submgr, it also refuses unknown keys."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Octets = list[Annotated[int, Field(ge=0, le=255)]]
Port = Annotated[int, Field(ge=0, le=65535)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Endpoint(_Strict):
    Host: str = Field(min_length=1)
    HTTPPort: Port
    RMRPort: Port

    @property
    def rmr(self) -> str:
        return f"{self.Host.replace('http', 'rmr')}:{self.RMRPort}"


class ActionSetup(_Strict):
    ActionID: int = Field(ge=0, le=255)
    ActionType: Literal["report"]
    ActionDefinition: Octets


class Detail(_Strict):
    XappEventInstanceId: Port
    EventTriggers: Octets
    ActionToBeSetupList: list[ActionSetup] = Field(min_length=1, max_length=1)  # the simulated nodes take only one


class Directives(_Strict):
    E2TimeoutTimerValue: int = Field(ge=1, le=10)
    E2RetryCount: int = Field(0, ge=0, le=10)
    RMRRoutingNeeded: bool = False


class SubscriptionRequest(_Strict):
    SubscriptionId: str = ""
    ClientEndpoint: Endpoint
    Meid: str
    RANFunctionID: int = Field(ge=0, le=4095)
    E2SubscriptionDirectives: Directives | None = None
    SubscriptionDetails: list[Detail] = Field(min_length=1)
