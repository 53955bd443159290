"""The cyclic-prefix residual: what is left on the air once the cell's own signal is cancelled.

An OFDM symbol ends with the samples that it starts with, whatever it carries. Subtracting one from the other removes
the cell at any load and leaves noise, interference and jammers. It takes the subcarrier spacing, but no decoding.
"""

from typing import NamedTuple

import numpy as np
import scipy.fft

from xapp.errors import InputError
from xapp.spectrum.tiles import BANDS, TINY, band_power, hann

SUBCARRIER_SPACINGS_HZ = (15e3, 30e3, 60e3)
SPACING_RANGE_HZ = (7.5e3, 240e3)
MIN_SAMPLES_PER_SYMBOL = 256  # below this the prefix is too short to split into bands
_PREFIX_SHARE = 144 / 2048
_SYMBOLS_PER_SUBCARRIER_PERIOD = 14 / 15
_SYMBOLS_PER_TIMING = 7  # timing is found anew this often, because uplink slots arrive early
_STEPS_PER_WINDOW = 4
_MIN_PROMINENCE = 6.0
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
        self._fft_size = -(-self._width // BANDS) * BANDS
        self._window = hann(self._width)
        cycles = scipy.fft.fftfreq(self._fft_size) * (exact_lag - self._lag)
        self._fractional_delay = np.exp(2j * np.pi * cycles).astype(np.complex64)

    def cancel(self, samples: np.ndarray) -> Symbols:
        starts, per_window, correlation = self._correlate(samples)
        groups = np.arange(len(correlation))
        timing = np.abs(correlation).argmax(axis=1)
        turn = np.exp(-1j * np.angle(correlation[groups, timing])).astype(np.complex64)
        # A group may straddle a change of timing, so each symbol may follow the group before or after instead.
        own = np.minimum(np.arange(len(starts)) // _SYMBOLS_PER_TIMING, groups[-1])
        choices = np.clip(own[:, None] + [0, -1, 1], 0, groups[-1])
        fit = (per_window[starts[:, None] + timing[choices]] * turn[choices]).real
        fit[:, 0] += np.abs(fit[:, 0])  # a change must be twice as good
        group = choices[np.arange(len(starts)), fit.argmax(axis=1)]
        first = (starts + timing[group]) * self._step
        windows = np.lib.stride_tricks.sliding_window_view(samples, self._width)
        head = scipy.fft.fft(windows[first] * self._window, self._fft_size)
        tail = scipy.fft.fft(windows[first + self._lag] * self._window, self._fft_size)
        tail *= self._fractional_delay
        tail *= turn[group, None]
        residual = band_power(head - tail) / 2
        return Symbols(first, np.maximum(band_power(head + tail) / 2 - residual, 0) / 2, residual)

    def prominence(self, samples: np.ndarray) -> float:
        """How far one symbol timing stands out: under 3 for noise and for a wrong spacing."""
        strength = np.square(np.abs(self._correlate(samples)[2]), dtype=np.float64)
        profile = (strength / (np.median(strength, axis=1, keepdims=True) + np.finfo(float).tiny)).mean(axis=0)
        return float(profile.max() / (np.median(profile) + TINY))

    def _correlate(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each symbol period starts, the correlation at each step, and its sum by group and timing."""
        steps = (len(samples) - self._lag) // self._step
        head = samples[: steps * self._step].reshape(steps, -1)
        per_step = np.vecdot(head, samples[self._lag : self._lag + head.size].reshape(steps, -1))
        count = steps - _STEPS_PER_WINDOW + 1
        per_window = np.sum([per_step[shift : shift + count] for shift in range(_STEPS_PER_WINDOW)], axis=0)
        timings = int(self._period / self._step) + 1
        starts = np.arange(0, count - timings, self._period / self._step).astype(int)
        periods = np.lib.stride_tricks.sliding_window_view(per_window, timings)[starts]
        correlation = np.add.reduceat(periods, np.arange(len(starts) // _SYMBOLS_PER_TIMING) * _SYMBOLS_PER_TIMING)
        return starts, per_window, correlation - correlation.mean(axis=1, keepdims=True)  # a spur suits any timing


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

    def hear(self, samples: np.ndarray) -> None:
        self._blocks_to_search -= 1
        if self._blocks_to_search > 0 or self.canceller is None or len(self._candidates) < 2:
            return
        prominence = {candidate: candidate.prominence(samples) for candidate in self._candidates}
        best = max(prominence, key=prominence.__getitem__)
        if prominence[best] >= max(_MIN_PROMINENCE, 2 * prominence[self.canceller]):
            self.canceller = best
        is_sure = prominence[self.canceller] >= 2 * _MIN_PROMINENCE
        self._blocks_to_search = _SEARCH_BLOCKS_WHEN_SURE if is_sure else _SEARCH_BLOCKS
