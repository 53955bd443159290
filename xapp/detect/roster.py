"""Names to slots: the arrays of cell and UE records, and who owns each record."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from xapp.detect.state import ABSENT, CELL, NOBODY, UE
from xapp.kpi import WHOLE_CELL, Reports


def grown(array: np.ndarray, length: int) -> np.ndarray:
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger.reshape(-1).view(np.uint8)[: array.nbytes] = array.reshape(-1).view(np.uint8)  # faster than by field
    return larger


class Roster:
    def __init__(self, on_new_cell: Callable[[str, np.void], None]) -> None:
        self.cells: NDArray[np.void] = np.zeros(1, CELL)
        self.ues: NDArray[np.void] = np.zeros(4, UE)
        self.cell_slots: dict[str, int] = {}
        self.cell_names: dict[int, str] = {}
        self.ue_slots: dict[tuple[str, str], int] = {}
        self.ue_names: dict[int, tuple[str, str]] = {}
        self._free_cells = [0]
        self._free_ues = [3, 2, 1, 0]
        self._on_new_cell = on_new_cell

    def cell(self, name: str) -> np.void:
        """The cell's record, made if need be. It is a view, good until the next cell is added."""
        slot = self.cell_slot(name)
        return self.cells[slot]

    def cell_slot(self, name: str) -> int:
        if name not in self.cell_slots:
            if not self._free_cells:
                self.cells = self._doubled(self.cells, self._free_cells)
            slot = self.cell_slots[name] = self._free_cells.pop()
            self.cell_names[slot] = name
            self.cells[slot]["first_ue"] = NOBODY
            self._on_new_cell(name, self.cells[slot])
        return self.cell_slots[name]

    def slots(self, reports: Reports) -> NDArray[np.int32]:
        """The UE slot of each row."""
        keys = list(zip(reports.cell.tolist(), reports.ue.tolist(), strict=True))
        try:
            return np.array([self.ue_slots[key] for key in keys], np.int32)
        except KeyError:
            self._admit(dict.fromkeys(keys))
            return np.array([self.ue_slots[key] for key in keys], np.int32)

    def members(self, name: str) -> NDArray[np.intp]:
        """Slots of the cell's present and recently gone UEs."""
        links, slot, members = self.ues["next"], int(self.cell(name)["first_ue"]), []
        while slot != NOBODY:
            members.append(slot)
            slot = links.item(slot)
        return np.array(members, np.intp)

    def restore(self, name: str, cell: np.void, ue_names: list[str], ues: NDArray[np.void]) -> None:
        """Put back a cell and its members, in the order in which `members` gave them."""
        self.remove(name)
        slot = self.cell_slot(name)
        self._admit(dict.fromkeys((name, ue) for ue in ue_names))
        members = [self.ue_slots[name, ue] for ue in ue_names]
        self.cells[slot], self.ues[members] = cell, ues
        self.cells[slot]["first_ue"], *links = [*members, NOBODY]
        self.ues["cell"][members], self.ues["next"][members] = slot, links

    def remove(self, name: str) -> None:
        if (slot := self.cell_slots.pop(name, None)) is None:
            return
        for ue in np.flatnonzero(self.ues["cell"] == slot).tolist():
            self._release(ue)
        del self.cell_names[slot]
        self.cells[slot] = np.zeros((), CELL)
        self._free_cells.append(slot)

    def _admit(self, keys: dict[tuple[str, str], None]) -> None:
        newcomers = [key for key in keys if key not in self.ue_slots]
        if len(newcomers) > len(self._free_ues):
            for slot in np.flatnonzero(self.ues["presence"] == ABSENT).tolist():
                if self.ue_names.get(slot) not in keys:
                    self._release(slot)
            while len(self._free_ues) < len(newcomers) + len(self.ues) // 16:  # slack keeps such sweeps rare
                self.ues = self._doubled(self.ues, self._free_ues)
        for key in newcomers:
            slot = self.ue_slots[key] = self._free_ues.pop()
            self.ue_names[slot] = key
            record = self.ues[slot]
            record["cell"], record["whole_cell"] = self.cell_slot(key[0]), key[1] == WHOLE_CELL

    def _release(self, slot: int) -> None:
        if (key := self.ue_names.pop(slot, None)) is not None:
            del self.ue_slots[key]
            self.ues[slot]["presence"] = ABSENT
            self._free_ues.append(slot)

    @staticmethod
    def _doubled(records: NDArray[np.void], free: list[int]) -> NDArray[np.void]:
        free[:0] = range(2 * len(records) - 1, len(records) - 1, -1)
        return grown(records, 2 * len(records))
