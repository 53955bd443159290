"""The paper's poisoning experiment: jammed reports hidden in the data that is calibrated on as clean."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xapp.detect.calibration import calibrate
from xapp.detect.model import Model
from xapp.kpi import Reports
from xapp.training.evaluation.scores import auc
from xapp.training.runs import EVIDENCE, LabelledRun, replay, rows_by_cell

SHARES = (0.05, 0.1, 0.2, 0.4)
POSITIONS = {"start": 0.0, "middle": 0.5, "end": 1.0}
DOSES = ((0.0, "start"), *((share, position) for share in SHARES for position in POSITIONS))
LABEL_FREE = ("ensemble", EVIDENCE)
MOST_RUNS, MOST_REPORTS = 150, 40_000  # on each side of the split, as the experiment runs thirteen times
CALIBRATING_SHARE = 0.8  # of the calm before the first attack, for a cell that no training run has

Trial = tuple[Sequence[LabelledRun], Sequence[LabelledRun], Sequence[LabelledRun]]  # to calibrate on, poison, to test


def poisoning(training: Sequence[LabelledRun], test: Sequence[LabelledRun]) -> list[dict[str, Any]]:
    """The AUC of the detectors that need no labels, for each share and position of the poison."""
    trials = list(_trials(_some(training), _some(test)))
    blank, results = Model(), []
    for share, position in DOSES if trials else ():
        replays = []
        for calibrating, donors, tested in trials:
            site = calibrate([reports] for reports in poisoned(calibrating, donors, share, POSITIONS[position]))
            replays += [replay(run, replace(blank, site=site)) for run in tested]
        jammed = np.concatenate([item.run.jammed[item.run.labelled] == 1 for item in replays])
        scores = {
            name: np.concatenate([item.scores[name][item.run.labelled] for item in replays]) for name in LABEL_FREE
        }
        aucs = {name: auc(jammed, scores[name]) for name in LABEL_FREE}
        results.append({"share": share, "position": position if share else None, "auc": aucs})
    return results


def poisoned(
    runs: Sequence[LabelledRun], donors: Sequence[LabelledRun], share: float, position: float
) -> list[Reports]:
    """The runs' clean reports, in which one stretch of each cell's carries the values of its jammed ones."""
    parts = [run.reports[run.labelled & (run.jammed == 0)] for run in runs]
    clean = Reports.join(parts)
    poison = Reports.join([run.reports[run.labelled & (run.jammed == 1)] for run in donors])
    for rows in rows_by_cell(clean, np.isin(clean.cell, list(set(poison.cell)))):
        count = round(share * len(rows))
        first = round(position * (len(rows) - count))
        own = poison.values[poison.cell == clean.cell[rows[0]]]
        clean.values[rows[first : first + count]] = own[np.arange(count) % len(own)]
    ends = np.cumsum([len(part) for part in parts])
    return [clean[end - len(part) : end] for part, end in zip(parts, ends, strict=True) if len(part)]


def _trials(training: Sequence[LabelledRun], test: Sequence[LabelledRun]) -> Iterator[Trial]:
    calibrated = {cell for run in training for cell in run.reports.cell[run.jammed == 0]}
    known = [run for run in test if not calibrated.isdisjoint(run.reports.cell)]
    if known:
        yield training, [*training, *known], known
    for run in test:
        if calibrated.isdisjoint(run.reports.cell) and (run.jammed == 1).any():
            cut_at = run.reports.time[int(CALIBRATING_SHARE * np.argmax(run.jammed == 1))]
            if cut := int(np.searchsorted(run.reports.time, cut_at)):
                yield [run[:cut]], [run], [run[cut:]]


def _some(runs: Sequence[LabelledRun]) -> Sequence[LabelledRun]:
    excess = max(len(runs) / MOST_RUNS, sum(len(run.reports) for run in runs) / MOST_REPORTS, 1)
    return runs[:: int(np.ceil(excess))]
