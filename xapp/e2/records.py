"""The compiled loop that reads measurement values. No other code decodes one.

In all three message formats a report is a head (flags, and in format 3 the UE's ID), its records, and a tail (the
names and the period). Heads and tails repeat from message to message and make up most of its bytes. So the loop knows
nothing of their grammar: it compares them with spans of bits that were parsed before, and stops at one it has not
seen. The caller parses that one, adds it to the spans and resumes. That is sound because PER is a prefix code: the same
bits at the same offset and in the same context always mean the same.

Every read goes through `_octet` or follows a check of its end, so no input can read outside the message.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Octets = NDArray[np.uint8]
Table = NDArray[np.int64]

DONE, UNKNOWN_HEAD, UNKNOWN_TAIL, NO_ROOM, CUT_OFF, MALFORMED = range(6)

# The cursor: where the loop stands. HEAD is -1 between reports.
BIT, REPORTS_LEFT, VALUE_COUNT, ROW_COUNT, HEAD, REPORT_ROW, NEXT_SPAN, MIXED = range(8)
# A span. MEANING is the context of the tail that follows a head, and the layout of a tail.
CONTEXT, FIRST_BIT, BIT_COUNT, POOL_START, MEANING = range(5)
SPAN_SIZE = 5
# A row, which is one record. AGE counts the report's later records.
ROW_HEAD, ROW_LAYOUT, ROW_WIDTH, ROW_AGE, ROW_INCOMPLETE = range(5)
ROW_SIZE = 5

_INTEGER, _REAL, _NO_VALUE = 0, 1, 2
_PLUS_INFINITY, _MINUS_INFINITY, _NOT_A_NUMBER, _MINUS_ZERO = 0x40, 0x41, 0x42, 0x43
_MAX_EXPONENT_OCTETS = 3
_MAX_SCALE = 1 << 14  # far past the range of a double, and within ldexp's
_FAILED = -1


@njit(cache=True)
def _octet(data: Octets, at: int) -> int:
    return int(np.int64(data[at])) if at < len(data) else 0


@njit(cache=True)
def _bits(data: Octets, bit: int, count: int) -> int:
    """Up to nine bits."""
    pair = _octet(data, bit >> 3) << 8 | _octet(data, (bit >> 3) + 1)
    return pair >> (16 - (bit & 7) - count) & ((1 << count) - 1)


@njit(cache=True)
def _length(data: Octets, bit: int) -> tuple[int, int]:
    """A length, and the octet after it."""
    at = (bit + 7) >> 3
    first = _octet(data, at)
    if first >= 0xC0 or _bits(data, bit, -bit & 7):
        return _FAILED, at
    if first < 0x80:
        return first, at + 1
    return (first & 0x3F) << 8 | _octet(data, at + 1), at + 2


@njit(cache=True)
def _real(data: Octets, at: int, end: int) -> tuple[float, bool]:
    """A REAL in the binary form of X.690, and whether it is one."""
    if at == end:
        return 0.0, True
    first = _octet(data, at)
    if first < 0x80:
        known = _PLUS_INFINITY <= first <= _MINUS_ZERO and end == at + 1
        return (np.inf, -np.inf, np.nan, -0.0)[first & 3], known
    base, mantissa_at = first >> 4 & 3, at + 2 + (first & 3)
    if base == 3 or first & 3 == _MAX_EXPONENT_OCTETS or mantissa_at >= end:
        return np.nan, False
    exponent = (_octet(data, at + 1) ^ 0x80) - 0x80
    for index in range(at + 2, mantissa_at):
        exponent = exponent * 256 + _octet(data, index)
    mantissa = 0.0
    for index in range(mantissa_at, end):
        mantissa = mantissa * 256.0 + _octet(data, index)
    scale = exponent * (1, 3, 4)[base] + (first >> 2 & 3)
    magnitude = np.ldexp(mantissa, np.int32(max(-_MAX_SCALE, min(scale, _MAX_SCALE))))
    return -magnitude if first & 0x40 else magnitude, True


@njit(cache=True)
def _value(data: Octets, bit: int) -> tuple[float, int]:
    """One item of a record, and the bit after it. Any kind but an integer or a REAL is NaN."""
    kind = _bits(data, bit, 3)
    if kind == _NO_VALUE:
        return np.nan, bit + 3
    if kind == _INTEGER:
        at = (bit + 12) >> 3
        end = at + _bits(data, bit + 3, 2) + 1
        number = 0
        for index in range(at, end):
            number = number << 8 | _octet(data, index)
        return float(number), _FAILED if _bits(data, bit + 5, -(bit + 5) & 7) else 8 * end
    is_extension = kind >> 1 == 2  # notSatisfied, or a kind of a later version
    size, at = _length(data, bit + (8 if is_extension else 3))
    if size < 0 or not (is_extension or kind == _REAL):
        return np.nan, _FAILED
    if is_extension or at + size > len(data):
        return np.nan, 8 * (at + size)
    real, valid = _real(data, at, at + size)
    return real, 8 * (at + size) if valid else _FAILED


@njit(cache=True)
def _skip_additions(data: Octets, bit: int) -> int:
    flags = _bits(data, bit, 7) + 1
    present = 0
    for flag in range(flags):
        present += _bits(data, bit + 7 + flag, 1)
    bit += 7 + flags
    for _ in range(present):
        size, at = _length(data, bit)
        if size < 0:
            return _FAILED
        bit = 8 * (at + size)
    return bit


@njit(cache=True)
def _read_records(data: Octets, cursor: Table, values: NDArray[np.float64], rows: Table) -> int:
    bit, filled, end = cursor[BIT], cursor[VALUE_COUNT], 8 * len(data)
    if _bits(data, bit, -bit & 7):
        return MALFORMED
    at = (bit + 7) >> 3
    count = (_octet(data, at) << 8 | _octet(data, at + 1)) + 1
    bit = 8 * (at + 2)
    for record in range(count):
        extended, incomplete = _bits(data, bit, 1), _bits(data, bit + 1, 1)
        width, at = _length(data, bit + 2)
        if at > len(data):
            return CUT_OFF
        if width <= 0:
            return MALFORMED
        row = cursor[ROW_COUNT] + record
        if row >= len(rows) or filled + width > len(values):
            return NO_ROOM
        bit = 8 * at
        for index in range(filled, filled + width):
            values[index], bit = _value(data, bit)
            if bit < 0 or bit > end:
                return MALFORMED if bit < 0 else CUT_OFF
        filled += width
        if incomplete:
            bit += 8 if _bits(data, bit, 1) else 1
        if extended:
            bit = _skip_additions(data, bit)
        if bit < 0 or bit > end:
            return MALFORMED if bit < 0 else CUT_OFF
        rows[row, ROW_HEAD], rows[row, ROW_WIDTH] = cursor[HEAD], width
        rows[row, ROW_AGE], rows[row, ROW_INCOMPLETE] = count - 1 - record, incomplete
    cursor[BIT], cursor[VALUE_COUNT], cursor[REPORT_ROW] = bit, filled, cursor[ROW_COUNT]
    cursor[ROW_COUNT] += count
    return DONE


@njit(cache=True)
def _find_span(data: Octets, bit: int, context: int, spans: Table, pool: Octets, first_try: int) -> int:
    at = bit >> 3
    for step in range(len(spans)):
        span = first_try + step if first_try + step < len(spans) else first_try + step - len(spans)
        end = bit + spans[span, BIT_COUNT]
        if spans[span, CONTEXT] != context or spans[span, FIRST_BIT] != bit & 7 or end > 8 * len(data):
            continue
        if end == bit:
            return span
        start, last = spans[span, POOL_START], ((end - 1) >> 3) - at
        first_mask, last_mask = 0xFF >> (bit & 7), 0xFF << (-end & 7)
        if last == 0:
            first_mask = last_mask = first_mask & last_mask
        first_differs = (_octet(data, at) ^ _octet(pool, start)) & first_mask
        if first_differs or (_octet(data, at + last) ^ _octet(pool, start + last)) & last_mask:
            continue
        seen, known = data[at + 1 : at + last], pool[start + 1 : start + last]
        differs = False
        for index in range(len(seen)):  # without an early exit, this is vectorised
            differs |= seen[index] != known[index]
        if not differs:
            return span
    return _FAILED


@njit(cache=True)
def read_reports(
    data: Octets, head_context: int, spans: Table, pool: Octets, cursor: Table, values: NDArray[np.float64], rows: Table
) -> int:
    """Advance `cursor` through the reports, filling `values` and `rows`, and say why it stopped."""
    tail = 0
    while cursor[REPORTS_LEFT]:
        if cursor[HEAD] < 0:
            # UEs come in the order of the last message, so the next span is nearly always the right one.
            head = _find_span(data, cursor[BIT], head_context, spans, pool, cursor[NEXT_SPAN])
            if head < 0:
                return UNKNOWN_HEAD
            cursor[HEAD], cursor[NEXT_SPAN] = head, head + 1
            cursor[BIT] += spans[head, BIT_COUNT]
            status = _read_records(data, cursor, values, rows)
            if status != DONE:
                return status
        tail = _find_span(data, cursor[BIT], spans[cursor[HEAD], MEANING], spans, pool, tail)
        if tail < 0:
            return UNKNOWN_TAIL
        for row in range(cursor[REPORT_ROW], cursor[ROW_COUNT]):
            rows[row, ROW_LAYOUT] = spans[tail, MEANING]
            if rows[row, ROW_LAYOUT] != rows[0, ROW_LAYOUT] or rows[row, ROW_WIDTH] != rows[0, ROW_WIDTH]:
                cursor[MIXED] = 1
        cursor[BIT] += spans[tail, BIT_COUNT]
        cursor[HEAD] = -1
        cursor[REPORTS_LEFT] -= 1
    return DONE
