"""From the surprises of single UEs to the evidence against a cell.

A jammer hits many UEs at once and a fade hits one, so a cell's surprise is the one that a quorum of its UEs reach.
Each link sums its surprise over time, less an allowance (Page's CUSUM), and an incident opens when the sum reaches a
threshold. The sum rises and falls back now and then in any real cell. The peaks of those excursions have a roughly
exponential tail, from which the threshold that keeps the false-alarm budget follows.
"""

import math

import numpy as np

from xapp.detect import baseline
from xapp.detect.channels import COUNT, DOWNLINK, LINKS, ROLE, UPLINK
from xapp.detect.compiled import as_int, kernel
from xapp.detect.state import NOBODY, PRESENT, UNEXPLAINED, WEIGHT, WORSE

WEEK_S = 7 * 86400.0
ALLOWANCE = 3.0  # standard deviations that add no evidence
WORSE_ALLOWANCE = 4.0
MOST_PER_S = 0.36  # of the threshold: even a gross change takes three reports a second apart
MOST_THRESHOLD = 60.0
LEAST_THRESHOLD = 9.0  # in standard deviations times seconds, at one false alarm a week
THRESHOLD_PER_E_FOLD = 0.65  # of the budget
WORSE_THRESHOLD = 30.0
FORGETTING = 1.3
TAIL = 2.5  # measured tails are this much heavier than the mean peak suggests
RESTLESS_DB = 2.5
MOST_FOR_RESTLESSNESS = 1.0
FEW_EXCURSIONS = 10.0
STIRRED = 0.2  # evidence that stops learning
CEILING = 2.0  # of the evidence, so that it falls soon after the end
BAD = 0.6  # evidence that sustains an incident
SUSPICIOUS = 2.5  # recent surprise that stops learning
QUORUM_SHARE = 0.3
WORSE_QUORUM_SHARE = 0.125
PER_WITNESS = 0.18
FRESH_S = 3.0
CHURN_MEMORY_S = 60.0
MOST_FROM_CHURN = 2.0
IMPROVED = 4.0
IMPROVEMENT_LASTS_S = 90.0
GAIN, HEADROOM_LOSS = 3, 4  # ranked like the three tests


@kernel
def quorum(ues: int) -> int:
    return max(math.ceil(QUORUM_SHARE * ues), min(ues, 2))


@kernel
def threshold(cell: np.record, link: int) -> float:
    least = LEAST_THRESHOLD - THRESHOLD_PER_E_FOLD * math.log(cell.false_alarms_per_week)
    restlessness = 0.0  # where quality wanders by itself, a dip of a few seconds means little
    for channel in range(COUNT):
        if ROLE[channel] == link:
            restlessness = max(restlessness, cell.usual_fast[UNEXPLAINED, channel] / RESTLESS_DB**2)
    least *= 1 + min(restlessness, MOST_FOR_RESTLESSNESS)
    excursions = cell.excursions[link]
    in_budget_time = excursions / max(cell.learned_s, 600.0) * WEEK_S / cell.false_alarms_per_week
    mean_peak = cell.excursion_sum[link] / (excursions + FEW_EXCURSIONS)  # a handful of excursions proves little
    return max(least, min(TAIL * mean_peak * math.log(1 + in_budget_time), MOST_THRESHOLD))


@kernel
def suspicious(cell: np.record) -> bool:
    if cell.jammed or cell.seen_at < cell.watchdog_alarm_until:
        return True
    return max(cell.recent_surprise[DOWNLINK], cell.recent_surprise[UPLINK]) > SUSPICIOUS or (
        max(cell.evidence[DOWNLINK], cell.evidence[UPLINK]) > STIRRED
    )


@kernel
def excess_churn(cell: np.record) -> float:
    """Re-attachments in the last minute beyond the cell's habit, in standard deviations."""
    usual = cell.usual_churn * CHURN_MEMORY_S
    return max(cell.churn - 2 * usual - 1, 0.0) / math.sqrt(usual + 1)


@kernel
def _reached_by_quorum(
    cell: np.record, ues: np.ndarray, test: int, now: float, ranked: np.ndarray
) -> tuple[float, int]:
    """The surprise that a quorum of the UEs with fresh data reach, and that quorum; 0 if none reported just now."""
    count, news, slot, whole_cell = 0, False, cell.first_ue, np.nan
    while slot != NOBODY:
        ue = ues[slot]
        slot = ue.next
        judged_at = ue.judged_at[min(test, WORSE)]
        if ue.presence != PRESENT or now - judged_at > max(FRESH_S, 1.5 * ue.period):
            continue
        value = ue.surprise[test] if test < GAIN else ue.gain if test == GAIN else ue.headroom_loss
        if math.isnan(value) or (now - ue.attached_at < baseline.ATTACH_S and value < ALLOWANCE):
            continue  # too early to vouch for the cell
        news |= judged_at > cell.stepped_at
        if ue.whole_cell:
            whole_cell = value
            continue
        place = count
        while place > 0 and ranked[place - 1] < value:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = value
        count += 1
    if not news:
        return 0.0, 0
    if count == 0:  # a mean over the cell moves with its mix of UEs, so it speaks only when they cannot
        return whole_cell, 1
    needed = quorum(count)
    if test == WORSE:
        needed = math.ceil(WORSE_QUORUM_SHARE * count)
    elif test == HEADROOM_LOSS:
        needed = count // 2 + 1
    return ranked[needed - 1], needed


@kernel
def add(cell: np.record, test: int, amount: float, now: float) -> None:
    """Move one accumulator, and note when its rise began and when it was last bad."""
    before = cell.evidence[test]
    after = cell.evidence[test] = min(max(before + amount, 0.0), CEILING)
    cell.peak[test] = max(cell.peak[test], after)
    if before == 0 and after > 0:
        cell.onset_at[test] = now
    if amount > 0 and after >= BAD:
        if cell.jammed and test != WORSE:
            cell.longest_lull_s = max(
                cell.longest_lull_s, now - max(cell.bad_at[DOWNLINK], cell.bad_at[UPLINK], cell.jammed_at)
            )
        cell.bad_at[test], cell.good_s[test] = now, 0.0


@kernel
def _accumulate(cell: np.record, test: int, surprise: float, now: float) -> None:
    elapsed_s = min(now - cell.updated_at[test], 1.0)
    cell.updated_at[test] = now
    cell.recent_surprise[test] += (surprise - cell.recent_surprise[test]) * elapsed_s / baseline.RECENT_S
    allowance, enough = (WORSE_ALLOWANCE, WORSE_THRESHOLD) if test == WORSE else (ALLOWANCE, threshold(cell, test))
    excess = surprise - allowance
    # Good reports count for more, so that evidence does not outlast its cause.
    add(cell, test, (min(excess / enough, MOST_PER_S) if excess > 0 else FORGETTING * excess / enough) * elapsed_s, now)
    if excess < 0:
        cell.good_s[test] += elapsed_s
    if cell.evidence[test] == 0 and cell.peak[test] > 0:
        if test != WORSE and cell.peak[test] < 1 and not (cell.jammed or cell.frozen):
            cell.excursions[test] += 1
            cell.excursion_sum[test] += cell.peak[test] * enough
        cell.peak[test] = 0.0


@kernel
def weigh(cell: np.record, ues: np.ndarray, now: float, ranked: np.ndarray) -> None:
    """Add the reports that came in at `now` to the cell's evidence."""
    elapsed_s = min(now - cell.stepped_at, max(cell.period, 1.0))
    for test in range(3):
        surprise, witnesses = _reached_by_quorum(cell, ues, test, now, ranked)
        if witnesses and test != WORSE:
            surprise *= 1 + PER_WITNESS * min(witnesses - 1, 2)  # chance seldom surprises several UEs at once
            surprise += min(excess_churn(cell), MOST_FROM_CHURN, surprise)
        if witnesses:
            _accumulate(cell, test, surprise, now)
        elif now - cell.updated_at[test] > 10 * FRESH_S:  # a link that fell idle must not stay under suspicion
            cell.recent_surprise[test] = cell.evidence[test] = cell.peak[test] = 0.0
    loss, witnesses = _reached_by_quorum(cell, ues, as_int(HEADROOM_LOSS), now, ranked)
    cell.shared_headroom_loss = max(loss, 0.0) if witnesses > 1 else 0.0
    if not (cell.frozen or suspicious(cell)):
        _follow_improvement(cell, ues, now, elapsed_s, ranked)
        _age(cell, elapsed_s * (now - cell.updated_at[WORSE] < FRESH_S))


@kernel
def _age(cell: np.record, elapsed_s: float) -> None:
    """Count time learned, and let excursions older than a week fade."""
    cell.learned_s += elapsed_s
    if cell.learned_s > WEEK_S:
        for link in LINKS:
            cell.excursions[link] *= WEEK_S / cell.learned_s
            cell.excursion_sum[link] *= WEEK_S / cell.learned_s
        cell.learned_s = WEEK_S


@kernel
def _follow_improvement(cell: np.record, ues: np.ndarray, now: float, elapsed_s: float, ranked: np.ndarray) -> None:
    """A lasting improvement that the signal does not account for means the baseline was learned under interference."""
    gain, witnesses = _reached_by_quorum(cell, ues, as_int(GAIN), now, ranked)
    if witnesses:
        cell.improved_s = max(cell.improved_s + (elapsed_s if gain > IMPROVED else -elapsed_s), 0.0)
    if cell.improved_s < IMPROVEMENT_LASTS_S:
        return
    cell.improved_s = 0.0
    for channel in range(COUNT):
        cell.usual[WEIGHT, channel] = 0.0
    slot = cell.first_ue
    while slot != NOBODY:
        baseline.start_over(ues[slot])
        slot = ues[slot].next
