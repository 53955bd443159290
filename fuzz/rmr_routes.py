"""Fuzz the route table parser: `python fuzz/rmr_routes.py -max_total_time=600`."""

import sys

import atheris

with atheris.instrument_imports(include=["xapp.ric.rmr"]):
    from xapp.ric.rmr.message import Message
    from xapp.ric.rmr.routes import RouteTable, split_endpoint

# Bytes from 128 up stand for whole words, so that mutation reaches real records at once.
WORDS = (
    *("\nnewrt|", "\nupdatert|", "\nmeid_map|", "start", "end", "\nmse|", "\nrte|", "\ndel|", "\nmme_ar|"),
    *(
        "\nmme_del|",
        "1|",
        "-1|",
        "1,me:1|",
        "%meid",
        "host:4560",
        "me:1",
        "[::1]:9",
        "gnb",
        "|",
        ";",
        ",",
        " #",
        "²",
        "٣",
    ),
)
PROBES = (Message(1), Message(1, sub_id=1, meid="gnb"))


def check(data: bytes) -> None:
    text = "".join(WORDS[byte % len(WORDS)] if byte >= 128 else chr(byte) for byte in data)
    table = RouteTable({"me:1"})
    for message in (text, f"newrt|start\n{text}\nnewrt|end", text):
        assert all(answer.startswith(("OK ", "ERR ")) for answer in table.feed(message))
        for probe in PROBES:
            for target in table.targets(probe):
                split_endpoint(target)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
