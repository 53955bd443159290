"""The default detector: a summary held against the site's baseline.

Each test looks for something that a cell cannot do, however busy it is: raise the floor between its own transmissions
and in the prefix residual, hold a pure tone, keep a rhythm foreign to its frame, or send bursts without a prefix.
Each gives a score whose threshold is 1.
"""

from typing import NamedTuple

import numpy as np

from xapp.spectrum.baseline import Baseline
from xapp.spectrum.decision import Decision, JammerKind, ReceiverHealth
from xapp.spectrum.rhythm import pulse_shape, strongest_combs
from xapp.spectrum.spectrogram import BINS
from xapp.spectrum.summary import RECENT_BLOCKS, Summary
from xapp.spectrum.tiles import BANDS, decibels
from xapp.spectrum.tuning import Tuning

# The rise that a span of this many bands must show, on top of the site's own scatter. Narrow carriers come and go.
SPAN_MARGINS_DB = {1: 12.0, 2: 6.0, 4: 1.6, 10: 0.7, BANDS: 0.2}
SPAN_SHARE = 0.7  # of a span's bands must show it
SCATTER_SIGMAS = 3.0
# Times the margin and the scatter: for the whole window, and for its recent blocks alone.
MARGIN_FACTORS = np.array([[1.0], [1.7]])
SCATTER_FACTORS = np.array([[1.0], [4.0]])
TRAFFIC_LEAK = 0.2  # of a cell's power may survive cancelling, through echoes and neighbours
BARRAGE_SHARE = 0.5  # of the channel
TONE_DB = 12.0  # over the baseline, and over the bins beside it
COMB_TONES = 5  # a sweep that is over within a row looks like this many tones, or more
RHYTHM_THRESHOLDS = np.array([6.5, 3.5, 5.7, 2.3])  # by view
CHIRP_BALANCE = 0.7  # of the differing views to the common ones, above which it is a sweep
# Where other cells are heard, their traffic stays in the residual, and tests on it must ask for more.
STRICTNESS_PER_DB = 0.15  # of the residual over the floor
MAX_STRICTNESS = 1.7  # tests that lean less on the residual take its square root
BURST_DB = 8.0
BURST_CHANCE = 2.0  # times the residual, a burst that noise alone may show
SSB_SUBCARRIERS = 240
SSB_DUTY_CYCLE_HZ = 4 * 15 / 14 / 0.020  # four symbols in 20 ms, once divided by the subcarrier spacing
PULSE_DB = 6.0
OVERLOAD_CLIPPED_SHARE = 0.05
OVERLOAD_DC_OFFSET = 0.25
DEAF_DB = 4.0


class _Finding(NamedTuple):
    score: float
    kind: JammerKind
    band_hz: tuple[float, float]
    duty_cycle: float | None = None
    over_floor: float | None = None


def judge(summary: Summary, baseline: Baseline, tuning: Tuning) -> Decision:
    view = _Comparison(summary, baseline, tuning)
    # The most specific first: a sweep or a strong tone raises the floor as well.
    findings = list(filter(None, (view.rhythm(), view.tone(), view.floor(), view.pulses(), view.burst())))
    found = next((finding for finding in findings if finding.score >= 1), None)
    return Decision(
        start_s=summary.start_s,
        end_s=summary.end_s,
        jammed=found is not None,
        score=max(0.0, *(finding.score for finding in findings)),
        kind=found.kind if found else None,
        band_hz=found.band_hz if found else None,
        duty_cycle=found.duty_cycle if found else None,
        over_floor_db=float(decibels(found.over_floor)) if found and found.over_floor else None,
        receiver=_receiver_health(summary, baseline),
    )


def floor_change_db(summary: Summary, baseline: Baseline) -> float:
    """Of the median band, beyond the drift that the baseline already allows for."""
    return float(np.median(decibels(summary.floor.min(axis=0) / baseline.floor))) - baseline.drift_db


def _receiver_health(summary: Summary, baseline: Baseline) -> ReceiverHealth:
    if summary.clipped_share >= OVERLOAD_CLIPPED_SHARE or summary.dc_offset >= OVERLOAD_DC_OFFSET:
        return "overloaded"
    lowest_db = -DEAF_DB - SCATTER_SIGMAS * baseline.common_spread_db
    return "deaf" if floor_change_db(summary, baseline) < lowest_db else "ok"


class _Comparison:
    def __init__(self, summary: Summary, baseline: Baseline, tuning: Tuning):
        self._now, self._base, self._tuning = summary, baseline, tuning
        self._gain = 10 ** (baseline.drift_db / 10)
        self._floor = baseline.floor * self._gain
        self._channel = tuning.in_channel(BANDS)
        self._channel_hz = tuning.band_hz(self._channel.start, self._channel.stop, BANDS)
        crowding_db = float(np.median(decibels(baseline.residual / baseline.floor)[self._channel]))
        self._strictness = min(1 + STRICTNESS_PER_DB * max(crowding_db, 0), MAX_STRICTNESS)
        self._dc_fault = summary.dc_offset >= OVERLOAD_DC_OFFSET

    def floor(self) -> _Finding:
        """The span of bands whose floor has risen most clearly, over the whole window or its recent blocks."""
        excess = np.array([self._excess(slice(None)), self._excess(slice(-RECENT_BLOCKS, None))])[:, self._channel]
        rise_db = decibels(1 + excess)
        if not self._now.residual:  # three blocks of traffic are common, and nothing would tell them from a jammer
            rise_db[1] = 0
        spread_db, count = self._base.floor_spread_db[self._channel], excess.shape[1]
        sigmas = SCATTER_SIGMAS * self._strictness**0.5
        score, blocks, span = 0.0, 0, slice(0, count)
        for width, margin_db in SPAN_MARGINS_DB.items():
            width = min(width, count)
            scatter_db = sigmas * np.sqrt(self._base.common_spread_db**2 + spread_db**2 / width)
            needed_db = margin_db * MARGIN_FACTORS + scatter_db * SCATTER_FACTORS
            spans = (rise_db / needed_db)[:, np.arange(count - width + 1)[:, None] + np.arange(width)]
            scores = np.sort(spans)[..., int(width * (1 - SPAN_SHARE))]
            row, first = divmod(int(scores.argmax()), scores.shape[1])
            if scores[row, first] > score:
                score, blocks, span = float(scores[row, first]), row, slice(first, first + width)
        if score < 1:
            return _Finding(score, "barrage", self._channel_hz)
        first, end = _extent(excess[blocks], span, 1 / 3)
        kind: JammerKind = "barrage" if end - first >= BARRAGE_SHARE * count else "partial_band"
        band_hz = self._tuning.band_hz(self._channel.start + first, self._channel.start + end, BANDS)
        return _Finding(score, kind, band_hz, 1.0, float(np.median(excess[blocks, first:end])))

    def _excess(self, blocks: slice) -> np.ndarray:
        """Power that each of these blocks has gained over the floor and that is not the cell's, as a share of it."""
        excess = self._now.floor[blocks].min(axis=0) - self._floor
        if self._now.residual:  # a jammer adds as much to the residual as to the floor; the cell adds little
            usual = (self._base.residual - SCATTER_SIGMAS * self._base.residual_spread) * self._gain
            uncancelled = self._now.residual.mean[blocks].min(axis=0) - usual
            excess = np.minimum(excess, (uncancelled - TRAFFIC_LEAK * excess) / (1 - TRAFFIC_LEAK))
        if self._dc_fault:
            excess[BANDS // 2 - 2 : BANDS // 2 + 2] = 0
        return np.maximum(excess / self._floor, 0)

    def tone(self) -> _Finding:
        lines, beside = self._now.lines
        scores = decibels(lines / np.maximum(beside, self._base.lines * self._gain)) / (TONE_DB * self._strictness**0.5)
        if self._dc_fault:
            scores[BINS // 2 - 3 : BINS // 2 + 4] = 0
        channel = self._tuning.in_channel(BINS)
        scores = scores[channel]
        score, strong = float(scores.max()), np.flatnonzero(scores >= 1) + channel.start
        if np.count_nonzero(np.diff(strong) > 1) + 1 >= COMB_TONES:
            return _Finding(score, "chirp", self._tuning.band_hz(strong[0], strong[-1], BINS), 1.0, self._mean_excess())
        peak = int(scores.argmax()) + channel.start
        power = lines.take(np.arange(peak - 1, peak + 2), mode="wrap").sum()
        noise = np.median(self._floor[self._channel]) * len(scores)
        return _Finding(score, "tone", self._tuning.band_hz(peak - 0.5, peak + 0.5, BINS), 1.0, float(power / noise))

    def rhythm(self) -> _Finding | None:
        if self._now.rhythm is None or self._base.rhythm is None or self._now.level is None:
            return None
        heights, cycles = strongest_combs(self._now.rhythm / self._base.rhythm)
        scores = heights / RHYTHM_THRESHOLDS
        scores /= self._strictness ** np.array([0.5, 0.5, 1, 1])
        score = float(scores.max())
        if score < 1:
            return _Finding(score, "pulsed", self._channel_hz)
        if heights[1::2].prod() > CHIRP_BALANCE * heights[::2].prod():
            return _Finding(score, "chirp", self._channel_hz, 1.0, self._mean_excess())
        shape = pulse_shape(self._now.level, float(cycles[0])) if scores[0] >= 1 else None
        return _Finding(score, "pulsed", self._channel_hz, *shape or (None, None))

    def _mean_excess(self) -> float | None:
        if not self._now.residual:
            return None
        excess = (self._now.residual.mean.min(axis=0) - self._base.residual * self._gain) / self._floor
        return max(float(np.median(excess[self._channel])), 0.0)

    def pulses(self) -> _Finding | None:
        """Strong pulses or sweeps with no rhythm, or with one that hides among the cell's own."""
        if not self._now.residual:
            return None
        weakest = float(self._now.residual.pulse.min())
        score = float(decibels(weakest / (self._base.pulse * self._gain))) / PULSE_DB
        return _Finding(score, "pulsed", self._channel_hz, None, weakest / float(self._floor[self._channel].mean()))

    def burst(self) -> _Finding | None:
        residual = self._now.residual
        if residual is None or residual.burst is None or self._base.burst is None:
            return None
        usual = np.maximum(self._base.burst, BURST_CHANCE * self._base.residual) * self._gain
        over = (residual.burst / usual)[self._channel]
        peak = int(over.argmax())
        first, end = (self._channel.start + edge for edge in _extent(over, slice(peak, peak + 1), 1 / 12))
        low_hz, high_hz = band_hz = self._tuning.band_hz(first, end, BANDS)
        if high_hz - low_hz > 2 * (SSB_SUBCARRIERS * residual.spacing_hz + self._tuning.sample_rate_hz / BANDS):
            return None  # one wide burst is a spark or a stray radio
        over_floor = float((residual.burst / self._floor)[first:end].max())
        score = float(decibels(over[peak])) / (BURST_DB * self._strictness)
        return _Finding(score, "ssb", band_hz, SSB_DUTY_CYCLE_HZ / residual.spacing_hz, over_floor)


def _extent(excess: np.ndarray, span: slice, share: float) -> tuple[int, int]:
    """The run of bands that best gathers those with this share of the span's excess. It may bridge a dip."""
    raised = np.where(excess >= share * np.median(excess[span]), 1, -1)
    sums = np.concatenate([[0], np.cumsum(raised)])
    gains = sums[None, span.start + 1 :] - sums[: span.stop, None]
    first, end = divmod(int(np.triu(gains, -span.start).argmax()), gains.shape[1])
    return first, max(end + span.start + 1, first + 1)
