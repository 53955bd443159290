"""Periodic jammers, found as harmonic lines in the spectrum of the power envelope.

Pulses move all bands together; a sweep moves them in turn. So each envelope is split into what is common to the bands
and what differs among them. The cell has rhythms too, but all repeat within 5 ms, and those lines are left out.
"""

from functools import lru_cache

import numpy as np
import scipy.fft

BLOCKS_PER_WINDOW = 4  # so every fourth line of a window's spectrum is the cell's own
VIEWS = 4  # the tiles and then the residual, each common and then differing
_HARMONICS = 5
_LOWEST_LINE = 8  # 400 Hz; traffic itself comes and goes more slowly
_BACKGROUND_LINES = 25
_PHASES = 40
_ROUNDING = np.float32(1e-7)  # far below any noise, but above the rounding errors of a constant envelope


def envelope(over_floor: np.ndarray) -> np.ndarray:
    """Bands in pairs, through a curve that is steep near the floor and flat under loud traffic."""
    return 1 / (over_floor[:, ::2] + over_floor[:, 1::2] + np.float32(3))


def line_spectra(series: np.ndarray, rows: int) -> np.ndarray:
    """The common and the differing spectrum of a zero-mean (time, band) series, over their local background."""
    spectra = scipy.fft.rfft(np.ascontiguousarray(series.T), rows)
    common = np.square(np.abs(spectra.mean(axis=0)))
    differing = np.maximum(np.square(np.abs(spectra)).mean(axis=0) - common, 0)
    free = np.flatnonzero(np.arange(len(common)) % BLOCKS_PER_WINDOW)
    whitened = np.ones((2, len(common)), np.float32)
    for view, power in enumerate((common[free] + _ROUNDING, differing[free] + _ROUNDING)):
        whitened[view, free] = power / _smooth(np.minimum(power, 3 * _smooth(power)))
    whitened[:, :_LOWEST_LINE] = 1
    return whitened


def strongest_combs(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each view, the mean height of its best set of harmonics (about 3 for noise), and their cycles per window."""
    fundamentals, lines = _harmonic_lines(spectra.shape[1])
    heights = np.log1p(spectra).take(lines, axis=1).sum(axis=1)
    return np.expm1(heights.max(axis=1) / _HARMONICS), fundamentals[heights.argmax(axis=1)]


def pulse_shape(level: np.ndarray, cycles: float) -> tuple[float, float] | None:
    """Duty cycle and height of pulses in `level` that recur about `cycles` times, or a fraction as often."""
    time = np.arange(len(level)) / len(level)
    quiet = 1 / (level + 1)

    def phases(rate: float) -> np.ndarray:
        return (time * rate % 1 * _PHASES).astype(int)

    def contrast(rate: float) -> float:
        phase = phases(rate)
        return float((np.bincount(phase, quiet - quiet.mean()) ** 2 / np.maximum(np.bincount(phase), 1)).sum())

    # The best comb may be a multiple of the true rate, and it is known only to a fifth of a cycle.
    rates = [max((cycles + np.linspace(-0.2, 0.2, 7)) / divisor, key=contrast) for divisor in (1, 2, 3)]
    contrasts = np.array([contrast(rate) for rate in rates])
    phase = phases(rates[np.argmax(contrasts >= 0.7 * contrasts.max())])
    counts = np.bincount(phase)
    if counts.min() == 0:
        return None
    profile = level[np.lexsort((level, phase))][np.cumsum(counts) - counts + counts // 6]  # traffic only adds
    raised = profile - np.median(profile)
    height = float(raised.max())
    if height < 4 * np.median(np.abs(raised)) or height <= 0:
        return None  # the cell is too seldom silent to show the shape
    return float(np.mean(raised > height / 3)), height


def _smooth(values: np.ndarray) -> np.ndarray:
    half = _BACKGROUND_LINES // 2
    padded = np.concatenate([values[half - 1 :: -1], values, values[: -half - 1 : -1]])
    return np.convolve(padded, np.full(_BACKGROUND_LINES, 1 / _BACKGROUND_LINES, np.float32), "valid")


@lru_cache(maxsize=8)
def _harmonic_lines(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Candidate rates, and the line on which each harmonic falls after aliasing. A line counts once."""
    rows = 2 * (count - 1)
    fundamentals = np.arange(_LOWEST_LINE, count - 1, 1 / _HARMONICS)
    lines = np.rint(np.outer(np.arange(1, _HARMONICS + 1), fundamentals)).astype(np.intp) % rows
    lines = np.sort(np.minimum(lines, rows - lines), axis=0)
    lines[1:][np.diff(lines, axis=0) < 2] = 0
    return fundamentals, lines
