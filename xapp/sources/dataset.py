"""Files of any format and row order, as runs of reports in time order."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count, groupby, pairwise, starmap
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xapp.errors import InputError
from xapp.kpi import KPI_NAMES, Reports
from xapp.sources.evidence_file import ZIP_MAGIC, Circumstances, open_evidence
from xapp.sources.formats import read_file
from xapp.sources.input_file import InputFile, open_input
from xapp.sources.labels import Intervals
from xapp.sources.notes import Notes
from xapp.sources.options import ReadOptions
from xapp.sources.repeats import settle_repeats
from xapp.sources.rows import Rows
from xapp.sources.sorter import Records, Sorter

RUN, TIME, CELL, UE, ROW, RAT, JAMMER, JAMMED, FIRST_KPI = range(9)  # the columns of a record
COARSE_REPEATS = 3


@dataclass(frozen=True, slots=True)
class Chunk:
    reports: Reports
    jammed: NDArray[np.float64]  # for each report: 0, 1 or NaN
    jammer: NDArray[np.object_]  # for each report; "" if none
    input_rows: NDArray[np.int64]  # the input rows behind the reports, counted from 0 through all the files
    report_of_row: NDArray[np.int64]  # for each of those: its report, which a skipped repeat shares

    def __getitem__(self, own: slice) -> "Chunk":
        rows = slice(*np.searchsorted(self.report_of_row, [own.start, own.stop]))
        reports = self.reports[own], self.jammed[own], self.jammer[own]
        return Chunk(*reports, self.input_rows[rows], self.report_of_row[rows] - own.start)

    def split(self, step_s: float | None, moments: Sequence[float]) -> Iterator["Chunk"]:
        """Into pieces that span neither a multiple of `step_s` nor one of the sorted `moments`."""
        if not step_s and not moments:
            return iter([self])
        time = self.reports.time
        return map(self.__getitem__, _stretches(np.searchsorted(moments, time) + (time // step_s if step_s else 0.0)))


def _stretches(keys: NDArray[np.floating]) -> Iterator[slice]:
    """Those over which the key stays the same."""
    return starmap(slice, pairwise([0, *(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(keys)]))


@dataclass(frozen=True, slots=True)
class Run:
    name: str
    chunks: Iterator[Chunk]  # to be used up before the next run is taken

    def whole(self) -> Chunk:
        chunks = list(self.chunks)
        starts = np.cumsum([0] + [len(chunk.reports) for chunk in chunks])
        return Chunk(
            Reports.join([chunk.reports for chunk in chunks]),
            np.concatenate([chunk.jammed for chunk in chunks]),
            np.concatenate([chunk.jammer for chunk in chunks]),
            np.concatenate([chunk.input_rows for chunk in chunks]),
            np.concatenate([chunk.report_of_row + start for chunk, start in zip(chunks, starts, strict=False)]),
        )


class Codes:
    """Numbers texts in the order of their first appearance."""

    def __init__(self) -> None:
        self._codes: defaultdict[str, int] = defaultdict(count().__next__)

    def __contains__(self, text: str) -> bool:
        return text in self._codes

    def code(self, text: str) -> int:
        return self._codes[text]

    def encode(self, texts: NDArray[np.object_]) -> NDArray[np.int64]:
        return np.fromiter(map(self._codes.__getitem__, texts.tolist()), np.int64, len(texts))

    def texts(self) -> NDArray[np.object_]:
        return np.array(list(self._codes), object)


class Dataset:
    def __init__(self, options: ReadOptions, notes: Notes | None = None) -> None:
        self.row_count = 0
        self.kpis: set[str] = set()
        self.formats: set[str] = set()
        self.circumstances: defaultdict[str, Circumstances] = defaultdict(Circumstances)  # by run
        self._options = options
        self._notes = notes or Notes()
        self._intervals = Intervals.load(options, self._notes) if options.labels else None
        self._sorter = Sorter(FIRST_KPI + len(KPI_NAMES))
        self._whole_seconds = True
        self._runs = Codes()
        self._texts = Codes()

    @property
    def notes(self) -> list[str]:
        """Complete once the runs have been gone through."""
        return self._notes.lines()

    def runs(self) -> Iterator[Run]:
        for name, chunks in groupby(self._chunks(), key=itemgetter(0)):
            yield Run(name, map(itemgetter(1), chunks))

    def close(self) -> None:
        self._sorter.close()

    def load(self, paths: Sequence[Path], on_progress: Callable[[int], None]) -> None:
        bytes_done = 0
        for path in paths:
            name = bytes(path).decode(errors="backslashreplace")  # a file's name need not be UTF-8
            own_run = name if len(paths) > 1 and not self._options.join else ""
            with open_input(path, self._notes, lambda position: on_progress(bytes_done + position)) as file:  # noqa: B023
                if file.head.startswith(ZIP_MAGIC):
                    with open_evidence(file, self.circumstances[own_run]) as table:
                        self.load_file(table, own_run)
                else:
                    self.load_file(file, own_run)
            bytes_done += path.stat().st_size
        if not self.kpis:
            found = "rows, but no KPI value" if self.row_count else "no rows"
            raise InputError(" ".join([f"{', '.join(map(str, paths[:3]))}: found {found}.", *self._notes.losses()]))
        if self._intervals:
            self._intervals.check_used()

    def load_file(self, file: InputFile, own_run: str = "") -> None:
        format_name, batches = read_file(file, self._options)
        self.formats.add(format_name)
        run_codes: dict[str, int] = {}
        for rows in batches:
            # The service's rotated files are always pieces of one recording.
            self._add(rows, run_codes, "" if format_name == "recording" else own_run)

    def _add(self, rows: Rows, run_codes: dict[str, int], file_name: str) -> None:
        reports = rows.reports
        self._notes.drop_impossible(reports)
        self.kpis.update(np.array(KPI_NAMES)[~np.isnan(reports.values).all(axis=0)].tolist())
        self._whole_seconds &= not (reports.time % 1).any()
        own_runs = Codes()
        run = np.full(len(reports), own_runs.code("")) if rows.run is None else own_runs.encode(rows.run)
        for name in own_runs.texts():
            if name not in run_codes:
                taken = file_name and name in self._runs
                run_codes[name] = self._runs.code(f"{file_name}:{name}" if taken else name or file_name)
        run = np.array([run_codes[name] for name in own_runs.texts()], np.int64)[run]
        jammed, jammer = rows.jammed, rows.jammer
        if self._intervals:
            jammed, jammer = self._intervals.label(reports, self._runs.texts()[run])

        records = np.empty((len(reports), FIRST_KPI + len(KPI_NAMES)))
        records[:, RUN], records[:, TIME], records[:, RAT] = run, reports.time, reports.rat
        records[:, CELL], records[:, UE] = self._texts.encode(reports.cell), self._texts.encode(reports.ue)
        records[:, ROW] = np.arange(self.row_count, self.row_count + len(reports))
        records[:, JAMMER] = self._texts.code("") if jammer is None else self._texts.encode(jammer)
        records[:, JAMMED] = np.nan if jammed is None else jammed
        records[:, FIRST_KPI:] = reports.values
        self.row_count += len(reports)
        self._sorter.add(records)

    def _chunks(self) -> Iterator[tuple[str, Chunk]]:
        run_names, texts = self._runs.texts(), self._texts.texts()
        alphabetical = np.argsort(np.argsort(texts))
        skipped = spread = 0
        for records in self._sorter.sorted():
            records = _in_canonical_order(records, alphabetical)
            keep, delays = settle_repeats(records[:, : UE + 1], records[:, FIRST_KPI:], self._whole_seconds)
            input_rows, report_of_row = records[:, ROW].astype(np.int64), np.cumsum(keep) - 1
            _refuse_coarse_times(records[:, TIME], int(np.count_nonzero(delays == 0)))
            skipped += len(records) - len(delays)
            spread += int(np.count_nonzero(delays))
            if not keep.all() or delays.any():
                records = records[keep]
                records[:, TIME] += delays
                order = np.lexsort((records[:, TIME], records[:, RUN]))
                records, report_of_row = records[order], np.argsort(order)[report_of_row]
                by_report = np.argsort(report_of_row)
                input_rows, report_of_row = input_rows[by_report], report_of_row[by_report]
            cell, ue, jammer = (texts[records[:, column].astype(np.intp)] for column in (CELL, UE, JAMMER))
            values = np.ascontiguousarray(records[:, FIRST_KPI:])
            reports = Reports(records[:, TIME].copy(), cell, ue, records[:, RAT].astype(np.int8), values)
            chunk = Chunk(reports, records[:, JAMMED].copy(), jammer, input_rows, report_of_row)
            for own in _stretches(records[:, RUN]):
                yield run_names[int(records[own.start, RUN])], chunk[own]
        if skipped:
            self._notes.say(f"Rows skipped because they repeat a UE's time: {skipped:,}.")
        if spread:
            self._notes.say(f"Rows spread within their second because they repeat a UE's time: {spread:,}.")


def _in_canonical_order(records: Records, alphabetical: NDArray[np.intp]) -> Records:
    """Rows of one time go by cell and UE, so that no result depends on the order in the file."""
    moment = np.concatenate([[0], np.cumsum((np.diff(records[:, : TIME + 1], axis=0) != 0).any(axis=1))])
    cell, ue = (alphabetical[records[:, column].astype(np.intp)] for column in (CELL, UE))
    return records[np.lexsort((cell * len(alphabetical) + ue, moment))]


def _refuse_coarse_times(times: NDArray[np.float64], distinct_reports: int) -> None:
    """A spreadsheet that shows whole minutes or 1.7E+09 also saves just that."""
    if len(times) >= COARSE_REPEATS * distinct_reports:
        steps = np.diff(np.unique(times))
        if not len(steps) or steps.min() > 1:
            raise InputError(
                f"a UE has about {len(times) // distinct_reports:,} rows at each time. "
                "Save the times with their seconds, which a spreadsheet may have cut off, and name each UE in `ue`"
            )


@contextmanager
def open_dataset(
    paths: Sequence[Path], options: ReadOptions | None = None, on_progress: Callable[[int], None] | None = None
) -> Iterator[Dataset]:
    """Read all of `paths`. `on_progress` hears how many bytes are done."""
    with closing(Dataset(options or ReadOptions())) as dataset:
        dataset.load([Path(path) for path in paths], on_progress or (lambda done: None))
        yield dataset
