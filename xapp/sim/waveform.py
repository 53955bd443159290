"""What a receiver near an NR TDD cell hears: OFDM with SSB and varying load, over noise of unit power.

The timing is that of TS 38.211 at 30 kHz spacing. The payload is random QAM and the SSB is a block of the
right size and period, so the signal suits spectral detectors but cannot be decoded.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft

SUBCARRIER_SPACING_HZ = 30e3
SLOT_S = 0.5e-3
SYMBOLS_PER_SLOT = 14
SUBCARRIERS_PER_BLOCK = 12
TDD_PATTERN = "DDDDDDDSUU"  # 5 ms, the usual one in band n78
SPECIAL_SLOT_DOWNLINK_SYMBOLS = 6
SSB_PERIOD_SLOTS = 40
SSB_SYMBOLS = slice(2, 6)
SSB_SUBCARRIERS = 240
TRANSMITTER_ERROR_DB = -33.0
MAX_TIMING_ADVANCE_S = 13e-6
MAX_ECHO_DELAY_S = 0.5e-6
UES = 4
LOAD_HOLD_SLOTS = 60  # the mean time for which a varying load stays at one level

_PREFIX_ERROR = np.float32((2 * 10 ** (TRANSMITTER_ERROR_DB / 10)) ** 0.5)
_POOL_SAMPLES = 1 << 21


@dataclass(frozen=True, slots=True)
class Carrier:
    fft_size: int = 4096
    resource_blocks: int = 273
    center_hz: float = 3.75e9

    @property
    def sample_rate_hz(self) -> float:
        return self.fft_size * SUBCARRIER_SPACING_HZ

    @property
    def subcarriers(self) -> int:
        return self.resource_blocks * SUBCARRIERS_PER_BLOCK

    @property
    def bandwidth_hz(self) -> float:
        return self.subcarriers * SUBCARRIER_SPACING_HZ

    @property
    def slot_samples(self) -> int:
        return round(SLOT_S * self.sample_rate_hz)

    @property
    def prefix_samples(self) -> int:
        return self.fft_size * 144 // 2048

    def symbol_start(self, symbol: int) -> int:
        """Where a symbol's prefix starts in the slot. The first prefix is longer, to fill half a millisecond."""
        return self.slot_samples - (SYMBOLS_PER_SLOT - symbol) * (self.fft_size + self.prefix_samples) if symbol else 0


NR_100_MHZ = Carrier()
NR_20_MHZ = Carrier(fft_size=1024, resource_blocks=51)


def phasor(cycles: np.ndarray) -> np.ndarray:
    angle = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32)
    return np.cos(angle) + np.complex64(1j) * np.sin(angle)


def white_noise(count: int, rng: np.random.Generator) -> np.ndarray:
    """Complex Gaussian noise of unit power."""
    return (rng.standard_normal(2 * count, np.float32) * np.float32(0.5**0.5)).view(np.complex64)


@cache
def _pools() -> tuple[np.ndarray, np.ndarray]:
    """16-QAM symbols and noise to cut stretches from, which is far quicker than drawing each sample."""
    rng = np.random.default_rng(0)
    levels = np.array([-3, -1, 1, 3], np.float32) / np.float32(10**0.5)
    payload = rng.choice(levels, _POOL_SAMPLES // 2).view(np.complex64)
    payload += white_noise(len(payload), rng) * np.float32(10 ** (TRANSMITTER_ERROR_DB / 20))
    return payload, white_noise(_POOL_SAMPLES, rng)


class NrCell:
    """An endless stream of samples.

    `site` fixes the channels and the SSB's place, and `seed` the traffic and the noise. `snr_db` is that of an
    occupied subcarrier. `load` lies between 0 and 1, or is None to vary; it may be changed between reads.
    """

    def __init__(
        self,
        carrier: Carrier = NR_100_MHZ,
        *,
        snr_db: float = 20,
        load: float | None = None,
        site: int = 0,
        seed: int = 0,
        first_slot: int = 0,
    ):
        self.carrier = carrier
        self.load = load
        self.position = first_slot * carrier.slot_samples  # of the next sample, on the cell's clock
        place = np.random.default_rng(site)
        self._rng = np.random.default_rng([site, seed, 1])
        self._ssb_start = int(place.integers(carrier.subcarriers - SSB_SUBCARRIERS))
        self._downlink_channel = self._multipath(place, snr_db)
        self._uplink_channels = [self._multipath(place, snr_db - place.uniform(0, 15)) for _ in range(UES)]
        self._advance = int(place.uniform(0.5, 1) * MAX_TIMING_ADVANCE_S * carrier.sample_rate_hz)
        self._offset_cycles = place.uniform(-500, 500) / carrier.sample_rate_hz
        self._rotation = phasor(self._offset_cycles * np.arange(carrier.slot_samples))
        self._payload, self._noise = _pools()
        self._slots = self._received_slots(first_slot)
        self._unread = np.empty(0, np.complex64)

    @property
    def ssb_band_hz(self) -> tuple[float, float]:
        """The SSB's edges, from the centre of the carrier."""
        low = (self._ssb_start - self.carrier.subcarriers / 2) * SUBCARRIER_SPACING_HZ
        return low, low + SSB_SUBCARRIERS * SUBCARRIER_SPACING_HZ

    def read(self, count: int) -> np.ndarray:
        pieces, held = [self._unread], len(self._unread)
        while held < count:
            pieces.append(next(self._slots))
            held += len(pieces[-1])
        samples = np.concatenate(pieces)
        self._unread = samples[count:].copy()
        self.position += count
        return samples[:count]

    def _multipath(self, rng: np.random.Generator, snr_db: float) -> np.ndarray:
        delays_s = np.array([0, *rng.uniform(0.1, 1, 2) * MAX_ECHO_DELAY_S])
        gains = np.array([1, 0.4, 0.2]) * phasor(rng.random(3))
        frequencies = np.arange(self.carrier.subcarriers) * SUBCARRIER_SPACING_HZ
        response = phasor(-np.outer(frequencies, delays_s)) @ (gains / np.linalg.norm(gains))
        return (response * 10 ** (snr_db / 20)).astype(np.complex64)

    def _received_slots(self, slot: int) -> Iterator[np.ndarray]:
        load = self._rng.random()
        current = self._transmit(slot, load if self.load is None else self.load)
        while True:
            slot += 1
            if self._rng.random() < 1 / LOAD_HOLD_SLOTS:
                load = float(np.clip(self._rng.uniform(-0.2, 1.2), 0, 1))
            following = self._transmit(slot, load if self.load is None else self.load)
            if TDD_PATTERN[slot % len(TDD_PATTERN)] == "U":  # UEs send early, so that they reach the gNB on time
                current[-self._advance :] += following[: self._advance]
                following = np.concatenate([following[self._advance :], np.zeros(self._advance, np.complex64)])
            current *= self._rotation * np.complex64(np.exp(2j * np.pi * self._offset_cycles * len(current) * slot))
            self._add_noise(current)
            yield current
            current = following

    def _add_noise(self, samples: np.ndarray) -> None:
        # Two stretches of one pool, each turned by a random phase, cost a tenth of fresh noise and never recur.
        for start in self._rng.integers(_POOL_SAMPLES - len(samples), size=2):
            turn = np.complex64(0.5**0.5 * np.exp(2j * np.pi * self._rng.random()))
            samples += self._noise[start : start + len(samples)] * turn

    def _transmit(self, slot: int, load: float) -> np.ndarray:
        direction = TDD_PATTERN[slot % len(TDD_PATTERN)]
        gains = np.zeros((SYMBOLS_PER_SLOT, self.carrier.subcarriers), np.complex64)
        if self._rng.random() < load**0.5:
            blocks = self.carrier.resource_blocks
            width = int(np.clip(blocks * load**0.5 * self._rng.uniform(0.7, 1.5), 1, blocks))
            first = int(self._rng.integers(blocks - width + 1))
            used = slice(first * SUBCARRIERS_PER_BLOCK, (first + width) * SUBCARRIERS_PER_BLOCK)
            channel = self._uplink_channels[self._rng.integers(UES)] if direction == "U" else self._downlink_channel
            gains[: SPECIAL_SLOT_DOWNLINK_SYMBOLS if direction == "S" else None, used] = channel[used]
        if slot % SSB_PERIOD_SLOTS == 0:
            ssb = slice(self._ssb_start, self._ssb_start + SSB_SUBCARRIERS)
            gains[SSB_SYMBOLS, ssb] = self._downlink_channel[ssb]
        return self._modulate(gains)

    def _modulate(self, gains: np.ndarray) -> np.ndarray:
        carrier, half = self.carrier, self.carrier.subcarriers // 2
        samples = np.zeros(carrier.slot_samples, np.complex64)
        symbols = np.flatnonzero(gains.any(axis=1)).tolist()
        if not symbols:
            return samples
        start = self._rng.integers(len(self._payload) - gains.size)
        grid = (gains * self._payload[start : start + gains.size].reshape(gains.shape))[symbols]
        bins = np.zeros((len(symbols), carrier.fft_size), np.complex64)
        bins[:, :half], bins[:, -half:] = grid[:, half:], grid[:, :half]
        for symbol, body in zip(symbols, scipy.fft.ifft(bins, norm="ortho", overwrite_x=True), strict=True):
            begin, end = carrier.symbol_start(symbol), carrier.symbol_start(symbol + 1)
            samples[end - len(body) : end] = body
            prefix = end - begin - len(body)
            # Phase noise and amplifier memory keep a real prefix from being an exact copy.
            samples[begin : begin + prefix] = body[-prefix:] + body[prefix : 2 * prefix] * _PREFIX_ERROR
        return samples
