"""The E2AP RIC Indication that carries a KPM message. Its IEs are the same from E2AP 1.01 to 3.01."""

from typing import NamedTuple

from xapp.e2.bits import counted, in_either_length_form, read_counted
from xapp.e2.errors import DecodeError, Refusal, cut_off, other_schema

MAX_PDU_BYTES = 1 << 20  # eight times the buffer of the RIC's E2 termination
INITIATING_RIC_INDICATION = b"\x00\x05"
CRITICALITY_REJECT, CRITICALITY_IGNORE = b"\x00", b"\x40"
FUNCTION_IE, ACTION_IE, HEADER_IE, MESSAGE_IE, SEQUENCE_IE, TYPE_IE, REQUEST_IE = 5, 15, 25, 26, 27, 28, 29
TYPE_REPORT = b"\x00"
_PREAMBLE_BYTES = 3  # of the PDU, of its IE list and of each IE


class Envelope(NamedTuple):
    header: bytes
    message: bytes
    requestor_id: int = 0
    instance_id: int = 0  # the subscription, and the `sub_id` of the RMR message
    function_id: int = 0
    action_id: int = 0
    sequence_number: int | None = None


def decode_envelope(pdu: bytes) -> Envelope:
    if len(pdu) > MAX_PDU_BYTES:
        raise DecodeError(Refusal.TOO_LARGE, f"{len(pdu)} bytes, and the limit is {MAX_PDU_BYTES}")
    if not INITIATING_RIC_INDICATION.startswith(pdu[:2]):
        raise DecodeError(Refusal.NOT_AN_INDICATION, f"it begins with {pdu[:2].hex()}, not 0005")
    return in_either_length_form(_read_envelope, pdu)


def read_to_end(data: bytes, at: int, unbroken: bool) -> bytes:
    content, end = read_counted(data, at, unbroken)
    if end < len(data):
        raise other_schema(f"{len(data) - end} bytes are left over")
    return content


def _read_envelope(pdu: bytes, unbroken: bool) -> Envelope:
    body = read_to_end(pdu, _PREAMBLE_BYTES, unbroken)
    if len(body) < _PREAMBLE_BYTES:
        raise cut_off()
    ies = {}
    at = _PREAMBLE_BYTES
    for _ in range(body[1] << 8 | body[2]):
        value, end = read_counted(body, at + _PREAMBLE_BYTES, unbroken)
        ies[body[at] << 8 | body[at + 1]] = value
        at = end
    if at < len(body) and not body[0]:
        raise other_schema(f"{len(body) - at} bytes follow the last IE")
    try:
        request = ies[REQUEST_IE]
        return Envelope(
            read_to_end(ies[HEADER_IE], 0, unbroken),
            read_to_end(ies[MESSAGE_IE], 0, unbroken),
            int.from_bytes(request[1:3]),
            int.from_bytes(request[3:5]),
            int.from_bytes(ies[FUNCTION_IE][:2]),
            int.from_bytes(ies[ACTION_IE][:1]),
            int.from_bytes(ies[SEQUENCE_IE][:2]) if SEQUENCE_IE in ies else None,
        )
    except KeyError as missing:
        raise other_schema(f"the indication lacks IE {missing}") from None


def encode_envelope(envelope: Envelope) -> bytes:
    ies = {
        REQUEST_IE: b"\x00" + envelope.requestor_id.to_bytes(2) + envelope.instance_id.to_bytes(2),
        FUNCTION_IE: envelope.function_id.to_bytes(2),
        ACTION_IE: envelope.action_id.to_bytes(1),
        SEQUENCE_IE: b"" if envelope.sequence_number is None else envelope.sequence_number.to_bytes(2),
        TYPE_IE: TYPE_REPORT,
        HEADER_IE: counted(envelope.header),
        MESSAGE_IE: counted(envelope.message),
    }
    fields = [number.to_bytes(2) + CRITICALITY_REJECT + counted(value) for number, value in ies.items() if value]
    body = b"".join([b"\x00", len(fields).to_bytes(2), *fields])
    return INITIATING_RIC_INDICATION + CRITICALITY_IGNORE + counted(body)
