"""Records every call that changes the engine, in rotating files. `xapp.service.playback` makes the calls again."""

import logging
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import IO, Any

from xapp.detect.engine import Engine, Outcome
from xapp.detect.incident import Event
from xapp.detect.model import Model
from xapp.detect.settings import DetectSettings
from xapp.errors import InputError
from xapp.kpi import Reports, SpectrumVerdict
from xapp.service.part import PartStatus
from xapp.service.threads import Worker
from xapp.sources import journal
from xapp.sources.settings import RecordSettings

WRITE_EVERY_S = 0.5
RETRY_AFTER_S = 30.0
MAX_WAITING_BYTES = 64 << 20

log = logging.getLogger(__name__)


class Recorder:
    """A part that writes in the background. A full or slow disk leaves a gap, and never holds up detection."""

    name = "record"

    def __init__(self, folder: Path, settings: RecordSettings) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot record into {folder}: {error.strerror}. Check record.folder") from error
        self.session = time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()) + f"{time.time_ns() % 10**9:09d}"
        self.session += secrets.token_hex(2)
        self._folder, self._settings = folder, settings
        self._waiting: deque[tuple[Path | None, bytes]] = deque()  # a path begins a new file
        self._queued_bytes = self._taken_bytes = self._file_bytes = 0
        self._part = -1
        self._broken_at: float | None = -RETRY_AFTER_S
        self._problem: str | None = None
        self._file: IO[bytes] | None = None
        self._writing = threading.Lock()
        self._worker = Worker("recorder", self.flush, WRITE_EVERY_S)

    def start(self) -> None:
        self._worker.start()

    def stop(self) -> None:
        self._worker.stop()
        self.flush()
        self._close()

    def status(self) -> PartStatus:
        return PartStatus(self._problem, {"bytes": self._taken_bytes})

    def wants_new_file(self) -> bool:
        if self._broken_at is not None:
            return time.monotonic() - self._broken_at >= RETRY_AFTER_S
        return self._file_bytes >= self._settings.file_mb * 1e6

    def begin_file(self, model: str, settings: dict[str, Any], state: list[list[Any]]) -> None:
        # A skipped number tells the replay that something is missing, and that it must start from the state.
        self._part += 2 if self._broken_at is not None and self._part >= 0 else 1
        self._broken_at, self._file_bytes = None, 0
        header = journal.pack_header(journal.Header(self.session, self._part, model, settings, state))
        self._queue(self._folder / f"{self.session}-{self._part:06d}{journal.SUFFIX}", header)

    def add(self, entry: list[Any]) -> None:
        if self._broken_at is not None:
            return
        if self._queued_bytes - self._taken_bytes > MAX_WAITING_BYTES:
            self._break("the disk is too slow")
            return
        packed = journal.pack_entry(entry)
        self._file_bytes += len(packed)
        self._queue(None, packed)

    def _queue(self, path: Path | None, content: bytes) -> None:
        self._queued_bytes += len(content)
        self._waiting.append((path, content))

    def flush(self) -> None:
        with self._writing:
            try:
                while self._waiting:
                    path, content = self._waiting.popleft()
                    self._taken_bytes += len(content)
                    if path:
                        self._open(path)
                    if self._file:
                        self._file.write(content)
                if self._file:
                    self._file.flush()
            except OSError as error:
                self._close()
                self._break(str(error.strerror))

    def _open(self, path: Path) -> None:
        self._close()
        ours = sorted(self._folder.glob(f"????????T??????Z-*-??????{journal.SUFFIX}"))
        for old in ours[: max(len(ours) + 1 - self._settings.files, 0)]:
            old.unlink(missing_ok=True)
        self._file, self._problem = path.open("xb"), None

    def _close(self) -> None:
        file, self._file = self._file, None
        if file:
            with suppress(OSError):
                file.close()

    def _break(self, why: str) -> None:
        self._broken_at = time.monotonic()
        self._problem = f"recording into {self._folder} is interrupted: {why}. Detection goes on"
        log.warning(self._problem)


class RecordedEngine(Engine):
    def __init__(self, model: Model, settings: DetectSettings, recorder: Recorder) -> None:
        super().__init__(model, settings)
        self.recorder = recorder
        self._tunings: dict[str, list[Any]] = {}
        self._in_call = False

    @contextmanager
    def _recorded(self, *entry: Any) -> Iterator[None]:
        """Calls that the engine makes on itself will be made again by the replay, and a failed call is left out."""
        if self._in_call:
            yield
            return
        if self.recorder.wants_new_file():
            state = [*self._tunings.values(), *(["import_cell", self.export_cell(cell)] for cell in self.cells())]
            self.recorder.begin_file(self.model.version, self.settings.model_dump(mode="json"), state)
        self._in_call = True
        try:
            yield
        finally:
            self._in_call = False
        self.recorder.add(list(entry))

    def observe(self, reports: Reports, *, keep_features: bool = False) -> Outcome:
        with self._recorded("observe", *journal.pack_reports(reports)):
            return super().observe(reports, keep_features=keep_features)

    def tick(self, now: float) -> list[Event]:
        with self._recorded("tick", now):
            return super().tick(now)

    def observe_spectrum(self, cell: str, verdict: SpectrumVerdict) -> list[Event]:
        with self._recorded("observe_spectrum", cell, astuple(verdict)):
            return super().observe_spectrum(cell, verdict)

    def excuse(self, cell: str, now: float) -> None:
        with self._recorded("excuse", cell, now):
            super().excuse(cell, now)

    def tune(self, cell: str, *, false_alarms_per_week: float | None = None, learning_frozen: bool = False) -> None:
        entry = ["tune", cell, false_alarms_per_week, learning_frozen]
        with self._recorded(*entry):
            super().tune(cell, false_alarms_per_week=false_alarms_per_week, learning_frozen=learning_frozen)
        self._tunings[cell] = entry

    def close_incident(self, cell: str, now: float, note: str) -> list[Event]:
        with self._recorded("close_incident", cell, now, note):
            return super().close_incident(cell, now, note)

    def accept_baseline(self, cell: str, now: float) -> list[Event]:
        with self._recorded("accept_baseline", cell, now):
            return super().accept_baseline(cell, now)

    def import_cell(self, blob: bytes, reporting_until: float | None = None) -> str:
        with self._recorded("import_cell", blob, reporting_until):
            return super().import_cell(blob, reporting_until)

    def forget_cell(self, cell: str) -> None:
        with self._recorded("forget_cell", cell):
            super().forget_cell(cell)
        self._tunings.pop(cell, None)

    def use_model(self, model: Model) -> None:
        with self._recorded("use_model", model.version):
            super().use_model(model)


def recorded_engine(model: Model, settings: DetectSettings, record: RecordSettings) -> tuple[Engine, Recorder | None]:
    """Start the recorder before the engine is used, and stop it afterwards."""
    if record.folder is None:
        return Engine(model, settings), None
    recorder = Recorder(record.folder, record)
    return RecordedEngine(model, settings, recorder), recorder
