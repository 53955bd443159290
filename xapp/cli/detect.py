"""`jamwatch detect`: the incidents in a recording."""

import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xapp.cli.incident_table import json_lines, print_incidents
from xapp.cli.reading import Files, progress_bar, read_files, tell, with_reading_options
from xapp.errors import InputError
from xapp.sources.options import ReadOptions
from xapp.sources.wording import counted, listed

if TYPE_CHECKING:
    from xapp.detect.engine import Outcome
    from xapp.detect.incident import Incident
    from xapp.detect.model import Model
    from xapp.detect.settings import DetectSettings
    from xapp.service.charts import IncidentCharts
    from xapp.service.playback import Playback
    from xapp.service.replay import OnOutcome
    from xapp.sources.dataset import Chunk, Dataset

REPORT_MARK = b"<small>jamwatch incident report"


def register(app: typer.Typer) -> None:
    app.command()(detect)


@with_reading_options
def detect(
    files: Files,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="From `calibrate` or `train`.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each incident.")] = False,
    scores: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="Write a score for each input row.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write the incidents as one page.")] = None,
    false_alarms_per_week: Annotated[
        float | None, typer.Option(min=1e-6, max=1e4, metavar="RATE", help="The budget for each cell; 1 unless given.")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find the incidents in a recording. With no model, it learns each cell as it goes."""
    from xapp.detect.coverage import blind_spots, is_limited
    from xapp.detect.settings import DetectSettings
    from xapp.sources.scores import holds_scores, writing_scores
    from xapp.store.model_dir import load_model

    inputs = [*files, reading.column_map, reading.labels]
    _check_output(scores, inputs, holds_scores, "table of scores")
    _check_output(report, [*inputs, scores], _holds_report, "report")
    if false_alarms_per_week is not None and math.isnan(false_alarms_per_week):
        raise InputError("--false-alarms-per-week must be a number")
    loaded = load_model(model)
    settings = DetectSettings(false_alarms_per_week=false_alarms_per_week) if false_alarms_per_week else None
    cells: set[str] = set()
    charts = None
    if report:
        from xapp.service.charts import IncidentCharts

        charts = IncidentCharts()

    def on_outcome(run: str, chunk: "Chunk", outcome: "Outcome") -> None:
        if loaded.site.names:
            cells.update(chunk.reports.cell.tolist())
        if row_scores:
            row_scores.add(run, chunk, outcome.score)
        if charts:
            charts.add(chunk.reports, outcome)

    with writing_scores(scores) if scores else nullcontext() as row_scores:
        incidents, source = _incidents_in(files, reading, loaded, settings, on_outcome, charts)

    remarks = ["These KPIs leave blind spots.", *blind_spots(source.kpis)] if is_limited(source.kpis) else []
    if unknown := sorted(cells.difference(loaded.site.names)):
        remarks.append(f"The model knows {listed(loaded.site.names)}. Learned as it went: {listed(unknown)}.")
    tell(*remarks)
    if as_json:
        for line in json_lines(incidents):
            print(line)
    elif incidents:
        print_incidents(incidents)
    (tell if as_json else print)(_summary(incidents, source.row_count))
    if report and charts:
        _write_report(report, incidents, files, charts, [*source.notes, *remarks])


def _incidents_in(
    files: list[Path],
    reading: ReadOptions,
    model: "Model",
    settings: "DetectSettings | None",
    on_outcome: "OnOutcome",
    charts: "IncidentCharts | None",
) -> tuple[list["Incident"], "Dataset | Playback"]:
    from xapp.service.playback import Playback, is_recording
    from xapp.service.replay import replay

    on_engine = charts.begin if charts else lambda engine: None
    if reading.format in (None, "recording") and all(map(is_recording, files)):
        playback = Playback(files, model, settings)
        with progress_bar("Replaying", sum(file.stat().st_size for file in files)) as advance:
            incidents = list(playback.incidents(on_outcome, on_engine, advance))
        tell(*playback.notes)
        return incidents, playback

    rows_done = 0

    def on_chunk(run: str, chunk: "Chunk", outcome: "Outcome") -> None:
        nonlocal rows_done
        rows_done += len(chunk.input_rows)
        advance(rows_done)
        on_outcome(run, chunk, outcome)

    with read_files(files, reading) as data, progress_bar("Detecting", data.row_count) as advance:
        return list(replay(data, model, settings, on_chunk, on_engine, charts.step_s if charts else None)), data


def _write_report(
    path: Path, incidents: list["Incident"], files: list[Path], charts: "IncidentCharts", notes: list[str]
) -> None:
    from xapp.api.report import write_report

    title = files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
    try:
        write_report(path, incidents, title=title, histories=charts.histories(), notes=notes)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _check_output(
    output: Path | None, others: Sequence[Path | None], is_earlier_output: Callable[[Path], bool], what: str
) -> None:
    """`--scores *.csv`, with the output's name forgotten, would otherwise overwrite the first recording."""
    if output is None:
        return
    if os.path.realpath(output) in {os.path.realpath(path) for path in others if path}:
        raise InputError(f"{output} is already one of this command's files: write to another")
    try:
        if not output.parent.is_dir() or output.is_dir():
            raise InputError(f"cannot write {output}: it must be a file in an existing folder")
        if output.is_file() and output.stat().st_size and not is_earlier_output(output):
            raise InputError(f"{output} exists and is not an earlier {what}: remove it, or write to another file")
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error


def _holds_report(path: Path) -> bool:
    from xapp.sources.input_file import open_input
    from xapp.sources.notes import Notes

    with open_input(path, Notes()) as file:
        return REPORT_MARK in file.head


def _summary(incidents: Sequence["Incident"], row_count: int) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(each.kind for each in incidents).most_common())
    rows = counted(row_count, "row")
    return f"{counted(len(incidents), 'incident')} in {rows}: {kinds}." if incidents else f"No incident in {rows}."
