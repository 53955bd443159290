"""Fuzz the E2AP and KPM parsers: `python fuzz/aper.py -max_total_time=600`.

The value loop runs as plain Python, so that the fuzzer sees its branches and a read outside an array raises.
With NUMBA_DISABLE_JIT=0 it runs compiled, with bounds checks.
"""

import contextlib
import os
import sys
import warnings
from collections.abc import Callable

import atheris

os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
os.environ["NUMBA_BOUNDSCHECK"] = "1"
IS_COMPILED = os.environ["NUMBA_DISABLE_JIT"] == "0"
if IS_COMPILED:
    import tempfile

    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp()  # the usual cache holds code without the checks
warnings.filterwarnings("ignore", "overflow encountered in ldexp")

with atheris.instrument_imports(include=["xapp.e2"], exclude=["xapp.e2.records"] if IS_COMPILED else []):
    from xapp.e2.columns import Column
    from xapp.e2.encoder import encode_cell_message, encode_ue_message
    from xapp.e2.envelope import Envelope, encode_envelope
    from xapp.e2.errors import DecodeError
    from xapp.e2.function import KpmFunction, decode_function, encode_function
    from xapp.e2.header import decode_header, encode_header
    from xapp.e2.listing import rows_of
    from xapp.e2.message import MessageDecoder

from xapp.sources.kpm import KpmNode  # noqa: E402
from xapp.sources.kpm_profile import load_profiles  # noqa: E402

COLUMNS = (Column("DRB.UEThpDl"), Column("CARR.PDSCHMCSDist", (("distBinZ", 0),)), Column("TB.TotNbrDl"))
VALUES = [-1.25, 70000, float("nan")]
MESSAGES = [
    encode_cell_message(COLUMNS, VALUES, 100),
    encode_ue_message(COLUMNS, [1, 300], [VALUES, VALUES[::-1]], 1000),
    # Format 2: one measurement, and a value for each of two UEs.
    bytes.fromhex("2800000002000200050000 40504452422e5545546870446c 0000 04000000 0001 080001 080002 0063"),
]
PROFILES = load_profiles()
EXPERIENCED = MessageDecoder()
NODES = [KpmNode("gnb", PROFILES), KpmNode("gnb", PROFILES["oai-mcs"])]


def listed(decoder: MessageDecoder, message: bytes) -> list[object] | None:
    try:
        return [row for block in decoder.decode(message) for row in rows_of(block, details=True)]
    except DecodeError:
        return None


def check_message(message: bytes) -> None:
    rows = listed(MessageDecoder(), message)
    assert listed(EXPERIENCED, message) == rows, "what the decoder remembers changed its result"
    if rows:
        check_indication(encode_envelope(Envelope(b"\0", message)))


def check_indication(pdu: bytes) -> None:
    for node in NODES:
        node.read(pdu, 0)


TARGETS: list[tuple[Callable[[bytes], object], bytes]] = [
    *((check_message, message) for message in MESSAGES),
    (check_indication, encode_envelope(Envelope(encode_header(0), MESSAGES[1]))),
    (decode_header, encode_header(0)),
    (decode_function, encode_function(KpmFunction("1.2", {1: ("A",), 4: ("B", "C")}))),
]


def check(data: bytes) -> None:
    if not data:
        return
    parse, valid = TARGETS[data[0] % len(TARGETS)]
    # Random bytes rarely get past the first checks, so they also serve as a list of edits to a valid input.
    edited = bytearray(valid)
    for at in range(1, len(data) - 1, 2):
        edited[data[at] % len(edited)] = data[at + 1]
    for candidate in (data[1:], bytes(edited)):
        with contextlib.suppress(DecodeError):
            parse(candidate)


if __name__ == "__main__":
    assert all(listed(EXPERIENCED, message) for message in MESSAGES)
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
