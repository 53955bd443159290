"""The present state of a cell, as the engine reports it."""

from dataclasses import dataclass
from typing import Literal

CellState = Literal["learning", "healthy", "limited", "idle", "suspect", "jamming", "degradation", "outage", "no_data"]


@dataclass(frozen=True, slots=True)
class KpiBand:
    """The mean over the cell's active UEs against its usual range, in the KPI's unit."""

    value: float | None
    baseline: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class CellStatus:
    cell: str
    state: CellState
    last_report_at: float | None
    period_s: float | None
    ues: int
    learned: float  # progress of calibration, 0 to 1
    evidence: float  # 1 opens an incident
    incident_id: str | None
    kpis: dict[str, KpiBand]  # only those that arrive
    blind_spots: list[str]  # jammers that these KPIs cannot reveal, as sentences
    detectors: dict[str, float]  # 0 to 1
    abstaining: dict[str, str]  # detector name: why
