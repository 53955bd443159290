"""Replays the service's recordings call by call, silences and the operator's actions included."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from xapp.detect.engine import Engine
from xapp.detect.incident import Event, Incident
from xapp.detect.model import Model
from xapp.detect.settings import DetectSettings
from xapp.errors import InputError
from xapp.kpi import KPI_NAMES, Reports, SpectrumVerdict
from xapp.service.replay import Ledger, OnEngine, OnOutcome
from xapp.sources.dataset import Chunk
from xapp.sources.input_file import open_input
from xapp.sources.journal import MAGIC, Header, open_journal
from xapp.sources.notes import Notes
from xapp.sources.wording import quoted

PLAIN_CALLS = ("tick", "excuse", "close_incident", "accept_baseline", "import_cell", "forget_cell")


def is_recording(path: Path) -> bool:
    """A pipe cannot be looked into without using it up."""
    if not path.is_file():
        return False
    with open_input(path, Notes()) as file:
        return file.head.startswith(MAGIC)


class Playback:
    def __init__(self, paths: Sequence[Path], model: Model, settings: DetectSettings | None = None) -> None:
        """Without `settings`, the recorded ones apply."""
        self._settings = settings
        self.row_count = 0
        self.kpis: set[str] = set()
        self._model = model
        self._notes = Notes()
        self._paths = sorted(dict.fromkeys(paths), key=_place_of)

    @property
    def notes(self) -> list[str]:
        return self._notes.lines()

    def incidents(
        self, on_outcome: OnOutcome, on_engine: OnEngine, on_progress: Callable[[int], None]
    ) -> Iterator[Incident]:
        ledger, engine, next_place, bytes_done = Ledger(), Engine(self._model), None, 0
        for path in self._paths:
            with open_input(path, self._notes, lambda position: on_progress(bytes_done + position)) as file:  # noqa: B023
                header, entries = open_journal(file)
                try:
                    if (header.session, header.part) != next_place:
                        ledger.enter_open(engine)
                        engine = self._engine_at(header)
                        on_engine(engine)
                    for method, *arguments in entries:
                        if method == "observe":
                            ledger.enter(self._observe(engine, arguments[0], on_outcome))
                        else:
                            ledger.enter(self._call(engine, method, arguments))
                except InputError:
                    raise
                except (TypeError, ValueError, KeyError) as error:
                    raise InputError(f"the recording is damaged ({error!r})") from error
                self._check_model(header.model)
            next_place = (header.session, header.part + 1)
            bytes_done += path.stat().st_size
        yield from ledger.incidents(engine)

    def _engine_at(self, header: Header) -> Engine:
        engine = Engine(self._model, self._settings or DetectSettings.model_validate(header.settings))
        for method, *arguments in header.state:
            self._call(engine, method, arguments)
        return engine

    def _observe(self, engine: Engine, reports: Reports, on_outcome: OnOutcome) -> list[Event]:
        outcome, rows = engine.observe(reports), np.arange(len(reports))
        unlabelled = np.full(len(rows), np.nan), np.full(len(rows), "", object)
        on_outcome("", Chunk(reports, *unlabelled, self.row_count + rows, rows), outcome)
        self.row_count += len(rows)
        self.kpis.update(KPI_NAMES[column] for column in np.flatnonzero(~np.isnan(reports.values).all(axis=0)))
        return outcome.events

    def _call(self, engine: Engine, method: str, arguments: list[Any]) -> list[Event]:
        if method in PLAIN_CALLS:
            result = getattr(engine, method)(*arguments)
            return result if isinstance(result, list) else []
        if method == "observe_spectrum":
            cell, fields = arguments
            fields = [tuple(field) if isinstance(field, list) else field for field in fields]
            return engine.observe_spectrum(cell, SpectrumVerdict(*fields))
        if method == "tune":
            cell, budget, frozen = arguments
            engine.tune(cell, false_alarms_per_week=budget, learning_frozen=frozen)
        elif method == "use_model":
            self._check_model(arguments[0])
        else:
            raise InputError(f"the recording holds an unknown entry {quoted(method)}")
        return []

    def _check_model(self, version: str) -> None:
        if version != self._model.version:
            self._notes.say(
                f"The service used model {quoted(version)} and this replay uses {quoted(self._model.version)}, "
                "so the incidents may differ. Give the service's model with --model."
            )


def _place_of(path: Path) -> tuple[str, int]:
    with open_input(path, Notes()) as file:
        header, _ = open_journal(file)
        return header.session, header.part
