"""Tidy rows that a client POSTs, as reports on the service's clock."""

import csv
import io
import json
import threading
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from xapp.errors import InputError
from xapp.kpi import Reports
from xapp.sources.dataset import Dataset
from xapp.sources.input_file import GZIP_MAGIC, InputFile
from xapp.sources.notes import Notes
from xapp.sources.options import ReadOptions
from xapp.sources.tables import PARQUET_MAGIC
from xapp.sources.wording import quoted

MAX_ROWS = 50_000
MAX_COLUMNS = 100
MAX_CELLS = 10_000
MAX_NAME_CHARS = 128
LONGEST_BACKFILL_S = 3_600.0
FURTHEST_AHEAD_S = 60.0
CLOCK_RESET_S = 600.0
LATE = "Rows skipped because their cell already has rows of that time or later (send a period's UEs together)"


def read_rows(body: bytes, notes: Notes) -> Reports:
    """CSV, a JSON array of objects, an object with such an array under `rows`, or one object a line."""
    if body.startswith((GZIP_MAGIC, PARQUET_MAGIC)):
        raise InputError("send the rows as plain CSV or JSON")
    text = body.decode("utf-8-sig", errors="replace").strip()
    if text.startswith(("[", "{")):
        body = _json_as_csv(text)
    _refuse_too_many(max(body.count(b"\n"), body.count(b"\r")) - 1)
    with closing(Dataset(ReadOptions(format="tidy"), notes)) as dataset:
        dataset.load_file(InputFile.of_bytes(body, notes))
        runs = [run.whole().reports for run in dataset.runs()]
    if len(runs) != 1:
        raise InputError("the body holds several runs, which only `jamwatch detect` takes" if runs else "no rows")
    if long := [name for name in {*runs[0].cell, *runs[0].ue} if len(name) > MAX_NAME_CHARS]:
        raise InputError(f"the name {quoted(long[0])} is longer than {MAX_NAME_CHARS} characters")
    return runs[0]


def _refuse_too_many(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"more than {MAX_ROWS:,} rows at once")


def _json_as_csv(text: str) -> bytes:
    try:
        rows = json.loads(text if text[0] == "[" else "[" + text.replace("}\r\n", "}\n").replace("}\n{", "},{") + "]")
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body is not valid JSON: {error}") from error
    if len(rows) == 1 and isinstance(rows[0], dict):
        rows = rows[0].get("rows", rows)
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise InputError('expected a list of rows such as {"time": 1700000000, "cell": "a", "ue": "1", "cqi": 12}')
    _refuse_too_many(len(rows))
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) > MAX_COLUMNS:
        raise InputError(f"the rows have more than {MAX_COLUMNS} different keys")
    table = io.StringIO()
    writer = csv.DictWriter(table, names)
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue().encode(errors="replace")


@dataclass(frozen=True, slots=True)
class _Mark:
    sent_at: float  # the cell's newest row, on the client's clock
    shift_s: float


class Restamper:
    """Silence is judged on the service's clock, which a client's may miss by hours.

    So a cell's newest row gets the time of receipt and the others keep their distance from it. Several periods from
    the last hour are a backfill and keep their own times.
    """

    def __init__(self) -> None:
        self._marks: dict[str, _Mark] = {}
        self._lock = threading.Lock()

    def restamp(self, reports: Reports, now: float, notes: Notes) -> Reports:
        rows_of: dict[str, list[int]] = {}
        for row, cell in enumerate(reports.cell.tolist()):
            rows_of.setdefault(cell, []).append(row)
        if len(rows_of) > MAX_CELLS:
            raise InputError(f"more than {MAX_CELLS:,} cells at once")
        time, marks = np.full(len(reports), np.nan), {}
        with self._lock:
            for cell, rows in rows_of.items():
                mark, sent = self._marks.get(cell), reports.time[rows]
                is_new = sent > mark.sent_at if mark and sent[-1] > mark.sent_at - CLOCK_RESET_S else np.isfinite(sent)
                if is_new.any():
                    marks[cell] = _Mark(sent[-1], _shift(sent[is_new], mark, now))
                    time[rows] = np.where(is_new, sent + marks[cell].shift_s, np.nan)
            self._marks = marks if len(self._marks) > MAX_CELLS else self._marks | marks
        notes.count(LATE, int(np.isnan(time).sum()))
        return replace(reports, time=time)[np.argsort(time, kind="stable")[: np.count_nonzero(~np.isnan(time))]]


def _shift(sent: NDArray[np.float64], mark: _Mark | None, now: float) -> float:
    shift_s = now - sent[-1]
    if 0 < shift_s < LONGEST_BACKFILL_S and sent[0] < sent[-1]:
        shift_s = 0.0
    if mark and sent[0] + shift_s <= mark.sent_at + mark.shift_s:
        shift_s = mark.shift_s + (0 if sent[0] > mark.sent_at else mark.sent_at - sent[0] + 1)
    if sent[-1] + shift_s > now + FURTHEST_AHEAD_S:
        raise InputError("the rows come faster than real time. For a recording, use `jamwatch detect`")
    return float(shift_s)
