"""Writes reports as the tidy KPI table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from xapp.kpi import KPI_NAMES, Reports
from xapp.sources.table_writer import TableWriter, to_arrow, to_csv

_RAT_NAMES = np.array(["", "lte", "nr"], object)


class TidyWriter(TableWriter):
    def __init__(
        self, path: Path, kpis: Iterable[str] = KPI_NAMES, *, runs: bool = False, labels: bool = False
    ) -> None:
        super().__init__(path, _schema(kpis, runs, labels))

    def write(
        self, reports: Reports, run: ArrayLike = "", jammed: ArrayLike | None = None, jammer: ArrayLike | None = None
    ) -> None:
        self.write_columns(_columns(reports, run, jammed, jammer))


def tidy_csv(
    reports: Reports,
    run: ArrayLike | None = None,
    jammed: ArrayLike | None = None,
    jammer: ArrayLike | None = None,
    *,
    header: bool = True,
) -> bytes:
    """Has the columns `run`, `jammed` and `jammer` only if given. A scalar stands for every row."""
    schema = _schema(KPI_NAMES, runs=run is not None, labels=jammed is not None)
    return to_csv(to_arrow(_columns(reports, run, jammed, jammer), schema), header=header)


def _schema(kpis: Iterable[str], runs: bool, labels: bool) -> pa.Schema:
    wanted = set(kpis)
    return pa.schema(
        ([("run", pa.string())] if runs else [])
        + [("time", pa.float64()), ("cell", pa.string()), ("ue", pa.string()), ("rat", pa.string())]
        + [(kpi, pa.float64()) for kpi in KPI_NAMES if kpi in wanted]
        + ([("jammed", pa.int8()), ("jammer", pa.string())] if labels else [])
    )


def _columns(
    reports: Reports, run: ArrayLike | None, jammed: ArrayLike | None, jammer: ArrayLike | None
) -> dict[str, ArrayLike]:
    return {
        "run": np.full(len(reports), "" if run is None else run, object),
        "time": reports.time,
        "cell": reports.cell,
        "ue": reports.ue,
        "rat": _RAT_NAMES[reports.rat],
        "jammed": np.full(len(reports), np.nan if jammed is None else jammed, np.float64),
        "jammer": np.full(len(reports), "" if jammer is None else jammer, object),
    } | {kpi: reports.column(kpi) for kpi in KPI_NAMES}
