"""`jamwatch run`: keeps the service running, and starts it again with its new settings when a file changes."""

import gc
import logging
import signal
import threading
from contextlib import ExitStack
from pathlib import Path

from xapp.config import Settings, Sources
from xapp.errors import InputError
from xapp.service.assembly import Service, running
from xapp.service.logs import json_logs, set_log_level
from xapp.service.process import tune_process

POLL_S = 0.5

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._stack = ExitStack()
        self._applied = sources.read()
        self._seen: dict[Path, bytes] | None = self._applied
        self._refusal: str | None = None
        self._settings = sources.load(self._applied)
        self.service: Service

    def start(self) -> None:
        self._start(self._settings)

    def stop(self) -> None:
        self._stack.close()

    def poll(self) -> None:
        """A change is taken once it has stood for one poll, so that a half-written file is not."""
        try:
            contents = self._sources.read()
        except InputError as error:
            self._seen, self.service.config_problem = None, f"{error}. The earlier settings stay in force"
            return
        settled, self._seen = contents == self._seen, contents
        if settled and contents != self._applied:
            self._applied, self._refusal = contents, None
            try:
                self._apply(self._sources.load(contents))
            except InputError as error:
                self._refusal = f"the changed settings are refused: {error}. The earlier ones stay in force"
                log.error(self._refusal)
        self.service.config_problem = self._refusal

    def _apply(self, new: Settings) -> None:
        old = self._settings
        changed = [name for name, value in new if value != getattr(old, name)]
        log.info("settings changed: %s", ", ".join(changed) or "none")
        if set(changed) <= {"log_level"}:
            self._settings = new
            set_log_level(new.log_level)
            return
        self.stop()
        del self.service
        gc.collect()  # so that two services' cells are never in memory at once
        try:
            self._start(new)
        except InputError:
            try:
                self._start(old)
            except InputError as error:
                raise SystemExit(f"jamwatch: {error}") from None
            raise

    def _start(self, settings: Settings) -> None:
        set_log_level(settings.log_level)
        self.service = self._stack.enter_context(running(settings))
        self._settings = settings


def until_signalled() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def serve(sources: Sources) -> None:
    supervisor = Supervisor(sources)
    stopping = until_signalled()
    tune_process()
    with json_logs():
        for name in sources.ignored_variables():
            log.warning("%s is not a setting; a section and its key are joined by two underscores", name)
        supervisor.start()
        try:
            while not stopping.wait(POLL_S):
                supervisor.poll()
        finally:
            supervisor.stop()
        log.info("stopped")
