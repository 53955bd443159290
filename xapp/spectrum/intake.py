"""What the sidecar does with one watchdog's frames: limit, check, judge, and keep the baseline on disk."""

import logging
import math
from pathlib import Path

import numpy as np

from xapp.errors import InputError
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.baseline import FILE_NAME, Baseline
from xapp.spectrum.monitor import MIN_DECISIONS, Confirmation, Monitor
from xapp.spectrum.networks import NetworkDetector
from xapp.spectrum.settings import SidecarSettings
from xapp.spectrum.summary import POOLED_SPECTROGRAMS, SpectrogramPool, Summary
from xapp.spectrum.tuning import Tuning
from xapp.spectrum.waterfall import Waterfall

log = logging.getLogger(__name__)

REPORT_PERIOD_S = 0.5
PICTURE_PERIOD_S = 0.2
SAVE_PERIOD_S = 60.0
SILENCE_S = 60.0  # after which earlier decisions say nothing about the present
BURST_S = 3.0  # of a rate limit may arrive at once, as after a reconnection
_NOTES = {
    "overloaded": "the receiver clips or has a large DC offset: lower its gain or retune it, then relearn",
    "deaf": "the floor is far below the baseline: check the antenna, or relearn if a jammer was on while learning",
}


class _Allowance:
    def __init__(self, per_s: float):
        self._per_s = per_s
        self._left, self._at = 0.0, -math.inf

    def take(self, amount: float, now: float) -> bool:
        self._left = min(max(self._per_s * BURST_S, amount), self._left + (now - self._at) * self._per_s)
        self._at = now
        if amount > self._left:
            return False
        self._left -= amount
        return True


class _BaselineFile:
    """Keeps a monitor's baseline and its file alike. A file that somebody else wrote wins, and is never overwritten."""

    def __init__(self, folder: Path, relearn: bool):
        self._folder = folder
        self._known_version = self._version() if relearn else None
        self._saved_at = -math.inf

    def update(self, monitor: Monitor, now: float) -> None:
        version = self._version()
        if version is not None and version != self._known_version:
            monitor.adopt(Baseline.load(self._folder))
            self._known_version, self._saved_at = version, now
        elif monitor.baseline and now - self._saved_at >= SAVE_PERIOD_S:  # its drift has moved on
            self._saved_at = now
            try:
                monitor.baseline.save(self._folder)
            except InputError as error:
                log.error("%s; it will be lost on a restart", error)
            self._known_version = self._version()

    def _version(self) -> tuple[int, int] | None:
        try:
            status = (self._folder / FILE_NAME).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns


class Intake:
    """It outlives the watchdog's connections. `now` is any clock that never jumps."""

    def __init__(self, name: str, settings: SidecarSettings, network: NetworkDetector | None, *, relearn: bool = False):
        self.name = name
        self._settings, self._network = settings, network
        self._monitor = Monitor(None, settings.learn_s)
        self._file = _BaselineFile(settings.state / name, relearn) if settings.state and not network else None
        self._confirmation = Confirmation(settings.confirm_s)
        self._pool: SpectrogramPool | None = None
        self._frames = _Allowance(settings.max_frames_per_s)
        self._bytes = _Allowance(settings.max_megabytes_per_s * 1e6)
        self._report = pb.Report(watchdog=name)
        self._reported_state = "learning"
        self._decided_at = self._reported_at = self._pictured_at = -math.inf
        self._has_news = False

    def take(self, frame: pb.Frame, size: int, now: float) -> pb.Reply:
        if not self._frames.take(1, now):
            return pb.Reply(
                sequence=frame.sequence, refusal=f"more than {self._settings.max_frames_per_s:g} frames a second"
            )
        if not self._bytes.take(size, now):
            return pb.Reply(
                sequence=frame.sequence, refusal=f"more than {self._settings.max_megabytes_per_s:g} MB a second"
            )
        try:
            self._judge(frame, now)
        except InputError as error:
            self._set_verdict(wire.encode_verdict("refused", None, str(error)))
            return pb.Reply(sequence=frame.sequence, refusal=str(error))
        return pb.Reply(sequence=frame.sequence, verdict=self._report.verdict)

    def due_report(self, now: float) -> pb.Report | None:
        """For the xApp: twice a second, with each picture, and at once when a jammer is confirmed or gone."""
        state = wire.state_name(self._report.verdict)
        has_changed = (state == "jammed") != (self._reported_state == "jammed")
        is_due = self._has_news and now - self._reported_at >= REPORT_PERIOD_S
        if not (is_due or has_changed or self._report.HasField("picture")):
            return None
        if has_changed or (state != self._reported_state and not {state, self._reported_state} <= {"clean", "suspect"}):
            log.info("watchdog %s: %s %s", self.name, state, self._report.verdict.kind or self._report.verdict.note)
        report = pb.Report()
        report.CopyFrom(self._report)
        self._report.ClearField("picture")
        self._reported_state, self._reported_at, self._has_news = state, now, False
        return report

    def _judge(self, frame: pb.Frame, now: float) -> None:
        tuning = wire.decode_tuning(frame.tuning)
        if not math.isfinite(frame.start_s) or not 0 <= frame.air.coverage <= 1:
            raise InputError("`start_s` must be finite, and `coverage` between 0 and 1")
        self._report.tuning.CopyFrom(frame.tuning)
        self._report.air.CopyFrom(frame.air)
        if self._file:
            self._file.update(self._monitor, now)
        if now - self._decided_at > SILENCE_S:
            self._confirmation, self._pool = Confirmation(self._settings.confirm_s), None
        if frame.HasField("spectrogram"):
            self._take_spectrogram(frame, wire.decode_spectrogram(frame.spectrogram, tuning), tuning, now)
        elif not frame.HasField("summary"):
            raise InputError("the frame holds neither a spectrogram nor a summary")
        elif not self._network:
            self._take_summary(wire.decode_summary(frame.summary, frame.start_s), tuning, now)

    def _take_spectrogram(self, frame: pb.Frame, density: np.ndarray, tuning: Tuning, now: float) -> None:
        if self._network:
            self._confirmation.add(self._network.decide(density, tuning, frame.start_s), now)
            self._conclude(now)
        elif not frame.spectrogram.beside_summaries:
            self._monitor.check(tuning, rhythm_lines=0)
            if self._pool is None or tuning.difference(self._pool.tuning):
                self._pool = SpectrogramPool(tuning)
            if summary := self._pool.add(density, frame.start_s):
                self._take_summary(summary, tuning, now)
            else:
                self._conclude(now)
        elif now - self._decided_at > REPORT_PERIOD_S + self._settings.confirm_s:
            return  # a picture must not keep an old verdict fresh
        if now - self._pictured_at >= PICTURE_PERIOD_S:
            self._pictured_at = now
            self._report.picture.CopyFrom(Waterfall.of(density, tuning, self.name, 0.0).to_message())

    def _take_summary(self, summary: Summary, tuning: Tuning, now: float) -> None:
        if decision := self._monitor.decide(summary, tuning, now):
            # Successive pools share all but one spectrogram, so it takes a poolful of them to confirm anything.
            self._confirmation.add(decision, now, MIN_DECISIONS if summary.rhythm_lines else POOLED_SPECTROGRAMS)
        self._conclude(now)

    def _conclude(self, now: float) -> None:
        state = self._confirmation.state
        note = f"{self._monitor.learned_share:.0%} learned" if state == "learning" else _NOTES.get(state, "")
        self._set_verdict(wire.encode_verdict(state, self._confirmation.decision, note))
        self._decided_at = now

    def _set_verdict(self, verdict: pb.Verdict) -> None:
        self._report.verdict.CopyFrom(verdict)
        self._has_news = True
