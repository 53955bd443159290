"""The KPM indication header. Detection never depends on it: stacks disagree on what its time stamp means."""

from dataclasses import dataclass
from typing import Any

from xapp.e2.asn1 import Choice, Octets, Sequence, Text
from xapp.e2.errors import DecodeError, other_schema

NTP_TO_UNIX_S = 2_208_988_800
_FORMAT_1 = "indicationHeader-Format1"


def _header(stamp_octets: int) -> Sequence:
    fields = {
        "colletStartTime": Octets(stamp_octets),  # the standard's spelling
        "fileFormatversion?": Text(0, 15),
        "senderName?": Text(0, 400),
        "senderType?": Text(0, 8),
        "vendorName?": Text(0, 32),
    }
    return Sequence({"indicationHeader-formats": Choice({_FORMAT_1: Sequence(fields)})})


_VERSION_3, _VERSION_2 = _header(8), _header(4)


@dataclass(frozen=True)
class Header:
    stamp: bytes  # 4 bytes up to KPM 2.03, then 8. NTP or Unix time, in a byte order that depends on the stack
    file_format: str | None = None
    sender_name: str | None = None
    sender_type: str | None = None
    vendor: str | None = None


def decode_header(data: bytes) -> Header:
    """Take whichever width of time stamp consumes the header exactly."""
    try:
        content = _VERSION_2.decode(data)
    except DecodeError:
        content = _VERSION_3.decode(data)
    fields: dict[str, Any] | None = content["indicationHeader-formats"].get(_FORMAT_1)
    if fields is None:
        raise other_schema("an unknown header format")
    return Header(
        fields["colletStartTime"], *map(fields.get, ("fileFormatversion", "senderName", "senderType", "vendorName"))
    )


def encode_header(unix_time: float) -> bytes:
    stamp = int((unix_time + NTP_TO_UNIX_S) * 2**32) % 2**64
    return _VERSION_3.encode({"indicationHeader-formats": {_FORMAT_1: {"colletStartTime": stamp.to_bytes(8)}}})
