"""`jamwatch decode`: see what a node really sends."""

import io
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated, Any

import typer

from xapp.errors import InputError

NAMED_REFUSALS = 20
MAX_LINE_CHARACTERS = 1 << 22


class Kind(StrEnum):
    INDICATION = "indication"
    MESSAGE = "message"
    HEADER = "header"
    FUNCTION = "function"


def register(app: typer.Typer) -> None:
    app.command()(decode)


def decode(
    file: Annotated[str, typer.Argument(help="One hex string a line; - for standard input.", show_default=False)],
    kind: Annotated[
        Kind, typer.Option(help="A whole RIC Indication, its KPM message or header, or a RAN function definition.")
    ] = Kind.INDICATION,
    details: Annotated[bool, typer.Option("--details", help="Add the line, subscription, period and flags.")] = False,
) -> None:
    """Print the measurements in RIC Indications as JSON lines, one for each UE and period."""
    read = _reader(kind, details)
    decoded, refused = 0, Counter[str]()
    for number, line in _lines(file):
        try:
            rows = read(_octets(line))
        except InputError as error:
            refused[getattr(error, "reason", "not_hex")] += 1
            if refused.total() <= NAMED_REFUSALS:
                print(f"line {number}: {error}", file=sys.stderr)
            continue
        decoded += 1
        sys.stdout.writelines(json.dumps({**row, "line": number} if details else row) + "\n" for row in rows)
    causes = ", ".join(f"{count} {reason.replace('_', ' ')}" for reason, count in refused.most_common())
    if not decoded:
        raise InputError(f"nothing in {file} could be decoded ({causes or 'it is empty'})")
    if refused:
        print(f"{decoded} decoded, {refused.total()} refused ({causes})", file=sys.stderr)


def _lines(file: str) -> Iterator[tuple[int, str]]:
    try:
        with io.TextIOWrapper(sys.stdin.buffer if file == "-" else open(file, "rb"), "utf-8-sig") as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(f"line {number} of {file} is longer than any RIC Indication")
                if (text := line.strip()) and not text.startswith("#"):
                    yield number, text
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; it should hold one hex string a line") from None


def _octets(line: str) -> bytes:
    """Hex as logs and Wireshark print it: plain, or with 0x, spaces or colons."""
    try:
        return bytes.fromhex(line.strip("\"'").lower().replace("0x", "").replace(":", ""))
    except ValueError:
        raise InputError(f"not hex, or cut off within a byte: {line[:24]!r}") from None


def _reader(kind: Kind, details: bool) -> Callable[[bytes], Iterable[dict[str, Any]]]:
    from xapp.e2.envelope import decode_envelope
    from xapp.e2.function import decode_function
    from xapp.e2.header import decode_header
    from xapp.e2.listing import rows_of
    from xapp.e2.message import MessageDecoder

    decoder = MessageDecoder()

    def message(data: bytes) -> list[dict[str, Any]]:
        return [row for block in decoder.decode(data) for row in rows_of(block, details)]

    def indication(data: bytes) -> list[dict[str, Any]]:
        envelope = decode_envelope(data)
        rows = message(envelope.message)
        origin = {
            "subscription": envelope.instance_id,
            "function": envelope.function_id,
            "header": envelope.header.hex(),
        }
        return [row | origin for row in rows] if details else rows

    def header(data: bytes) -> list[dict[str, Any]]:
        fields = decode_header(data)
        return [asdict(fields) | {"stamp": fields.stamp.hex()}]

    def function(data: bytes) -> list[dict[str, Any]]:
        return [asdict(decode_function(data))]

    return {Kind.INDICATION: indication, Kind.MESSAGE: message, Kind.HEADER: header, Kind.FUNCTION: function}[kind]
