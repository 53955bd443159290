"""An incident's evidence as one zip archive, which people can open and `jamwatch detect` can replay."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from xapp.errors import InputError
from xapp.kpi import Reports
from xapp.sources.input_file import InputFile
from xapp.sources.tidy import tidy_csv

ZIP_MAGIC = b"PK\x03\x04"
REPORTS = "reports.csv"
CELL_STATE = "cell.state"
MAX_STATE_BYTES = 64 << 20


def pack_evidence(cell_state: bytes | None, reports: Reports, extras: Mapping[str, bytes] | None = None) -> bytes:
    """`cell_state` is the engine's export of the cell from before the first report. A replay starts from it."""
    members = {**(extras or {}), REPORTS: tidy_csv(reports)} | ({CELL_STATE: cell_state} if cell_state else {})
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@contextmanager
def open_evidence(file: InputFile) -> Iterator[tuple[InputFile, bytes | None]]:
    """The table of reports in the archive, and the cell's state before them."""
    try:
        with zipfile.ZipFile(file.raw) as archive:
            if REPORTS not in archive.namelist():
                raise InputError("this is a workbook or zip archive, not an incident's evidence: save the table as CSV")
            state = None
            if CELL_STATE in archive.namelist():
                with archive.open(CELL_STATE) as member:
                    state = member.read(MAX_STATE_BYTES)
            with archive.open(REPORTS) as member:
                yield InputFile(io.BufferedReader(member), file.notes), state  # type: ignore[arg-type]
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"the zip archive is cut off, damaged or encrypted ({error})") from error
