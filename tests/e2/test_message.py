import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xapp.e2.bits import FRAGMENT, counted, read_counted
from xapp.e2.columns import Column
from xapp.e2.encoder import encode_cell_message, encode_ue_message
from xapp.e2.envelope import MAX_PDU_BYTES, Envelope, decode_envelope, encode_envelope
from xapp.e2.errors import DecodeError
from xapp.e2.message import MAX_RECORDS, MAX_UES, MessageDecoder

COLUMNS = tuple(Column(f"DRB.Measurement{index}") for index in range(14))


def ue_message(ues, seed=0):
    values = np.random.default_rng(seed).normal(0, 1000, (len(ues), len(COLUMNS)))
    values[values > 1000] = np.nan
    values[:, ::2] = np.abs(values[:, ::2]).round()
    return encode_ue_message(COLUMNS, ues, values, 1000), values


def one_real(content):
    return bytes.fromhex("000000000120") + bytes([len(content) // 2]) + bytes.fromhex(content)


def refusal(decode, data):
    with pytest.raises(DecodeError) as caught:
        decode(data)
    return caught.value.reason


@pytest.mark.parametrize("count", [1, 32, 60, 256, 1000])
def test_a_message_of_any_size_comes_back_exactly(count):
    message, values = ue_message(range(count))
    (block,) = MessageDecoder().decode(decode_envelope(encode_envelope(Envelope(b"\0", message))).message)
    assert (block.columns, list(block.ues)) == (COLUMNS, [str(ue) for ue in range(count)])
    np.testing.assert_array_equal(block.values, values)


@given(st.lists(st.floats(), min_size=1, max_size=10))
def test_every_double_comes_back_exactly(values):
    (block,) = MessageDecoder().decode(encode_cell_message(COLUMNS[: len(values)], values, 100))
    np.testing.assert_array_equal(block.values[0], values)


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("", 0),
        ("80000069", 105),
        ("c0ff07", -3.5),
        ("900103", 24),
        ("a4ff03", 0.375),
        ("827fffff01", math.inf),
        ("41", -math.inf),
    ],
)
def test_forms_of_a_real(content, value):
    assert MessageDecoder().decode(one_real(content))[0].values.item() == value


@pytest.mark.parametrize("content", ["03312e4530", "b00001", "8000", "44", "4000"])
def test_a_real_that_we_cannot_read_is_refused(content):
    assert refusal(MessageDecoder().decode, one_real(content)) == "other_schema"


def test_extensions_of_a_later_version_are_skipped():
    # A record with the integer 7 and a value of an unknown kind, then an unknown addition to the record.
    (block,) = MessageDecoder().decode(bytes.fromhex("000000 8002 0007 8502abcd 0101ff"))
    np.testing.assert_array_equal(block.values, [[7, np.nan]])


@pytest.mark.parametrize("size", [0, 127, 128, FRAGMENT - 1, FRAGMENT, FRAGMENT + 1, 4 * FRAGMENT, 5 * FRAGMENT + 200])
def test_lengths_at_their_boundaries(size):
    content = np.random.default_rng(size).bytes(size)
    assert read_counted(counted(content), 0) == (content, len(counted(content)))


def test_srsran_form_of_a_long_length():
    message, values = ue_message(range(60))
    body, _ = read_counted(message, 2)
    unbroken = message[:2] + b"\xc1" + (len(body) - FRAGMENT).to_bytes(2) + body
    np.testing.assert_array_equal(MessageDecoder().decode(unbroken)[0].values, values)
    assert refusal(MessageDecoder().decode, unbroken[:-100]) == "cut_off"


def test_ues_that_come_and_go_are_not_confused_and_not_hoarded():
    decoder, rng = MessageDecoder(), np.random.default_rng(1)
    for seed in range(150):
        ues = rng.permutation(range(4 * seed, 4 * seed + 12))[:8].tolist()
        message, values = ue_message(ues, seed)
        (block,) = decoder.decode(message)
        assert list(block.ues) == [str(ue) for ue in ues]
        np.testing.assert_array_equal(block.values, values)
    assert len(decoder._spans.table) < 100


def test_a_name_that_changes_in_one_letter_is_noticed():
    decoder, (message, _) = MessageDecoder(), ue_message([1])
    decoder.decode(message)
    assert decoder.decode(message.replace(b"Measurement7", b"MeasurementX"))[0].columns[7].name == "DRB.MeasurementX"


@given(st.data())
def test_bug_report_13_damage_is_refused_or_read_the_same_with_and_without_memory(data):
    message, _ = ue_message([1, 2, 300])
    warm, damaged = MessageDecoder(), bytearray(message)
    warm.decode(message)
    for place in data.draw(st.lists(st.integers(0, len(message) - 1), min_size=1, max_size=3)):
        damaged[place] ^= data.draw(st.integers(1, 255))
    results = []
    for decoder in (warm, MessageDecoder()):
        with contextlib.suppress(DecodeError):
            results.append([(b.columns, list(b.ues), b.values.tobytes()) for b in decoder.decode(bytes(damaged))])
    assert not results or results == 2 * results[:1]


def test_every_prefix_of_an_indication_is_called_cut_off():
    pdu = encode_envelope(Envelope(b"\0", ue_message([1, 2])[0]))
    assert {refusal(decode_envelope, pdu[:length]) for length in range(len(pdu))} == {"cut_off"}


def test_bytes_after_the_end_are_refused():
    message = ue_message([1])[0]
    assert refusal(MessageDecoder().decode, message + b"\0") == "other_schema"
    assert refusal(MessageDecoder().decode, one_real("") + b"\0") == "other_schema"
    assert refusal(decode_envelope, encode_envelope(Envelope(b"\0", message)) + b"\0") == "other_schema"


def test_input_past_the_limits_is_refused():
    assert refusal(decode_envelope, b"\x00\x05" + bytes(MAX_PDU_BYTES)) == "too_large"
    assert refusal(MessageDecoder().decode, b"\x40\x00\x03\x00" + MAX_UES.to_bytes(2)) == "too_large"
    many_records = b"\0" + MAX_RECORDS.to_bytes(2) + b"\x00\x01\x00\x07" * (MAX_RECORDS + 1)
    assert refusal(MessageDecoder().decode, many_records) == "too_large"
