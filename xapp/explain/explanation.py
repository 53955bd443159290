"""Why the product thinks what it thinks, in the form that is stored and served."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Cause:
    name: str  # uplink_jamming, downlink_control_jamming, downlink_data_jamming, fade, congestion, not_sure, ...
    label: str
    probability: float


@dataclass(frozen=True, slots=True)
class KpiEvidence:
    kpi: str
    label: str
    unit: str
    baseline: float
    value: float
    deviation: float  # in units of the KPI's usual spread; positive is worse
    weight: float  # how far it moved the verdict, in log odds; positive is towards jamming


@dataclass(frozen=True, slots=True)
class GraphNode:
    name: str
    label: str
    role: str  # root, direct, effect or witness
    state: str  # the observed state, or else the likeliest
    probability: float  # that it is not in its normal state
    observed: bool
    parents: list[str]


@dataclass(frozen=True, slots=True)
class Explanation:
    jamming_probability: float
    causes: list[Cause]  # likeliest first
    summary: str
    next_check: str
    direction: str | None = None  # downlink, uplink or both
    chain: list[str] = field(default_factory=list)  # names in `graph`, from root through direct cause to effect
    graph: list[GraphNode] = field(default_factory=list)
    kpis: list[KpiEvidence] = field(default_factory=list)
    unobserved: list[str] = field(default_factory=list)
    detectors: dict[str, float] = field(default_factory=dict)
    jammer_type: str | None = None  # the forest's guess
    ues_active: int = 0
    ues_hit: int = 0
