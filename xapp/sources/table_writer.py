"""Writes a table in pieces, as CSV, gzipped CSV or Parquet."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from numpy.typing import ArrayLike

from xapp.errors import InputError
from xapp.sources.mapped_table import FORMULA_STARTS


def to_arrow(columns: Mapping[str, ArrayLike], schema: pa.Schema) -> pa.Table:
    """NaN and empty text become empty cells."""
    arrays = []
    for field in schema:
        column = np.asarray(columns[field.name], object if field.type == pa.string() else None)
        empty = column == "" if field.type == pa.string() else np.isnan(column)
        arrays.append(pa.array(column, mask=empty).cast(field.type))
    return pa.Table.from_arrays(arrays, schema=schema)


def to_csv(table: pa.Table, *, header: bool) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which our reader takes off again."""
    formula = f"^([{re.escape(''.join(FORMULA_STARTS))}])"
    columns = [pc.replace_substring_regex(c, formula, r"'\1") if c.type == pa.string() else c for c in table.columns]
    plain = not any(pc.any(pc.match_substring_regex(c, '[",\r\n]')).as_py() for c in columns if c.type == pa.string())
    sink = pa.BufferOutputStream()
    if header:
        sink.write(f"{','.join(table.column_names)}\n".encode())
    options = arrow_csv.WriteOptions(include_header=False, quoting_style="none" if plain else "needed")
    arrow_csv.write_csv(pa.table(columns, table.column_names), sink, options)
    return bytes(sink.getvalue())


class TableWriter:
    """An existing file is replaced only once the new one is whole."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._path = path = Path(path)
        self._schema = schema
        self._is_parquet = path.suffix.lower() == ".parquet"
        is_stream = path.is_symlink() or (path.exists() and not path.is_file())
        self._draft = path if is_stream else path.with_name(f".{path.name}.{os.getpid()}.part")
        with self._writing():
            self._file = self._draft.open("wb")
            if self._is_parquet:
                import pyarrow.parquet as parquet

                self._sink = parquet.ParquetWriter(self._file, schema)
            else:
                self._sink = pa.output_stream(self._file, "gzip" if path.suffix.lower() == ".gz" else None)
                self._sink.write(to_csv(schema.empty_table(), header=True))

    def write_columns(self, columns: Mapping[str, ArrayLike]) -> None:
        table = to_arrow(columns, self._schema)
        with self._writing():
            self._sink.write(table if self._is_parquet else to_csv(table, header=False))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            with self._writing():
                with self._file:
                    self._sink.close()
                if error is None and self._draft != self._path:
                    self._draft.replace(self._path)
        finally:
            if self._draft != self._path:
                self._draft.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror or error}") from error
