"""Power in tiles of about 10 µs by 1/32 of the sampled band, and what shows between the cell's transmissions."""

import numpy as np
import scipy.fft

from xapp.spectrum.spectrogram import BINS

BANDS = 32
QUIET_ROWS = 16  # rows of 1024 samples from which the quiet spectrum is taken
TINY = np.float32(1e-30)  # keeps ratios and logarithms finite on digital silence
_FLANK_BINS = np.array([[3], [4], [5]])
_LOW_TO_HIGH = np.fft.fftshift(np.arange(BANDS))
_QUIET_SHARE = 0.04  # the guard period of a fully loaded TDD cell is a little longer than this
_BINS_PER_INDEPENDENT_VALUE = 1.9  # under a Hann window


def decibels(power: np.ndarray | float) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, TINY))


def hann(size: int) -> np.ndarray:
    """Scaled so that white noise of unit power reads 1 in every bin."""
    window = np.hanning(size + 2)[1:-1]
    return (window / np.linalg.norm(window)).astype(np.complex64)


def band_power(spectra: np.ndarray) -> np.ndarray:
    """Mean power in each band of each row of FFT output, lowest frequency first."""
    parts = spectra.view(np.float32).reshape(len(spectra), BANDS, -1)
    power = np.einsum("rbk,rbk->rb", parts, parts).take(_LOW_TO_HIGH, axis=1)
    return power * np.float32(BANDS / spectra.shape[1]) + TINY


def quiet_floor(tiles: np.ndarray, bins_per_tile: int) -> np.ndarray:
    """Each band's mean power at its quiet moments.

    A tile is judged quiet by the rows before and after it, never by its own value. A quantile of the tiles themselves
    would rise with the load, as fewer quiet ones are left to pick the luckiest from.
    """
    level = np.log(tiles)
    across = level * np.float32(1 / 3)
    across = across + np.hstack([across[:, :1], across[:, :-1]]) + np.hstack([across[:, 1:], across[:, -1:]])
    nearby = np.exp(across)
    around = nearby[:-4] + nearby[1:-3] + nearby[3:-1] + nearby[4:]
    chance = (_BINS_PER_INDEPENDENT_VALUE / (12 * bins_per_tile)) ** 0.5  # the relative scatter of `around`
    # Beside a loud cell, each symbol's edge splashes into a single row. Moments when all bands are quiet have none.
    everywhere = around.mean(axis=1, keepdims=True)
    return np.minimum(_mean_where_low(tiles[2:-2], around, chance), _mean_where_low(tiles[2:-2], everywhere, chance))


def _mean_where_low(tiles: np.ndarray, around: np.ndarray, chance: float) -> np.ndarray:
    rank = int(_QUIET_SHARE * len(around))
    quiet = around <= np.partition(around.T, rank, axis=1)[:, rank] * np.float32(1 + 2.5 * chance)
    return (tiles * quiet).sum(axis=0) / quiet.sum(axis=0, dtype=np.float32)


def quietest_rows(row_power: np.ndarray) -> np.ndarray:
    return np.argpartition(row_power, QUIET_ROWS - 1)[:QUIET_ROWS]


def typical_power(rows: np.ndarray) -> np.ndarray:
    """The geometric mean. In the plain one, a single loud symbol's random peaks would look like tones."""
    return np.exp(np.log(rows + TINY).mean(axis=0))


def steady_lines(spectra: np.ndarray) -> np.ndarray:
    """Each bin's lowest power in these spectra and, in a second row, the power beside it in that same spectrum.

    The lowest values of the bins beside would not do: where two allocations barely overlap, they outline a line.
    """
    bins, lowest = np.arange(BINS), spectra.argmin(axis=0)
    left, right = (spectra[lowest, (bins + side * _FLANK_BINS) % BINS].mean(axis=0) for side in (-1, 1))
    return np.array([spectra[lowest, bins], np.maximum(left, right)])


class Tiler:
    """Turns blocks of one length into tiles, through one work buffer."""

    _ROW_S = (8e-6, 14e-6)  # several rows fit in an empty OFDM symbol
    _MIN_ROW_SAMPLES = 128
    _CACHED_SAMPLES = 1 << 16  # windowed, transformed and pooled while they are in the processor's cache

    def __init__(self, sample_rate_hz: float, block_samples: int):
        shortest, longest = (max(self._MIN_ROW_SAMPLES, round(row * sample_rate_hz)) for row in self._ROW_S)
        sizes = [size for size in range(BANDS, longest + BANDS, BANDS) if size >= shortest]
        sizes = [size for size in sizes if scipy.fft.next_fast_len(size) == size] or sizes
        self.row_samples = min(sizes, key=lambda size: (block_samples % size, size.bit_count()))
        self.rows = block_samples // self.row_samples
        self._window = hann(self.row_samples).real.repeat(2)
        self._line_window = hann(BINS)
        self._work = np.empty((self._CACHED_SAMPLES // self.row_samples, self.row_samples), np.complex64)

    def tiles(self, samples: np.ndarray) -> np.ndarray:
        rows = samples[: self.rows * self.row_samples].reshape(self.rows, -1)
        tiles = []
        for first in range(0, self.rows, len(self._work)):
            batch = rows[first : first + len(self._work)]
            work = self._work[: len(batch)]
            np.multiply(batch.view(np.float32), self._window, out=work.view(np.float32))
            tiles.append(band_power(scipy.fft.fft(work, overwrite_x=True)))
        return np.concatenate(tiles)

    def quiet_spectrum(self, samples: np.ndarray, tiles: np.ndarray) -> np.ndarray:
        """Power in 1024 bins over the quietest rows, where a weak tone stands out."""
        rows = samples[: len(samples) // BINS * BINS].reshape(-1, BINS)
        energy = np.concatenate([[0], np.cumsum(tiles.sum(axis=1), dtype=np.float64)])
        edges = np.interp(np.arange(len(rows) + 1) * BINS / self.row_samples, np.arange(len(energy)), energy)
        spectra = scipy.fft.fft(rows[quietest_rows(np.diff(edges))] * self._line_window, overwrite_x=True)
        return np.fft.fftshift(typical_power(np.square(np.abs(spectra))))
