"""Power in tiles of about 10 µs by 1/32 of the sampled band, and what shows between the cell's transmissions."""

import numpy as np
import scipy.fft

from xapp.spectrum.spectrogram import BINS

BANDS = 32
QUIET_ROWS = 16  # rows of 1024 samples from which the quiet spectrum is taken
TINY = np.float32(1e-30)  # keeps ratios and logarithms finite on digital silence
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
    power = np.fft.fftshift(np.einsum("rbk,rbk->rb", parts, parts), axes=1)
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
    rank = int(_QUIET_SHARE * len(around))
    chance = (_BINS_PER_INDEPENDENT_VALUE / (12 * bins_per_tile)) ** 0.5  # the relative scatter of `around`
    quiet = around <= np.partition(around.T, rank, axis=1)[:, rank] * np.float32(1 + 2.5 * chance)
    return (tiles[2:-2] * quiet).sum(axis=0) / quiet.sum(axis=0, dtype=np.float32)


def quietest_rows(row_power: np.ndarray) -> np.ndarray:
    return np.argpartition(row_power, QUIET_ROWS - 1)[:QUIET_ROWS]


class Tiler:
    """Turns blocks of one length into tiles, through one work buffer."""

    _ROW_S = (8e-6, 14e-6)  # several rows fit in an empty OFDM symbol
    _MIN_ROW_SAMPLES = 128

    def __init__(self, sample_rate_hz: float, block_samples: int):
        shortest, longest = (max(self._MIN_ROW_SAMPLES, round(row * sample_rate_hz)) for row in self._ROW_S)
        sizes = [size for size in range(BANDS, longest + BANDS, BANDS) if size >= shortest]
        sizes = [size for size in sizes if scipy.fft.next_fast_len(size) == size] or sizes
        self.row_samples = min(sizes, key=lambda size: (block_samples % size, size.bit_count()))
        self.rows = block_samples // self.row_samples
        self._window = hann(self.row_samples).real.repeat(2)
        self._line_window = hann(BINS)
        self._work = np.empty((self.rows, self.row_samples), np.complex64)

    def tiles(self, samples: np.ndarray) -> np.ndarray:
        rows = samples[: self._work.size].reshape(self._work.shape)
        np.multiply(rows.view(np.float32), self._window, out=self._work.view(np.float32))
        return band_power(scipy.fft.fft(self._work, overwrite_x=True))

    def quiet_spectrum(self, samples: np.ndarray, tiles: np.ndarray) -> np.ndarray:
        """Mean power in 1024 bins over the quietest rows, where a weak tone stands out."""
        rows = samples[: len(samples) // BINS * BINS].reshape(-1, BINS)
        energy = np.concatenate([[0], np.cumsum(tiles.sum(axis=1), dtype=np.float64)])
        edges = np.interp(np.arange(len(rows) + 1) * BINS / self.row_samples, np.arange(len(energy)), energy)
        spectra = scipy.fft.fft(rows[quietest_rows(np.diff(edges))] * self._line_window, overwrite_x=True)
        return np.fft.fftshift(np.square(np.abs(spectra)).mean(axis=0)) + TINY
