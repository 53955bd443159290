"""Who is in the cell: UEs that attach, leave, are lost, or come back under a new identity."""

import math

import numpy as np

from xapp.detect import evidence
from xapp.detect.channels import BITRATE, BLOCKS, COUNT, KPI_COUNT, LINKS, PDCP_BITRATE, either
from xapp.detect.compiled import as_int, kernel
from xapp.detect.evidence import CHURN_MEMORY_S
from xapp.detect.state import ABSENT, GONE, NOBODY, PRESENT, WEIGHT

NEVER = -1e18
LEAST_SILENCE_S = 5.0
FIRST_SILENCE_S = 60.0  # until the period is known
MISSED_PERIODS = 2.5
LEAST_ABSENCE_S = 1.5
REMEMBERED_S = 120.0
BUSY_BITRATE = 50e3
BUSY_BLOCKS_PER_S = 20.0
TOGETHER_S = 3.0
OUTAGE_SHARE = 0.75
RETURN_S = 10.0  # within which a new identity may be a lost UE
USUAL_CHURN_MEMORY_S = 3600.0
COLLAPSING = 5.0  # surprise


@kernel
def silent_at(cell: np.record) -> float:
    """When a cell that sends nothing more counts as silent."""
    return cell.seen_at + (max(LEAST_SILENCE_S, 4 * cell.period) if cell.period > 0 else FIRST_SILENCE_S)


@kernel
def _missing(period: float, gap_s: float) -> bool:
    return gap_s > (max(LEAST_ABSENCE_S, MISSED_PERIODS * period) if period > 0 else FIRST_SILENCE_S)


@kernel
def _reset(ue: np.record) -> None:
    ue.accepted = ue.counted = False
    ue.held_s, ue.signal_loss_db, ue.anomaly = 0.0, np.nan, np.nan
    ue.learned_at = ue.busy_at = NEVER
    for test in range(3):
        ue.judged_at[test], ue.surprise[test], ue.recent_surprise[test] = NEVER, 0.0, 0.0
    for channel in range(COUNT):
        ue.level[channel] = np.nan
        for statistic in range(WEIGHT + 1):
            ue.fast[statistic, channel] = ue.slow[statistic, channel] = 0.0
    for channel in range(KPI_COUNT):
        ue.measured_at[channel] = NEVER
        ue.pooled[channel] = ue.pooled_weight[channel] = ue.recent[channel] = 0.0
        ue.jitter[channel] = ue.usual_jitter[channel] = 0.0
        ue.expected[channel] = ue.spread[channel] = np.nan


@kernel
def _follow_period(period: float, gap_s: float) -> float:
    return gap_s if period == 0 else period + 0.2 * (min(gap_s, 3 * period) - period)


@kernel
def _turn_over(cell: np.record, change: float) -> None:
    """An arrival (+1) close to a departure (-1), in either order, may be one phone under a new identity."""
    if cell.turnover * change < -math.exp(-1):
        cell.churn += 1
        cell.turnover -= math.copysign(min(abs(cell.turnover), 1.0), cell.turnover)
    else:
        cell.turnover += change


@kernel
def arrive(cell: np.record, ue: np.record, slot: int, report: np.ndarray, now: float) -> float:
    """Note a UE's report, and return the seconds since its last."""
    if cell.started and _missing(cell.period, now - cell.seen_at):
        cell.excused_until = max(cell.excused_until, now + RETURN_S)  # a restart: everyone leaves and comes back
    gap_s = now - ue.seen_at
    if ue.presence == ABSENT:
        _reset(ue)
        ue.next, cell.first_ue = cell.first_ue, slot
        ue.period = cell.period if cell.period > 0 else 1.0
        ue.attached_at, gap_s = (NEVER if ue.whole_cell else now), ue.period
        if not ue.whole_cell and now > cell.excused_until:
            _turn_over(cell, 1.0)
    elif gap_s > 0:
        ue.period = _follow_period(ue.period if cell.period > 0 else 0.0, gap_s)
        if not ue.whole_cell or cell.ues == 0:
            cell.period = _follow_period(cell.period, gap_s)
    ue.presence, ue.seen_at, cell.seen_at = PRESENT, now, now
    if not cell.started:
        cell.started, cell.stepped_at = True, now - 1.0
    for link in LINKS:
        bitrate = either(report[BITRATE[link]], report[PDCP_BITRATE[link]])
        if bitrate > BUSY_BITRATE or report[BLOCKS[link]] > BUSY_BLOCKS_PER_S:
            ue.busy_at = cell.busy_at = now
    for channel in range(KPI_COUNT):
        if not math.isnan(report[channel]):
            cell.kpi_seen_at[channel] = now
    return gap_s


@kernel
def depart(cell: np.record, ue: np.record, now: float) -> None:
    """A UE lost while its quality collapses counts as one more report of a gross change."""
    _turn_over(cell, -1.0)
    if ue.seen_at - ue.busy_at < TOGETHER_S <= ue.seen_at - ue.attached_at:
        if ue.seen_at - cell.vanished_at > max(TOGETHER_S, ue.period):
            cell.vanished, cell.vanished_at = 0.0, ue.seen_at
        cell.vanished += 1
    collapsed = False
    for link in LINKS:
        if ue.seen_at - ue.judged_at[link] < evidence.FRESH_S and ue.surprise[link] > COLLAPSING:
            collapsed = True
            share = 1 / evidence.quorum(max(as_int(cell.ues), 1))
            if cell.evidence[link] > 0:
                evidence.add(cell, link, share * evidence.MOST_PER_S, now)
    cell.lost += collapsed


@kernel
def roll_call(cell: np.record, ues: np.ndarray, now: float) -> None:
    """Find the UEs that have stopped reporting while the cell goes on."""
    elapsed_s = now - cell.stepped_at
    cell.turnover *= math.exp(-elapsed_s / RETURN_S)
    cell.churn *= math.exp(-elapsed_s / CHURN_MEMORY_S)
    cell.lost *= math.exp(-elapsed_s / CHURN_MEMORY_S)
    if not (cell.frozen or evidence.suspicious(cell)):
        share = min(elapsed_s, 1.0) / min(cell.learned_s + CHURN_MEMORY_S, USUAL_CHURN_MEMORY_S)
        cell.usual_churn += (cell.churn / CHURN_MEMORY_S - cell.usual_churn) * share
    present = settled = left = survivors = 0
    previous, slot = np.int32(NOBODY), cell.first_ue
    while slot != NOBODY:
        ue = ues[slot]
        if ue.presence == PRESENT and _missing(ue.period if cell.period > 0 else 0.0, now - ue.seen_at):
            ue.presence = GONE
            if not ue.whole_cell and now > cell.excused_until:
                depart(cell, ue, now)
                left += 1
        if ue.presence == GONE and now - ue.seen_at > REMEMBERED_S:
            ue.presence = ABSENT
            if previous == NOBODY:
                cell.first_ue = ue.next
            else:
                ues[previous].next = ue.next
        else:
            previous = slot
        if ue.presence == PRESENT and not ue.whole_cell:
            present += 1
            survivors += ue.attached_at <= cell.vanished_at
            settled += ue.seen_at - ue.attached_at >= TOGETHER_S
        slot = ue.next
    cell.ues = present
    together = left > 0 and now - cell.vanished_at < TOGETHER_S + 4 * max(cell.period, 1.0)
    if together and cell.vanished >= max(2.0, OUTAGE_SHARE * (cell.vanished + present)):
        cell.outage, cell.survivors = True, survivors
    if cell.outage and not left and settled > cell.survivors:
        cell.outage = False
