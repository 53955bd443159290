"""Sum up a cell's UE records: the symptoms for the network, and the KPI bands for the operator."""

import math

import numpy as np
from numpy.typing import NDArray

from xapp.detect import evidence
from xapp.detect.channels import DOWNLINK, KPI_COUNT, LINKS, PRB_USE, SCALE, UPLINK, in_kpi_units
from xapp.detect.presence import CHURN_MEMORY_S
from xapp.detect.state import GONE, PRESENT, WORSE
from xapp.detect.status import KpiBand
from xapp.explain.symptoms import KpiChange, Symptoms
from xapp.kpi import KPI_NAMES, KPIS, SpectrumVerdict

HIT = 2.5  # recent surprise
LOST_COUNT_FOR_S = 15.0
KPI_FORGOTTEN_S = 24 * 3600.0
BAND_SPREADS = 2.0
LEAST_JITTER = 0.5
_HIGHER_IS_WORSE = SCALE[:KPI_COUNT] < 0
_LIMITS = np.array([(kpi.low, kpi.high) for kpi in KPIS]).T


def arriving_kpis(cell: np.void) -> frozenset[str]:
    """The KPIs seen within a day: an idle cell sends few."""
    fresh = cell["seen_at"] - cell["kpi_seen_at"] < KPI_FORGOTTEN_S
    return frozenset(name for name, arrives in zip(KPI_NAMES, fresh.tolist(), strict=True) if arrives)


def _mean(values: np.ndarray, usable: np.ndarray | bool = True) -> NDArray[np.float64]:
    """Over UEs, of the values that are usable and not NaN."""
    usable = usable & ~np.isnan(values)
    count = usable.sum(axis=0)
    return np.where(usable, values, 0).sum(axis=0, dtype=float) / np.where(count, count, np.nan)


def _fresh(ues: NDArray[np.void], field: str) -> NDArray[np.bool_]:
    """Which of each UE's time stamps are about as new as its last report."""
    window_s = np.maximum(evidence.FRESH_S, 1.5 * ues["period"])
    return np.asarray(ues[field] >= (ues["seen_at"] - window_s)[:, None])


def detector_scores(anomaly: np.ndarray, names: list[str], scores: np.ndarray) -> dict[str, float]:
    means = _mean(np.column_stack([anomaly, scores])).tolist()
    return {name: mean for name, mean in zip(["ensemble", *names], means, strict=True) if not math.isnan(mean)}


def symptoms(
    cell: np.void, ues: NDArray[np.void], names: list[str], scores: np.ndarray, spectrum: SpectrumVerdict | None
) -> Symptoms:
    """`scores` holds each UE's latest score from each of the supervised detectors in `names`."""
    fresh = _fresh(ues, "judged_at")
    surprise = np.where(fresh, ues["recent_surprise"], 0)
    interfered = surprise[:, :WORSE].max(axis=1) > HIT
    lost = (ues["presence"] == GONE) & interfered & (cell["seen_at"] - ues["seen_at"] < LOST_COUNT_FOR_S)
    active = ((ues["presence"] == PRESENT) | lost) & fresh[:, WORSE]
    if (active & ~ues["whole_cell"] & fresh[:, :WORSE].any(axis=1)).any():
        active &= ~ues["whole_cell"]
    elif (active & ues["whole_cell"]).any():
        active &= ues["whole_cell"]
    links = [link for link in LINKS if (active & (surprise[:, link] > HIT)).any()]
    if links and cell["evidence"][:WORSE].max() >= min(cell["evidence"][WORSE], evidence.BAD):
        hit = active & interfered
        active &= fresh[:, links].any(axis=1)  # a UE that is idle on these links is no witness either way
    else:
        hit = active & (surprise[:, WORSE] > evidence.WORSE_ALLOWANCE - 1)
    quoted = hit if hit.any() else active
    seen = [(active & fresh[:, link]).any() or cell["evidence"][link] > 0 for link in LINKS]
    signal_loss_db = float(_mean(ues["signal_loss_db"][quoted]))
    return Symptoms(
        changes=_changes(ues[quoted]),
        ues_active=int(active.sum()),
        ues_hit=int(hit.sum()),
        ues_lost=int(lost.sum()) if active.any() else round(float(cell["lost"])),
        reattachments=max(0, round(float(cell["churn"] - cell["usual_churn"] * CHURN_MEMORY_S))),
        downlink_interference=float(cell["evidence"][DOWNLINK]) if seen[DOWNLINK] else None,
        uplink_interference=float(cell["evidence"][UPLINK]) if seen[UPLINK] else None,
        signal_loss_db=None if math.isnan(signal_loss_db) else signal_loss_db,
        detectors=detector_scores(ues["anomaly"][quoted], names, scores[quoted]),
        spectrum=spectrum,
        cell_load=_cell_load(ues[ues["presence"] == PRESENT]),
    )


def _cell_load(ues: NDArray[np.void]) -> float | None:
    """The share of resource blocks in use on the busier link."""
    use = np.where(_fresh(ues, "measured_at"), ues["pooled"], np.nan)[:, PRB_USE]
    if np.isnan(use).all():
        return None
    return min(1.0, max(float(np.nansum(use[ues["whole_cell"] == whole], axis=0).max()) for whole in (True, False)))


def loss_db(ues: NDArray[np.void]) -> float:
    """The loss of quality that the signal does not account for, over the UEs that have one."""
    losses = ues["loss_db"][(ues["presence"] == PRESENT) & (ues["loss_db"] > 0)]
    return float(losses.mean()) if len(losses) else 0.0


def _changes(ues: NDArray[np.void]) -> dict[str, KpiChange]:
    usable = _fresh(ues, "measured_at") & ~np.isnan(ues["expected"])
    expected, recent = ues["expected"], ues["recent"]
    jitter = (ues["jitter"] + LEAST_JITTER) / (ues["usual_jitter"] + LEAST_JITTER)
    means = _mean(np.stack([expected, recent, (expected - recent) / ues["spread"], jitter], axis=1), usable[:, None])
    means[:2] = in_kpi_units(means[:2])
    return {
        name: KpiChange(*column)
        for name, column in zip(KPI_NAMES, means.T.tolist(), strict=True)
        if not math.isnan(column[0])
    }


def bands(cell: np.void, ues: NDArray[np.void]) -> dict[str, KpiBand]:
    ues = ues[ues["presence"] == PRESENT]
    usable = _fresh(ues, "measured_at")
    value, expected, spread = _mean(np.stack([ues["recent"], ues["expected"], ues["spread"]], axis=1), usable[:, None])
    reach = np.where(_HIGHER_IS_WORSE, -BAND_SPREADS, BAND_SPREADS) * spread
    rows = np.clip(in_kpi_units(np.stack([value, expected, expected - reach, expected + reach])), *_LIMITS)
    arriving = arriving_kpis(cell)
    return {
        name: KpiBand(*(None if math.isnan(number) else number for number in column))
        for name, column in zip(KPI_NAMES, rows.T.tolist(), strict=True)
        if name in arriving
    }
