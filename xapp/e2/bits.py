"""The fields of aligned PER (ITU-T X.691): bits, whole numbers and lengths.

The reader insists on zero padding and on consuming all input. General libraries do neither, and so return
plausible nonsense for a message in a neighbouring schema.
"""

from collections.abc import Callable
from typing import TypeVar

from xapp.e2.errors import DecodeError, Refusal, cut_off, other_schema

T = TypeVar("T")

FRAGMENT = 16384
MAX_FRAGMENTS = 4
TWO_OCTET_LENGTH = 0x80
FRAGMENT_LENGTH = 0xC0


class BitReader:
    __slots__ = ("bit", "data")

    def __init__(self, data: bytes, bit: int = 0) -> None:
        self.data = data
        self.bit = bit

    def bits(self, count: int) -> int:
        start, self.bit = self.bit, self.bit + count
        stop = (self.bit + 7) >> 3
        if stop > len(self.data):
            raise cut_off()
        return int.from_bytes(self.data[start >> 3 : stop]) >> (-self.bit & 7) & ((1 << count) - 1)

    def align(self) -> None:
        if self.bit & 7 and self.bits(-self.bit & 7):
            raise other_schema(f"byte {self.bit // 8 - 1} has bits set where padding belongs")

    def octets(self, count: int) -> bytes:
        self.align()
        start = self.bit >> 3
        if start + count > len(self.data):
            raise cut_off()
        self.bit += 8 * count
        return self.data[start : start + count]

    def whole(self, low: int, high: int) -> int:
        span = high - low
        if span < 0xFF:
            offset = self.bits(span.bit_length())
        elif span <= 0xFFFF:
            offset = int.from_bytes(self.octets(_octet_count(span)))
        else:
            offset = int.from_bytes(self.octets(self.whole(1, _octet_count(span))))
        if offset > span:
            raise other_schema(f"{low + offset} is outside {low}..{high}")
        return low + offset

    def small(self) -> int:
        """A normally small number: the index of an extension."""
        if self.bits(1):
            raise other_schema("an extension index above 63")
        return self.bits(6)

    def length(self) -> int:
        first = self.octets(1)[0]
        if first >= FRAGMENT_LENGTH:
            raise other_schema("a fragmented length where a short one belongs")
        return first if first < TWO_OCTET_LENGTH else (first & 0x3F) << 8 | self.bits(8)

    def counted_octets(self) -> bytes:
        self.align()
        content, end = read_counted(self.data, self.bit >> 3)
        self.bit = 8 * end
        return content

    def finish(self) -> None:
        self.align()
        if left := len(self.data) - (self.bit >> 3):
            raise other_schema(f"{left} bytes are left over")


def read_counted(data: bytes, at: int, unbroken: bool = False) -> tuple[bytes, int]:
    """Read octets that follow their length, and give the position after them.

    From 16 KiB on, X.691 cuts the octets into fragments. srsRAN writes the first fragment's marker, a 16-bit
    remainder and then all the octets: that is the `unbroken` form.
    """
    fragments = []
    while True:
        if at >= len(data):
            raise cut_off()
        first = data[at]
        if first < TWO_OCTET_LENGTH:
            start, count = at + 1, first
        elif first < FRAGMENT_LENGTH:
            start, count = at + 2, int.from_bytes(data[at : at + 2]) & 0x3FFF
        elif not 1 <= first - FRAGMENT_LENGTH <= MAX_FRAGMENTS:
            raise other_schema(f"byte {at} is not a length")
        elif unbroken:
            start, count = at + 3, (first - FRAGMENT_LENGTH) * FRAGMENT + int.from_bytes(data[at + 1 : at + 3])
        else:
            start, count = at + 1, (first - FRAGMENT_LENGTH) * FRAGMENT
        at = start + count
        if at > len(data):
            raise cut_off(f"{count} bytes are announced and {max(len(data) - start, 0)} follow")
        fragments.append(data[start:at])
        if first < FRAGMENT_LENGTH or unbroken:
            return b"".join(fragments), at


def in_either_length_form(read: Callable[[bytes, bool], T], data: bytes) -> T:
    """Call `read` for X.691's long lengths and, if that fails, for srsRAN's."""
    try:
        return read(data, False)
    except DecodeError as standard_error:
        if len(data) < FRAGMENT:
            raise
        try:
            return read(data, True)
        except DecodeError as error:
            # A long message that is cut off fails in both forms, and the wrong form fails for an arbitrary reason.
            raise min(standard_error, error, key=lambda failure: failure.reason != Refusal.CUT_OFF) from None


def counted(content: bytes) -> bytes:
    """Octets after their length, in fragments if need be."""
    parts = []
    while len(content) >= FRAGMENT:
        blocks = min(len(content) // FRAGMENT, MAX_FRAGMENTS)
        parts += [bytes([FRAGMENT_LENGTH + blocks]), content[: blocks * FRAGMENT]]
        content = content[blocks * FRAGMENT :]
    return b"".join([*parts, _short_length(len(content)), content])


class BitWriter:
    __slots__ = ("_octets", "_pending", "_pending_bits")

    def __init__(self) -> None:
        self._octets = bytearray()
        self._pending = 0
        self._pending_bits = 0

    def bits(self, value: int, count: int) -> None:
        self._pending = self._pending << count | value
        self._pending_bits += count

    def octets(self, content: bytes) -> None:
        padding = -self._pending_bits & 7
        self._octets += (self._pending << padding).to_bytes((self._pending_bits + padding) >> 3) + content
        self._pending = self._pending_bits = 0

    def whole(self, value: int, low: int, high: int) -> None:
        if not low <= value <= high:
            raise ValueError(f"{value} is outside {low}..{high}")
        span, offset = high - low, value - low
        if span < 0xFF:
            self.bits(offset, span.bit_length())
        elif span <= 0xFFFF:
            self.octets(offset.to_bytes(_octet_count(span)))
        else:
            self.whole(_octet_count(offset), 1, _octet_count(span))
            self.octets(offset.to_bytes(_octet_count(offset)))

    def small(self, value: int) -> None:
        self.bits(value, 7)

    def length(self, count: int) -> None:
        self.octets(_short_length(count))

    def finish(self) -> bytes:
        self.octets(b"")
        return bytes(self._octets)


def signed_octets(value: int) -> bytes:
    return value.to_bytes((value if value >= 0 else ~value).bit_length() // 8 + 1, signed=True)


def _octet_count(value: int) -> int:
    return (value.bit_length() + 7) // 8 or 1


def _short_length(count: int) -> bytes:
    if count >= FRAGMENT:
        raise ValueError(f"a list of {count} items needs fragments")
    return bytes([count]) if count < TWO_OCTET_LENGTH else (TWO_OCTET_LENGTH << 8 | count).to_bytes(2)
