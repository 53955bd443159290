import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xapp.ric.rmr.frames import MAX_FRAME_BYTES, BrokenStream, FrameReader, encode
from xapp.ric.rmr.message import Message

names = st.text("abc_019:.", max_size=32)
int32 = st.integers(-(2**31), 2**31 - 1)
messages = st.builds(
    Message,
    int32,
    st.binary(),
    int32,
    names,
    names.map(str.encode),
    names,
    st.integers(0, 255),
    st.booleans(),
    st.none(),
)


def decode(stream):
    return list(FrameReader().feed(stream))


@pytest.fixture
def captured(shared_data):
    return json.loads((shared_data / "rmr" / "rmr_frames.json").read_text())["frames"]


def test_captured_frames_give_their_recorded_fields(captured):
    assert len(captured) == 11
    for frame in captured:
        fields = frame["decoded"]
        assert decode(bytes.fromhex(frame["hex"])) == [
            Message(
                fields["mtype"],
                bytes.fromhex(fields["payload_hex"]),
                fields["sub_id"],
                fields["meid"],
                fields["xid"].encode(),
                fields["src"],
                call_id=bytes.fromhex(fields["d1_hex"])[0],
                is_call=fields["flags"] == 4,
            )
        ], frame["name"]


def test_we_write_the_bytes_of_a_captured_indication(captured):
    real = bytes.fromhex(captured[0]["hex"])
    ours = encode(decode(real)[0])
    assert (ours[:9], ours[50:]) == (real[:9], real[50:])  # the rest is uninitialised


@given(st.lists(messages, max_size=4), st.integers(1, 700))
def test_messages_survive_any_chunking(sent, chunk_size):
    stream, reader = b"".join(map(encode, sent)), FrameReader()
    chunks = (stream[at : at + chunk_size] for at in range(0, len(stream), chunk_size))
    assert [message for chunk in chunks for message in reader.feed(chunk)] == sent
    assert not reader.mid_frame


@pytest.mark.parametrize(
    ("offset", "value"),
    [(54, 6), (54, 2**32 - 1), (58, 2), (246, 279), (250, 2**32 - 1), (254, 9), (258, 2**31)],
    ids=["long payload", "negative payload", "version", "short header", "trace", "d1", "d2"],
)
def test_a_frame_with_a_wrong_header_is_skipped_and_the_next_is_read(offset, value):
    good = Message(12050, b"hello")
    bad = bytearray(encode(good))
    struct.pack_into(">I", bad, offset, value)
    assert decode(bad + encode(good)) == [None, good]


@pytest.mark.parametrize("length", [0, 329, MAX_FRAME_BYTES + 1, 2**32 - 1])
def test_an_impossible_length_breaks_the_stream_at_once(length):
    with pytest.raises(BrokenStream, match=str(length)):
        decode(struct.pack("<I", length))


@pytest.mark.parametrize("change", [{"meid": "n" * 33}, {"source": "s" * 64}, {"payload": bytes(MAX_FRAME_BYTES)}])
def test_what_does_not_fit_is_refused_rather_than_cut(change):
    with pytest.raises(ValueError, match="RMR"):
        encode(Message(1, **change))
