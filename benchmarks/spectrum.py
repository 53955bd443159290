"""Speed of the spectrum watchdog and of the paper's networks, and false alarms over clean minutes. All simulated.

usage: spectrum.py [throughput] [delay] [networks] [clean_minutes]

Without a name it runs all but the last, which takes a quarter of an hour. Run it on a quiet machine, with
OMP_NUM_THREADS=1. `networks` needs the extra `train`. The last line of output is JSON.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from xapp.sim.waveform import NrCell
from xapp.sim.waveform_jammers import Jammer, JammerKind
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import offline
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.monitor import Confirmation
from xapp.spectrum.networks import NetworkDetector
from xapp.spectrum.settings import SidecarSettings, WatchdogSettings
from xapp.spectrum.spectrogram import BINS, EPSILON, ROWS, SPECTROGRAM_SAMPLES, spectrogram
from xapp.spectrum.summary import BLOCK_S
from xapp.spectrum.watchdog import Watchdog
from xapp.training.spectrum_curves import simulated_site, stream
from xapp.training.spectrum_frames import SIMULATED_TUNING, simulate_frames

RATE_HZ = SIMULATED_TUNING.sample_rate_hz
TOKEN = "only-for-this-benchmark"
NAME = "benchmark"
CONTINUOUS: dict[JammerKind, float] = {"barrage": -5, "partial_band": -5, "chirp": -5, "tone": -10}


def throughput(seconds: float = 3.0) -> dict[str, float]:
    """From memory to frames ready to send, on one thread. The samples rotate through 200 MB, so no cache holds them."""
    blocks = list(stream(NrCell(load=0.8), 0.2))
    watchdog = Watchdog(WatchdogSettings(name=NAME, token=TOKEN))
    count, length = round(seconds / BLOCK_S), len(blocks[0].samples)
    started = time.perf_counter()
    for index in range(count):
        watchdog.watch(blocks[index % len(blocks)]._replace(position=index * length))
    rate_hz = count * length / (time.perf_counter() - started)
    return {"megasamples_per_s": rate_hz / 1e6, "times_real_time": rate_hz / RATE_HZ, "coverage": watchdog.coverage}


def delay(runs: int = 10, louder_db: float = 0) -> dict[str, float]:
    """From a jammer's first sample to the watchdog's reading the sidecar's verdict, with samples arriving in real time.

    The jammers are as weak as the detection targets allow, and start at a random sample.
    """
    rng, delays_ms = np.random.default_rng(0), []
    baseline = simulated_site(0)[1]
    with tempfile.TemporaryDirectory() as state, _sidecar(state) as address:
        for seed, (kind, jnr_db) in enumerate(list(CONTINUOUS.items()) * runs, start=1):
            name = f"{NAME}-{seed}"  # its own, or the sidecar would still hold the last run's jammer
            baseline.save(Path(state) / name)
            cell = NrCell(seed=seed)
            chunks, jammer = list(stream(cell, 0.16)), Jammer(kind, jnr_db + louder_db, cell, seed)
            onset = round(rng.uniform(0.11, 0.115) * RATE_HZ)  # once connecting no longer holds the watchdog up
            for _, position, samples, _ in chunks:
                skipped = np.clip(onset - position, 0, len(samples))
                samples[skipped:] += jammer.samples(position, len(samples))[skipped:]
            delay_s = _first_suspicion_s(address, name, chunks) - onset / RATE_HZ
            delays_ms.append(1e3 * delay_s if delay_s > 0 else np.inf)  # suspicion before the onset is no catch
    within = float(np.mean(np.array(delays_ms) <= 25))
    return {"median_ms": statistics.median(delays_ms), "worst_ms": max(delays_ms), "share_within_25_ms": within}


def delay_5_db_louder() -> dict[str, float]:
    return delay(louder_db=5)


@contextmanager
def _sidecar(state: str) -> Iterator[str]:
    """A process of its own, as in use: in this one it would share the interpreter with a busy watchdog."""
    command = [sys.executable, "-m", "xapp", "sidecar", "--listen", "127.0.0.1:0", "--state", state]
    environment = os.environ | {"JAMWATCH_SIDECAR_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stderr.readline())["msg"].removeprefix("listening on ")
        finally:
            process.kill()


def _first_suspicion_s(address: str, name: str, chunks: list[Chunk]) -> float:
    suspected_at = []

    def hear(reply: pb.Reply) -> None:
        if reply.verdict.score >= 1:
            suspected_at.append(time.perf_counter())

    def live() -> Iterator[Chunk]:
        for chunk in chunks:
            time.sleep(max(0.0, started + chunk.start_s + BLOCK_S - time.perf_counter()))
            yield chunk

    settings = WatchdogSettings(name=name, sidecar=address, token=TOKEN, spectrograms_per_s=0)
    watchdog = Watchdog(settings, on_reply=hear)
    started = time.perf_counter()
    watchdog.run(live())
    return min(suspected_at, default=np.inf) - started


def algorithm_1(samples: np.ndarray) -> np.ndarray:
    """The paper's loop, with its input transform."""
    matrix = np.zeros((ROWS, BINS), np.float32)
    for row in range(ROWS):
        matrix[row] = np.fft.fftshift(
            np.abs(np.fft.fft(samples[row * BINS : (row + 1) * BINS])) ** 2 / (BINS * RATE_HZ)
        )
    return -np.log(matrix + EPSILON)


def networks(repeats: int = 40) -> dict[str, float]:
    """IQ to verdict on one thread: ours against Algorithm 1 and eager torch. Speed does not depend on the weights."""
    import torch

    from xapp.training.spectrum_networks import Cae, Cnn
    from xapp.training.spectrum_train import save_network

    torch.set_num_threads(1)
    frames = NrCell().read(repeats * SPECTROGRAM_SAMPLES).reshape(repeats, -1)
    results = {}
    for name, network in (("cnn", Cnn(18, 2).eval()), ("cae", Cae(18, 2).eval())):
        with tempfile.TemporaryDirectory() as folder:
            save_network(name, network, Path(folder), SIMULATED_TUNING, simulate_frames(2, 0, with_jammers=False), {})
            served = NetworkDetector(Path(folder), name)
        paper_s, ours_s = [], []
        for samples in frames:
            started = time.perf_counter()
            with torch.no_grad():
                _ = float(network(torch.from_numpy(algorithm_1(samples))[None, None])) >= served.threshold
            between = time.perf_counter()
            served.decide(spectrogram(samples, RATE_HZ), SIMULATED_TUNING, 0.0)
            paper_s.append(between - started)
            ours_s.append(time.perf_counter() - between)
        paper, ours = statistics.median(paper_s), statistics.median(ours_s)
        results |= {f"{name}_paper_ms": 1e3 * paper, f"{name}_ms": 1e3 * ours, f"{name}_ratio": paper / ours}
    return results


def _out_of_step(cell: NrCell, seconds: float) -> Iterator[Chunk]:
    """Every two seconds, the watchdog's blocks meet the cell's frames at another phase."""
    rng = np.random.default_rng(0)
    for _ in range(round(seconds / 2)):
        cell.read(int(rng.integers(round(BLOCK_S * RATE_HZ))))
        yield from (chunk._replace(after_gap=not index) for index, chunk in enumerate(stream(cell, 2)))


def clean_minutes(sites: int = 10, seconds: float = 60.0) -> dict[str, float]:
    """A minute of varying load at each of several sites, each calibrated on another 0.2 s. Not a timing."""
    totals: Counter[str] = Counter(incidents=0)
    for site in range(1, sites + 1):
        snr_db, baseline = simulated_site(site)
        confirmation = Confirmation(SidecarSettings(token=TOKEN).confirm_s)
        for decision in offline.detect(_out_of_step(NrCell(snr_db=snr_db, site=site, seed=1), seconds), baseline):
            was_jammed = confirmation.state == "jammed"
            confirmation.add(decision, decision.end_s)
            totals.update(decisions=1, false_decisions=int(decision.jammed))
            totals["incidents"] += confirmation.state == "jammed" and not was_jammed
        print(f"site {site} at {snr_db:.0f} dB: {dict(totals)}", file=sys.stderr, flush=True)
    return {"minutes": sites * seconds / 60, **totals}


if __name__ == "__main__":
    benchmarks: list[Callable[[], dict[str, float]]] = [throughput, delay, delay_5_db_louder, networks, clean_minutes]
    named = {benchmark.__name__: benchmark for benchmark in benchmarks}
    if unknown := set(sys.argv[1:]) - set(named):
        sys.exit(f"unknown: {', '.join(unknown)}\n\n{__doc__}")
    print(json.dumps({name: named[name]() for name in sys.argv[1:] or list(named)[:-1]}))
