"""The cyclic-prefix residual: what is left on the air once the cell's own signal is cancelled.

An OFDM symbol ends with the samples that it starts with, whatever it carries. Subtracting one from the other removes
the cell at any load and leaves noise, interference and jammers. It takes the subcarrier spacing, but no decoding.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft

from xapp.errors import InputError
from xapp.spectrum.tiles import BANDS, band_power, decibels, hann

SUBCARRIER_SPACINGS_HZ = (15e3, 30e3, 60e3)
SPACING_RANGE_HZ = (7.5e3, 240e3)
MIN_SAMPLES_PER_SYMBOL = 256  # below this the prefix is too short to split into bands
_PREFIX_SHARE = 144 / 2048
_SYMBOLS_PER_SUBCARRIER_PERIOD = 14 / 15
_SYMBOLS_PER_TIMING = 7  # timing is found anew this often, because uplink slots arrive early
_STEPS_PER_WINDOW = 4
_CLEARLY_BETTER = 0.4  # of the residual at its own group's timing
_SPIKE_STRIDE = 127
_SPIKE_SHARE = 0.15  # of the power
_SURE_DB = 1.5  # a spacing must cancel this much more than any other
_SEARCH_BLOCKS = 7  # odd, so that the search visits every part of the frame
_SEARCH_BLOCKS_WHEN_SURE = 101


class Symbols(NamedTuple):
    first: np.ndarray  # the sample at which each symbol was measured
    cell: np.ndarray  # (symbols, bands): the power that was cancelled
    residual: np.ndarray  # (symbols, bands)


class PrefixCanceller:
    def __init__(self, sample_rate_hz: float, spacing_hz: float):
        self.spacing_hz = spacing_hz
        exact_lag = sample_rate_hz / spacing_hz
        self._lag = round(exact_lag)
        self._period = exact_lag / _SYMBOLS_PER_SUBCARRIER_PERIOD
        # Shorter than the prefix, whose start holds echoes of the symbol before.
        self._step = max(1, int(0.75 * _PREFIX_SHARE * exact_lag / _STEPS_PER_WINDOW))
        self._width = self._step * _STEPS_PER_WINDOW
        self._overlap = self._lag + self._width + 2 * self._step
        self._fft_size = -(-self._width // BANDS) * BANDS
        self._window = hann(self._width)
        self._joined = np.empty(0, np.complex64)
        cycles = scipy.fft.fftfreq(self._fft_size) * (exact_lag - self._lag)
        self._fractional_delay = np.exp(2j * np.pi * cycles).astype(np.complex64)

    def cancel(self, block: np.ndarray, before: np.ndarray) -> Symbols:
        """One row for each symbol period of `block`, a little late: the end of the block `before` is used too."""
        if len(self._joined) != self._overlap + len(block):
            self._joined = np.empty(self._overlap + len(block), np.complex64)
        samples = np.concatenate([before[-self._overlap :], block], out=self._joined)
        starts, periods, correlation = self._correlate(samples, round(len(block) / self._period))
        timing = np.abs(correlation).argmax(axis=1)
        turn = np.exp(-1j * np.angle(correlation[np.arange(len(timing)), timing])).astype(np.complex64)
        own = np.minimum(np.arange(len(starts)) // _SYMBOLS_PER_TIMING, len(timing) - 1)
        symbols = self._subtract(samples, (starts + timing[own]) * self._step, turn[own])

        # A group may straddle a change of timing, so a symbol that stays loud tries the best other group's too.
        left = symbols.residual.sum(axis=1)
        doubtful = np.flatnonzero(left > 2 * np.sort(left)[len(left) // 4])
        if len(doubtful):
            fit = ((periods[doubtful][:, timing] - periods[doubtful].mean(axis=1, keepdims=True)) * turn).real
            fit[np.arange(len(doubtful)), own[doubtful]] = -np.inf
            other = fit.argmax(axis=1)
            retried = self._subtract(samples, (starts[doubtful] + timing[other]) * self._step, turn[other])
            better = retried.residual.sum(axis=1) < _CLEARLY_BETTER * left[doubtful]
            for values, replacements in zip(symbols, retried, strict=True):
                values[doubtful[better]] = replacements[better]
        return symbols

    def _subtract(self, samples: np.ndarray, first: np.ndarray, turn: np.ndarray) -> Symbols:
        """`turn` undoes the phase that a frequency offset adds between a prefix and its original."""
        pairs = np.lib.stride_tricks.sliding_window_view(samples, self._width)[np.array([first, first + self._lag])]
        pairs -= pairs.mean(axis=2, keepdims=True)
        pairs *= self._window
        head, tail = scipy.fft.fft(pairs, self._fft_size, overwrite_x=True)
        tail *= self._fractional_delay
        tail *= turn[:, None]
        residual = band_power(head - tail) / 2
        return Symbols(first, np.maximum(band_power(head + tail) / 2 - residual, 0) / 2, residual)

    def _correlate(self, samples: np.ndarray, symbols: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The step at which each symbol period starts, its correlation at each timing, and their sums by group."""
        steps = (len(samples) - self._lag) // self._step
        head = samples[: steps * self._step].reshape(steps, -1)
        tail = samples[self._lag : self._lag + head.size].reshape(steps, -1)
        per_step = np.vecdot(head, tail)
        if _has_spike(samples):  # a covariance, then
            ones = np.ones(self._step, np.complex64)
            per_step -= (head @ ones).conj() * (tail @ ones) / np.float32(self._step)
        count = steps - _STEPS_PER_WINDOW + 1
        per_window = np.sum([per_step[shift : shift + count] for shift in range(_STEPS_PER_WINDOW)], axis=0)
        timings = int(self._period / self._step) + 1
        starts = np.minimum(np.arange(symbols) * self._period / self._step, count - timings).astype(int)
        periods = np.lib.stride_tricks.sliding_window_view(per_window, timings)[starts]
        correlation = np.add.reduceat(periods, np.arange(symbols // _SYMBOLS_PER_TIMING) * _SYMBOLS_PER_TIMING)
        return starts, periods, correlation - correlation.mean(axis=1, keepdims=True)  # a spur suits any timing


def _has_spike(samples: np.ndarray) -> bool:
    """A receiver's line at or near 0 Hz can be far stronger than the cell."""
    sparse = samples[::_SPIKE_STRIDE].copy()
    return abs(np.vdot(sparse[:-1], sparse[1:])) > _SPIKE_SHARE * np.vdot(sparse, sparse).real


class SpacingTracker:
    """Follows the subcarrier spacing of the strongest cell, from a guess. An idle cell may not reveal it for long."""

    def __init__(self, sample_rate_hz: float, guess_hz: float, *, fixed: bool):
        if not SPACING_RANGE_HZ[0] <= guess_hz <= SPACING_RANGE_HZ[1]:
            raise InputError(f"{guess_hz:g} Hz is not a subcarrier spacing: give it in Hz, such as 30e3")
        spacings = [guess_hz] if fixed else sorted({*SUBCARRIER_SPACINGS_HZ, guess_hz}, key=lambda s: s != guess_hz)
        usable = [spacing for spacing in spacings if sample_rate_hz / spacing >= MIN_SAMPLES_PER_SYMBOL]
        self._candidates = [PrefixCanceller(sample_rate_hz, spacing) for spacing in usable]
        self.canceller = self._candidates[0] if usable else None
        self._blocks_to_search = 0

    def cancel(self, block: np.ndarray, before: np.ndarray) -> Symbols | None:
        """With the spacing that has lately left the least behind. None if the sample rate is too low for any."""
        if self.canceller is None:
            return None
        self._blocks_to_search -= 1
        if self._blocks_to_search > 0 or len(self._candidates) < 2:
            return self.canceller.cancel(block, before)
        tried = {candidate: candidate.cancel(block, before) for candidate in self._candidates}
        left_db = {candidate: decibels(tried[candidate].residual.mean(axis=0)).mean() for candidate in tried}
        best, second = sorted(tried, key=left_db.__getitem__)[:2]
        is_sure = left_db[best] <= left_db[second] - _SURE_DB
        if is_sure:
            self.canceller = best
        self._blocks_to_search = _SEARCH_BLOCKS_WHEN_SURE if is_sure else _SEARCH_BLOCKS
        return tried[self.canceller]
