"""KPM indication messages, formats 1 to 3 of versions 2.00 to 4.00, decoded into arrays."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xapp.e2 import records
from xapp.e2.asn1 import read_additions
from xapp.e2.bits import BitReader, in_either_length_form, read_counted
from xapp.e2.columns import Column
from xapp.e2.errors import DecodeError, Refusal, cut_off, other_schema
from xapp.e2.layout import Layout, MatchedLayout, Matches, layout_of, read_head, read_tail
from xapp.e2.spans import Spans

MAX_UES = 4096
MAX_RECORDS = 16384
MAX_MATCHED_VALUES = 16384
FIRST_ROW_ROOM = 32
FIRST_VALUE_ROOM = 512
FORMAT_3_START = b"\x40\x00"
_SMALLEST_MESSAGE = bytes.fromhex("000000000140")  # one noValue
_MESSAGE_EXTENDED, _FORMAT_EXTENDED, _FORMAT_2 = 0x80, 0x40, 0x20


class Block(NamedTuple):
    """Rows with the same measurements. A message is nearly always one block."""

    layout: Layout
    ues: NDArray[np.object_]  # str, or None in a row about the whole cell
    values: NDArray[np.float64]  # rows x values; NaN where the node has none
    age: NDArray[np.int64]  # periods before the message's newest
    incomplete: NDArray[np.int64]  # 1 where the node doubts its own record

    @property
    def columns(self) -> tuple[Column, ...] | None:
        """The names of the values; None unless the message has exactly one for each."""
        columns = self.layout.columns
        return columns if columns and len(columns) == self.values.shape[1] else None


class MessageDecoder:
    """Decodes the messages of one node. It remembers their repeated parts, which changes its speed and nothing else."""

    def __init__(self) -> None:
        self._spans = Spans()
        self._value_room, self._row_room = FIRST_VALUE_ROOM, FIRST_ROW_ROOM

    def decode(self, message: bytes) -> list[Block]:
        try:
            return self._decode(message)
        finally:
            if self._spans.is_cluttered:
                self._spans = Spans()

    def _decode(self, message: bytes) -> list[Block]:
        if not message:
            raise cut_off("the KPM message is empty")
        if message[0] & _FORMAT_EXTENDED:
            return in_either_length_form(self._decode_format_3, message)
        reader = BitReader(message)
        blocks = self._read_reports(reader, 2 if message[0] & _FORMAT_2 else 1, 1)
        reader.finish()
        return blocks

    def _decode_format_3(self, message: bytes, unbroken: bool) -> list[Block]:
        if not FORMAT_3_START.startswith(bytes([message[0] & ~_MESSAGE_EXTENDED, *message[1:2]])):
            raise other_schema("a message format after 3")
        body, end = read_counted(message, len(FORMAT_3_START), unbroken)
        _finish(BitReader(message, 8 * end), message[0] & _MESSAGE_EXTENDED)
        reader = BitReader(body)
        extended = reader.bits(1)
        ues = reader.whole(1, 65535)
        if ues > MAX_UES:
            raise DecodeError(Refusal.TOO_LARGE, f"{ues} UEs, and the limit is {MAX_UES}")
        blocks = self._read_reports(reader, 3, ues)
        _finish(reader, extended)
        return blocks

    def _read_reports(self, reader: BitReader, message_format: int, count: int) -> list[Block]:
        data = np.frombuffer(reader.data, np.uint8)
        first_bit, spans = reader.bit, self._spans
        status = records.NO_ROOM
        while status != records.DONE:
            if status == records.NO_ROOM:
                cursor = np.array((first_bit, count, 0, 0, -1, 0, 0, 0), np.int64)
                values, rows = np.empty(self._value_room), np.empty((self._row_room, records.ROW_SIZE), np.int64)
            status = records.read_reports(data, -message_format, spans.table, spans.pool, cursor, values, rows)
            if status != records.DONE:
                self._clear_the_way(status, reader, message_format, cursor)
        reader.bit, _, value_count, row_count, _, _, _, mixed = cursor.tolist()
        spans.most_reports = max(spans.most_reports, count)
        rows, values = rows[:row_count], values[:value_count]
        layout = spans.layouts[rows[0, records.ROW_LAYOUT]]
        if isinstance(layout, MatchedLayout):
            return _matched_blocks(layout, values, rows)
        return self._mixed_blocks(values, rows) if mixed else [self._block(layout, values, rows)]

    def _clear_the_way(self, status: int, reader: BitReader, message_format: int, cursor: records.Table) -> None:
        reader.bit = start = int(cursor[records.BIT])
        if status == records.UNKNOWN_HEAD:
            ue, follows = read_head(reader, message_format)
            cursor[records.NEXT_SPAN] = len(self._spans.table)
            self._spans.add_head(reader, start, -message_format, follows, ue)
        elif status == records.UNKNOWN_TAIL:
            follows = int(self._spans.table[cursor[records.HEAD], records.MEANING])
            self._spans.add_tail(reader, start, follows, read_tail(reader, follows))
        elif status == records.NO_ROOM:
            self._make_room(len(reader.data))
        elif status == records.CUT_OFF:
            raise cut_off("the KPM message ends among its values")
        else:
            raise other_schema("the values are not those of KPM 2.00 to 4.00")

    def _make_room(self, size: int) -> None:
        # A value takes at least 3 bits, and a record may claim values that it lacks.
        enough_values = 8 * size // 3 + MAX_RECORDS
        if self._row_room >= MAX_RECORDS and self._value_room >= enough_values:
            raise DecodeError(Refusal.TOO_LARGE, f"more than {MAX_RECORDS} records")
        self._row_room = min(2 * self._row_room, MAX_RECORDS)
        self._value_room = max(self._value_room, min(2 * self._value_room, enough_values))

    def _block(self, layout: Layout, values: NDArray[np.float64], rows: records.Table) -> Block:
        ues = self._spans.ues[rows[:, records.ROW_HEAD]]
        age, incomplete = rows[:, records.ROW_AGE], rows[:, records.ROW_INCOMPLETE]
        return Block(layout, ues, values.reshape(len(rows), -1), age, incomplete)

    def _mixed_blocks(self, values: NDArray[np.float64], rows: records.Table) -> list[Block]:
        blocks, row, value = [], 0, 0
        for (number, width), group in groupby(rows[:, [records.ROW_LAYOUT, records.ROW_WIDTH]].tolist()):
            count, layout = len(list(group)), self._spans.layouts[number]
            assert isinstance(layout, Layout)
            blocks.append(self._block(layout, values[value : value + count * width], rows[row : row + count]))
            row, value = row + count, value + count * width
        return blocks


def warm_up() -> None:
    """Compile or load the value loop now, so that the first indication does not wait for it."""
    MessageDecoder().decode(_SMALLEST_MESSAGE)


def _finish(reader: BitReader, extended: int) -> None:
    if extended:
        read_additions(reader)
    reader.finish()


def _matched_blocks(layout: MatchedLayout, values: NDArray[np.float64], rows: records.Table) -> list[Block]:
    """Format 2: sort each record's values out by UE."""
    widths, incomplete = rows[:, records.ROW_WIDTH], rows[:, records.ROW_INCOMPLETE]
    if max(len(values), len(rows) * (len(layout.measurements) + len(layout.matches))) > MAX_MATCHED_VALUES:
        raise DecodeError(Refusal.TOO_LARGE, f"more than {MAX_MATCHED_VALUES} values in format 2")
    if len(rows) > 1 and len(rows) == len(values) == len(layout.matches):
        # Viavi sends each value of one period as a record of its own.
        return _blocks_by_ue(layout.matches, layout.period_ms, values, 0, incomplete.max())
    blocks = []
    for period, record in enumerate(np.split(values, np.cumsum(widths)[:-1])):
        matches = layout.matches if len(record) == len(layout.matches) else layout.matches_in_period(period)
        blocks += _blocks_by_ue(matches, layout.period_ms, record, len(rows) - 1 - period, incomplete[period])
    return blocks


def _blocks_by_ue(
    matches: Matches, period_ms: int | None, record: NDArray[np.float64], age: int, incomplete: int
) -> list[Block]:
    def block(ue: str | None, columns: tuple[Column, ...] | None, values: NDArray[np.float64]) -> Block:
        layout = layout_of(columns, period_ms)
        return Block(layout, np.array([ue], object), values[None], np.array([age]), np.array([incomplete]))

    if len(matches) != len(record):
        return [block(None, None, record)]
    places: dict[str | None, list[int]] = {}
    for place, (ue, _) in enumerate(matches):
        places.setdefault(ue, []).append(place)
    return [block(ue, tuple(matches[place][1] for place in own), record[own]) for ue, own in places.items()]
