"""Jammers to add to a simulated NR cell."""

from typing import Literal, get_args

import numpy as np
import scipy.fft

from xapp.sim.waveform import SSB_PERIOD_SLOTS, SSB_SYMBOLS, NrCell, phasor, white_noise

JammerKind = Literal["barrage", "uniform", "partial_band", "tone", "chirp", "pulsed", "ssb"]
JAMMER_KINDS: tuple[JammerKind, ...] = get_args(JammerKind)
PARTIAL_BAND_SHARE = 0.2
PULSE_DUTY_CYCLE = 0.1
PERIOD_RANGE_S = (20e-6, 1e-3)  # of a chirp's sweep and of the pulses
_NOISE_LOOP_SAMPLES = 1 << 18


class Jammer:
    """One period of a waveform, played in a loop on the cell's clock.

    `jnr_db` is the jammer's power while it is on, over the receiver's noise in the cell's whole channel.
    `barrage` is Gaussian noise and `uniform` is uniform in I and Q, the two kinds that Varotto et al. sent.
    """

    def __init__(self, kind: JammerKind, jnr_db: float, cell: NrCell, seed: int = 0):
        self._rng = np.random.default_rng(seed)
        self._carrier = carrier = cell.carrier
        self.band_hz = (-carrier.bandwidth_hz / 2, carrier.bandwidth_hz / 2)
        self._gate: tuple[int, int, int] | None = None  # period, first sample on, samples on
        period = round(np.exp(self._rng.uniform(*np.log(PERIOD_RANGE_S))) * carrier.sample_rate_hz)
        if kind == "partial_band":
            low = self.band_hz[0] + self._rng.uniform(0, 1 - PARTIAL_BAND_SHARE) * carrier.bandwidth_hz
            self.band_hz = (low, low + PARTIAL_BAND_SHARE * carrier.bandwidth_hz)
        elif kind == "pulsed":
            self._gate = (period, int(self._rng.integers(period)), round(period * PULSE_DUTY_CYCLE))
        elif kind == "ssb":
            self.band_hz = cell.ssb_band_hz
            first, end = carrier.symbol_start(SSB_SYMBOLS.start), carrier.symbol_start(SSB_SYMBOLS.stop)
            self._gate = (SSB_PERIOD_SLOTS * carrier.slot_samples, first, end - first)
        wave = self._tone() if kind == "tone" else self._chirp(period) if kind == "chirp" else self._noise(kind)
        power = 10 ** (jnr_db / 10) * carrier.bandwidth_hz / carrier.sample_rate_hz
        self._wave = (wave * np.sqrt(power / np.mean(np.abs(wave) ** 2))).astype(np.complex64)

    def samples(self, start: int, count: int) -> np.ndarray:
        """What the receiver hears of it from the cell's sample `start` on."""
        wave = np.resize(np.roll(self._wave, -start), count)
        if self._gate:
            period, first, length = self._gate
            gated = np.zeros_like(wave)
            for begin in range((first - start) % period - period, count, period):
                on = slice(max(begin, 0), max(begin + length, 0))
                gated[on] = wave[on]
            return gated
        return wave

    def _tone(self) -> np.ndarray:
        step_hz = self._carrier.sample_rate_hz / _NOISE_LOOP_SAMPLES
        cycles = round(self._rng.uniform(*self.band_hz) / step_hz)
        self.band_hz = (cycles * step_hz, cycles * step_hz)
        return phasor(cycles * np.arange(_NOISE_LOOP_SAMPLES) / _NOISE_LOOP_SAMPLES)

    def _chirp(self, period: int) -> np.ndarray:
        return phasor(np.cumsum(np.linspace(*self.band_hz, period) / self._carrier.sample_rate_hz))

    def _noise(self, kind: JammerKind) -> np.ndarray:
        count = _NOISE_LOOP_SAMPLES
        if kind == "uniform":
            spectrum = scipy.fft.fft(self._rng.uniform(-1, 1, 2 * count).astype(np.float32).view(np.complex64))
        else:
            spectrum = white_noise(count, self._rng)
        frequencies = scipy.fft.fftfreq(count, 1 / self._carrier.sample_rate_hz)
        return scipy.fft.ifft(spectrum * ((frequencies >= self.band_hz[0]) & (frequencies < self.band_hz[1])))
