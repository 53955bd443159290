"""Recognises a file's format and picks its reader."""

import codecs
from collections.abc import Callable, Iterator

from xapp.errors import InputError
from xapp.sources.column_map import ColumnMap, column_key, load_column_map, tidy_map
from xapp.sources.input_file import InputFile
from xapp.sources.mapped_table import MappedTable
from xapp.sources.notes import quoted
from xapp.sources.options import FORMATS, ReadOptions
from xapp.sources.rows import Rows
from xapp.sources.tables import likeliest_header, open_table

MAX_COLUMNS_NAMED = 12

TABLE_FORMATS: dict[str, Callable[[list[str]], ColumnMap | None]] = {
    "tidy": tidy_map,
}


def read_file(file: InputFile, options: ReadOptions) -> tuple[str, Iterator[Rows]]:
    """The name of the file's format, and its rows."""
    if options.format and options.format not in FORMATS:
        raise InputError(f"unknown format {quoted(options.format)}. These are known: {', '.join(FORMATS)}")
    if found := _read_table(file, options):
        return found
    raise InputError(_why_unreadable(file, options))


def _read_table(file: InputFile, options: ReadOptions) -> tuple[str, Iterator[Rows]] | None:
    fitters = {name: fit for name, fit in TABLE_FORMATS.items() if options.format in (None, name)}
    if options.column_map:
        given = load_column_map(options.column_map)
        fitters = {"mapped table": lambda header: None if given.absent_from(header) else given}

    def fit(header: list[str]) -> tuple[str, ColumnMap] | None:
        return next(((name, fitted) for name, fitter in fitters.items() if (fitted := fitter(header))), None)

    table = open_table(file, lambda header: fit(header) is not None)
    if table is None or (fitted := fit(table.header)) is None:
        return None
    name, column_map = fitted
    used = set(map(column_key, column_map.columns))
    if name == "tidy" and (unknown := [column for column in table.header if column and column_key(column) not in used]):
        file.notes.say(f"Unknown columns ignored: {_listed(unknown)}.")
    return name, MappedTable(table, column_map, options, file.notes).rows()


def _why_unreadable(file: InputFile, options: ReadOptions) -> str:
    if not file.head.strip():
        return "the file is empty"
    if file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "this is UTF-16 text: save it as UTF-8"
    header = likeliest_header(file)
    if options.column_map:
        absent = load_column_map(options.column_map).absent_from(header)
        return f"the column map needs {_listed(absent)}, but the table has {_listed(header)}"
    if options.format not in (None, "tidy"):
        return f"this is not {FORMATS[options.format]}"
    if len(header) < 2:
        return f"the format is not recognised. These are known: {', '.join(FORMATS)}"
    lacking = "is named after a KPI, such as `cqi`" if "time" in map(column_key, header) else "is called `time`"
    return f"no column {lacking}: found {_listed(header)}. Rename the columns, or describe them with --map"


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_COLUMNS_NAMED} more" if len(names) > MAX_COLUMNS_NAMED else ""
    return ", ".join(map(quoted, names[:MAX_COLUMNS_NAMED])) + more
