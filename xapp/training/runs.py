"""Labelled runs, and what the engine makes of one."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from xapp.detect.calibration import calibrate
from xapp.detect.detector import Features
from xapp.detect.engine import Engine
from xapp.detect.incident import Incident
from xapp.detect.model import Model, Site
from xapp.errors import InputError
from xapp.explain.symptoms import Symptoms
from xapp.kpi import KPIS, Reports
from xapp.training.examples import Examples

EVIDENCE, FUSED = "evidence", "fused"
UNTYPED = "jammer"  # the type of jammed rows that name none
ROWS_AT_ONCE = 20_000
SETTLE_S = 4.0  # after a label changes, symptoms still show what came before


@dataclass(frozen=True)
class LabelledRun:
    name: str
    reports: Reports
    jammed: NDArray[np.float64]  # 0, 1, or NaN for a report that is replayed but not judged
    jammer: NDArray[np.object_]  # "" if none, or unknown

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.name, self.reports[rows], self.jammed[rows], self.jammer[rows])

    @cached_property
    def types(self) -> NDArray[np.object_]:
        """The jammer's type for each jammed report, and "" for the others."""
        return np.where(self.jammed == 1, np.where(self.jammer == "", UNTYPED, self.jammer), "")

    @cached_property
    def labelled(self) -> NDArray[np.bool_]:
        """A heartbeat has no KPI, so no detector can be right or wrong about it."""
        return ~np.isnan(self.jammed) & ~np.isnan(self.reports.values).all(axis=1)


@dataclass(frozen=True)
class Replay:
    run: LabelledRun
    scores: dict[str, NDArray[np.float32]]  # per report, by detector, and EVIDENCE and FUSED
    incidents: list[Incident]
    symptoms: list[tuple[Symptoms, int]]  # each with the report whose label applies
    kept: NDArray[np.intp]
    windows: NDArray[np.float32]  # of the kept reports

    def examples(self, groups: NDArray[np.int64]) -> Examples:
        """The kept reports that had a baseline. Reports of one group are never split between fitting and checking."""
        kept, run = self.kept, self.run
        examples = Examples(self.windows, run.jammed[kept] == 1, run.jammer[kept], groups[kept])
        return examples[np.flatnonzero(~np.isnan(examples.rows[:, : len(KPIS)]).all(axis=1))]


def require_both_labels(runs: Sequence[LabelledRun]) -> dict[str, int]:
    """Count the clean and the jammed reports."""
    counts = {
        kind: sum(int((run.jammed == label).sum()) for run in runs) for label, kind in enumerate(("clean", "jammed"))
    }
    for kind, count in counts.items():
        if not count:
            raise InputError(
                f"no row is labelled as {kind}: give both 0 and 1 in a `jammed` column, or jammed intervals with "
                "--labels. To learn from clean data alone, use `jamwatch calibrate`"
            )
    return counts


def learn_site(runs: Iterable[LabelledRun]) -> Site:
    return calibrate([run.reports[run.jammed == 0]] for run in runs if (run.jammed == 0).any())


def replay(
    run: LabelledRun, model: Model, *, keep: NDArray[np.bool_] | None = None, symptoms_every_s: float | None = None
) -> Replay:
    """Feed a run to a fresh engine, keeping the features of the reports marked in `keep`."""
    engine, reports = Engine(model, run=run.name), run.reports
    keep = np.zeros(len(reports), bool) if keep is None else keep
    samples = _settled_samples(run, symptoms_every_s) if symptoms_every_s else np.zeros(0, np.intp)
    sample_ends = np.searchsorted(reports.time, reports.time[samples], "right")
    block_ends = np.searchsorted(reports.time, reports.time[ROWS_AT_ONCE::ROWS_AT_ONCE], "right")
    incidents: dict[str, Incident] = {}
    scores, symptoms, windows, start = [], [], [], 0
    for end in np.unique([*block_ends, *sample_ends, len(reports)]):
        outcome = engine.observe(reports[start:end], keep_features=True)
        assert outcome.features
        scores.append({**outcome.detectors, EVIDENCE: outcome.surprise, FUSED: outcome.score})
        windows.append(outcome.features.windows[keep[start:end]])
        incidents |= {event.incident.id: event.incident for event in outcome.events}
        symptoms += [(engine.symptoms(reports.cell[row]), int(row)) for row in samples[sample_ends == end]]
        start = end
    joined = {name: np.concatenate([part[name] for part in scores]) for name in scores[0]}
    return Replay(run, joined, list(incidents.values()), symptoms, np.flatnonzero(keep), np.concatenate(windows))


def thin(runs: Sequence[LabelledRun], most_per_class: int, rng: np.random.Generator) -> list[NDArray[np.bool_]]:
    """For each run, a random choice of labelled reports, so that about so many of each class are left in all."""
    counts = [max(sum(int((run.jammed == label).sum()) for run in runs), 1) for label in (0, 1)]
    shares = most_per_class / np.array(counts)
    return [run.labelled & (rng.random(len(run.jammed)) < shares[(run.jammed == 1).astype(int)]) for run in runs]


def with_window(model: Model, window: int, pairs_rats: bool) -> Model:
    """The model with no supervised detector, and yet windows as an LSTM of this shape will get them."""
    return replace(model, detectors=(_Bystander(window, pairs_rats),))


@dataclass
class _Bystander:
    window: int
    pairs_rats: bool
    name: str = "bystander"

    def abstains(self, kpis: Set[str]) -> str:
        return "it only asks for windows"

    def score(self, features: Features) -> NDArray[np.float32]:
        return np.full(len(features.rows), np.nan, np.float32)

    def to_files(self) -> dict[str, bytes]:
        return {}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        return cls(1, False)


def _settled_samples(run: LabelledRun, every_s: float) -> NDArray[np.intp]:
    """One labelled report per cell and interval, away from changes of the label."""
    samples = []
    for rows in rows_by_cell(run.reports, ~np.isnan(run.jammed)):
        times, jammed = run.reports.time[rows], run.jammed[rows]
        changed_at = np.maximum.accumulate(np.where(np.diff(jammed, prepend=np.nan) != 0, times, -np.inf))
        settled = times - changed_at >= SETTLE_S
        samples.append(rows[settled][np.unique(times[settled] // every_s, return_index=True)[1]])
    return np.concatenate([np.zeros(0, np.intp), *samples])


def rows_by_cell(reports: Reports, among: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
    return [np.flatnonzero(among & (reports.cell == cell)) for cell in dict.fromkeys(reports.cell[among])]
