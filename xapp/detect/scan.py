"""The compiled loop over a batch of reports.

It takes reports strictly one after another, so no result depends on how they were batched. It hands back to Python
only when a cell needs a decision, and is then called again for the rest.
"""

import math
from collections.abc import Callable

import numpy as np

from xapp.detect import autoencoders, baseline, channels, evidence, presence, state
from xapp.detect.channels import DOWNLINK, KPI_COUNT, LINKS, UPLINK
from xapp.detect.compiled import entry, fingerprint, kernel
from xapp.detect.state import ABSENT, WORSE

# A cell's flags. Python is woken whenever they change.
INTERFERED, NEARLY_INTERFERED, DEGRADED, OUTAGE, UNCLUSTERED, SILENT = (1 << bit for bit in range(6))
NEARLY = 0.7
RELEARN_AFTER_S = 300.0
LEARN_EVERY_S = 0.45
ENSEMBLE_SAY = 0.4  # the span of the factor by which the ensemble scales a surprise

# Columns of the per-report notes.
SURPRISE, ANOMALY, FIRST_OF_UE, ENDS_STEP, CELL_EVIDENCE = range(5)
NOTE_COUNT = 5
_EVIDENCE = 2 * KPI_COUNT  # where detector.EVIDENCE_NAMES start among the features


@kernel
def _flags(cell: np.record) -> int:
    interference = max(cell.evidence[DOWNLINK], cell.evidence[UPLINK])
    return (
        INTERFERED * (interference >= 1)
        + NEARLY_INTERFERED * (interference >= NEARLY)
        + DEGRADED * (cell.evidence[WORSE] >= 1)
        + OUTAGE * cell.outage
        + UNCLUSTERED * (cell.ae_clusters == 0 and cell.ae_reports >= autoencoders.CLUSTER_AFTER)
    )


@kernel
def _may_learn(cell: np.record, ue: np.record, now: float, elapsed_s: float) -> bool:
    if cell.frozen or now - ue.attached_at < baseline.ATTACH_S:
        return False
    surprise = max(ue.surprise[DOWNLINK], ue.surprise[UPLINK]) / cell.tolerance
    recent = max(ue.recent_surprise[DOWNLINK], ue.recent_surprise[UPLINK])
    # Among UEs that are well, a newcomer that is not has merely attached in a bad spot.
    on_probation = ue.accepted or cell.ues <= 1
    if evidence.suspicious(cell) or (
        on_probation and (surprise > evidence.ALLOWANCE + 1 or recent > evidence.ALLOWANCE)
    ):
        baseline.relax(ue, elapsed_s)
        ue.held_s = 0.0 if cell.jammed else ue.held_s + elapsed_s
        if ue.held_s > RELEARN_AFTER_S:
            baseline.start_over(ue)
        return False
    ue.held_s = max(ue.held_s - elapsed_s, 0.0)
    return now - ue.learned_at >= LEARN_EVERY_S


@kernel
def _take_report(
    cell: np.record,
    ue: np.record,
    report: np.ndarray,
    now: float,
    gap_s: float,
    features: np.ndarray,
    scratch: np.ndarray,
    ensemble_scratch: np.ndarray,
) -> None:
    elapsed_s = min(gap_s, max(ue.period, 1.0), baseline.RECENT_S)
    channels.measure(ue, report, gap_s)
    baseline.judge(cell, ue, now, gap_s, features, scratch)
    learn = _may_learn(cell, ue, now, elapsed_s)
    ue.anomaly = autoencoders.score(cell, features, learn, ensemble_scratch)
    if learn:
        baseline.learn(cell, ue, min(now - ue.learned_at, max(ue.period, 1.0), baseline.RECENT_S), scratch)
        ue.learned_at = now
    second_opinion = 1.0 if math.isnan(ue.anomaly) else 1 + ENSEMBLE_SAY * (ue.anomaly - 0.5)
    for test in range(3):
        ue.surprise[test] *= second_opinion / cell.tolerance
        if ue.judged_at[test] == now:
            share = 1 - math.exp(-2 * elapsed_s / baseline.RECENT_S)
            ue.recent_surprise[test] += (ue.surprise[test] - ue.recent_surprise[test]) * share
    for link in LINKS:
        judged = ue.judged_at[link] == now
        features[_EVIDENCE + link] = ue.surprise[link] if judged else np.nan
        features[_EVIDENCE + 2 + link] = ue.recent_surprise[link] if judged else np.nan
    features[_EVIDENCE + 4] = ue.signal_loss_db


@kernel
def _mark_steps(ues: np.ndarray, cell_count: int, slots: np.ndarray, times: np.ndarray, notes: np.ndarray) -> None:
    """A step is the reports of one cell that share a time."""
    next_time = np.empty(cell_count)
    for row in range(len(slots)):
        next_time[ues[slots[row]].cell] = np.nan
    for row in range(len(slots) - 1, -1, -1):
        cell = ues[slots[row]].cell
        notes[row, ENDS_STEP] = times[row] != next_time[cell]
        next_time[cell] = times[row]


@kernel
def _end_step(cell: np.record, ues: np.ndarray, now: float, ranked: np.ndarray) -> None:
    presence.roll_call(cell, ues, now)
    evidence.weigh(cell, ues, now, ranked)
    cell.stepped_at = now


def _compile(sources: int) -> Callable[..., tuple[int, int, int]]:
    @entry
    def scan(
        cells: np.ndarray,
        ues: np.ndarray,
        slots: np.ndarray,
        times: np.ndarray,
        values: np.ndarray,
        start: int,
        features: np.ndarray,
        notes: np.ndarray,
    ) -> tuple[int, int, int]:
        """Take rows from `start` on. Returns the next row, and the cell that needs a decision with its flags, or -1."""
        assert sources >= 0
        scratch, ensemble_scratch = np.empty(baseline.SCRATCH_SHAPE), np.empty(autoencoders.SCRATCH_SHAPE)
        ranked = np.empty(len(ues))
        if start == 0:
            _mark_steps(ues, len(cells), slots, times, notes)
        for row in range(start, len(slots)):
            ue = ues[slots[row]]
            cell = cells[ue.cell]
            now = max(times[row], cell.seen_at) if cell.started else times[row]
            if cell.started and now > cell.silent_at and not cell.flags & SILENT:
                return row, ue.cell, SILENT
            notes[row, FIRST_OF_UE] = ue.presence == ABSENT
            gap_s = presence.arrive(cell, ue, slots[row], values[row], now)
            cell.silent_at = presence.silent_at(cell)
            _take_report(cell, ue, values[row], now, gap_s, features[row], scratch, ensemble_scratch)
            notes[row, SURPRISE] = max(ue.recent_surprise[DOWNLINK], ue.recent_surprise[UPLINK])
            notes[row, ANOMALY] = ue.anomaly
            if notes[row, ENDS_STEP]:
                _end_step(cell, ues, now, ranked)
            notes[row, CELL_EVIDENCE] = max(cell.evidence[DOWNLINK], cell.evidence[UPLINK])
            if notes[row, ENDS_STEP]:
                flags = _flags(cell)
                if flags != cell.flags or now >= cell.wake_at:
                    return row + 1, ue.cell, flags
        return len(slots), -1, 0

    return scan


scan = _compile(fingerprint(autoencoders, baseline, channels, evidence, presence, state))
