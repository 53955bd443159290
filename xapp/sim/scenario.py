"""What happens in a simulated cell, as plain data. Times are seconds since the scenario began."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from xapp.kpi import KPI_NAMES
from xapp.sim.stacks import STACKS

MAX_UES = 1024
MAX_DURATION_S = 366 * 86_400

Share = Annotated[float, Field(ge=0, le=1)]


class _Plain(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)


class Ue(_Plain):
    distance_m: float = Field(100, ge=10, le=5000)
    speed_m_s: float = Field(0, ge=0, le=100)
    traffic: Literal["steady", "bursty", "idle"] = "steady"
    dl_mbit_s: float = Field(4, ge=0, le=1e4)  # offered while active
    ul_mbit_s: float = Field(0.4, ge=0, le=1e4)


class _Episode(_Plain):
    start_s: float = Field(ge=0)
    end_s: float = MAX_DURATION_S

    @model_validator(mode="after")
    def _ends_after_start(self) -> Self:
        if self.end_s <= self.start_s:
            raise ValueError("end_s must be later than start_s")
        return self


class Jammer(_Episode):
    link: Literal["uplink", "downlink", "both"] = "both"
    channel: Literal["all", "control", "data"] = "all"
    pattern: Literal["constant", "pulsed", "reactive", "ramping"] = "constant"
    power_db: float = Field(15, ge=-40, le=100)  # over the noise floor of the gNB, or of a typical UE
    spread_db: float = Field(2, ge=0, le=30)  # of that power among UEs, which stand nearer or farther
    duty: float = Field(0.4, gt=0, le=1)  # of a pulsed jammer
    cycle_s: float = Field(0.01, ge=1e-6)
    ramp_s: float = Field(30, gt=0)  # a ramping jammer rises from 10 dB under the noise floor in this time
    rat: Literal["lte", "nr"] | None = None  # in NSA, the carrier that it hits; None is both
    name: str = ""  # the `jammer` label; made from link and channel if empty

    @property
    def cause(self) -> str:
        if self.link == "downlink":
            return "downlink_jamming" if self.channel == "all" else f"downlink_{self.channel}_jamming"
        return "uplink_jamming" if self.link == "uplink" else "uplink_and_downlink_jamming"

    @property
    def label(self) -> str:
        return self.name or self.cause.removesuffix("_jamming")


class Trouble(_Episode):
    """Something benign that hurts the KPIs.

    `blockage` weakens the signal at once. `cell_edge` weakens it slowly while the neighbour grows, and `handover`
    does so until the UE leaves. `congestion` brings a crowd of heavy users. At `end_of_shift` UEs leave one by one
    for good, and with `traffic_end` they stay but fall idle.
    """

    kind: Literal["blockage", "cell_edge", "handover", "congestion", "end_of_shift", "traffic_end"]
    ues: tuple[Annotated[int, Field(ge=0)], ...] | None = None  # by position; None: the first if it fades, else all
    depth_db: float = Field(18, ge=0, le=100)

    @property
    def fades(self) -> bool:
        return self.kind in ("blockage", "cell_edge", "handover")

    @property
    def cause(self) -> str:
        return "fade" if self.fades else self.kind


class Radio(_Plain):
    """What differs between sites and vendors."""

    shadowing_db: float = Field(4, ge=0, le=20)  # felt by moving UEs
    neighbour_load: Share = 0.2
    neighbour_swing_db: float = Field(0, ge=0, le=30)  # slow changes of the neighbour as each UE hears it
    sinr_ceiling_db: float = Field(32, ge=0, le=60)  # set by the transmitters' own distortion
    bler_target: float = Field(0.05, gt=0, lt=1)
    outer_loop_limit_db: float = Field(15, ge=0, le=40)
    pusch_target_db: float = Field(22, ge=0, le=50)
    closed_loop_db: float = Field(0, ge=0, le=40)  # how far power control may raise a UE whose SINR is under target
    measurement_noise_db: float = Field(0.4, ge=0, le=10)
    cqi_recovery_db_s: float = Field(1000, gt=0)  # a cautious UE lowers its CQI at once and raises it this slowly
    whole_indexes: bool = False  # CQI and MCS are rounded, not averaged
    inactivity_s: float = Field(MAX_DURATION_S, gt=0)  # an idle UE is released after this, and returns as another


class Scenario(_Plain):
    seed: int = Field(0, ge=0)
    cell: str = Field("cell-1", min_length=1)  # NSA has two cells, `<cell>-lte` and `<cell>-nr`
    network: Literal["lte_fdd", "nr_tdd", "nsa"] = "nr_tdd"
    ues: Annotated[int, Field(ge=0, le=MAX_UES)] | Annotated[tuple[Ue, ...], Field(max_length=MAX_UES)] = 4
    kpis: str | tuple[str, ...] = "all"  # a name in STACKS, or KPI names
    period_s: float = Field(1, ge=0.01, le=60)
    duration_s: float = Field(180, gt=0, le=MAX_DURATION_S)
    start_time: float = Field(1_750_000_000, ge=0, le=1e10)  # Unix seconds
    jammers: tuple[Jammer, ...] = ()
    troubles: tuple[Trouble, ...] = ()
    radio: Radio = Radio()

    @field_validator("kpis")
    @classmethod
    def _known_kpis(cls, kpis: str | tuple[str, ...]) -> str | tuple[str, ...]:
        if isinstance(kpis, str):
            if kpis not in STACKS:
                raise ValueError(f"unknown stack {kpis!r}; choose from {', '.join(STACKS)}")
        elif not kpis or not set(kpis) <= set(KPI_NAMES):
            raise ValueError(f"name one or more of {', '.join(KPI_NAMES)}")
        return kpis

    @model_validator(mode="after")
    def _episodes_find_their_victims(self) -> Self:
        count = self.ue_count
        if any(ue >= count for trouble in self.troubles for ue in trouble.ues or ()):
            raise ValueError(f"a trouble names a UE that is not there: the {count} UEs are numbered from 0")
        if any(jammer.rat and self.network != "nsa" and jammer.rat not in self.network for jammer in self.jammers):
            raise ValueError(f"a jammer's rat names a carrier that {self.network} does not have")
        return self

    @property
    def ue_count(self) -> int:
        return self.ues if isinstance(self.ues, int) else len(self.ues)

    @property
    def kpi_names(self) -> tuple[str, ...]:
        return STACKS[self.kpis] if isinstance(self.kpis, str) else self.kpis

    @property
    def periods(self) -> int:
        return max(1, round(self.duration_s / self.period_s))

    def but(self, **changes: object) -> Self:
        """A checked copy with some fields changed."""
        return self.model_validate({**dict(self), **changes})
