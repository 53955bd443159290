"""Complex samples from a GNU Radio ZMQ PUB Sink or ZMQ PUSH Sink."""

import logging
import struct
from collections.abc import Generator

import numpy as np
import zmq

from xapp.errors import InputError
from xapp.spectrum.iq.stream import Chunk, check_values
from xapp.spectrum.tuning import Tuning

log = logging.getLogger(__name__)

_TAG_HEADER = struct.Struct("<HBQQ")  # magic, version, offset of the first item, number of tags
_MAGIC_AND_VERSION = b"\xf0\x5f\x01"
_MAX_TAGS = 1 << 16
_TAGGED_MESSAGES_TO_GIVE_UP = 1000
_MAX_MESSAGE_BYTES = 64 << 20
_POLL_MS = 200
_POLLS_TO_WARN = 25
_REMEDY = "set the sink's type to complex"


def receive_gnuradio(address: str, tuning: Tuning, *, pull: bool = False) -> Generator[Chunk | None, None, None]:
    """Lost messages and the radio's overflows show as gaps only if the sink's Pass Tags is on."""
    with zmq.Context() as context, context.socket(zmq.PULL if pull else zmq.SUB) as socket:
        socket.linger, socket.maxmsgsize = 0, _MAX_MESSAGE_BYTES
        if not pull:
            socket.subscribe(b"")
        try:
            socket.connect(address)
        except zmq.ZMQError as error:
            raise InputError(f"cannot connect to {address}: {error.strerror}. Write tcp://host:port") from error
        position, expected_offset, tagged, silent_polls, after_gap = 0, None, 0, 0, False
        while True:
            if not socket.poll(_POLL_MS):
                silent_polls, after_gap = silent_polls + 1, position > 0
                if silent_polls == _POLLS_TO_WARN:
                    log.warning(
                        "no samples from %s: is the flowgraph running, with a %s sink?",
                        address,
                        "PUSH" if pull else "PUB",
                    )
                yield None
                continue
            silent_polls = 0
            offset, tags, payload = _split(socket.recv_multipart()[-1])  # a topic key comes as a part of its own
            # A USRP source tags only its start, a retune and an overflow. Leaving the message out makes each a gap.
            tagged = tagged + 1 if tags else 0
            if tagged == _TAGGED_MESSAGES_TO_GIVE_UP:
                raise InputError(f"every message from {address} carries tags: put a Tag Gate before the sink")
            if tags:
                continue
            if len(payload) % 8:
                raise InputError(f"{address} sent {len(payload)} bytes, which is no whole number of samples: {_REMEDY}")
            values = np.frombuffer(payload if offset is None else bytes(payload), np.float32)  # realigned
            check_values(values, address, _REMEDY)
            if offset is not None and expected_offset is not None and offset != expected_offset:
                position, after_gap = position + max(offset - expected_offset, 0), True
            yield Chunk(tuning, position, values.view(np.complex64), after_gap)
            position, after_gap = position + len(values) // 2, False
            expected_offset = None if offset is None else offset + len(values) // 2


def _split(message: bytes) -> tuple[int | None, int, memoryview]:
    """The item offset, the number of tags, and what follows the header."""
    if message.startswith(_MAGIC_AND_VERSION) and len(message) >= _TAG_HEADER.size:
        _, _, offset, tags = _TAG_HEADER.unpack_from(message)
        if tags < _MAX_TAGS:
            return offset, tags, memoryview(message)[_TAG_HEADER.size :]
    return None, 0, memoryview(message)
