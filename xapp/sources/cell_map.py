"""Names cells, and lets one source at a time speak for each.

KPM and a feed share no UE key, so their rows cannot be merged, and taking both would count each UE twice. A feed
has more KPIs, so it wins. When it falls silent the next source takes over, and hands back once the feed is steady.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xapp.kpi import Reports
from xapp.sources.settings import KPM_SOURCE

SILENT_AFTER_PERIODS = 2.5  # before the engine would call it `no_data`
SHORTEST_SILENCE_S = 1.0
STEADY_AFTER_REPORTS = 3
FORGOTTEN_AFTER_S = 600.0
MAX_CELLS = 20_000


@dataclass(frozen=True, slots=True)
class Routed:
    reports: Reports
    switched: list[str]  # cells whose UEs now go by another source's names


@dataclass(slots=True)
class _Voice:
    source: str
    key: str
    rank: tuple[bool, int]  # the lowest wins
    heard_at: float
    period_s: float = 1.0
    in_a_row: int = 0

    def is_silent(self, now: float) -> bool:
        return now - self.heard_at > max(SILENT_AFTER_PERIODS * self.period_s, SHORTEST_SILENCE_S)

    def hear(self, now: float) -> None:
        self.in_a_row = 1 if self.is_silent(now) else self.in_a_row + 1
        if (gap := now - self.heard_at) > 0:
            # One long silence must not pass for a long period, nor one burst for a short one.
            self.period_s = min(max(gap, 0.9 * self.period_s), 2 * self.period_s)
        self.heard_at = now


@dataclass(slots=True)
class _Cell:
    speaker: _Voice
    voices: dict[tuple[str, str], _Voice] = field(default_factory=dict)


class CellMap:
    def __init__(self, cells: Mapping[str, Sequence[str]] | None = None) -> None:
        self._places = {key: (name, place) for name, keys in (cells or {}).items() for place, key in enumerate(keys)}
        self._cells: dict[str, _Cell] = {}

    def route(self, source: str, reports: Reports, now: float) -> Routed:
        switched: list[str] = []
        names = {key: self._name_if_heard(source, key, now, switched) for key in dict.fromkeys(reports.cell.tolist())}
        if any(key != name for key, name in names.items()):
            renamed = np.array([names[key] for key in reports.cell.tolist()], object)
            reports = replace(reports, cell=renamed)[renamed != ""]
        return Routed(reports, switched)

    def status(self, now: float) -> list[dict[str, Any]]:
        """Each source of each cell, and each key of the map that has never been heard."""
        items: list[dict[str, Any]] = []
        for name, cell in list(self._cells.items()):
            for voice in list(cell.voices.values()):
                state = "silent" if voice.is_silent(now) else "in use" if voice is cell.speaker else "standby"
                items.append({"cell": name, "key": voice.key, "source": voice.source, "state": state})
        heard = {item["key"] for item in items}
        unheard = ((name, key) for key, (name, _) in self._places.items() if key not in heard)
        return items + [{"cell": name, "key": key, "source": None, "state": "never heard"} for name, key in unheard]

    def ambiguity(self) -> str | None:
        """Cells that may be one and the same. Listing either under `cells` settles it."""
        unlisted = [cell.speaker for cell in list(self._cells.values()) if cell.speaker.key not in self._places]
        node = next((voice.key for voice in unlisted if voice.source == KPM_SOURCE), None)
        feed = next((voice.key for voice in unlisted if voice.source != KPM_SOURCE), None)
        if node is None or feed is None:
            return None
        return (
            f"{feed} and the E2 node {node} are watched as two cells. If they are one, join them in the settings "
            f"with `cells: {{NAME: [{feed}, {node}]}}`; if not, give each its own name there"
        )

    def _name_if_heard(self, source: str, key: str, now: float, switched: list[str]) -> str:
        """The cell's name, or "" while another source speaks for it."""
        name, place = self._places.get(key, (key, len(self._places)))
        cell = self._cells.get(name)
        voice = cell.voices.get((source, key)) if cell else None
        voice = voice or _Voice(source, key, (source == KPM_SOURCE, place), now)
        if cell is None:
            if len(self._cells) >= MAX_CELLS:
                self._forget_silent(now)
            cell = self._cells[name] = _Cell(voice)
        cell.voices[source, key] = voice
        voice.hear(now)
        outranks = voice.rank < cell.speaker.rank and voice.in_a_row >= STEADY_AFTER_REPORTS
        if voice is not cell.speaker and (outranks or cell.speaker.is_silent(now)):
            cell.speaker = voice
            switched.append(name)
        return name if voice is cell.speaker else ""

    def _forget_silent(self, now: float) -> None:
        newest = sorted(self._cells.items(), key=lambda item: item[1].speaker.heard_at)[-MAX_CELLS // 2 :]
        self._cells = {name: cell for name, cell in newest if now - cell.speaker.heard_at < FORGOTTEN_AFTER_S}
