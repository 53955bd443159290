"""The spectrogram of Varotto, Valentin and Tomasin (arXiv:2405.10331), and the input of their networks."""

import numpy as np
import scipy.fft

ROWS = 100
BINS = 1024
SPECTROGRAM_SAMPLES = ROWS * BINS
EPSILON = 1e-21


def spectrogram(samples: np.ndarray, sample_rate_hz: float) -> np.ndarray:
    """Power spectral density |FFT|² / (n·fs) of 100 rows of 1024 samples: no window, 0 Hz in the middle."""
    power = np.abs(scipy.fft.fft(samples.reshape(ROWS, BINS)))
    power *= power
    power *= np.float32(1 / (BINS * sample_rate_hz))
    return np.fft.fftshift(power, axes=1)


def network_input(density: np.ndarray) -> np.ndarray:
    """The paper's -log(x + 1e-21), with the natural logarithm."""
    return -np.log(density + np.float32(EPSILON))
