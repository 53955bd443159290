"""Incidents as people and programs read them on standard output."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from xapp.sources.wording import counted as counted

if TYPE_CHECKING:
    from xapp.detect.incident import Incident

FIRST_UNIX_TIME = 1e8  # anything smaller counts seconds from the start of a recording
PIPE_WIDTH = 160
KIND_STYLES = {"jamming": "bold red", "outage": "magenta", "degradation": "yellow", "no_data": "dim"}


def incident_json(incident: "Incident") -> str:
    fields = asdict(incident)
    explanation = fields.pop("explanation")
    fields |= {name: explanation[name] for name in ("summary", "direction", "next_check")}
    return json.dumps(_without_nan(fields), default=float)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def printable(text: str) -> str:
    """Names come from files, and must not be able to steer the terminal."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def print_incidents(incidents: Sequence["Incident"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    has_runs = any(incident.run for incident in incidents)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in (["Run"] if has_runs else []) + ["Cell", "Kind", "Onset", "Seen after", "Lasted", "Why"]:
        table.add_column(heading, overflow="fold", no_wrap=heading == "Kind")
    for incident in incidents:
        cells: list[Text | str] = [
            *([Text(printable(incident.run))] if has_runs else []),
            Text(printable(incident.cell)),
            Text(incident.kind, KIND_STYLES[incident.kind]),
            moment(incident.onset_at),
            span(incident.opened_at - incident.onset_at),
            "still open" if incident.closed_at is None else span(incident.closed_at - incident.onset_at),
            Text(printable(incident.explanation.summary)),
        ]
        table.add_row(*cells)
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    console.print(table)


def moment(time: float) -> str:
    if time < FIRST_UNIX_TIME:
        return f"{time:.1f} s"
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def span(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.1f} s"
