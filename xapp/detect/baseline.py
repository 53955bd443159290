"""Judge a UE's report against three baselines, and let them learn from it.

    fast  the UE's last minute       a sudden change, also for a UE that moves
    slow  the UE's last half hour    a jammer that creeps up
    cell  all UEs, over hours        a jammer that was on before the UE attached

For each, the loss of signal is taken off the loss of quality. What remains is measured in units of what usually
remains, and a link's channels are summed in squares. The UE's surprise is the largest of the three.
"""

import math

import numpy as np

from xapp.detect.channels import (
    CONTEXT,
    COUNT,
    CQI,
    DOWNLINK,
    FADE,
    FLOOR,
    HEADROOM,
    KPI_COUNT,
    LINKS,
    LOAD,
    MCS,
    PRIOR,
    ROLE,
    SCALE,
    SIGNALS,
    UPLINK,
    is_telling,
)
from xapp.detect.compiled import as_int, kernel
from xapp.detect.state import MEAN, UNEXPLAINED, VARIANCE, WEIGHT, WORSE

FAST, SLOW, CELL = range(3)
RECENT_S = 3.0
JITTER_S = 6.0

# Learning.
FAST_MEMORY_S = 40.0
SLOW_MEMORY_S = 1800.0
CELL_MEMORY_S = 4 * 3600.0
SPREAD_MEMORY_S = 900.0
ACCEPTED_AFTER_S = 30.0  # from then on a UE is judged only against itself
DEGRADATION_LEARNED_AFTER_S = 180.0
MOST_LEARNED = 3.5  # standard deviations; an outlier teaches no more than this
UPSIDE = 0.6  # the weight of an improvement in the spread; a loss has 2 less this
REPEAT_WORTH = 0.15
HALF_WORTH_NOISE = 2.0  # in floors: a report this noisy teaches half as much

# The spread to expect.
PRIOR_WORTH_S = 30.0  # of a cell's data
CELL_WORTH_S = 120.0  # of a UE's own data
FIRST_JUDGEMENT_S = 4.0
LEAST_OF_CELL = 0.7  # of the variance of the cell's UEs: one that has stood still may start to move
UE_TO_UE_SPREAD = 6.0  # assumed between UEs until several have been seen
RISING = 0.25  # evidence at which a new UE is taken for a lost one coming back
HEAVY_TAILS_DB = 4.5
MOST_FOR_TAILS = 0.12
YOUNG_S = 1800.0  # a cell that has learned for less has not met its extremes yet

# Judging.
ATTACH_S = 3.0  # link adaptation starts low and takes this long to settle
ATTACH_ALLOWANCE = 3.0
FADE_MARGIN = 1.2
SIGNAL_NOISE_DB = 2.5  # a smaller change of signal is mostly jitter, and accounts for little
MOST_PER_CHANNEL = 5.0  # so that no single KPI settles the matter at once
UNSUPPORTED_CQI = 2.2
BOTH_LINKS = 0.7
NOTABLE = 2.0
GOOD_SPELL = 0.5  # standard deviations by which the last minute may raise the bar

# Rows of the scratch array, for each baseline.
EXPECTED, SPREAD, TYPICAL, REMAINDER = range(4)
SCRATCH_SHAPE = (3, 4, COUNT)


@kernel
def _blend(prior: float, prior_worth: float, measured: float, worth: float) -> float:
    return (prior * prior_worth + measured * worth) / (prior_worth + worth)


@kernel
def _with_tails(variance: float, worth_s: float) -> float:
    """A small spread is measurement noise. A large one comes from movement, whose extremes are rare and far out."""
    youth = 1 + YOUNG_S / (worth_s + PRIOR_WORTH_S)
    return variance * (1 + min(variance * youth / HEAVY_TAILS_DB**2, MOST_FOR_TAILS * youth))


@kernel
def _expect(cell: np.record, ue: np.record, scratch: np.ndarray) -> None:
    """What each baseline expects of each channel, and the variances around that. NaN where it has no say."""
    returning = cell.jammed or cell.lost > 0.5 or max(cell.evidence[DOWNLINK], cell.evidence[UPLINK]) > RISING
    unknown_ues = 0.0 if returning else (UE_TO_UE_SPREAD / max(cell.ues_learned, 1.0)) ** 2
    for channel in range(COUNT):
        for kind in range(3):
            scratch[kind, EXPECTED, channel] = np.nan
        if math.isnan(ue.level[channel]):
            continue
        prior, least = PRIOR[channel] ** 2, FLOOR[channel] ** 2
        noise, worth, cell_worth = ue.noise[channel] ** 2, ue.slow[WEIGHT, channel], cell.usual[WEIGHT, channel]
        for row, statistic in ((SPREAD, VARIANCE), (TYPICAL, UNEXPLAINED)):
            overall = _blend(prior, PRIOR_WORTH_S, cell.usual[statistic, channel], cell_worth)
            scratch[CELL, row, channel] = max(_with_tails(overall + unknown_ues, cell_worth), least) + noise
            for kind, own, usual in ((FAST, ue.fast, cell.usual_fast), (SLOW, ue.slow, cell.usual_slow)):
                pooled = _blend(overall, PRIOR_WORTH_S, usual[statistic, channel], usual[WEIGHT, channel])
                variance = _blend(pooled, CELL_WORTH_S, own[statistic, channel], min(worth, SPREAD_MEMORY_S))
                variance = max(variance, LEAST_OF_CELL * pooled) * (1 + FIRST_JUDGEMENT_S / max(worth, 1.0))
                scratch[kind, row, channel] = max(_with_tails(variance, cell_worth), least) + noise
        if cell_worth >= FIRST_JUDGEMENT_S:
            scratch[CELL, EXPECTED, channel] = cell.usual[MEAN, channel]
        if worth >= FIRST_JUDGEMENT_S:
            scratch[SLOW, EXPECTED, channel] = ue.slow[MEAN, channel]
            scratch[FAST, EXPECTED, channel] = ue.fast[MEAN, channel]
            if ROLE[channel] != CONTEXT:  # the end of a good spell is no attack
                ceiling = ue.slow[MEAN, channel] + GOOD_SPELL * math.sqrt(scratch[SLOW, SPREAD, channel])
                scratch[FAST, EXPECTED, channel] = min(ue.fast[MEAN, channel], ceiling)


@kernel
def _signal_loss(cell: np.record, ue: np.record, expected: np.ndarray) -> float:
    for channel in SIGNALS:
        level = ue.level[channel]
        if channel != SIGNALS[0] and ue.last_level[channel] > level:
            level = ue.last_level[channel]  # interference spoils single uplink readings
        if not math.isnan(expected[channel] - level):
            return expected[channel] - level
    # Headroom also shrinks under a jammer, as UEs turn up their power. It stands in only for what the other UEs
    # have not lost as well, and only as far as the CQI falls with it.
    own_loss = expected[HEADROOM] - ue.level[HEADROOM] - cell.shared_headroom_loss
    cqi_loss = expected[CQI] - ue.level[CQI]
    return np.nan if math.isnan(own_loss + cqi_loss) else min(own_loss, cqi_loss + SCALE[CQI])


@kernel
def _compare(
    cell: np.record, ue: np.record, view: np.ndarray, attaching: bool
) -> tuple[float, float, float, float, float]:
    """Against one baseline: surprise of each link, the largest unexplained loss, the improvement, the signal loss."""
    signal_loss = _signal_loss(cell, ue, view[EXPECTED])
    fade = 0.0 if math.isnan(signal_loss) else FADE_MARGIN * signal_loss**3 / (signal_loss**2 + SIGNAL_NOISE_DB**2)
    downlink = uplink = largest = gain = cqi = 0.0
    cqi_is_alone = True
    for channel in range(COUNT):
        loss = view[EXPECTED, channel] - ue.level[channel]
        if math.isnan(loss):
            continue
        remainder = loss - min(max(FADE[channel] * fade, min(loss, 0.0)), max(loss, 0.0))
        view[REMAINDER, channel] = remainder
        if ROLE[channel] > UPLINK or not is_telling(ue, channel):
            continue
        cqi_is_alone &= channel == CQI or ROLE[channel] == UPLINK
        if remainder < 0:
            gain += remainder**2 / view[TYPICAL, channel]
            continue
        remainder = max(remainder - ATTACH_ALLOWANCE * attaching, 0.0)
        square = min(remainder**2 / view[TYPICAL, channel], MOST_PER_CHANNEL**2)
        if square > NOTABLE**2:
            largest = max(largest, remainder)
        if channel == CQI:
            cqi = square
        elif ROLE[channel] == DOWNLINK:
            downlink += square
        else:
            uplink += square
    # A phone's CQI can be stale or wild, so it needs a second witness wherever there could be one.
    downlink += cqi if cqi_is_alone else min(cqi, UNSUPPORTED_CQI**2 + 2 * downlink)
    both = BOTH_LINKS * min(downlink, uplink)  # each link is a witness for the other
    return math.sqrt(downlink + both), math.sqrt(uplink + both), largest, math.sqrt(gain), signal_loss


@kernel
def judge(
    cell: np.record, ue: np.record, now: float, elapsed_s: float, deviations: np.ndarray, scratch: np.ndarray
) -> None:
    """Set the UE's surprises from its measured levels, and write each KPI's deviation from baseline."""
    attaching = now - ue.attached_at < ATTACH_S
    if attaching:
        for link in LINKS:
            ue.level[MCS[link]] = np.nan
    _expect(cell, ue, scratch)
    shown, strongest, downlink, uplink = as_int(FAST), NOTABLE, 0.0, 0.0
    ue.loss_db = ue.gain = 0.0
    for kind in range(3):
        down, up, loss_db, gain, signal_loss = _compare(cell, ue, scratch[kind], attaching)
        if kind == CELL and ue.accepted:  # compared only so that the cell can learn
            break
        downlink, uplink, ue.gain = max(downlink, down), max(uplink, up), max(ue.gain, gain)
        newcomer = kind == CELL and not ue.counted
        if kind == FAST or newcomer or max(down, up) > strongest:
            shown, strongest, ue.loss_db = kind, max(down, up, NOTABLE), loss_db
            if not math.isnan(signal_loss):
                ue.signal_loss_db = signal_loss
    ue.surprise[DOWNLINK], ue.surprise[UPLINK] = downlink, uplink
    ue.headroom_loss = scratch[SLOW, EXPECTED, HEADROOM] - ue.level[HEADROOM]
    ue.surprise[WORSE] = _plain_surprise(ue, scratch)
    for channel in range(COUNT):
        if ROLE[channel] != CONTEXT and not math.isnan(ue.level[channel]):
            ue.judged_at[WORSE] = now
            # A UE that cannot be judged must not vouch for its link.
            loss = scratch[SLOW if ue.accepted else CELL, EXPECTED, channel] - ue.level[channel]
            if ROLE[channel] != LOAD and loss < (math.inf if is_telling(ue, channel) else 2 * ue.noise[channel]):
                ue.judged_at[ROLE[channel]] = now
    _describe(ue, now, elapsed_s, scratch, shown, deviations)


@kernel
def _plain_surprise(ue: np.record, scratch: np.ndarray) -> float:
    """How much worse the link or the queues are, whether or not the signal accounts for it."""
    total = 0.0
    for channel in range(COUNT):
        kind = CELL if ROLE[channel] == LOAD and not ue.accepted else FAST
        loss = scratch[kind, EXPECTED, channel] - ue.level[channel]
        if ROLE[channel] != CONTEXT and FADE[channel] >= 0 and loss > 0 and is_telling(ue, channel):
            total += min(loss**2 / scratch[kind, SPREAD, channel], MOST_PER_CHANNEL**2)
    return math.sqrt(total)


@kernel
def _describe(
    ue: np.record, now: float, elapsed_s: float, scratch: np.ndarray, shown: int, deviations: np.ndarray
) -> None:
    """Fill `deviations` with this report's and the recent ones, and keep what an explanation will quote."""
    for channel in range(KPI_COUNT):
        level = ue.level[channel]
        deviations[channel] = deviations[KPI_COUNT + channel] = np.nan
        if math.isnan(level):
            continue
        gap_s = max(now - ue.measured_at[channel], elapsed_s)
        ue.recent[channel] += (level - ue.recent[channel]) * (1 - math.exp(-2 * gap_s / RECENT_S))
        if gap_s < JITTER_S:
            ue.jitter[channel] += (abs(level - ue.previous[channel]) - ue.jitter[channel]) * gap_s / JITTER_S
        ue.previous[channel], ue.measured_at[channel] = level, now
        kind = as_int(CELL) if math.isnan(scratch[shown, EXPECTED, channel]) else shown
        expected, spread = scratch[kind, EXPECTED, channel], math.sqrt(scratch[kind, SPREAD, channel])
        ue.expected[channel], ue.spread[channel] = expected, spread
        deviations[channel] = (expected - level) / spread
        deviations[KPI_COUNT + channel] = (expected - ue.recent[channel]) / spread


@kernel
def _learn_spread(
    baseline: np.ndarray, channel: int, view: np.ndarray, ue: np.record, share: float, degraded: bool
) -> None:
    loss, noise = view[EXPECTED, channel] - ue.level[channel], ue.noise[channel] ** 2
    if math.isnan(loss):
        return
    # Losses count for more, so that an improvement does little to widen what passes for normal.
    for statistic, row, amount in ((VARIANCE, SPREAD, loss), (UNEXPLAINED, TYPICAL, view[REMAINDER, channel])):
        square = (2 - UPSIDE if amount > 0 else UPSIDE) * min(amount**2, MOST_LEARNED**2 * view[row, channel])
        if statistic == UNEXPLAINED or not degraded:
            baseline[statistic, channel] += (max(square - noise, 0.0) - baseline[statistic, channel]) * share


@kernel
def _is_repeat(ue: np.record) -> bool:
    """Some stacks repeat an idle UE's last measurements, which would pass for a perfectly steady channel."""
    for channel in range(COUNT):
        if ROLE[channel] != CONTEXT and abs(ue.level[channel] - ue.last_level[channel]) > 0:
            return False
    return True


@kernel
def learn(cell: np.record, ue: np.record, worth_s: float, scratch: np.ndarray) -> None:
    """Teach the report that was just judged, as `worth_s` seconds of ordinary life."""
    if _is_repeat(ue):
        worth_s *= REPEAT_WORTH
    # A fade or a surge must not pass for the usual spread before it has been recorded.
    degraded = cell.evidence[WORSE] > 0 and ue.seen_at - cell.onset_at[WORSE] < DEGRADATION_LEARNED_AFTER_S
    cell_memory_s = CELL_MEMORY_S * max(cell.ues, 1)
    for channel in range(COUNT):
        level = ue.level[channel]
        if math.isnan(level) or (degraded and ROLE[channel] == LOAD):
            continue
        worth = worth_s / (1 + (ue.noise[channel] / (HALF_WORTH_NOISE * FLOOR[channel])) ** 2)
        own_worth = ue.slow[WEIGHT, channel] = min(ue.slow[WEIGHT, channel] + worth, SLOW_MEMORY_S)
        cell.usual[WEIGHT, channel] = min(cell.usual[WEIGHT, channel] + worth, cell_memory_s)
        cell_share = worth / cell.usual[WEIGHT, channel]
        _learn_spread(cell.usual, channel, scratch[CELL], ue, cell_share, degraded)
        for kind, own, usual in ((FAST, ue.fast, cell.usual_fast), (SLOW, ue.slow, cell.usual_slow)):
            if not math.isnan(scratch[kind, EXPECTED, channel]):
                usual[WEIGHT, channel] = min(usual[WEIGHT, channel] + worth, cell_memory_s)
                _learn_spread(usual, channel, scratch[kind], ue, worth / usual[WEIGHT, channel], degraded)
                _learn_spread(own, channel, scratch[kind], ue, worth / min(own_worth, SPREAD_MEMORY_S), degraded)
        if ROLE[channel] <= UPLINK and not math.isnan(scratch[SLOW, EXPECTED, channel]):
            # An improvement that the signal does not account for has to last before it is the rule.
            level += min(scratch[SLOW, REMAINDER, channel] + NOTABLE * math.sqrt(scratch[SLOW, TYPICAL, channel]), 0.0)
        cell.usual[MEAN, channel] += (level - cell.usual[MEAN, channel]) * cell_share
        ue.slow[MEAN, channel] += (level - ue.slow[MEAN, channel]) * worth / own_worth
        ue.fast[MEAN, channel] += (level - ue.fast[MEAN, channel]) * worth / min(own_worth, FAST_MEMORY_S)
        if channel < KPI_COUNT:
            ue.usual_jitter[channel] += (ue.jitter[channel] - ue.usual_jitter[channel]) * worth / own_worth
        if own_worth >= FIRST_JUDGEMENT_S and not ue.counted:
            ue.counted = True
            cell.ues_learned += 1
        if own_worth >= ACCEPTED_AFTER_S and ROLE[channel] <= UPLINK:
            ue.accepted = True


@kernel
def relax(ue: np.record, elapsed_s: float) -> None:
    """While learning is stopped, the UE may move on: its last good minute counts for less and less."""
    for channel in range(COUNT):
        ue.fast[MEAN, channel] += (ue.slow[MEAN, channel] - ue.fast[MEAN, channel]) * elapsed_s / FAST_MEMORY_S


@kernel
def start_over(ue: np.record) -> None:
    """Take the UE's present state as its normal one."""
    ue.accepted, ue.held_s = True, 0.0
    for channel in range(COUNT):
        ue.slow[WEIGHT, channel] = 0.0
