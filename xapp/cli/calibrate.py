"""`jamwatch calibrate`: learn a site from clean data."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xapp.cli.reading import Files, progress_bar, read_files, tell, with_reading_options
from xapp.errors import InputError
from xapp.sources.options import ReadOptions
from xapp.sources.wording import counted, listed

if TYPE_CHECKING:
    from xapp.kpi import Reports
    from xapp.sources.dataset import Run


def register(app: typer.Typer) -> None:
    app.command()(calibrate)


@with_reading_options
def calibrate(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    *,
    reading: ReadOptions,
) -> None:
    """Learn what is normal for each cell from recordings without a jammer. Rows labelled as jammed are left out."""
    from xapp.detect import calibration
    from xapp.detect.coverage import blind_spots
    from xapp.detect.engine import LEARNED_AFTER_S
    from xapp.kpi import KPI_NAMES
    from xapp.store.model_dir import MANIFEST, check_destination, load_model, save_model

    check_destination(out)
    start = load_model(out if (out / MANIFEST).exists() else None)  # keeps trained detectors and an edited network
    rows_done = clean_reports = jammed_reports = 0

    def clean(run: "Run") -> Iterator["Reports"]:
        nonlocal rows_done, clean_reports, jammed_reports
        for chunk in run.chunks:
            reports = chunk.reports[chunk.jammed != 1]
            rows_done += len(chunk.input_rows)
            clean_reports += len(reports)
            jammed_reports += len(chunk.reports) - len(reports)
            advance(rows_done)
            if len(reports):
                yield reports

    with read_files(files, reading) as data, progress_bar("Calibrating", data.row_count) as advance:
        site = calibration.calibrate(map(clean, data.runs()))
    if not clean_reports:
        raise InputError("every row is labelled as jammed: calibrating needs clean ones")
    if jammed_reports:
        tell(f"Reports left out because they are labelled as jammed: {jammed_reports:,}.")

    kpis = [kpi for kpi in KPI_NAMES if kpi in data.kpis]
    calibrated = {"files": [file.name for file in files], "reports": clean_reports, "kpis": kpis}
    provenance = start.provenance | {"calibration": calibrated}
    save_model(replace(start, site=site, provenance=provenance), out)

    if brief := [cell for cell in site.names if site.learned_s(cell) < LEARNED_AFTER_S]:
        tell(f"Under {LEARNED_AFTER_S:g} s of clean data, so learning goes on in use: {listed(brief)}.")
    print(f"Learned {counted(len(site.names), 'cell')} ({listed(site.names)}) from {counted(clean_reports, 'report')}.")
    print(f"KPIs: {', '.join(kpis)}.", *blind_spots(data.kpis), sep="\n")
    print(f"Use it with: jamwatch detect FILE --model {shlex.quote(str(out))}")
