"""Pooled statistics of 20 ms of air time: all that the baseline detector needs, in 24 kB.

Samples are taken in blocks of 5 ms, the longest common TDD period, and a summary covers the last four blocks.
Powers are linear, on a scale where white noise of power 1 reads 1.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xapp.spectrum.prefix import SpacingTracker, Symbols
from xapp.spectrum.rhythm import BLOCKS_PER_WINDOW, envelope, line_spectra
from xapp.spectrum.spectrogram import BINS
from xapp.spectrum.tiles import BANDS, TINY, Tiler, quiet_floor, quietest_rows, steady_lines, typical_power
from xapp.spectrum.tuning import Tuning

BLOCK_S = 0.005
RECENT_BLOCKS = 3  # what a clear rise is judged on, so that a verdict need not wait for the whole window
POOLED_SPECTROGRAMS = 32
_MIN_BLOCK_SAMPLES = 32 * BINS  # slow receivers take longer blocks
_MID_BAND_HZ = 3e9  # cells above it mostly use 30 kHz, and those below 15 kHz
_BURST_SYMBOLS = 3  # an SSB has four, and one may be cut
_BURST_FLANK_SYMBOLS = 4
_BURST_CONTRAST = 4
_BURST_LEAK = 0.002  # of the cell's power is its transmitter's own error
_PULSE_SYMBOLS = 5  # of a block must be hit; a few may just be mistimed, where TDD turns round
_PULSE_LEAK = 0.25  # of the cell's power, which imperfect cancelling may leave behind
_FULL_SCALE = (0.99, 1.0)
_CLIP_STRIDE = 127


@dataclass(frozen=True, slots=True, kw_only=True)
class Residual:
    """What the cyclic prefix could not cancel."""

    spacing_hz: float
    mean: np.ndarray  # (blocks, bands)
    burst: np.ndarray | None  # (bands,): the strongest burst as short and regular as an SSB; None in the first 40 ms
    pulse: np.ndarray  # (blocks,): the power that several symbols reach in most bands


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    start_s: float
    end_s: float
    floor: np.ndarray  # (blocks, bands): power at the quiet moments
    lines: np.ndarray  # (2, 1024): power at the quiet moments that each recent block shows, and that beside it
    residual: Residual | None = None
    rhythm: np.ndarray | None = None  # (views, lines); None when made from spectrograms
    level: np.ndarray | None = None  # (rows,): the power of each row over the floor
    clipped_share: float = 0.0
    dc_offset: float = 0.0  # of full scale

    @property
    def rhythm_lines(self) -> int:
        return 0 if self.rhythm is None else self.rhythm.shape[1]


class AirClock:
    """Adds up the air time of summaries, which may overlap or leave gaps."""

    def __init__(self) -> None:
        self.air_time_s = 0.0
        self._end_s = -math.inf

    def add(self, summary: Summary) -> None:
        duration_s, advance_s = summary.end_s - summary.start_s, summary.end_s - self._end_s
        self.air_time_s += min(duration_s, advance_s) if advance_s > 0 else duration_s
        self._end_s = summary.end_s


class _Block(NamedTuple):
    start_s: float
    floor: np.ndarray
    lines: np.ndarray
    envelope: np.ndarray
    level: np.ndarray
    pulse: float
    clipped_share: float
    dc_offset: float


def block_samples(sample_rate_hz: float) -> int:
    return round(BLOCK_S * sample_rate_hz * math.ceil(_MIN_BLOCK_SAMPLES / (BLOCK_S * sample_rate_hz)))


class Summariser:
    def __init__(self, tuning: Tuning, spacing_hz: float | None = None, *, fixed_spacing: bool = False):
        """The subcarrier spacing is only a first guess, unless it is fixed."""
        self._rate = tuning.sample_rate_hz
        self._channel = tuning.in_channel(BANDS)
        self._block_samples = block_samples(self._rate)
        self._tiler = Tiler(self._rate, self._block_samples)
        guess_hz = spacing_hz or (30e3 if tuning.center_hz >= _MID_BAND_HZ else 15e3)
        self._spacing = SpacingTracker(self._rate, guess_hz, fixed=fixed_spacing)
        self._window: deque[_Block] = deque(maxlen=BLOCKS_PER_WINDOW)
        self._symbols: deque[Symbols] = deque(maxlen=2 * BLOCKS_PER_WINDOW + 1)
        self._previous = np.empty(0, np.complex64)

    @property
    def blocks_held(self) -> int:
        return len(self._window)

    def restart(self) -> None:
        """Samples were lost: no window may span the gap."""
        self._window.clear()
        self._symbols.clear()

    def add(self, samples: np.ndarray, start_s: float) -> None:
        """Take the next `block_samples` samples."""
        canceller = self._spacing.canceller
        symbols = self._spacing.cancel(samples, self._previous if self._window else samples)
        if self._spacing.canceller is not canceller:
            self._symbols.clear()
        if symbols:
            self._symbols.append(symbols)
        self._previous = samples
        tiles = self._tiler.tiles(samples)
        floor = quiet_floor(tiles, self._tiler.row_samples // BANDS)
        over_floor = (tiles / floor)[:, self._channel]
        self._window.append(
            _Block(
                start_s,
                floor,
                self._tiler.quiet_spectrum(samples, tiles),
                envelope(over_floor),
                over_floor.mean(axis=1),
                self._pulse(symbols) if symbols else 0.0,
                *_converter_health(samples[::_CLIP_STRIDE].copy()),
            )
        )

    def summary(self) -> Summary:
        """Of the blocks held: four, unless the recording is shorter."""
        blocks = list(self._window)
        rows = self._tiler.rows * BLOCKS_PER_WINDOW
        # Each block is scaled to its own floor, and its mean would show as a step.
        rhythm = line_spectra(np.concatenate([block.envelope - block.envelope.mean(axis=0) for block in blocks]), rows)
        residual, residual_rhythm = None, np.ones_like(rhythm)
        symbols = list(self._symbols)[-BLOCKS_PER_WINDOW:]
        if self._spacing.canceller and len(symbols) == len(blocks):
            residual = Residual(
                spacing_hz=self._spacing.canceller.spacing_hz,
                mean=np.array([block.residual.mean(axis=0) for block in symbols]),
                burst=_recurring_burst(list(self._symbols)),
                pulse=np.array([block.pulse for block in blocks], np.float32),
            )
            residual_rhythm = line_spectra(self._residual_envelope(symbols, residual.mean.min(axis=0)), rows)
        return Summary(
            start_s=blocks[0].start_s,
            end_s=blocks[-1].start_s + self._block_samples / self._rate,
            floor=np.array([block.floor for block in blocks]),
            lines=steady_lines(np.array([block.lines for block in blocks[-RECENT_BLOCKS:]])),
            residual=residual,
            rhythm=np.vstack([rhythm, residual_rhythm]),
            level=np.concatenate([block.level for block in blocks]),
            clipped_share=sum(block.clipped_share for block in blocks) / len(blocks),
            dc_offset=max(block.dc_offset for block in blocks),
        )

    def _pulse(self, symbols: Symbols) -> float:
        foreign = (symbols.residual - _PULSE_LEAK * symbols.cell)[:, self._channel]
        return max(float(np.median(np.sort(foreign.T)[:, -_PULSE_SYMBOLS])), float(TINY))

    def _residual_envelope(self, symbols: list[Symbols], usual: np.ndarray) -> np.ndarray:
        """Each symbol's value at the row in which it was measured, so that all views share their lines."""
        values = envelope((np.concatenate([block.residual for block in symbols]) / usual)[:, self._channel])
        rows = [
            block.first // self._tiler.row_samples + index * self._tiler.rows for index, block in enumerate(symbols)
        ]
        series = np.zeros((self._tiler.rows * len(symbols), values.shape[1]), np.float32)
        series[np.concatenate(rows) % len(series)] = values - values.mean(axis=0)
        return series


class SpectrogramPool:
    """Summaries for a watchdog that sends plain spectrograms. They show floors and tones, but no rhythm or residual."""

    def __init__(self, tuning: Tuning):
        self.tuning = tuning
        self._rate = np.float32(tuning.sample_rate_hz)
        self._held: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=POOLED_SPECTROGRAMS)

    def add(self, density: np.ndarray, start_s: float) -> Summary | None:
        power = density * self._rate + TINY
        tiles = power.reshape(len(power), BANDS, -1).mean(axis=2)
        lines = typical_power(power[quietest_rows(tiles.sum(axis=1))])
        self._held.append((quiet_floor(tiles, BINS // BANDS), lines))
        if len(self._held) != self._held.maxlen:
            return None
        floors, spectra = map(np.array, zip(*self._held, strict=True))
        # A spectrogram may fall wholly within traffic, so the quietest of several stands for each block.
        return Summary(
            start_s=start_s,
            end_s=start_s + density.size / float(self._rate),
            floor=floors.reshape(BLOCKS_PER_WINDOW, -1, BANDS).min(axis=1),
            lines=steady_lines(spectra),
        )


def _recurring_burst(symbols: list[Symbols]) -> np.ndarray | None:
    """The strongest short burst that also came 20 ms before. Other cells' traffic lasts longer; sparks do not recur."""
    if len(symbols) < 2 * BLOCKS_PER_WINDOW:
        return None
    period, flank = BLOCKS_PER_WINDOW * len(symbols[0].residual), _BURST_FLANK_SYMBOLS
    residual = np.concatenate([block.residual for block in symbols])[-2 * period - flank :]
    foreign = residual - _BURST_LEAK * np.concatenate([block.cell for block in symbols])[-len(residual) :]

    def lowest(values: np.ndarray, length: int) -> np.ndarray:
        return np.minimum.reduce([values[start : len(values) - length + start + 1] for start in range(length)])

    # What lies beyond either end is taken from one period away.
    flanks = lowest(np.concatenate([residual[period - flank : period], residual, residual[-period:][:flank]]), flank)
    around = np.maximum(flanks[: -flank - _BURST_SYMBOLS], flanks[flank + _BURST_SYMBOLS :])
    bursts = lowest(foreign, _BURST_SYMBOLS) - _BURST_CONTRAST * around
    # The symbols of an idle cell are timed at random, so the earlier burst may seem one symbol off.
    earlier = np.maximum.reduce([bursts[shift : len(bursts) - period - 1 + shift] for shift in range(3)])
    return np.maximum(np.minimum(earlier, bursts[period + 1 :]).max(axis=0), TINY)


def _converter_health(samples: np.ndarray) -> tuple[float, float]:
    """The share of values at the converter's limits, and the DC offset. Both are 0 for data on another scale."""
    size = np.abs(samples.view(np.float32))
    if size.max() > _FULL_SCALE[1]:
        return 0.0, 0.0
    return np.count_nonzero(size >= _FULL_SCALE[0]) / len(size), float(abs(samples.mean()))
