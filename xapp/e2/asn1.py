"""The ASN.1 types that KPM uses. Each reads and writes its own aligned PER.

A SEQUENCE is a dict, a CHOICE a dict with one key, and a BIT STRING a pair of value and length.
Every SEQUENCE, CHOICE and ENUMERATED of KPM is extensible, and unknown extensions are skipped.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from xapp.e2.bits import BitReader, BitWriter, counted, signed_octets
from xapp.e2.errors import other_schema

UNKNOWN_EXTENSION = "unknown-extension"
LARGEST_BOUNDED_LIST = 65535
MAX_UNALIGNED_BITS = 16
MAX_INTEGER_OCTETS = 16


class Type(ABC):
    @abstractmethod
    def read(self, reader: BitReader) -> Any: ...

    @abstractmethod
    def write(self, writer: BitWriter, value: Any) -> None: ...

    def decode(self, data: bytes) -> Any:
        reader = BitReader(data)
        value = self.read(reader)
        reader.finish()
        return value

    def encode(self, value: Any) -> bytes:
        writer = BitWriter()
        self.write(writer, value)
        return writer.finish()


class Counted(Type):
    """Octets after their length: an OCTET STRING of any size, or a value that nothing here interprets."""

    def read(self, reader: BitReader) -> bytes:
        return reader.counted_octets()

    def write(self, writer: BitWriter, value: bytes) -> None:
        writer.octets(counted(value))


class AnyInteger(Type):
    def read(self, reader: BitReader) -> int:
        octets = reader.counted_octets()
        if not 1 <= len(octets) <= MAX_INTEGER_OCTETS:
            raise other_schema(f"an integer of {len(octets)} bytes")
        return int.from_bytes(octets, signed=True)

    def write(self, writer: BitWriter, value: int) -> None:
        writer.octets(counted(signed_octets(value)))


@dataclass(frozen=True)
class Integer(Type):
    low: int
    high: int
    extensible: bool = False

    def read(self, reader: BitReader) -> int:
        if self.extensible and reader.bits(1):
            return AnyInteger().read(reader)
        return reader.whole(self.low, self.high)

    def write(self, writer: BitWriter, value: int) -> None:
        if self.extensible:
            outside = not self.low <= value <= self.high
            writer.bits(outside, 1)
            if outside:
                AnyInteger().write(writer, value)
                return
        writer.whole(value, self.low, self.high)


class Enumerated(Type):
    def __init__(self, *names: str) -> None:
        self._names = names

    def read(self, reader: BitReader) -> str:
        if reader.bits(1):
            return f"{UNKNOWN_EXTENSION}-{reader.small()}"
        return self._names[reader.whole(0, len(self._names) - 1)]

    def write(self, writer: BitWriter, value: str) -> None:
        writer.bits(0, 1)
        writer.whole(self._names.index(value), 0, len(self._names) - 1)


class Bits(Type):
    def __init__(self, shortest: int = 0, longest: int | None = None) -> None:
        """Without arguments, of any length."""
        self._shortest, self._longest = shortest, longest or shortest
        self._aligned = not 0 < self._longest <= MAX_UNALIGNED_BITS

    def read(self, reader: BitReader) -> tuple[int, int]:
        count = reader.whole(self._shortest, self._longest) if self._longest else reader.length()
        if self._aligned:
            reader.align()
        return reader.bits(count), count

    def write(self, writer: BitWriter, value: tuple[int, int]) -> None:
        if self._longest:
            writer.whole(value[1], self._shortest, self._longest)
        else:
            writer.length(value[1])
        if self._aligned:
            writer.octets(b"")
        writer.bits(*value)


class Octets(Type):
    def __init__(self, size: int) -> None:
        self._size, self._bits = size, Bits(8 * size)

    def read(self, reader: BitReader) -> bytes:
        return self._bits.read(reader)[0].to_bytes(self._size)

    def write(self, writer: BitWriter, value: bytes) -> None:
        self._bits.write(writer, (int.from_bytes(value), 8 * self._size))


@dataclass(frozen=True)
class Text(Type):
    """A PrintableString of extensible size. Its alphabet is not enforced: FlexRIC sends `_` and a final NUL."""

    shortest: int
    longest: int

    def read(self, reader: BitReader) -> str:
        count = reader.length() if reader.bits(1) else reader.whole(self.shortest, self.longest)
        return reader.octets(count).decode("latin-1") if count else ""

    def write(self, writer: BitWriter, value: str) -> None:
        writer.bits(0, 1)
        writer.whole(len(value), self.shortest, self.longest)
        if value:
            writer.octets(value.encode("latin-1"))


@dataclass(frozen=True)
class ListOf(Type):
    """A SEQUENCE OF at least one item."""

    item: Type
    longest: int = LARGEST_BOUNDED_LIST

    def read(self, reader: BitReader) -> list[Any]:
        count = reader.whole(1, self.longest) if self.longest <= LARGEST_BOUNDED_LIST else reader.length()
        if not count:
            raise other_schema("an empty list")
        return [self.item.read(reader) for _ in range(count)]

    def write(self, writer: BitWriter, value: list[Any]) -> None:
        if self.longest <= LARGEST_BOUNDED_LIST:
            writer.whole(len(value), 1, self.longest)
        else:
            writer.length(len(value))
        for item in value:
            self.item.write(writer, item)


class Sequence(Type):
    """A field whose name ends in `?` is optional. `additions` follow the extension marker."""

    def __init__(self, fields: Mapping[str, Type], additions: Mapping[str, Type] | None = None) -> None:
        self._fields = [(name.removesuffix("?"), name.endswith("?"), kind) for name, kind in fields.items()]
        self._optional = [name for name, optional, _ in self._fields if optional]
        self._additions = list((additions or {}).items())

    def read(self, reader: BitReader) -> dict[str, Any]:
        flag = 1 << len(self._optional)
        preamble = reader.bits(len(self._optional) + 1)
        extended = preamble & flag
        value = {}
        for name, optional, kind in self._fields:
            if optional:
                flag >>= 1
            if not optional or preamble & flag:
                value[name] = kind.read(reader)
        if extended:
            for index, content in read_additions(reader):
                if index < len(self._additions):
                    name, kind = self._additions[index]
                    value[name] = kind.decode(content)
        return value

    def write(self, writer: BitWriter, value: Mapping[str, Any]) -> None:
        added = [kind.encode(value[name]) for name, kind in self._additions if name in value]
        writer.bits(bool(added), 1)
        for name in self._optional:
            writer.bits(name in value, 1)
        for name, optional, kind in self._fields:
            if not optional or name in value:
                kind.write(writer, value[name])
        if added:
            writer.small(len(self._additions) - 1)
            for name, _ in self._additions:
                writer.bits(name in value, 1)
            writer.octets(b"".join(map(counted, added)))


def read_additions(reader: BitReader) -> list[tuple[int, bytes]]:
    """The extensions at the end of a SEQUENCE, each with its index."""
    present = [index for index in range(reader.small() + 1) if reader.bits(1)]
    return [(index, reader.counted_octets()) for index in present]


class Choice(Type):
    def __init__(self, options: Mapping[str, Type], additions: Mapping[str, Type] | None = None) -> None:
        self._options = list(options.items())
        self._additions = list((additions or {}).items())

    def read(self, reader: BitReader) -> dict[str, Any]:
        if not reader.bits(1):
            name, kind = self._options[reader.whole(0, len(self._options) - 1)]
            return {name: kind.read(reader)}
        index, content = reader.small(), reader.counted_octets()
        if index >= len(self._additions):
            return {UNKNOWN_EXTENSION: content}
        name, kind = self._additions[index]
        return {name: kind.decode(content)}

    def write(self, writer: BitWriter, value: Mapping[str, Any]) -> None:
        ((chosen, content),) = value.items()
        index = [name for name, _ in self._options + self._additions].index(chosen)
        extension = index - len(self._options)
        writer.bits(extension >= 0, 1)
        if extension >= 0:
            writer.small(extension)
            writer.octets(counted(self._additions[extension][1].encode(content)))
        else:
            writer.whole(index, 0, len(self._options) - 1)
            self._options[index][1].write(writer, content)
