"""Fuzz the RMR frame reader: `python fuzz/rmr_frames.py -max_total_time=600`."""

import sys

import atheris

with atheris.instrument_imports(include=["xapp.ric.rmr"]):
    from xapp.ric.rmr.frames import BrokenStream, FrameReader, encode
    from xapp.ric.rmr.message import Message

VALID = encode(Message(12050, b"payload", sub_id=7, meid="gnb_1", xid=b"42", source="e2term:38000")) * 2


def read(stream: bytes, chunk_size: int) -> list[Message | str | None]:
    reader = FrameReader()
    results: list[Message | str | None] = []
    try:
        for at in range(0, len(stream), chunk_size):
            results.extend(reader.feed(stream[at : at + chunk_size]))
    except BrokenStream:
        results.append("broken")
    return results


def check(data: bytes) -> None:
    if not data:
        return
    # Random bytes rarely make a header, so they also serve as a list of edits to two valid frames.
    edited = bytearray(VALID)
    for at in range(1, len(data) - 2, 3):
        edited[int.from_bytes(data[at : at + 2], "big") % len(edited)] = data[at + 2]
    for stream in (data, bytes(edited)):
        whole = read(stream, len(stream))
        assert read(stream, data[0] + 1) == whole
        assert sum(len(message.payload) for message in whole if isinstance(message, Message)) <= len(stream)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
