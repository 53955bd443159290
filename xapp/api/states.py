"""How cell states rank, and what each means to an operator."""

from collections import Counter
from collections.abc import Iterable

from xapp.detect.status import CellState, CellStatus

# Worst first.
MEANING: dict[CellState, str] = {
    "jamming": "Interference, hostile or not, is the likeliest cause",
    "outage": "Active UEs vanished together while the node still reports",
    "no_data": "The node or its feed is silent, so a jammer would not be seen",
    "suspect": "Evidence is building, and is not yet enough for an incident",
    "degradation": "The link got worse, and a fade or load is likelier than a jammer",
    "limited": "Too few KPIs arrive to see most jammers",
    "learning": "Still learning what is usual, so only a gross change is caught",
    "idle": "The node reports, and no UE is active",
    "healthy": "Fresh reports, all within their usual range",
}
RANK = {state: rank for rank, state in enumerate(MEANING)}


def worst_first(cells: Iterable[CellStatus]) -> list[CellStatus]:
    """By name within a state, so that cells keep their place on the wall and across pages."""
    return sorted(cells, key=lambda cell: (RANK[cell.state], cell.cell))


def count_states(cells: Iterable[CellStatus]) -> dict[CellState, int]:
    counts = Counter(cell.state for cell in cells)
    return {state: counts[state] for state in MEANING}
