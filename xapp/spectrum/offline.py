"""Learning from and judging recordings, with the same parts that the watchdog and the sidecar use."""

import itertools
import logging
from collections.abc import Iterable, Iterator

from xapp.errors import InputError
from xapp.spectrum.analyser import spectrograms, summarise
from xapp.spectrum.baseline import Baseline, Learner
from xapp.spectrum.decision import Decision
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.monitor import Monitor
from xapp.spectrum.networks import NetworkDetector
from xapp.spectrum.rhythm import BLOCKS_PER_WINDOW
from xapp.spectrum.summary import Summary
from xapp.spectrum.tuning import Tuning

log = logging.getLogger(__name__)

_SELF_LEARNING_SUMMARIES = 200  # one second


def calibrate(chunks: Iterable[Chunk], spacing_hz: float | None = None) -> Baseline:
    return _learn(summarise(chunks, spacing_hz, fixed_spacing=bool(spacing_hz)))


def detect(chunks: Iterable[Chunk], baseline: Baseline | None, spacing_hz: float | None = None) -> Iterator[Decision]:
    """Without a baseline, the first second is taken to be clean, or the first half of a short recording."""
    guess_hz = spacing_hz or (baseline.spacing_hz if baseline else None)
    summaries = summarise(chunks, guess_hz, fixed_spacing=bool(spacing_hz))
    if baseline is None:
        opening = list(itertools.islice(summaries, 2 * _SELF_LEARNING_SUMMARIES))
        count = max(1, (len(opening) - BLOCKS_PER_WINDOW + 1) // 2)
        baseline = _learn(opening[:count])
        log.warning("no --model: the first %.3f s are taken to be clean", baseline.air_time_s)
        summaries = itertools.chain(opening[count + BLOCKS_PER_WINDOW - 1 :] or opening[-1:], summaries)
    monitor = Monitor(baseline, learn_s=0)
    for tuning, summary in summaries:
        if decision := monitor.decide(summary, tuning, summary.end_s):
            yield decision


def detect_with_network(chunks: Iterable[Chunk], network: NetworkDetector) -> Iterator[Decision]:
    decision = None
    for tuning, start_s, density in spectrograms(chunks):
        yield (decision := network.decide(density, tuning, start_s))
    if decision is None:
        raise InputError("the recording is too short: a spectrogram takes 102,400 samples without a gap")


def _learn(summaries: Iterable[tuple[Tuning, Summary]]) -> Baseline:
    learner = None
    for tuning, summary in summaries:
        learner = learner or Learner(tuning)
        if difference := tuning.difference(learner.tuning):
            raise InputError(f"the receiver was retuned at {summary.start_s:.3f} s ({difference}): split the recording")
        learner.add(summary)
    assert learner
    return learner.baseline()
