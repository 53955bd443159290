"""`jamwatch doctor`: name the first broken link."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xapp.cli.incident_table import printable
from xapp.cli.reading import with_reading_options
from xapp.cli.run import ConfigFile, Overrides
from xapp.errors import InputError
from xapp.sources.options import ReadOptions
from xapp.sources.wording import listed

if TYPE_CHECKING:
    from xapp.service.doctor.findings import Diagnosis

Subjects = Annotated[list[Path] | None, typer.Argument(help="Recordings, or one file of settings.", show_default=False)]


def register(app: typer.Typer) -> None:
    app.command()(doctor)


@with_reading_options
def doctor(
    files: Subjects = None,
    config: ConfigFile = None,
    overrides: Overrides = None,
    url: Annotated[str | None, typer.Option(help="A running service, if it is not on this machine.")] = None,
    wait: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="How long to listen for feeds.")] = 8,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Name the first broken link of a set-up or a recording, and its remedy. Exit status 1 if there is one."""
    if files and not config and len(files) == 1 and _holds_settings(files[0]):
        config, files = files[0], None
    if files and (config or overrides or url):
        raise InputError("give recordings or settings, not both")
    if files:
        from xapp.service.doctor.files import examine_files

        diagnosis = examine_files(files, reading)
    else:
        diagnosis = _examine_set_up(config, overrides or [], url, wait)
    (_print_json if as_json else _print)(diagnosis)
    if diagnosis.first_broken():
        raise typer.Exit(1)


def _holds_settings(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return path.suffix.lower() in (".yaml", ".yml")
    from xapp.config import LARGEST_FILE_BYTES, Settings

    try:
        document = json.loads(path.read_bytes()) if path.stat().st_size <= LARGEST_FILE_BYTES else None
    except (OSError, ValueError, RecursionError):
        return False
    # A single message of srsRAN has `cells` too.
    return isinstance(document, dict) and bool(document.keys() & {"controls", *Settings.model_fields} - {"cells"})


def _examine_set_up(config: Path | None, overrides: list[str], url: str | None, wait_s: float) -> "Diagnosis":
    from xapp.config import load_settings
    from xapp.service.doctor.findings import Diagnosis, Finding
    from xapp.service.doctor.running import examine_service, local_url

    try:
        settings = load_settings(config, overrides)
        if diagnosis := examine_service(url or local_url(settings.api), settings.api):
            return diagnosis
        if url:
            raise InputError(f"cannot connect to {url}: check that the service runs, and its certificate")
        from xapp.service.doctor.stopped import examine_settings

        return examine_settings(settings, wait_s)
    except InputError as error:
        return Diagnosis([Finding("settings", "broken", str(error))])


def _coverage(diagnosis: "Diagnosis") -> list[dict[str, list[str]]]:
    """Cells with the same KPIs go together."""
    from xapp.detect.coverage import blind_spots
    from xapp.kpi import KPI_NAMES

    cells: dict[tuple[str, ...], list[str]] = {}
    for cell, kpis in sorted(diagnosis.kpis.items()):
        cells.setdefault(tuple(kpi for kpi in KPI_NAMES if kpi in kpis), []).append(cell)
    return [
        {"cells": names, "kpis": list(kpis), "blind_spots": blind_spots(set(kpis)) if kpis else []}
        for kpis, names in cells.items()
    ]


def _print_json(diagnosis: "Diagnosis") -> None:
    first, findings = diagnosis.first_broken(), list(map(asdict, diagnosis.in_order()))
    print(json.dumps({"first_broken": first and asdict(first), "findings": findings, "coverage": _coverage(diagnosis)}))


def _print(diagnosis: "Diagnosis") -> None:
    for finding in diagnosis.in_order():
        state = "BROKEN" if finding.state == "broken" else finding.state
        print(f"{state:<10}{finding.link:<14}{printable(finding.text)}")
    for group in _coverage(diagnosis):
        print(f"\nKPIs of {listed(group['cells'])}: {', '.join(group['kpis']) or 'none until a UE attaches'}")
        for spot in group["blind_spots"]:
            print(f"Blind spot: {spot}")
    first = diagnosis.first_broken()
    print(f"\nFirst broken link: {first.link}. {printable(first.text)}" if first else "\nNo broken link found.")
