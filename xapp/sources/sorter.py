"""Sorts more records than fit in memory.

Records are the rows of a float matrix, ordered by its first two columns. They are sorted in blocks, which go to
disk once there is more than one. Samples of the blocks' keys then cut the key space into ranges of about equal
size, and each range is gathered from every block. So all records with one key come out together, in input order.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import numpy as np
from numpy.typing import NDArray

from xapp.errors import InputError

BLOCK_RECORDS = 200_000
SAMPLES_PER_BLOCK = 400
RANGES_PER_BLOCK = 4

Records = NDArray[np.float64]


@dataclass(frozen=True)
class _Block:
    offset: int
    length: int
    columns: NDArray[np.intp]  # those that are not all NaN; only they are stored


class Sorter:
    def __init__(self, width: int, block_records: int = BLOCK_RECORDS) -> None:
        self._width = width
        self._block_records = block_records
        self._pending: list[Records] = []
        self._pending_count = 0
        self._blocks: list[_Block] = []
        self._samples: list[NDArray[np.complex128]] = []
        self._spill: IO[bytes] | None = None

    def add(self, records: Records) -> None:
        if self._pending_count + len(records) > self._block_records and self._pending:
            self._spill_pending()
        if len(records):
            self._pending.append(records)
            self._pending_count += len(records)

    def sorted(self) -> Iterator[Records]:
        if not self._blocks:
            if self._pending:
                self._pending = [_sorted(self._pending)]
                yield self._pending[0]
            return
        if self._pending:
            self._spill_pending()
        stride = SAMPLES_PER_BLOCK // RANGES_PER_BLOCK
        bounds = np.unique(np.sort(np.concatenate(self._samples))[stride::stride])
        cuts = [
            [0, *np.searchsorted(_keys(self._read(block, 0, block.length)), bounds).tolist(), block.length]
            for block in self._blocks
        ]
        for spans in zip(*map(pairwise, cuts), strict=True):
            pieces = [self._widened(b, *span) for b, span in zip(self._blocks, spans, strict=True) if span[0] < span[1]]
            if pieces:
                yield _sorted(pieces)

    def close(self) -> None:
        if self._spill:
            self._spill.close()

    def _spill_pending(self) -> None:
        records = _sorted(self._pending)
        self._pending, self._pending_count = [], 0
        self._samples.append(_keys(records[:: max(1, self._block_records // SAMPLES_PER_BLOCK)]))
        columns = np.flatnonzero(~np.isnan(records).all(axis=0))
        try:
            self._spill = self._spill or tempfile.TemporaryFile(prefix="jamwatch-")  # noqa: SIM115 (see close)
            self._blocks.append(_Block(self._spill.seek(0, 2), len(records), columns))
            self._spill.write(records.take(columns, axis=1).data)
            self._spill.flush()
        except OSError as error:
            raise InputError(
                f"cannot sort the rows in {tempfile.gettempdir()}: {error.strerror}. Point TMPDIR at a larger disk"
            ) from error

    def _read(self, block: _Block, start: int, end: int) -> Records:
        assert self._spill
        record_bytes = 8 * len(block.columns)
        self._spill.seek(block.offset + start * record_bytes)
        return np.frombuffer(self._spill.read((end - start) * record_bytes)).reshape(-1, len(block.columns))

    def _widened(self, block: _Block, start: int, end: int) -> Records:
        records = np.full((end - start, self._width), np.nan)
        records[:, block.columns] = self._read(block, start, end)
        return records


def _keys(records: Records) -> NDArray[np.complex128]:
    """NumPy orders complex numbers by their real part, then their imaginary part."""
    return records[:, 0] + 1j * records[:, 1]


def _sorted(pieces: list[Records]) -> Records:
    records = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    keys = _keys(records)
    return records if (keys[1:] >= keys[:-1]).all() else records[np.argsort(keys, kind="stable")]
