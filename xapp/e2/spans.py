"""The heads and tails of reports that were parsed before, as the tables that the value loop searches."""

import numpy as np

from xapp.e2.bits import BitReader
from xapp.e2.layout import Layout, MatchedLayout
from xapp.e2.records import SPAN_SIZE

SPARE_SPANS = 64
FIRST_POOL_BYTES = 1024
MAX_POOL_BYTES = 1 << 17


class Spans:
    def __init__(self) -> None:
        self._room = np.zeros((SPARE_SPANS, SPAN_SIZE), np.int64)
        self._pool_size = 0
        self._layout_numbers: dict[Layout | MatchedLayout, int] = {}
        self.table = self._room[:0]
        self.pool = np.zeros(FIRST_POOL_BYTES, np.uint8)
        self.ues = np.empty(SPARE_SPANS, object)  # by span
        self.layouts: list[Layout | MatchedLayout] = []
        self.most_reports = 0

    @property
    def is_cluttered(self) -> bool:
        """Most of what it holds is about UEs that have left."""
        return len(self.table) > 2 * self.most_reports + SPARE_SPANS or self._pool_size > MAX_POOL_BYTES

    def add_head(self, reader: BitReader, start: int, context: int, follows: int, ue: str | None) -> None:
        self._add(reader, start, context, follows)
        self.ues[len(self.table) - 1] = ue

    def add_tail(self, reader: BitReader, start: int, follows: int, layout: Layout | MatchedLayout) -> None:
        number = self._layout_numbers.setdefault(layout, len(self.layouts))
        if number == len(self.layouts):
            self.layouts.append(layout)
        self._add(reader, start, follows, number)

    def _add(self, reader: BitReader, start: int, context: int, meaning: int) -> None:
        """Remember the bits from `start` to where the reader stands."""
        octets = np.frombuffer(reader.data[start >> 3 : (reader.bit + 7) >> 3], np.uint8)
        count, pool_end = len(self.table), self._pool_size + len(octets)
        if pool_end > len(self.pool):
            self.pool = np.resize(self.pool, 2 * pool_end)
        if count == len(self._room):
            self._room, self.ues = np.vstack([self._room, self._room]), np.concatenate([self.ues, self.ues])
        self.pool[self._pool_size : pool_end] = octets
        self._room[count] = context, start & 7, reader.bit - start, self._pool_size, meaning
        self.table, self._pool_size = self._room[: count + 1], pool_end
