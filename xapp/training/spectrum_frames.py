"""Labelled spectrograms for the CNN and the CAE, from the waveform generator or from recordings."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xapp.errors import InputError
from xapp.sim.waveform import NR_100_MHZ, SSB_PERIOD_SLOTS, NrCell
from xapp.sim.waveform_jammers import JAMMER_KINDS, Jammer, JammerKind
from xapp.spectrum.analyser import spectrograms
from xapp.spectrum.iq.recording import Stated, read_recording
from xapp.spectrum.spectrogram import BINS, ROWS, SPECTROGRAM_SAMPLES, network_input, spectrogram
from xapp.spectrum.tuning import Tuning

SIMULATED_TUNING = Tuning(NR_100_MHZ.sample_rate_hz, NR_100_MHZ.center_hz)
TRAINING_JNR_DB = (-5.0, 35.0)
_SSB_FRAME_SHARE = 0.15  # more than on the air, or any SSB would pass for an SSB jammer


@dataclass(frozen=True, slots=True)
class Frames:
    inputs: np.ndarray  # float16 (n, 100, 1024), already through `network_input`
    jammed: np.ndarray  # bool (n,)

    @classmethod
    def of(cls, densities: Iterable[np.ndarray], jammed: np.ndarray) -> "Frames":
        inputs = np.fromiter(map(network_input, densities), (np.float16, (ROWS, BINS)), len(jammed))
        return cls(inputs, jammed)

    def __len__(self) -> int:
        return len(self.jammed)


@dataclass(frozen=True, slots=True)
class Recordings:
    clean: Sequence[Path]
    jammed: Sequence[Path]
    stated: Stated

    def split(self, training: int, validation: int, *, with_jammers: bool) -> tuple[Tuning, Frames, Frames]:
        """At most so many frames, from the start of each file. The last file of each label validates."""
        labelled = {False: self.clean, True: self.jammed} if with_jammers else {False: self.clean}
        if any(len(paths) < 2 for paths in labelled.values()):
            needed = "two --clean and two --jammed" if with_jammers else "two --clean"
            raise InputError(f"training needs at least {needed} recordings: the last is held out for early stopping")
        tunings: list[Tuning] = []

        def read(part: slice, count: int) -> Frames:
            inputs: list[np.ndarray] = []
            jammed = []
            for label, paths in labelled.items():
                for path in paths[part]:
                    found = spectrograms(read_recording(path, self.stated))
                    held = len(inputs)
                    for tuning, _, density in itertools.islice(found, -(-count // len(labelled) // len(paths[part]))):
                        tunings.append(tuning)
                        if difference := tuning.difference(tunings[0]):
                            raise InputError(f"{path} differs from the first recording: {difference}")
                        inputs.append(network_input(density).astype(np.float16))
                        jammed.append(label)
                    if len(inputs) == held:
                        raise InputError(f"{path} is too short: a spectrogram takes {SPECTROGRAM_SAMPLES:,} samples")
            return Frames(np.array(inputs), np.array(jammed))

        frames = read(slice(-1), training), read(slice(-1, None), validation)
        return tunings[0], *frames


def simulate_spectrogram(
    rng: np.random.Generator, load: float | None, jammer: JammerKind | None = None, jnr_db: float = 0.0
) -> np.ndarray:
    """A run of its own at the generator's default site, so no two frames share traffic or a jammer."""
    at_ssb = jammer == "ssb" or rng.random() < _SSB_FRAME_SHARE
    seed = int(rng.integers(1 << 62))
    cell = NrCell(load=load, seed=seed, first_slot=0 if at_ssb else int(rng.integers(SSB_PERIOD_SLOTS)))
    cell.read(int(rng.integers(cell.carrier.symbol_start(2) if at_ssb else cell.carrier.slot_samples)))
    start = cell.position
    samples = cell.read(SPECTROGRAM_SAMPLES)
    if jammer:
        samples += Jammer(jammer, jnr_db, cell, seed).samples(start, len(samples))
    return spectrogram(samples, cell.carrier.sample_rate_hz)


def simulate_frames(count: int, seed: int, *, with_jammers: bool) -> Frames:
    """The paper's cases in equal parts: an empty channel, an active one and, if asked, a jammed one."""
    rng = np.random.default_rng(seed)
    cases = np.arange(count) % (3 if with_jammers else 2)

    def simulate(case: int) -> np.ndarray:
        if case < 2:
            return simulate_spectrogram(rng, None if case else 0.0)
        kind = JAMMER_KINDS[rng.integers(len(JAMMER_KINDS))]
        return simulate_spectrogram(rng, None if rng.random() < 0.5 else 0.0, kind, rng.uniform(*TRAINING_JNR_DB))

    return Frames.of(map(simulate, cases.tolist()), cases == 2)
