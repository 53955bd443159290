import json
import math

import pytest
from typer.testing import CliRunner

from xapp.cli import app
from xapp.e2.columns import Column
from xapp.e2.encoder import encode_cell_message, encode_ue_message
from xapp.e2.envelope import Envelope, encode_envelope
from xapp.e2.function import KpmFunction, encode_function
from xapp.e2.header import encode_header
from xapp.errors import InputError

COLUMNS = (Column("DRB.UEThpDl"), Column("CARR.WBCQIDist", (("distBinX", 0),)))
ROWS = [
    {"ue": "7", "values": {"DRB.UEThpDl": -1.5, "CARR.WBCQIDist[distBinX=0]": 3}},
    {"ue": "8", "values": {"DRB.UEThpDl": None, "CARR.WBCQIDist[distBinX=0]": None}},
]


def indication(message):
    return encode_envelope(Envelope(encode_header(0), message, instance_id=9))


GOOD = indication(encode_ue_message(COLUMNS, [7, 8], [[-1.5, 3], [math.nan, math.inf]], 100))


@pytest.fixture
def decode(tmp_path):
    def run(content, *options):
        (tmp_path / "in.hex").write_bytes(content.encode() if isinstance(content, str) else content)
        result = CliRunner().invoke(app, ["decode", str(tmp_path / "in.hex"), *options], catch_exceptions=False)
        return [json.loads(line) for line in result.stdout.splitlines()], result.stderr

    return run


@pytest.mark.parametrize(
    "text",
    [
        GOOD.hex(),
        f"\ufeff# a capture\r\n\r\n0x{GOOD.hex().upper()}\r\n",
        GOOD.hex(" "),
        GOOD.hex(":"),
        f'"{GOOD.hex()}"',
    ],
)
def test_hex_as_people_save_it(decode, text):
    assert decode(text) == (ROWS, "")


def test_standard_input_is_read_as_a_file_is():
    result = CliRunner().invoke(app, ["decode", "-"], input=f"\ufeff{GOOD.hex()}\r\n".encode())
    assert list(map(json.loads, result.stdout.splitlines())) == ROWS


def test_bad_lines_are_named_counted_and_survived(decode):
    rows, errors = decode("\n".join([GOOD.hex()[:-8], "hello", indication(b"\x10\xa0\x00\x20\x31").hex(), GOOD.hex()]))
    assert rows == ROWS
    assert "line 1: cut off" in errors
    assert "line 2: not hex" in errors
    assert "1 decoded, 3 refused" in errors


def test_values_without_a_name_of_their_own_are_all_printed(decode):
    twice = encode_cell_message((Column("A"), Column("A"), Column("B")), [1, 2, 3], 100)
    rows, _ = decode(f"{twice.hex()}\n000000000200070008", "--kind", "message")
    assert rows == [{"ue": None, "values": {"A#1": 1, "A#2": 2, "B": 3}}, {"ue": None, "values": {"#1": 7, "#2": 8}}]


def test_details_and_other_kinds(decode):
    (first, _), _ = decode(GOOD.hex(), "--details")
    assert (first["line"], first["subscription"], first["period_ms"]) == (1, 9, 100)
    function = encode_function(KpmFunction("1.2", {4: ("DRB.UEThpDl",)}))
    assert decode(function.hex(), "--kind", "function")[0] == [{"oid": "1.2", "styles": {"4": ["DRB.UEThpDl"]}}]
    assert decode("00e6b0f4b7", "--kind", "header")[0][0]["stamp"] == "e6b0f4b7"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "it is empty"), ("0008", "1 not an indication"), (GOOD, "not UTF-8"), ("0" * 5_000_000, "longer than any")],
    ids=["empty", "other", "binary", "endless"],
)
def test_a_file_of_no_use_names_the_cause(decode, content, cause):
    with pytest.raises(InputError, match=cause):
        decode(content)
