"""Runs a file through the engine."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from xapp.detect.engine import Engine, Outcome
from xapp.detect.incident import Event, Incident
from xapp.detect.model import Model
from xapp.detect.settings import DetectSettings
from xapp.sources.dataset import Chunk, Dataset

OnOutcome = Callable[[str, Chunk, Outcome], None]
OnEngine = Callable[[Engine], None]


def replay(
    data: Dataset,
    model: Model,
    settings: DetectSettings | None = None,
    on_outcome: OnOutcome | None = None,
    on_engine: OnEngine | None = None,
    step_s: float | None = None,
) -> Iterator[Incident]:
    """Each run starts afresh from the model. `on_engine` is shown each new engine before its first report.

    With `step_s`, a chunk spans no longer than that, so that `on_outcome` can look at the engine on the way.
    """
    for run in data.runs():
        engine, ledger, circumstances = Engine(model, settings, run.name), Ledger(), data.circumstances[run.name]
        for cell_state in circumstances.cell_states:
            engine.import_cell(cell_state)
        if on_engine:
            on_engine(engine)
        verdicts = deque(sorted(circumstances.verdicts, key=lambda each: each[1].time))
        moments = [verdict.time for _, verdict in verdicts]
        for chunk in (piece for whole in run.chunks for piece in whole.split(step_s, moments)):
            while verdicts and verdicts[0][1].time < chunk.reports.time[0]:
                ledger.enter(engine.observe_spectrum(*verdicts.popleft()))
            outcome = engine.observe(chunk.reports)
            ledger.enter(outcome.events)
            if on_outcome:
                on_outcome(run.name, chunk, outcome)
        for cell, verdict in verdicts:
            ledger.enter(engine.observe_spectrum(cell, verdict))
        yield from ledger.incidents(engine)


class Ledger:
    """The last word on each incident."""

    def __init__(self) -> None:
        self._latest: dict[str, Incident] = {}

    def enter(self, events: Iterable[Event]) -> None:
        self._latest.update((event.incident.id, event.incident) for event in events)

    def enter_open(self, engine: Engine) -> None:
        self._latest.update((incident.id, incident) for incident in engine.open_incidents())

    def incidents(self, engine: Engine) -> list[Incident]:
        self.enter_open(engine)
        return sorted(self._latest.values(), key=lambda incident: (incident.opened_at, incident.cell))
