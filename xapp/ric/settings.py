"""Which RIC we are in, and what we ask of its nodes."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from xapp.ric.a1.settings import A1Settings
from xapp.ric.alarms.settings import AlarmSettings
from xapp.ric.rmr.settings import RmrSettings

OSC_URLS = {
    "appmgr": "http://service-ricplt-appmgr-http.ricplt:8080",
    "e2mgr": "http://service-ricplt-e2mgr-http.ricplt:3800",
    "submgr": "http://service-ricplt-submgr-http.ricplt:8088",  # its Service declares 3800, where nothing listens
}
ORAN_SC_RIC_URLS = {"e2mgr": "http://10.0.2.11:3800", "submgr": "http://10.0.2.13:8088"}
ORAN_SC_RIC_XAPP_HOST = "10.0.2.20"
SET_BY_OSC_CHARTS = ("RMR_SRC_ID", "XAPP_DESCRIPTOR_PATH")
NO_SLICE_DIFFERENTIATOR = b"\xff\xff\xff"

Url = Annotated[str, Field(pattern=r"^https?://[^\s/]+(/\S*)?$")]
Slice = Annotated[str, BeforeValidator(str), Field(pattern=r"^(25[0-5]|2[0-4]\d|1?\d?\d)(-[0-9a-fA-F]{6})?$")]


def _name_from_chart() -> str:
    service = re.match(r"service-ricxapp-(.+)-rmr\b", os.environ.get("RMR_SRC_ID", ""))
    return service[1] if service else "jamwatch"


class RicSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    enabled: bool = Field(True, description="Take indications over RMR. Turn it off to use only gNB feeds.")
    platform: Literal["auto", "osc", "oran-sc-ric", "static"] = Field(
        "auto",
        description="`osc`: a full OSC RIC. `oran-sc-ric`: srsRAN's Compose RIC. `static`: subscribe to nothing and "
        "take whatever RMR delivers. `auto` is `osc` under an xApp chart or with `submgr_url`, else `static`.",
    )
    name: str = Field(
        default_factory=_name_from_chart,
        pattern=r"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$",
        description="The xApp's name in its Services. Default: from `RMR_SRC_ID`, else `jamwatch`.",
    )
    host: str | None = Field(
        None,
        pattern=r"^[\w.-]+$",
        description="Where the RIC reaches our HTTP port. Default: our Service, or 10.0.2.20 in `oran-sc-ric`.",
    )
    appmgr_url: Url | None = Field(None, description="The application manager. Default: the platform's usual address.")
    e2mgr_url: Url | None = Field(None, description="The E2 manager. Default: the platform's usual address.")
    submgr_url: Url | None = Field(None, description="The subscription manager. Default: the platform's usual address.")
    period_ms: int = Field(1000, ge=10, le=60_000, description="The KPM report period. A profile may set a minimum.")
    nodes: list[str] = Field(["*"], min_length=1, description="The E2 nodes to watch, as glob patterns.")
    slices: list[Slice] = Field(
        ["1"],
        min_length=1,
        max_length=8,
        description="The slices whose UEs to report, as SST or SST-SD (`1`, `1-00007b`). OAI needs an exact match.",
    )
    profiles: dict[str, str] = Field(
        {}, description="KPM profiles by node pattern, such as `{'gnb_208_*': oai}`. Other nodes are recognised."
    )
    profile_folder: Path | None = Field(None, description="A folder of your own KPM profiles.")
    reconcile_period_s: float = Field(
        1.0, gt=0, le=60, description="How often nodes and subscriptions are compared with the RIC's."
    )
    rmr: RmrSettings = Field(default_factory=RmrSettings, description="The RMR transport.")
    a1: A1Settings = Field(default_factory=A1Settings, description="A1 policies. Off by default outside `osc`.")
    alarms: AlarmSettings = Field(default_factory=AlarmSettings, description="Alarms. Off by default outside `osc`.")

    @model_validator(mode="after")
    def _fit_the_platform(self) -> Self:
        if self.platform == "auto":
            in_ric = self.submgr_url or any(os.environ.get(variable) for variable in SET_BY_OSC_CHARTS)
            self.platform = "osc" if in_ric else "static"
        if self.enabled and self.platform == "osc":
            if "http" in self.name:
                raise ValueError("name must not contain 'http': submgr rewrites it to 'rmr' to find our RMR port")
            return self
        if not self.a1.model_fields_set & {"enabled", "url"}:
            self.a1 = self.a1.model_copy(update={"enabled": False})
        if not self.alarms.model_fields_set & {"enabled", "url"}:
            self.alarms = self.alarms.model_copy(update={"enabled": False})
        if self.platform == "oran-sc-ric" and "route_port" not in self.rmr.model_fields_set:
            # There, 4561 gets a copy of every indication, and nobody pushes routes.
            self.rmr = self.rmr.model_copy(update={"route_port": None, "route_manager": None})
        return self

    @property
    def subscribes(self) -> bool:
        return self.enabled and self.platform != "static"

    @property
    def own_host(self) -> str:
        usual = ORAN_SC_RIC_XAPP_HOST if self.platform == "oran-sc-ric" else f"service-ricxapp-{self.name}-http.ricxapp"
        return self.host or usual

    def url_of(self, part: Literal["appmgr", "e2mgr", "submgr"]) -> str | None:
        """None if this platform lacks the part."""
        usual = {"osc": OSC_URLS, "oran-sc-ric": ORAN_SC_RIC_URLS}.get(self.platform, {})
        return getattr(self, f"{part}_url") or usual.get(part)

    def watches(self, node: str) -> bool:
        return any(fnmatchcase(node, pattern) for pattern in self.nodes)

    def profile_of(self, node: str) -> str | None:
        return next((profile for pattern, profile in self.profiles.items() if fnmatchcase(node, pattern)), None)

    def slice_ids(self) -> list[bytes]:
        """Each slice once: two subscriptions to one UE spoil OAI's counters."""
        parts = [text.partition("-") for text in self.slices]
        ids = [bytes([int(sst)]) + bytes.fromhex(sd).removeprefix(NO_SLICE_DIFFERENTIATOR) for sst, _, sd in parts]
        return list(dict.fromkeys(ids))
