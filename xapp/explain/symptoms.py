"""What the engine saw in one cell: the input of an explanation."""

from dataclasses import dataclass, field

from xapp.kpi import SpectrumVerdict


@dataclass(frozen=True, slots=True)
class KpiChange:
    """One KPI over the last few seconds, averaged over the UEs that were hit (all of them if none was)."""

    baseline: float  # in the KPI's unit
    value: float
    deviation: float  # in units of the KPI's usual spread; positive is worse
    jitter: float  # its report-to-report movement over the usual one; 1 is normal


@dataclass(frozen=True, slots=True)
class Symptoms:
    changes: dict[str, KpiChange] = field(default_factory=dict)  # a KPI that was not observed is absent
    ues_active: int = 0
    ues_hit: int = 0
    ues_lost: int = 0  # vanished while their quality was collapsing
    reattachments: int = 0
    # Loss of quality that weaker signal does not account for. 1 is enough for an incident; None is unobserved.
    downlink_interference: float | None = None
    uplink_interference: float | None = None
    signal_loss_db: float | None = None  # of the UEs that were hit; None with no KPI that shows signal strength
    detectors: dict[str, float] = field(default_factory=dict)  # 0 to 1 by name; one that abstains is absent
    spectrum: SpectrumVerdict | None = None  # None with no fresh watchdog
    cell_load: float | None = None  # share of the resource blocks that all UEs together use, on the busier link
