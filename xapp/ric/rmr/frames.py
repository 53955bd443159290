"""RMR's wire format (version 3, as librmr 4.9 writes it): bytes in, messages out, no I/O.

A frame is a 50-byte transport header, a 280-byte message header, three variable areas (trace, d1, d2) and the
payload. The stream has no synchronisation mark, so a frame with a bad header can be skipped, but nothing after an
impossible frame length can be trusted.
"""

import struct
from collections.abc import Iterator
from typing import Any

from xapp.ric.rmr.message import Message

MAX_FRAME_BYTES = 4 << 20  # the protocol has no limit; the E2 termination sends at most 128 KiB
VERSION = 3
TRANSPORT_HEADER_BYTES = 50
MESSAGE_HEADER_BYTES = 280
HEADERS_BYTES = TRANSPORT_HEADER_BYTES + MESSAGE_HEADER_BYTES
NAME_BYTES = 32  # of `xid` and `meid`
SOURCE_BYTES = 64
D1_BYTES = 4  # always sent: librmr writes there when it reuses a received buffer
CALL_FLAG = 0x04

# The frame length and the flags are in the sender's byte order, which is little-endian wherever the RIC runs.
_LENGTH = struct.Struct("<I")
_TRANSPORT_HEADER_REST = struct.Struct(">Ic41x")
# type, payload length, version, xid, src, meid, low byte of the flags, four area lengths, sub_id, srcip
_MESSAGE_HEADER = struct.Struct(">iII32s32x64s32s20xB3xIIIIi64s")


class BrokenStream(ValueError):
    """A frame length is impossible, so the connection must be closed."""


def encode(message: Message) -> bytes:
    meid, source = message.meid.encode(), message.source.encode()
    length = HEADERS_BYTES + D1_BYTES + len(message.payload)
    if len(meid) > NAME_BYTES or len(message.xid) > NAME_BYTES or len(source) >= SOURCE_BYTES:
        raise ValueError(f"RMR carries a node name or xid of {NAME_BYTES} bytes and a source of {SOURCE_BYTES - 1}")
    if length > MAX_FRAME_BYTES:
        raise ValueError(f"an RMR frame of {length} bytes is over the limit of {MAX_FRAME_BYTES}")
    flags = CALL_FLAG if message.is_call else 0
    areas = (MESSAGE_HEADER_BYTES, 0, D1_BYTES, 0)
    header = _MESSAGE_HEADER.pack(
        message.type, len(message.payload), VERSION, message.xid, source, meid, flags, *areas, message.sub_id, source
    )
    d1 = message.call_id.to_bytes(D1_BYTES, "little")
    return b"".join((_LENGTH.pack(length), _TRANSPORT_HEADER_REST.pack(length, b"$"), header, d1, message.payload))


class FrameReader:
    """Reassembles the frames of one connection. It holds at most one frame and one chunk."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes, return_path: Any = None) -> Iterator[Message | None]:
        """The messages that `chunk` completes, with None for each frame whose header is wrong."""
        buffer = self._buffer
        buffer += chunk
        while len(buffer) >= _LENGTH.size:
            # Like librmr, trust the first length: its big-endian copy and the marker are absent before release 4.
            (length,) = _LENGTH.unpack_from(buffer)
            if not HEADERS_BYTES <= length <= MAX_FRAME_BYTES:
                buffer.clear()
                raise BrokenStream(f"an RMR frame cannot be {length} bytes long")
            if len(buffer) < length:
                return
            message = _decode(buffer, length, return_path)
            del buffer[:length]
            yield message

    @property
    def mid_frame(self) -> bool:
        return bool(self._buffer)


def _decode(frame: bytearray, length: int, return_path: Any) -> Message | None:
    fields = _MESSAGE_HEADER.unpack_from(frame, TRANSPORT_HEADER_BYTES)
    type_, size, version, xid, source, meid, flags, header_size, trace_size, d1_size, d2_size, sub_id, _ = fields
    d1_at = TRANSPORT_HEADER_BYTES + header_size + trace_size
    payload_at = d1_at + d1_size + d2_size
    if version != VERSION or header_size < MESSAGE_HEADER_BYTES or payload_at + size > length:
        return None
    return Message(
        type_,
        bytes(frame[payload_at : payload_at + size]),
        sub_id,
        text_of(meid),
        xid.rstrip(b"\0"),
        text_of(source),
        frame[d1_at] if d1_size else 0,
        bool(flags & CALL_FLAG),
        return_path,
    )


def text_of(field: bytes) -> str:
    """A C string. What follows its NUL is leftover memory."""
    return field.partition(b"\0")[0].decode(errors="replace")
