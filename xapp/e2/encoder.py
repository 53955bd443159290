"""KPM indication messages as a node sends them, for the simulator and the benchmarks."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

from xapp.e2.bits import BitWriter, counted, signed_octets
from xapp.e2.columns import MEASUREMENT_LIST, PERIOD_MS, Column, measurement_list
from xapp.e2.identities import UE_ID, du_ue_id
from xapp.e2.layout import Follows
from xapp.e2.message import FORMAT_3_START

MAX_INTEGER = 2**32 - 1
_KIND_BITS = 3
_INTEGER, _REAL, _NO_VALUE = range(3)
_ONE_RECORD = b"\x00\x00\x00"  # a list of one, and that record's flags
_NAMES_AND_PERIOD = Follows.NAMES | Follows.PERIOD


def encode_cell_message(columns: tuple[Column, ...], values: Iterable[float], period_ms: int) -> bytes:
    """Format 1. NaN is sent as noValue, a whole number as an integer if it fits, and anything else as a REAL."""
    writer = BitWriter()
    writer.bits(0, 3)
    writer.bits(_NAMES_AND_PERIOD, 3)
    _write_report(writer, len(columns), values, _tail(columns, period_ms))
    return writer.finish()


def encode_ue_message(
    columns: tuple[Column, ...], ues: Sequence[int], rows: Iterable[Iterable[float]], period_ms: int
) -> bytes:
    """Format 3, with each UE named by its F1AP ID as a DU does."""
    writer = BitWriter()
    writer.bits(0, 1)
    writer.whole(len(ues), 1, 65535)
    tail = _tail(columns, period_ms)
    for ue, values in zip(ues, rows, strict=True):
        writer.octets(_head(ue))
        _write_report(writer, len(columns), values, tail)
    return FORMAT_3_START + counted(writer.finish())


@lru_cache(maxsize=4096)
def _head(ue: int) -> bytes:
    writer = BitWriter()
    writer.bits(0, 1)
    UE_ID.write(writer, du_ue_id(ue))
    writer.bits(_NAMES_AND_PERIOD, 3)
    return writer.finish()


@lru_cache(maxsize=64)
def _tail(columns: tuple[Column, ...], period_ms: int) -> bytes:
    writer = BitWriter()
    MEASUREMENT_LIST.write(writer, measurement_list(columns))
    PERIOD_MS.write(writer, period_ms)
    return writer.finish()


def _write_report(writer: BitWriter, width: int, values: Iterable[float], tail: bytes) -> None:
    writer.octets(_ONE_RECORD)
    writer.length(width)
    for value in map(float, values):
        if math.isnan(value):
            writer.bits(_NO_VALUE, _KIND_BITS)
        elif 0 <= value <= MAX_INTEGER and value.is_integer():
            writer.bits(_INTEGER, _KIND_BITS)
            writer.whole(int(value), 0, MAX_INTEGER)
        else:
            writer.bits(_REAL, _KIND_BITS)
            content = _real(value)
            writer.octets(bytes([len(content)]) + content)
    writer.octets(tail)


def _real(value: float) -> bytes:
    if math.isinf(value):
        return b"\x40" if value > 0 else b"\x41"
    numerator, denominator = abs(value).as_integer_ratio()
    zeros = (numerator & -numerator).bit_length() - 1
    mantissa, exponent = numerator >> zeros, signed_octets(zeros - denominator.bit_length() + 1)
    first = 0x80 | (value < 0) << 6 | len(exponent) - 1
    return bytes([first]) + exponent + mantissa.to_bytes((mantissa.bit_length() + 7) // 8)
