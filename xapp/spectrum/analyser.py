"""A stream of chunks in, summaries and spectrograms out, with account kept of the air time that was missed."""

from collections.abc import Iterable, Iterator

import numpy as np

from xapp.errors import InputError
from xapp.spectrum.iq.stream import Chunk, Cutter
from xapp.spectrum.rhythm import BLOCKS_PER_WINDOW
from xapp.spectrum.spectrogram import SPECTROGRAM_SAMPLES, spectrogram
from xapp.spectrum.summary import AirClock, Summariser, Summary, block_samples
from xapp.spectrum.tuning import Tuning

_COVERAGE_S = 1.0


class Analyser:
    """For one tuning. A summary comes every `hop_blocks` blocks of 5 ms."""

    def __init__(
        self, tuning: Tuning, spacing_hz: float | None = None, *, fixed_spacing: bool = False, hop_blocks: int = 1
    ):
        self.tuning = tuning
        self.coverage = 1.0
        self._summariser = Summariser(tuning, spacing_hz, fixed_spacing=fixed_spacing)
        self._blocks = Cutter(block_samples(tuning.sample_rate_hz))
        self._hop_blocks = hop_blocks
        self._blocks_to_summary = BLOCKS_PER_WINDOW
        self._clock = AirClock()
        self._counted_from_s: float | None = None

    def summaries(self, chunk: Chunk) -> Iterator[Summary]:
        if chunk.after_gap:
            self._summariser.restart()
            self._blocks_to_summary = BLOCKS_PER_WINDOW
        for block in self._blocks.cut(chunk):
            self._summariser.add(block.samples, block.start_s)
            self._blocks_to_summary -= 1
            if not self._blocks_to_summary:
                self._blocks_to_summary = self._hop_blocks
                summary = self._summariser.summary()
                self._count(summary)
                yield summary

    def unfinished_summary(self) -> Summary | None:
        """Of a stream that ended before its first full window."""
        return self._summariser.summary() if self._summariser.blocks_held and self._counted_from_s is None else None

    def _count(self, summary: Summary) -> None:
        if self._counted_from_s is None:
            self._counted_from_s = summary.start_s
        self._clock.add(summary)
        if (elapsed_s := summary.end_s - self._counted_from_s) >= _COVERAGE_S:
            self.coverage = min(1.0, round(self._clock.air_time_s / elapsed_s, 4))
            self._clock.air_time_s, self._counted_from_s = 0.0, summary.end_s


def summarise(
    chunks: Iterable[Chunk], spacing_hz: float | None = None, *, fixed_spacing: bool = False
) -> Iterator[tuple[Tuning, Summary]]:
    """Every summary of a recording. One that is shorter than a window still gives one."""
    analyser, found = None, False
    for chunk in chunks:
        if analyser is None or chunk.tuning != analyser.tuning:
            analyser = Analyser(chunk.tuning, spacing_hz, fixed_spacing=fixed_spacing)
        for summary in analyser.summaries(chunk):
            found = True
            yield chunk.tuning, summary
    if not found:
        if analyser is None or (short := analyser.unfinished_summary()) is None:
            raise InputError("the recording is too short: it needs 5 ms and 32,768 samples without a gap")
        yield analyser.tuning, short


def spectrograms(chunks: Iterable[Chunk]) -> Iterator[tuple[Tuning, float, np.ndarray]]:
    """Every spectrogram of a recording, with its start in seconds."""
    cutter = Cutter(SPECTROGRAM_SAMPLES)
    for chunk in chunks:
        for piece in cutter.cut(chunk):
            yield piece.tuning, piece.start_s, spectrogram(piece.samples, piece.tuning.sample_rate_hz)
