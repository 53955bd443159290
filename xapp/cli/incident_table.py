"""Incidents as people and programs read them on standard output."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xapp.detect.incident import Incident

FIRST_UNIX_TIME = 1e8  # anything smaller counts seconds from the start of a recording
PIPE_WIDTH = 160
KIND_STYLES = {"jamming": "bold red", "outage": "magenta", "degradation": "yellow", "no_data": "dim"}


def json_lines(incidents: Sequence["Incident"]) -> Iterator[str]:
    """The objects of `GET /v1/incidents`. Each run's incidents must come in the order of their opening."""
    from xapp.service.groups import Groups
    from xapp.store.records import RECORD, IncidentRecord

    groups: defaultdict[str, Groups] = defaultdict(Groups)
    for incident in incidents:
        record = IncidentRecord(**incident.listed(), group=groups[incident.run].assign(incident))
        yield json.dumps(json.loads(RECORD.dump_json(record)))  # in ASCII, which no terminal takes for a command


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
            _lasted(incident),
            Text(printable(incident.explanation.summary)),
        ]
        table.add_row(*cells)
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    console.print(table)


def _lasted(incident: "Incident") -> str:
    """An incident stays open well after its last bad report, in case the cause returns."""
    if incident.closed_at is None:
        return "still open"
    return span((incident.closed_at if incident.last_bad_at is None else incident.last_bad_at) - incident.onset_at)


def moment(time: float) -> str:
    if time < FIRST_UNIX_TIME:
        return f"{time:.1f} s"
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def span(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.1f} s"
