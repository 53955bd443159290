"""Run the supervised detectors over scanned reports, and keep each UE's latest scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xapp.detect.compiled import entry
from xapp.detect.detector import FEATURE_NAMES, Detector, Features
from xapp.detect.forest import Forest
from xapp.detect.roster import Roster, grown
from xapp.kpi import Rat, Reports

FEATURE_COUNT = len(FEATURE_NAMES)
PAIRED_WITHIN_S = 3.0
ROWS_AT_ONCE = 4096  # bounds the memory of the windows


@entry
def _fill_windows(
    history: np.ndarray,
    seen_at: np.ndarray,
    slots: np.ndarray,
    partners: np.ndarray,
    first: np.ndarray,
    times: np.ndarray,
    rows: np.ndarray,
) -> NDArray[np.float32]:
    length = history.shape[1]
    windows = np.empty((len(rows), length, rows.shape[1]), np.float32)
    for row in range(len(rows)):
        slot, partner = slots[row], partners[row]
        for step in range(length):
            for feature in range(rows.shape[1]):
                if step == length - 1:
                    history[slot, step, feature] = rows[row, feature]
                else:
                    history[slot, step, feature] = np.nan if first[row] else history[slot, step + 1, feature]
        seen_at[slot] = times[row]
        paired = partner >= 0 and abs(times[row] - seen_at[partner]) <= PAIRED_WITHIN_S
        for back in range(length):
            source, age = (partner if back % 2 else slot, back // 2) if paired else (slot, back)
            for feature in range(rows.shape[1]):
                windows[row, length - 1 - back, feature] = history[source, length - 1 - age, feature]
    return windows


class Opinions:
    def __init__(self, roster: Roster, detectors: Sequence[Detector]) -> None:
        self.detectors = tuple(detectors)
        self.names = [detector.name for detector in detectors]
        self._roster = roster
        self._pairs_rats = any(detector.pairs_rats for detector in detectors)
        window = max((detector.window for detector in detectors), default=1)
        self._history = np.zeros((0, window, FEATURE_COUNT), np.float32)
        self._seen_at = np.zeros(0)
        self._latest = np.zeros((0, len(detectors)), np.float32)
        self._legs: dict[tuple[str, int], int] = {}  # the slot of each NSA UE's LTE and NR leg

    def features(
        self, reports: Reports, part: slice, times: np.ndarray, slots: np.ndarray, first: np.ndarray, rows: np.ndarray
    ) -> Features:
        """Call once for each report, in order. `first` marks a UE's first report."""
        self._fit_roster()
        slots, rows = slots[part], rows[part]
        partners = self._partners(reports[part], slots) if self._pairs_rats else np.full(len(slots), -1, np.int32)
        windows = _fill_windows(self._history, self._seen_at, slots, partners, first, times[part], rows)
        return Features(rows, windows, self._roster.ues["cell"][slots])

    def score(self, features: Features, slots: NDArray[np.int32], scores: NDArray[np.float32]) -> None:
        """Fill `scores`, which has a column per detector."""
        for column, detector in enumerate(self.detectors):
            scores[:, column] = detector.score(features)
        self._latest[slots] = scores

    def latest(self, slots: NDArray[np.intp]) -> NDArray[np.float32]:
        self._fit_roster()
        return self._latest[slots]

    def jammer_type(self, slots: NDArray[np.intp]) -> str | None:
        """The forest's guess from these UEs' last reports."""
        forest = next((detector for detector in self.detectors if isinstance(detector, Forest)), None)
        if forest is None or not len(slots):
            return None
        self._fit_roster()
        windows = self._history[slots]
        return forest.jammer_type(
            Features(np.ascontiguousarray(windows[:, -1]), windows, self._roster.ues["cell"][slots])
        )

    def _fit_roster(self) -> None:
        known, needed = len(self._seen_at), len(self._roster.ues)
        if known < needed:
            self._history, self._seen_at = grown(self._history, needed), grown(self._seen_at, needed)
            self._latest = np.resize(self._latest, (needed, len(self.detectors)))
            self._history[known:], self._latest[known:] = np.nan, np.nan

    def _partners(self, reports: Reports, slots: NDArray[np.int32]) -> NDArray[np.int32]:
        partners = np.full(len(slots), -1, np.int32)
        if not reports.rat.any():
            return partners
        if len(self._legs) > 2 * len(self._seen_at):
            names = self._roster.ue_names
            self._legs = {leg: slot for leg, slot in self._legs.items() if names.get(slot, "  ")[1] == leg[0]}
        for row, (ue, rat, slot) in enumerate(zip(reports.ue, reports.rat.tolist(), slots.tolist(), strict=True)):
            if rat and ue:
                self._legs[ue, rat] = slot
                partners[row] = self._legs.get((ue, Rat.LTE + Rat.NR - rat), -1)
        return partners
