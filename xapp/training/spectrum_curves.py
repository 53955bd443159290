"""How well the spectrum detectors find simulated jammers on a 100 MHz NR cell under load."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from xapp.sim.waveform import NrCell
from xapp.sim.waveform_jammers import Jammer, JammerKind
from xapp.spectrum import offline
from xapp.spectrum.analyser import spectrograms
from xapp.spectrum.baseline import Baseline
from xapp.spectrum.decision import Decision
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.networks import NetworkDetector
from xapp.spectrum.rhythm import BLOCKS_PER_WINDOW
from xapp.spectrum.summary import BLOCK_S, block_samples
from xapp.training.spectrum_frames import SIMULATED_TUNING, simulate_spectrogram

KINDS: tuple[JammerKind, ...] = ("barrage", "partial_band", "tone", "chirp", "pulsed", "ssb")
JNR_DB = (-15, -10, -5, 0, 5, 10, 20, 30)
SNR_RANGE_DB = (5, 30)
CALIBRATION_S = 0.2
CLEAN_RUNS_PER_RUN = 5
PAPER_JNR_DB = 30.0  # the paper gives no power; its jammer stood a metre from the watchdog
PAPER_FRAMES_PER_RUN = 20
_BLOCK = block_samples(SIMULATED_TUNING.sample_rate_hz)


@dataclass(slots=True)
class DetectionCurves:
    """Counts of 20 ms decisions that said "jammed", by detector."""

    runs: int
    clean_runs: int
    false_alarms: Counter[str] = field(default_factory=Counter)
    caught: dict[str, dict[str, list[int]]] = field(default_factory=dict)  # by kind, along JNR_DB


def stream(cell: NrCell, seconds: float, jammer: Jammer | None = None) -> Iterator[Chunk]:
    for _ in range(round(seconds / BLOCK_S)):
        position, samples = cell.position, cell.read(_BLOCK)
        if jammer:
            samples += jammer.samples(position, _BLOCK)
        yield Chunk(SIMULATED_TUNING, position, samples)


def simulated_site(site: int) -> tuple[float, Baseline]:
    """Its SNR and its baseline. Site 0, at 20 dB, is the one on which the networks train."""
    snr_db = np.random.default_rng(site).uniform(*SNR_RANGE_DB) if site else 20.0
    return snr_db, offline.calibrate(stream(NrCell(snr_db=snr_db, site=site), CALIBRATION_S))


def detection_curves(
    networks: Mapping[str, NetworkDetector], runs: int, seed: int, progress: Callable[[str], None]
) -> DetectionCurves:
    """Beside networks, every run is at their site. Alone, the baseline detector meets a new site in each run.

    Half the runs are at full load and half at a varying one. A network sees all 24 spectrograms of the 20 ms, and says
    "jammed" if their mean or their highest output exceeds that of every run in a separate clean set.
    """
    rng = np.random.default_rng([seed, 2])
    curves = DetectionCurves(runs, runs * CLEAN_RUNS_PER_RUN)
    sites = [0] if networks else [int(site) for site in rng.integers(1, 1 << 30, runs)]
    learned = {site: simulated_site(site) for site in sites}

    def simulate(run: int, kind: JammerKind | None = None, jnr_db: float = 0) -> tuple[Decision, dict[str, np.ndarray]]:
        site, own_seed = sites[run % len(sites)], int(rng.integers(1, 1 << 62))
        snr_db, baseline = learned[site]
        cell = NrCell(snr_db=snr_db, load=(1.0, None)[run % 2], site=site, seed=own_seed)
        cell.read(int(rng.integers(_BLOCK)))
        windows = 2 if kind in ("ssb", None) else 1  # a burst counts once it recurs
        jammer = Jammer(kind, jnr_db, cell, own_seed) if kind else None
        chunks = list(stream(cell, windows * BLOCKS_PER_WINDOW * BLOCK_S, jammer))
        *_, decision = offline.detect(chunks, baseline)
        densities = [density for *_, density in spectrograms(chunks[-BLOCKS_PER_WINDOW:])] if networks else []
        outputs = {name: [network.output(density) for density in densities] for name, network in networks.items()}
        return decision, {name: np.array([np.mean(values), max(values)]) for name, values in outputs.items()}

    clean = [simulate(run)[1] for run in range(curves.clean_runs)] if networks else []
    limits = {name: np.max([outputs[name] for outputs in clean], axis=0) for name in networks}

    def count(runs: int, kind: JammerKind | None = None, jnr_db: float = 0) -> Counter[str]:
        flagged: Counter[str] = Counter()
        for decision, outputs in (simulate(run, kind, jnr_db) for run in range(runs)):
            flagged["baseline"] += decision.jammed
            flagged.update({name: int((outputs[name] > limits[name]).any()) for name in networks})
        return flagged

    curves.false_alarms = count(curves.clean_runs)
    for kind in KINDS:
        progress(f"simulating {kind.replace('_', ' ')} jammers")
        counts = [count(runs, kind, jnr_db) for jnr_db in JNR_DB]
        for name in ("baseline", *networks):
            curves.caught.setdefault(name, {})[kind] = [flagged[name] for flagged in counts]
    return curves


def frame_outputs(networks: Mapping[str, NetworkDetector], runs: int, seed: int) -> dict[str, dict[str, list[float]]]:
    """The paper's test: each network's output for single frames, clean or under strong Gaussian or uniform noise."""
    rng = np.random.default_rng([seed, 3])
    cases: dict[str, JammerKind | None] = {"clean": None, "gaussian": "barrage", "uniform": "uniform"}
    outputs: dict[str, dict[str, list[float]]] = {name: {case: [] for case in cases} for name in networks}
    for case, kind in cases.items():
        for frame in range(runs * PAPER_FRAMES_PER_RUN if networks else 0):
            density = simulate_spectrogram(rng, (0.0, None)[frame % 2], kind, PAPER_JNR_DB)
            for name, network in networks.items():
                outputs[name][case].append(network.output(density))
    return outputs


def error_rates(outputs: Mapping[str, list[float]], thresholds: np.ndarray) -> dict[str, np.ndarray]:
    """At each threshold, the share of clean frames flagged, and of each other case missed."""
    flagged = {case: (np.array(values)[:, None] >= thresholds).mean(axis=0) for case, values in outputs.items()}
    return {case: share if case == "clean" else 1 - share for case, share in flagged.items()}
