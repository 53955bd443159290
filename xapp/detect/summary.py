"""Sum up a cell's UE records: the symptoms for the network, and the KPI bands for the operator."""

import math

import numpy as np
from numpy.typing import NDArray

from xapp.detect import averages, evidence
from xapp.detect.channels import DOWNLINK, KPI_COUNT, LINKS, SCALE, UPLINK, in_kpi_units
from xapp.detect.state import GONE, PRESENT, WORSE
from xapp.detect.status import KpiBand
from xapp.explain.symptoms import KpiChange, Symptoms
from xapp.kpi import KPI_NAMES, KPIS, SpectrumVerdict

HIT = 2.5  # recent surprise
LOST_COUNT_FOR_S = 15.0
KPI_FORGOTTEN_S = 24 * 3600.0
BAND_SPREADS = 2.0
_HIGHER_IS_WORSE = SCALE[:KPI_COUNT] < 0
_LIMITS = np.array([(kpi.low, kpi.high) for kpi in KPIS]).T


def arriving_kpis(cell: np.void) -> frozenset[str]:
    """The KPIs seen within a day: an idle cell sends few."""
    fresh = cell["seen_at"] - cell["kpi_seen_at"] < KPI_FORGOTTEN_S
    return frozenset(name for name, arrives in zip(KPI_NAMES, fresh.tolist(), strict=True) if arrives)


def _fresh(ues: NDArray[np.void], field: str) -> NDArray[np.bool_]:
    """Which of each UE's time stamps are about as new as its last report."""
    window_s = np.maximum(evidence.FRESH_S, 1.5 * ues["period"])
    return np.asarray(ues[field] >= (ues["seen_at"] - window_s)[:, None])


def detector_scores(anomaly: np.ndarray, names: list[str], scores: np.ndarray) -> dict[str, float]:
    means = averages.column_means(np.column_stack([anomaly, scores])).tolist()
    return {name: mean for name, mean in zip(["ensemble", *names], means, strict=True) if not math.isnan(mean)}


def symptoms(
    cell: np.void, ues: NDArray[np.void], names: list[str], scores: np.ndarray, spectrum: SpectrumVerdict | None
) -> Symptoms:
    """`scores` holds each UE's latest score from each of the supervised detectors in `names`."""
    fresh = _fresh(ues, "judged_at")
    surprise = np.where(fresh, ues["recent_surprise"], 0)
    interfered = surprise[:, :WORSE].max(axis=1) > HIT
    lost = (ues["presence"] == GONE) & interfered & (cell["seen_at"] - ues["seen_at"] < LOST_COUNT_FOR_S)
    present = ues["presence"] == PRESENT
    active = (present | lost) & fresh[:, WORSE]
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
    (signal_loss_db,) = averages.column_means(ues["signal_loss_db"][quoted][:, None]).tolist()
    measured = _fresh(ues, "measured_at")
    cell_load = averages.cell_load(ues, measured & present[:, None])
    return Symptoms(
        changes=_changes(ues, measured & quoted[:, None]),
        ues_active=int(active.sum()),
        ues_hit=int(hit.sum()),
        ues_lost=int(lost.sum()) if active.any() else round(float(cell["lost"])),
        reattachments=max(0, round(float(cell["churn"] - cell["usual_churn"] * evidence.CHURN_MEMORY_S))),
        downlink_interference=float(cell["evidence"][DOWNLINK]) if seen[DOWNLINK] else None,
        uplink_interference=float(cell["evidence"][UPLINK]) if seen[UPLINK] else None,
        signal_loss_db=None if math.isnan(signal_loss_db) else signal_loss_db,
        detectors=detector_scores(ues["anomaly"][quoted], names, scores[quoted]),
        spectrum=spectrum,
        cell_load=None if math.isnan(cell_load) else cell_load,
    )


def loss_db(ues: NDArray[np.void]) -> float:
    """The loss of quality that the signal does not account for, over the UEs that have one."""
    losses = ues["loss_db"][(ues["presence"] == PRESENT) & (ues["loss_db"] > 0)]
    return float(losses.mean()) if len(losses) else 0.0


def _changes(ues: NDArray[np.void], usable: NDArray[np.bool_]) -> dict[str, KpiChange]:
    means = averages.kpi_means(ues, usable & ~np.isnan(ues["expected"]))
    means[: averages.SPREAD] = in_kpi_units(means[: averages.SPREAD])
    return {
        name: KpiChange(expected, recent, deviation, jitter)
        for name, (recent, expected, _, deviation, jitter) in zip(KPI_NAMES, means.T.tolist(), strict=True)
        if not math.isnan(expected)
    }


def bands(cell: np.void, ues: NDArray[np.void]) -> dict[str, KpiBand]:
    value, expected, spread, *_ = averages.kpi_means(
        ues, _fresh(ues, "measured_at") & (ues["presence"] == PRESENT)[:, None]
    )
    reach = np.where(_HIGHER_IS_WORSE, -BAND_SPREADS, BAND_SPREADS) * spread
    rows = np.clip(in_kpi_units(np.stack([value, expected, expected - reach, expected + reach])), *_LIMITS)
    arriving = arriving_kpis(cell)
    return {
        name: KpiBand(*(None if math.isnan(number) else number for number in column))
        for name, column in zip(KPI_NAMES, rows.T.tolist(), strict=True)
        if name in arriving
    }
