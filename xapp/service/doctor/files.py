"""Examines recordings."""

from collections.abc import Sequence
from pathlib import Path

from xapp.errors import InputError
from xapp.service.doctor.findings import Diagnosis
from xapp.service.doctor.values import Survey
from xapp.sources.dataset import open_dataset
from xapp.sources.options import ReadOptions
from xapp.sources.wording import counted, listed


def examine_files(paths: Sequence[Path], options: ReadOptions) -> Diagnosis:
    diagnosis, survey, runs, seconds = Diagnosis(), Survey(), 0, 0.0
    try:
        with open_dataset(paths, options) as data:
            for run in data.runs():
                times = []
                for chunk in run.chunks:
                    survey.add(chunk.reports)
                    times += chunk.reports.time[[0, -1]].tolist()
                runs, seconds = runs + 1, seconds + times[-1] - times[0]
    except InputError as error:
        diagnosis.add("decoding", "broken", str(error))
        return diagnosis
    size = f"{counted(data.row_count, 'row')} in {counted(runs, 'run')}, {seconds:,.0f} s in all"
    diagnosis.add("decoding", "ok", f"{', '.join(sorted(data.formats))}: {size}")
    for note in data.notes:
        diagnosis.add("decoding", "note", note)
    survey.conclude(diagnosis)
    diagnosis.add("cell", "ok", listed(sorted(diagnosis.kpis)))
    return diagnosis
