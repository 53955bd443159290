"""The service's recording: every call that changed the engine, in order, so that a replay misses nothing.

A file is a magic line, then MessagePack: a header, and entries `[method, arguments...]`. The header holds the state
of every cell at that moment, so each file can be replayed without the ones before it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgpack
import numpy as np

from xapp.errors import InputError
from xapp.kpi import COLUMN, KPI_NAMES, KPIS, Reports
from xapp.sources.input_file import InputFile
from xapp.sources.options import ReadOptions
from xapp.sources.rows import Rows
from xapp.sources.samples import BATCH_ROWS

MAGIC = b"jamwatch recording\n"
VERSION = 1
SUFFIX = ".jwrec"
MAX_ENTRY_BYTES = 512 << 20
DAMAGE = (msgpack.UnpackException, ValueError, TypeError, KeyError, IndexError)


@dataclass(frozen=True)
class Header:
    session: str  # one life of the engine; sessions sort by their start
    part: int  # counts the session's files
    model: str
    settings: dict[str, Any]
    state: list[list[Any]]  # the entries that bring a new engine to where this file begins


def pack_header(header: Header) -> bytes:
    return MAGIC + bytes(msgpack.packb({"version": VERSION, **vars(header)}))


def pack_entry(entry: list[Any]) -> bytes:
    return bytes(msgpack.packb(entry, default=lambda number: number.item()))


def pack_reports(reports: Reports) -> list[Any]:
    columns = np.flatnonzero(~np.isnan(reports.values).all(axis=0))
    return [
        reports.time.astype("<f8").tobytes(),
        reports.cell.tolist(),
        reports.ue.tolist(),
        reports.rat.astype(np.int8).tobytes(),
        [KPI_NAMES[column] for column in columns],
        reports.values[:, columns].astype("<f8").tobytes(),
    ]


def _unpack_reports(time: bytes, cell: list[str], ue: list[str], rat: bytes, kpis: list[str], known: bytes) -> Reports:
    count = len(cell)
    values = np.full((count, len(KPIS)), np.nan)
    values[:, [COLUMN[kpi] for kpi in kpis]] = np.frombuffer(known, "<f8").reshape(count, len(kpis))
    columns = np.frombuffer(time, "<f8"), np.array(cell, object), np.array(ue, object), np.frombuffer(rat, np.int8)
    if any(column.shape != (count,) for column in columns) or not set(map(type, cell + ue)) <= {str}:
        raise ValueError("a batch of reports is malformed")
    return Reports(*columns, values)


def open_journal(file: InputFile) -> tuple[Header, Iterator[list[Any]]]:
    """In an `observe` entry, the one argument is a Reports."""
    if not file.head.startswith(MAGIC):
        raise InputError("this is not a recording of jamwatch")
    items = _items(file)
    fields = next(items, None)
    if not isinstance(fields, dict):
        raise InputError("the recording is cut off in its header")
    if (version := fields.pop("version", None)) != VERSION:
        raise InputError(f"the recording has format {version}, and this jamwatch reads format {VERSION}")
    try:
        return Header(**fields), items
    except TypeError as error:
        raise InputError("the recording's header is damaged") from error


def _items(file: InputFile) -> Iterator[Any]:
    unpacker = msgpack.Unpacker(max_buffer_size=MAX_ENTRY_BYTES)
    fed = used = 0
    try:
        for block in file.blocks(skip=len(MAGIC)):
            unpacker.feed(block)
            fed += len(block)
            for item in unpacker:
                is_batch = used and item[0] == "observe"
                used = unpacker.tell()
                yield ["observe", _unpack_reports(*item[1:])] if is_batch else item
    except DAMAGE as error:
        raise InputError(f"the recording is damaged after byte {used:,}") from error
    file.notes.count("Recordings that end in the middle of an entry", used < fed)


def read_journal_reports(file: InputFile, options: ReadOptions) -> Iterator[Rows]:
    """Only the reports, for the commands that learn from them."""
    batches, count = [], 0
    for method, *arguments in open_journal(file)[1]:
        if method == "observe":
            batches.append(arguments[0])
            count += len(arguments[0])
        if count >= BATCH_ROWS:
            yield Rows(Reports.join(batches))
            batches, count = [], 0
    if batches:
        yield Rows(Reports.join(batches))
