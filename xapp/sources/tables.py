"""CSV and Parquet files as a header and batches of columns. Nothing here knows what a KPI is."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from xapp.errors import InputError
from xapp.sources.input_file import MAX_LINE_BYTES, InputFile
from xapp.sources.wording import quoted

DELIMITERS = ",;\t|"
MAX_LINES_ABOVE_HEADER = 100
MAX_HEADER_BYTES = 65_536
PARQUET_MAGIC = b"PAR1"
PARQUET_BATCH_ROWS = 65_536
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n?|\n|\Z)")

Batch = dict[int, pa.Array]  # by position in the header


class Table(Protocol):
    header: list[str]
    delimiter: str

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]: ...


def open_table(file: InputFile, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first line that `is_header` accepts."""
    if file.head.startswith(PARQUET_MAGIC):
        table = ParquetTable(file)
        return table if is_header(table.header) else None
    for cells, delimiter, end in _candidate_headers(file):
        if is_header(cells):
            return CsvTable(file, cells, delimiter, end)
    return None


def likeliest_header(file: InputFile) -> list[str]:
    """For the message that says why no table was found."""
    if file.head.startswith(PARQUET_MAGIC):
        return ParquetTable(file).header
    return max((cells for cells, _, _ in _candidate_headers(file)), key=len, default=[])


def _candidate_headers(file: InputFile) -> Iterator[tuple[list[str], str, int]]:
    for line in islice(_LINE.finditer(file.head), MAX_LINES_ABOVE_HEADER):
        for delimiter in DELIMITERS if len(line[1]) <= MAX_HEADER_BYTES else ():
            yield _split(line[1].lstrip(b"# "), delimiter), delimiter, line.end()


def _split(line: bytes, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.decode(errors="replace")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


class ParquetTable:
    delimiter = ""

    def __init__(self, file: InputFile) -> None:
        import pyarrow.parquet as parquet

        self._file = file
        try:
            self._parquet = parquet.ParquetFile(file.raw, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"the Parquet file is cut off or damaged ({error})") from error
        self.header: list[str] = self._parquet.schema_arrow.names

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        names = [self.header[column] for column in columns]
        try:
            for batch in self._parquet.iter_batches(PARQUET_BATCH_ROWS, columns=names, use_threads=False):
                self._file.on_progress(self._file.raw.tell())
                yield {column: _plain(batch[name]) for column, name in zip(columns, names, strict=True)}
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"the Parquet file is damaged, or a column has an unusable type ({error})") from error


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_timestamp(column.type) or pa.types.is_floating(column.type):
        return column
    return column.cast(pa.float64(), safe=False) if pa.types.is_decimal(column.type) else column.cast(pa.string())


class CsvTable:
    def __init__(self, file: InputFile, header: list[str], delimiter: str, body_offset: int) -> None:
        self.header = header
        self._file = file
        self.delimiter = delimiter
        self._body_offset = body_offset
        self._width = self._row_width()
        self.mend: Callable[[list[str], list[str]], list[str]] | None = None  # takes the header and a short row

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        rest = b""
        for block in self._file.blocks(skip=self._body_offset):
            text = rest + block
            end = _end_of_whole_rows(text)
            rest = text[end:]
            if len(rest) > MAX_LINE_BYTES:
                raise InputError(f"a row is longer than {MAX_LINE_BYTES >> 20} MB, or a quotation mark is never closed")
            yield from self._parse(text[:end], columns)
        if not rest.strip(b" \t\0\x1a"):
            return
        if b"\n" in rest:
            self._refuse_open_quote(rest)
            yield from self._parse(rest, columns)
        elif len(_split(rest, self.delimiter)) < self._width or rest.count(b'"') % 2:
            self._file.notes.count("Cut-off last lines skipped")
        else:
            yield from self._parse(rest, columns)

    def _refuse_open_quote(self, text: bytes) -> None:
        """It would swallow all later rows. A mark inside a cell, as in 5" dish, opens nothing."""
        lines = text.decode(errors="replace").splitlines(keepends=True)
        try:
            list(csv.reader(lines, delimiter=self.delimiter, strict=True))
        except csv.Error as error:
            raise InputError(f"a quotation mark is never closed in the row {quoted(lines[0].strip())}") from error

    def _row_width(self) -> int:
        """The header's, unless only the rows or only the header end in a delimiter."""
        first_row = _split(next(_LINE.finditer(self._file.head, self._body_offset))[1], self.delimiter)
        shared = min(len(first_row), len(self.header))
        return len(self.header) if any(first_row[shared:] + self.header[shared:]) else len(first_row)

    def _mended(self, line: bytes) -> bytes:
        cells = _split(line, self.delimiter)
        if not self.mend or not any(cells) or len(cells) >= self._width:
            return line
        self._file.notes.count("Short rows read as those of an idle UE")
        return self.delimiter.join(f'"{cell}"' for cell in self.mend(self.header, cells)).encode()

    def _parse(self, text: bytes, columns: Sequence[int]) -> Iterator[Batch]:
        if not text.strip():
            return
        try:
            text.decode()
        except UnicodeDecodeError as error:
            near = text[max(error.start - 20, 0) : error.end + 20].decode(errors="replace")
            raise InputError(f"the text near {quoted(near)} is not UTF-8: save the table as UTF-8") from error
        if self.mend:
            text = b"\n".join(map(self._mended, text.splitlines()))
        refused: list[arrow_csv.InvalidRow] = []

        def on_odd_row(row: arrow_csv.InvalidRow) -> str:
            content = row.text.strip(self.delimiter + ' \t"')
            if not content or content.startswith("#"):
                return "skip"
            refused.append(row)
            return "error"

        names = [str(column) for column in columns]
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(text),
                arrow_csv.ReadOptions(
                    column_names=[str(n) for n in range(self._width)], use_threads=False, block_size=len(text) + 1
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=on_odd_row
                ),
                arrow_csv.ConvertOptions(
                    include_columns=names,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid as error:
            if refused:
                row = refused[0]
                raise InputError(
                    f"the row {quoted(row.text)} has {row.actual_columns} cells where the header has "
                    f"{row.expected_columns}. Complete it or remove it"
                ) from error
            raise InputError(f"the table cannot be read ({error})") from error
        # Files joined end to end repeat their header.
        first = pc.utf8_trim(table[names[0]], " \ufeff")
        is_row = pc.fill_null(pc.not_equal(first, self.header[columns[0]]), True)
        table = table if pc.all(is_row).as_py() else table.filter(is_row)
        if len(table):
            yield {column: table[str(column)].combine_chunks() for column in columns}


def _end_of_whole_rows(text: bytes) -> int:
    """Just past the last line break that is not inside quotation marks."""
    newline = b"\n" if b"\n" in text else b"\r"
    end = text.rfind(newline) + 1
    quotes = text.count(b'"', 0, end)
    while quotes % 2:
        previous = text.rfind(newline, 0, end - 1) + 1
        quotes -= text.count(b'"', previous, end)
        end = previous
    return end
