"""`jamwatch detect`: the incidents in a recording."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xapp.cli.incident_table import counted, incident_json, print_incidents
from xapp.cli.reading import Files, progress_bar, read_files, tell, with_reading_options
from xapp.errors import InputError
from xapp.sources.options import ReadOptions

if TYPE_CHECKING:
    from xapp.detect.engine import Outcome
    from xapp.detect.incident import Incident
    from xapp.sources.dataset import Chunk


def register(app: typer.Typer) -> None:
    app.command()(detect)


@with_reading_options
def detect(
    files: Files,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="From `calibrate` or `train`.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each incident.")] = False,
    scores: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="Write a score for each input row.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write the incidents as one page.")] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find the incidents in a recording. With no model, it learns each cell as it goes."""
    from xapp.detect.coverage import blind_spots, is_limited
    from xapp.service.replay import replay
    from xapp.sources.scores import writing_scores
    from xapp.store.model_dir import load_model

    _check_outputs([scores, report], [*files, reading.column_map, reading.labels])
    loaded = load_model(model)
    with ExitStack() as stack:
        row_scores = stack.enter_context(writing_scores(scores)) if scores else None
        data = stack.enter_context(read_files(files, reading))
        rows_done = 0

        def on_outcome(run: str, chunk: "Chunk", outcome: "Outcome") -> None:
            nonlocal rows_done
            rows_done += len(chunk.input_rows)
            advance(rows_done)
            if row_scores:
                row_scores.add(run, chunk, outcome.score)

        with progress_bar("Detecting", data.row_count) as advance:
            incidents = list(replay(data, loaded, None, on_outcome))

    if as_json:
        for incident in incidents:
            print(incident_json(incident))
    elif incidents:
        print_incidents(incidents)
    (tell if as_json else print)(_summary(incidents, data.row_count))
    if is_limited(data.kpis):
        tell("These KPIs are too few to reveal most jammers.", *blind_spots(data.kpis))


def _check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise InputError(f"{output} is already one of this command's files: write to another")
        if not output.parent.is_dir() or output.is_dir():
            raise InputError(f"cannot write {output}: it must be a file in an existing folder")
        taken.add(output.resolve())


def _summary(incidents: Sequence["Incident"], row_count: int) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(each.kind for each in incidents).most_common())
    rows = counted(row_count, "row")
    return f"{counted(len(incidents), 'incident')} in {rows}: {kinds}." if incidents else f"No incident in {rows}."
