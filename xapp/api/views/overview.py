"""All cells at a glance: a tile for each of many, and a strip of charts for the worst few."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import takewhile, zip_longest

from xapp.api.states import RANK
from xapp.api.views import words
from xapp.api.views.charts import Chart, TimeAxis, kpi_charts, score_chart, time_axis
from xapp.detect.status import CellState, CellStatus
from xapp.kpi import KPI_NAMES
from xapp.store import IncidentRecord
from xapp.store.history import CellHistory

MOST_STRIPS = 5
STRIPS_BESIDE_TILES = 3
MOST_CARDS = 4
STRIP_KPIS = 3
# The quality of each link, then what users feel, then whatever the cell does send.
TELLING_KPIS = tuple(
    dict.fromkeys(
        ("pusch_snr", "cqi", "dl_bitrate", "ul_mcs", "dl_mcs", "ul_bitrate", "ul_retx_rate", "dl_retx_rate", *KPI_NAMES)
    )
)
TROUBLE = {
    "jamming": "jammed",
    "outage": "in outage",
    "no_data": "silent",
    "suspect": "suspect",
    "degradation": "degraded",
}
CAVEATS = {"limited": "with too few KPIs to tell", "learning": "still learning", "idle": "idle"}


@dataclass(frozen=True)
class Strip:
    cell: CellStatus
    axis: TimeAxis
    charts: list[Chart]


def charted(worst_first: Sequence[CellStatus]) -> Sequence[CellStatus]:
    """An idle cell has nothing to draw, so it gives its strip to a healthy one."""
    if len(worst_first) <= MOST_STRIPS:
        return worst_first
    return sorted(worst_first, key=lambda cell: cell.state == "idle")[:STRIPS_BESIDE_TILES]


def strip(
    cell: CellStatus,
    history: CellHistory,
    incidents: Sequence[IncidentRecord],
    since: float,
    until: float,
    zone: tzinfo,
) -> Strip:
    axis = time_axis(since, until, zone, incidents)
    return Strip(cell, axis, [*kpi_charts(history, axis, TELLING_KPIS, STRIP_KPIS), score_chart(history, axis)])


def headline(counts: dict[CellState, int]) -> tuple[CellState, str]:
    """The state that colours the wall, and its sentence. It is green only if no cell is blind."""
    total = sum(counts.values())
    if total == 0:
        return "no_data", "No cell has reported yet"
    present = [state for state, count in counts.items() if count]
    if troubled := [state for state in present if state in TROUBLE]:
        worst, *others = troubled
        lead = f"{counts[worst]:,} of {words.plural(total, 'cell')} {TROUBLE[worst]}"
        return worst, ", ".join([lead, *(f"{counts[state]:,} {TROUBLE[state]}" for state in others)])
    caveats = [f"{counts[state]:,} {CAVEATS[state]}" for state in present if state in CAVEATS]
    colour = "healthy" if present[0] == "idle" and counts["healthy"] else present[0]
    return colour, ", ".join([f"No jamming seen in {words.plural(total, 'cell')}", *caveats])


def worst_incidents(by_kind: Sequence[Sequence[IncidentRecord]]) -> list[IncidentRecord]:
    """Kinds take turns, so that a wide jammer does not hide an outage. A degradation only gets a spare place."""
    ranked = [sorted(records, key=lambda record: (-record.strength, record.cell)) for records in by_kind]
    in_turns = [record for turn in zip_longest(*ranked) for record in turn if record]
    in_turns.sort(key=lambda record: record.kind == "degradation")
    return sorted(in_turns[:MOST_CARDS], key=lambda record: RANK[record.kind])


def shared_prefix(names: Sequence[str]) -> str:
    """What tiles leave out of every name, such as `gnbd_001_001_`. It ends at a separator."""
    columns = zip(*(name[:-1] for name in names), strict=False) if len(names) > 1 else ()
    common = "".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))
    whole_words = re.match(r".*[-_/:. ]", common)
    return whole_words[0] if whole_words else ""
