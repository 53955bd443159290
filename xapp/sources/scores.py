"""Writes one score for each input row, in input order, whatever order the rows were judged in."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from xapp.sources.dataset import Chunk, Codes
from xapp.sources.input_file import open_input
from xapp.sources.notes import Notes
from xapp.sources.sorter import Sorter
from xapp.sources.table_writer import TableWriter
from xapp.sources.tables import open_table

ROW, TIME, RUN, CELL, UE, SCORE = range(6)  # the columns of a record
SCHEMA = pa.schema(
    {"run": pa.string(), "time": pa.float64(), "cell": pa.string(), "ue": pa.string(), "score": pa.float32()}
)


class Scores:
    def __init__(self) -> None:
        self._sorter = Sorter(SCORE + 1)
        self._texts = Codes()

    def add(self, run: str, chunk: Chunk, score: NDArray[np.floating]) -> None:
        reports, texts = chunk.reports, self._texts
        run_code = np.full(len(reports), texts.code(run))
        records = np.column_stack([reports.time, run_code, texts.encode(reports.cell), texts.encode(reports.ue), score])
        self._sorter.add(np.column_stack([chunk.input_rows, records[chunk.report_of_row]]))

    def in_input_order(self) -> Iterator[Mapping[str, ArrayLike]]:
        texts = self._texts.texts()
        for records in self._sorter.sorted():
            run, cell, ue = (texts[records[:, column].astype(np.intp)] for column in (RUN, CELL, UE))
            yield {"run": run, "time": records[:, TIME], "cell": cell, "ue": ue, "score": records[:, SCORE]}

    def close(self) -> None:
        self._sorter.close()


def holds_scores(path: Path) -> bool:
    with open_input(path, Notes()) as file:
        return open_table(file, lambda header: header == SCHEMA.names) is not None


@contextmanager
def writing_scores(path: Path) -> Iterator[Scores]:
    with TableWriter(path, SCHEMA) as writer, closing(Scores()) as scores:
        yield scores
        for columns in scores.in_input_order():
            writer.write_columns(columns)
