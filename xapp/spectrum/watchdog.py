"""The process at the radio: it pools every sample into summaries, and now and then sends a whole spectrogram."""

import math
from collections.abc import Callable, Iterable

from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.analyser import Analyser
from xapp.spectrum.iq.stream import Chunk, Cutter
from xapp.spectrum.settings import WatchdogSettings
from xapp.spectrum.spectrogram import SPECTROGRAM_SAMPLES, spectrogram
from xapp.spectrum.summary import BLOCK_S
from xapp.spectrum.uplink import Uplink

SUSPICIOUS_SPECTROGRAMS_PER_S = 4.0
FLUSH_TIMEOUT_S = 10.0


class Watchdog:
    def __init__(
        self,
        settings: WatchdogSettings,
        spacing_hz: float | None = None,
        on_reply: Callable[[pb.Reply], None] = lambda reply: None,
    ):
        """`on_reply` is called on the uplink's thread. Without a subcarrier spacing, it is found in the signal."""
        self.uplink = Uplink(settings, self._hear)
        self.overflows = 0
        self.frames = 0
        self._settings, self._spacing_hz, self._on_reply = settings, spacing_hz, on_reply
        self._analyser: Analyser | None = None
        self._spectrogram = Cutter(SPECTROGRAM_SAMPLES)
        self._spectrogram_at_s = -math.inf
        self._is_suspicious = False

    @property
    def coverage(self) -> float:
        return self._analyser.coverage if self._analyser else 0.0

    def run(self, chunks: Iterable[Chunk]) -> None:
        """Until the chunks end."""
        try:
            for index, chunk in enumerate(chunks):
                if not index:  # only now, so that a source that fails to open cannot trigger a relearning
                    self.uplink.start()
                self.watch(chunk)
            self.uplink.flush(FLUSH_TIMEOUT_S)
        finally:
            self.uplink.stop()

    def watch(self, chunk: Chunk) -> None:
        self.overflows += chunk.after_gap
        if self._analyser is None or chunk.tuning != self._analyser.tuning:
            hop_blocks = round(self._settings.decision_ms / 1000 / BLOCK_S)
            self._analyser = Analyser(
                chunk.tuning, self._spacing_hz, fixed_spacing=bool(self._spacing_hz), hop_blocks=hop_blocks
            )
            self._spectrogram.restart()
        for summary in self._analyser.summaries(chunk):
            self._send(chunk, pb.Frame(start_s=summary.start_s, summary=wire.encode_summary(summary)))
        per_s = max(self._settings.spectrograms_per_s, self._is_suspicious * SUSPICIOUS_SPECTROGRAMS_PER_S)
        if not per_s or not self.frames or 0 <= chunk.start_s - self._spectrogram_at_s < 1 / per_s:
            self._spectrogram.restart()
        elif piece := next(self._spectrogram.cut(chunk), None):
            self._spectrogram_at_s = piece.start_s
            content = wire.encode_spectrogram(
                spectrogram(piece.samples, chunk.tuning.sample_rate_hz), beside_summaries=True
            )
            self._send(chunk, pb.Frame(start_s=piece.start_s, spectrogram=content))

    def _send(self, chunk: Chunk, frame: pb.Frame) -> None:
        frame.sequence = self.frames = self.frames + 1
        frame.tuning.CopyFrom(wire.encode_tuning(chunk.tuning))
        frame.air.CopyFrom(
            pb.Air(coverage=self.coverage, overflows=self.overflows, dropped_frames=self.uplink.dropped_frames)
        )
        self.uplink.put(frame)

    def _hear(self, reply: pb.Reply) -> None:
        self._is_suspicious = reply.verdict.state in (pb.Verdict.SUSPECT, pb.Verdict.JAMMED)
        self._on_reply(reply)
