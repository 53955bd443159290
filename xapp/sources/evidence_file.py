"""An incident's evidence as one zip archive, which people can open and `jamwatch detect` can replay."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from xapp.errors import InputError
from xapp.kpi import Reports, SpectrumVerdict
from xapp.sources.input_file import InputFile
from xapp.sources.tidy import tidy_csv

ZIP_MAGIC = b"PK\x03\x04"
REPORTS = "reports.csv"
CELL_STATE = "cell.state"
VERDICTS = "watchdog-verdicts.json"
MAX_MEMBER_BYTES = 64 << 20

_VERDICTS_BY_CELL = TypeAdapter(dict[str, list[SpectrumVerdict]], config={"ser_json_inf_nan": "constants"})


@dataclass
class Circumstances:
    """What the engine had besides the reports."""

    cell_states: list[bytes] = field(default_factory=list)  # its exports, from before the first report
    verdicts: list[tuple[str, SpectrumVerdict]] = field(default_factory=list)  # each with its cell


def pack_evidence(
    cell_state: bytes | None,
    reports: Reports,
    extras: Mapping[str, bytes] | None = None,
    verdicts: Sequence[SpectrumVerdict] = (),
) -> bytes:
    """The reports and verdicts are of one cell, and `cell_state` is the engine's export of it from before them."""
    members = {**(extras or {}), REPORTS: tidy_csv(reports)} | ({CELL_STATE: cell_state} if cell_state else {})
    if verdicts and len(reports):
        members[VERDICTS] = _VERDICTS_BY_CELL.dump_json({reports.cell[0]: list(verdicts)})
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@contextmanager
def open_evidence(file: InputFile, circumstances: Circumstances) -> Iterator[InputFile]:
    """Yields the archive's table of reports, and adds the rest to `circumstances`."""
    try:
        with zipfile.ZipFile(file.raw) as archive:
            if REPORTS not in archive.namelist():
                raise InputError("this is a workbook or zip archive, not an incident's evidence: save the table as CSV")
            if state := _member(archive, CELL_STATE):
                circumstances.cell_states.append(state)
            for cell, verdicts in _VERDICTS_BY_CELL.validate_json(_member(archive, VERDICTS) or "{}").items():
                circumstances.verdicts += [(cell, verdict) for verdict in verdicts]
            with archive.open(REPORTS) as member:
                yield InputFile(io.BufferedReader(member), file.notes)  # type: ignore[arg-type]
    except ValidationError as error:
        raise InputError(f"{VERDICTS} is damaged: {error.errors()[0]['msg']}") from error
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"the zip archive is cut off, damaged or encrypted ({error})") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes | None:
    if name not in archive.namelist():
        return None
    with archive.open(name) as member:
        return member.read(MAX_MEMBER_BYTES)
