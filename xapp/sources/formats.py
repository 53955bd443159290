"""Recognises a file's format and picks its reader."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import partial

from xapp.errors import InputError
from xapp.sources import journal
from xapp.sources.column_map import ColumnMap, column_key, load_column_map, tidy_map
from xapp.sources.console import read_console
from xapp.sources.input_file import InputFile
from xapp.sources.mapped_table import MappedTable
from xapp.sources.messages import read_messages
from xapp.sources.options import FORMATS, ReadOptions
from xapp.sources.rows import Rows
from xapp.sources.stacks import amarisoft, flexric, oai, srsran, srsran4g
from xapp.sources.tables import PARQUET_MAGIC, CsvTable, likeliest_header, open_table
from xapp.sources.terminal import shown_lines
from xapp.sources.wording import listed, quoted

# Tables are told by their header, in this order: an Amarisoft table has some of the tidy table's names too.
TABLE_FORMATS: dict[str, Callable[[list[str]], ColumnMap | None]] = {
    "amarisoft-csv": amarisoft.table_map,
    "flexric-csv": flexric.UE_TABLE.within,
    "tidy": tidy_map,
}
# The others are told by a mark near their start.
MARKED_FORMATS: dict[str, tuple[re.Pattern[str], Callable[[InputFile, ReadOptions], Iterator[Rows]]]] = {
    "recording": (re.compile(rf"\A{journal.MAGIC.decode()}"), journal.read_journal_reports),
    "srsran4g-json": (re.compile(r'"cell_list"\s*:'), partial(read_messages, srsran4g.JSON)),
    "srsran-json": (re.compile(r'"(?:ue_container|cell_metrics|dl_brate)"\s*:'), partial(read_messages, srsran.JSON)),
    "amarisoft-json": (re.compile(r'"ue_get"|"(?:ran|enb)_ue_id"\s*:'), partial(read_messages, amarisoft.JSON)),
    "srsran-console": (srsran.CONSOLE.header, partial(read_console, srsran.CONSOLE)),
    "srsue-console": (srsran4g.UE_CONSOLE.header, partial(read_console, srsran4g.UE_CONSOLE)),
    "amarisoft-console": (amarisoft.CONSOLE.header, partial(read_console, amarisoft.CONSOLE)),
    "oai-stats": (oai.MARKER, oai.read_stats),
}


def read_file(file: InputFile, options: ReadOptions) -> tuple[str, Iterator[Rows]]:
    """The name of the file's format, and its rows."""
    name = options.format
    if name and name not in FORMATS:
        raise InputError(f"unknown format {quoted(name)}. These are known: {', '.join(FORMATS)}")
    if name and options.column_map:
        raise InputError("give --format or --map, not both")
    if name not in MARKED_FORMATS and (found := _read_table(file, options)):
        return found
    if not name and not options.column_map:
        name = _marked_format(file)
    if name not in MARKED_FORMATS:
        raise InputError(_why_unreadable(file, options))
    return name, MARKED_FORMATS[name][1](file, options)


def _marked_format(file: InputFile) -> str | None:
    text = file.head.decode(errors="replace")
    if "\x1b[" in text and not file.head.startswith(journal.MAGIC):
        text = "".join(shown_lines(text.splitlines(keepends=True)))
    return next((name for name, (mark, _) in MARKED_FORMATS.items() if mark.search(text)), None)


def _read_table(file: InputFile, options: ReadOptions) -> tuple[str, Iterator[Rows]] | None:
    fitters = {name: fit for name, fit in TABLE_FORMATS.items() if options.format in (None, name)}
    if options.column_map:
        given = load_column_map(options.column_map)
        fitters = {"mapped table": lambda header: None if given.absent_from(header) else given}

    def fit(header: list[str]) -> tuple[str, ColumnMap] | None:
        return next(((name, fitted) for name, fitter in fitters.items() if (fitted := fitter(header))), None)

    table = open_table(file, lambda header: fit(header) is not None)
    if table is None and "flexric-csv" in fitters:
        table = open_table(file, lambda header: bool(flexric.histogram_columns(header)))
        return ("flexric-csv", flexric.read_cell_table(table, options, file.notes)) if table else None
    if table is None or (fitted := fit(table.header)) is None:
        return None
    name, column_map = fitted
    if name == "amarisoft-csv" and isinstance(table, CsvTable):
        table.mend = amarisoft.mend_row
    used = set(map(column_key, column_map.columns))
    if name == "tidy" and (unknown := [column for column in table.header if column and column_key(column) not in used]):
        file.notes.say(f"Unknown columns ignored: {listed(unknown)}.")
    return name, MappedTable(table, column_map, options, file.notes).rows()


def _why_unreadable(file: InputFile, options: ReadOptions) -> str:
    if not file.head.strip():
        return "the file is empty"
    if file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "this is UTF-16 text: save it as UTF-8"
    if b"\0" in file.head and not file.head.startswith(PARQUET_MAGIC):
        return "this is neither UTF-8 text, Parquet nor a recording of jamwatch"
    header = likeliest_header(file)
    if options.column_map:
        absent = load_column_map(options.column_map).absent_from(header)
        return f"the column map needs {listed(absent)}, but the table has {listed(header)}"
    if "nof_ue" in header:
        return "srsRAN 4G's enb_metrics.csv has no radio KPIs: set `report_json_enable` and read that report instead"
    if options.format and options.format != "tidy":
        return f"this is not {FORMATS[options.format]}"
    if len(header) < 2 and not options.format:
        return f"the format is not recognised. These are known: {', '.join(FORMATS)}"
    lacking = "is named after a KPI, such as `cqi`" if "time" in map(column_key, header) else "is called `time`"
    return f"no column {lacking}: found {listed(header)}. Rename the columns, or describe them with --map"
