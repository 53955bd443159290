"""The KPM tables of FlexRIC's monitoring xApp, as NIST's O-RAN testbed writes them: one of UEs, one of cells."""

import json
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from xapp.errors import InputError
from xapp.kpi import WHOLE_CELL, Reports
from xapp.sources.column_map import ColumnMap, TextEntry, TimeEntry, column_key
from xapp.sources.fields import fields_of
from xapp.sources.mapped_table import locate, read_texts
from xapp.sources.notes import Notes
from xapp.sources.numbers import NO_MEASUREMENT, NumberReader
from xapp.sources.options import ReadOptions
from xapp.sources.rows import Rows
from xapp.sources.tables import Table
from xapp.sources.times import TimeReader
from xapp.sources.wording import quoted

TIME, NODE = "Time (UNIX ms)", "E2 Node ID"
HISTOGRAMS = {"dl_mcs": "carr.pdschmcsdist", "ul_mcs": "carr.puschmcsdist"}
MCS_COUNT = 32

UE_TABLE = ColumnMap(
    time=TimeEntry(column=TIME),
    cell=TextEntry(column=NODE),
    ue=TextEntry(column="UE ID"),
    kpis=fields_of(
        dl_bitrate={"column": "DRB.UEThpDl (kbps)", "unit": "kbps"},
        ul_bitrate={"column": "DRB.UEThpUl (kbps)", "unit": "kbps"},
        dl_prb_use={"column": "RRU.PrbTotDl (%)", "unit": "%"},
        ul_prb_use={"column": "RRU.PrbTotUl (%)", "unit": "%"},
        dl_rlc_delay={"column": "DRB.RlcSduDelayDl (\u03bcs)", "unit": "us", "missing": 0},
        dl_pdcp_bitrate={"column": "DRB.PdcpSduVolumeDL (Mb)", "unit": "mbit"},
        ul_pdcp_bitrate={"column": "DRB.PdcpSduVolumeUL (Mb)", "unit": "mbit"},
    ),
)


def histogram_columns(header: list[str]) -> dict[str, str]:
    """By KPI; empty unless this is the table of cells."""
    if not {column_key(TIME), column_key(NODE)} <= set(map(column_key, header)):
        return {}
    return {kpi: name for kpi, start in HISTOGRAMS.items() for name in header if column_key(name).startswith(start)}


def read_cell_table(table: Table, options: ReadOptions, notes: Notes) -> Iterator[Rows]:
    """The histograms are running totals, so a row's mean MCS is that of what was added since the node's last row."""
    columns = histogram_columns(table.header)
    at = locate(table.header, [TIME, NODE, *columns.values()])
    numbers = NumberReader(options.decimal)
    times = TimeReader(numbers, notes)
    previous: dict[tuple[str, str], tuple[float, NDArray[np.float64]]] = {}
    for batch in table.batches(list(at.values())):
        numbers.survey([batch[at[TIME]]])
        time = times.read(TIME, batch[at[TIME]])
        order = np.argsort(time)[: np.count_nonzero(~np.isnan(time))]
        nodes = read_texts(batch[at[NODE]])
        means = {kpi: np.full(len(time), np.nan) for kpi in columns}
        for kpi, name in columns.items():
            texts = read_texts(batch[at[name]])
            for row in order:
                totals = _per_mcs(name, texts[row])
                before_at, before = previous.get((kpi, nodes[row]), (-np.inf, totals))
                if time[row] < before_at:
                    raise InputError("the table holds running totals, but its rows are out of order: sort them by time")
                previous[kpi, nodes[row]] = time[row], totals
                added = totals - before
                if added.min() >= 0 and added.sum() > 0:
                    means[kpi][row] = added @ np.arange(MCS_COUNT) / added.sum()
        yield Rows(Reports.of(time, nodes, [WHOLE_CELL] * len(time), means)[~np.isnan(time)])  # type: ignore[arg-type]


def _per_mcs(name: str, text: str) -> NDArray[np.float64]:
    if text.lower() in NO_MEASUREMENT:
        return np.full(MCS_COUNT, np.nan)
    try:
        return np.asarray(np.array(json.loads(text), np.float64).reshape(-1, MCS_COUNT).sum(axis=0))
    except (TypeError, ValueError, RecursionError, OverflowError) as error:
        raise InputError(f"column {quoted(name)} holds {quoted(text)}, which is not a histogram of MCS") from error
