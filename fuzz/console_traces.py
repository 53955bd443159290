"""Fuzz the readers of console traces and stack logs: `python fuzz/console_traces.py -max_total_time=600`."""

import sys
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["xapp.sources"]):
    from xapp.errors import InputError
    from xapp.sources.formats import read_file
    from xapp.sources.input_file import InputFile
    from xapp.sources.notes import Notes
    from xapp.sources.options import ReadOptions

SAMPLES = [path.read_bytes() for path in sorted((Path(__file__).parents[1] / "tests/sources/samples").iterdir())]
LONGEST_INSERT = 12


def edited_sample(data: bytes) -> bytes:
    """Random bytes never make a header, so they serve as a list of edits to a real sample."""
    edits = atheris.FuzzedDataProvider(data)
    text = bytearray(edits.PickValueInList(SAMPLES))
    while edits.remaining_bytes():
        at = edits.ConsumeIntInRange(0, len(text))
        end = at + edits.ConsumeIntInRange(0, LONGEST_INSERT)
        text[at:end] = edits.ConsumeBytes(edits.ConsumeIntInRange(0, LONGEST_INSERT))
    return bytes(text)


def check(data: bytes) -> None:
    try:
        _, batches = read_file(InputFile.of_bytes(edited_sample(data), Notes()), ReadOptions())
        for rows in batches:
            reports = rows.reports
            assert np.isfinite(reports.time).all()
            assert len(reports.time) == len(reports.cell) == len(reports.ue) == len(reports.values)
            assert all(isinstance(name, str) for name in (*reports.cell, *reports.ue))
    except InputError:
        pass


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
