"""KPM decoding beside asn1tools, or pycrate where that fails, in one run.

    python benchmarks/decode.py [folder with the ASN.1 modules]

Every message has other values: 7 integers and 7 single-precision REALs for each UE, as srsRAN sends them. Ours
decodes the whole RIC Indication; the library gets only the KPM message. O-RAN's modules cannot be shipped here, so
without a folder the library compiles `kpm_subset.asn`, which gives the same bytes for these messages.
"""

import importlib.util
import json
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import asn1tools
import numpy as np

from xapp.e2.bits import FRAGMENT
from xapp.e2.columns import Column
from xapp.e2.encoder import encode_ue_message
from xapp.e2.envelope import Envelope, decode_envelope, encode_envelope
from xapp.e2.header import encode_header
from xapp.e2.message import MessageDecoder

SUBSET = Path(__file__).with_name("kpm_subset.asn")
PUBLISHED = "e2sm-kpm-v03.00.asn"
MESSAGE_TYPE = "E2SM-KPM-IndicationMessage"
NAMES = (
    *("RRU.PrbAvailDl", "RRU.PrbAvailUl", "RRU.PrbUsedDl", "RRU.PrbUsedUl", "RRU.PrbTotDl", "RRU.PrbTotUl"),
    *("DRB.RlcPacketDropRateDl", "DRB.RlcSduDelayDl", "DRB.UEThpDl", "DRB.UEThpUl", "DRB.AirIfDelayUl"),
    *("DRB.RlcDelayUl", "DRB.RlcSduTransmittedVolumeDL", "DRB.RlcSduTransmittedVolumeUL"),
)
ROUNDS = 5

Rows = list[list[float]]


def indications(ues: int, count: int, seed: int = 0) -> list[bytes]:
    rng, columns, pdus = np.random.default_rng(seed), tuple(map(Column, NAMES)), []
    for _ in range(count):
        values = rng.uniform(1, 10_000, (ues, len(NAMES))).astype(np.float32).astype(float)
        values[:, :7] = values[:, :7].round()
        pdus.append(encode_envelope(Envelope(encode_header(0), encode_ue_message(columns, range(ues), values, 1000))))
    return pdus


def stock_decoder(message_bytes: int, schema: Path = SUBSET) -> Callable[[bytes], Rows]:
    """The usual way from a KPM message to a row of values for each UE. asn1tools fails from 16 KiB on."""
    if message_bytes < FRAGMENT:
        compiled = asn1tools.compile_files([str(schema)], "per")
        return lambda message: _rows(compiled.decode(MESSAGE_TYPE, message))
    message_type = _pycrate_type(schema)

    def decode(message: bytes) -> Rows:
        message_type.from_aper(message)
        return _rows(message_type.get_val())

    return decode


def _pycrate_type(schema: Path) -> Any:
    from pycrate_asn1c.asnproc import GLOBAL, PycrateGenerator, compile_text, generate_modules

    GLOBAL.clear()
    compile_text(schema.read_text())
    with tempfile.TemporaryDirectory() as folder:
        generate_modules(PycrateGenerator, path := f"{folder}/kpm.py")
        spec = importlib.util.spec_from_file_location("kpm", path)
        assert spec and spec.loader
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.E2SM_KPM_IEs.E2SM_KPM_IndicationMessage


def _rows(message: dict[str, Any]) -> Rows:
    """pycrate gives a REAL as mantissa, base and exponent."""
    reports = message["indicationMessage-formats"][1]["ueMeasReportList"]
    records = [report["measReport"]["measData"][0]["measRecord"] for report in reports]
    return [
        [value[0] * value[1] ** value[2] if isinstance(value, tuple) else value for _, value in row] for row in records
    ]


def _seconds_each(decode: Callable[[bytes], object], messages: Sequence[bytes]) -> float:
    started = time.perf_counter()
    for message in messages:
        decode(message)
    return (time.perf_counter() - started) / len(messages)


def decode_speed(ues: int = 32, schema: Path = SUBSET) -> dict[str, float]:
    pdus, decoder = indications(ues, max(20, 6400 // ues)), MessageDecoder()
    messages = [decode_envelope(pdu).message for pdu in pdus[: max(2, 256 // ues)]]
    stock = stock_decoder(len(messages[0]), schema)

    def ours(pdu: bytes) -> Any:
        return decoder.decode(decode_envelope(pdu).message)[0].values

    assert ours(pdus[0]).tolist() == stock(messages[0]), "the decoders disagree"
    rounds = [(_seconds_each(ours, pdus), _seconds_each(stock, messages)) for _ in range(ROUNDS)]
    ours_s, stock_s = map(median, zip(*rounds, strict=True))
    return {
        "ues": ues,
        "ours_us": round(ours_s * 1e6, 1),
        "stock_us": round(stock_s * 1e6),
        "decode_ratio": round(stock_s / ours_s),
    }


if __name__ == "__main__":
    for ue_count in (1, 256, 32):
        print(json.dumps(decode_speed(ue_count, Path(sys.argv[1]) / PUBLISHED if len(sys.argv) > 1 else SUBSET)))
