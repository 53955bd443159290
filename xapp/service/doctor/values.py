"""Values that arrive but cannot be measurements: always 0, or never changing."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from xapp.kpi import KPI_NAMES, KPIS, Reports
from xapp.service.doctor.findings import Diagnosis
from xapp.service.recent import number_cells

ENOUGH_VALUES = 20
BITRATES = {kpi.name for kpi in KPIS if kpi.unit == "bit/s"}
NEVER_ALWAYS_ZERO = {"cqi", "dl_mcs", "pusch_snr", "epre", "ul_path_loss", "dl_rsrp", "dl_sinr", "pusch_rsrp"}


class _Range:
    def __init__(self) -> None:
        self.count = np.zeros(len(KPIS), np.int64)
        self.low, self.high = np.full((2, len(KPIS)), np.nan)

    def kpis(self, chosen: NDArray[np.bool_]) -> set[str]:
        return {KPI_NAMES[column] for column in np.flatnonzero(chosen)}

    def problem(self) -> str | None:
        judged = self.kpis(self.count >= ENOUGH_VALUES)
        constant = judged & self.kpis(self.low == self.high)
        zero = constant & self.kpis(self.low == 0)
        if judged & BITRATES and judged & BITRATES <= zero:
            return (
                "its throughput is always 0. Send some traffic; if there was some, turn on the gNB's RLC metrics "
                "(srsRAN and OCUDU: metrics.layers.enable_rlc)"
            )
        if suspect := sorted(zero & NEVER_ALWAYS_ZERO):
            return (
                f"always 0: {', '.join(suspect)}. That is how a stack says that it does not measure them: "
                "turn them on, leave them out, or give `missing: 0` in a column map"
            )
        if judged and judged == constant:
            return "no value ever changes. The source is frozen, or a simulator that sends constants"
        return None


class Survey:
    def __init__(self) -> None:
        self._ranges: defaultdict[str, _Range] = defaultdict(_Range)

    def add(self, reports: Reports) -> None:
        cells, places = number_cells(reports)
        order = np.argsort(places, kind="stable")
        starts = np.searchsorted(places[order], np.arange(1, len(cells)))
        for cell, values in zip(cells, np.split(reports.values[order], starts), strict=True):
            self.add_values(cell, values)

    def add_values(self, cell: str, values: NDArray[np.float64]) -> None:
        known = self._ranges[cell]
        known.count += (~np.isnan(values)).sum(axis=0)
        known.low = np.fmin(known.low, np.fmin.reduce(values, axis=0, initial=np.nan))
        known.high = np.fmax(known.high, np.fmax.reduce(values, axis=0, initial=np.nan))

    def conclude(self, diagnosis: Diagnosis) -> None:
        problems = {cell: known.problem() for cell, known in self._ranges.items()}
        enough = any(known.count.max() >= ENOUGH_VALUES for known in self._ranges.values())
        found = (f"{cell}: {problem}" for cell, problem in problems.items() if problem)
        diagnosis.judge("values", found, "they vary as measurements do" if enough else None)
        if self._ranges and not enough:
            diagnosis.add("values", "unchecked", f"fewer than {ENOUGH_VALUES} of each KPI have arrived")
        for cell, known in self._ranges.items():
            diagnosis.kpis[cell] = diagnosis.kpis.get(cell, set()) | known.kpis(known.count > 0)
            constant = known.kpis((known.count >= ENOUGH_VALUES) & (known.low == known.high) & (known.low != 0))
            if constant and not problems[cell]:
                diagnosis.add("values", "note", f"{cell}: constant throughout: {', '.join(sorted(constant))}")
