"""Split by run, train, replay the held-out runs, and gather every figure as JSON-ready data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.random import Generator

from xapp.detect.detector import Features
from xapp.detect.forest import Forest
from xapp.detect.model import Model
from xapp.errors import InputError
from xapp.training.evaluation import comparison, scores
from xapp.training.evaluation.attacks import judge_incidents
from xapp.training.evaluation.poisoning import poisoning
from xapp.training.examples import Examples, hold_out
from xapp.training.network import precision_gain
from xapp.training.runs import EVIDENCE, LabelledRun, Replay, replay, require_both_labels, thin
from xapp.training.train import Tell, silently

FORMAT_VERSION = 1
MOST_JUDGED_PER_CLASS = 50_000
MOST_TYPES = 32
MOST_SYMPTOMS = 20_000


def split_by_run(
    runs: Sequence[LabelledRun], test_share: float, rng: Generator
) -> tuple[list[LabelledRun], list[LabelledRun]]:
    """Runs to train on and runs to test on. Every jammer type that has two runs is on both sides."""
    require_both_labels(runs)
    types = [frozenset(run.types) - {""} for run in runs]
    for kinds in (types, [bool(names) for names in types]):  # the second serves if no type has two runs
        held = hold_out(kinds, test_share, rng)
        training, test = ([run for run, out in zip(runs, held, strict=True) if out == side] for side in (False, True))
        if all(any((run.jammed == label).any() for run in side) for side in (training, test) for label in (0, 1)):
            return training, test
    raise InputError(
        f"the {len(runs)} run(s) cannot be split so that both sides have jammed and clean rows. Rows of one run are "
        "too alike to test on each other: give two or more runs of each kind, as files or in a `run` column, or test "
        "an existing model with --model"
    )


def evaluate(
    model: Model,
    test: Sequence[LabelledRun],
    rng: Generator,
    *,
    training: Sequence[LabelledRun] = (),
    examples: Examples | None = None,
    poison: bool = True,
    tell: Tell = silently,
) -> dict[str, Any]:
    """`training` and `examples` are what the model was trained on, if that happened here."""
    require_both_labels(test)
    if len(names := {name for run in test for name in run.types}) > MOST_TYPES + 1:
        raise InputError(f"the `jammer` column has {len(names) - 1} types, and the limit is {MOST_TYPES}")
    tell(f"Replaying {len(test):,} test runs.")
    every_s = max(1.0, sum(float(np.ptp(run.reports.time)) for run in test) / MOST_SYMPTOMS)
    judged = thin(test, MOST_JUDGED_PER_CLASS, rng)
    replays = [replay(run, model, keep=keep, symptoms_every_s=every_s) for run, keep in zip(test, judged, strict=True)]
    types = np.concatenate([item.run.types[item.kept] for item in replays])
    rows = np.concatenate([item.windows[:, -1] for item in replays])
    ours = {name: np.concatenate([item.scores[name][item.kept] for item in replays]) for name in replays[0].scores}
    others = comparison.other_classifiers(examples, rows, rng) if examples else {}
    jammed = types != ""
    if not 0 < jammed.sum() < len(jammed):
        raise InputError("the test runs need jammed and clean rows that carry a KPI")
    silent = [name for name, values in ours.items() if np.isnan(values[~jammed]).all()]
    tell("Drawing the t-SNE view" + (" and poisoning the calibration." if poison else "."))
    return {
        "format_version": FORMAT_VERSION,
        "model": model.version,
        "training_runs": [run.name for run in training],
        "test_runs": [run.name for run in test],
        "reports": {"clean": int((~jammed).sum()), "jammed": int(jammed.sum())},
        "incidents": judge_incidents(replays),
        "false_positive_rates": scores.FALSE_RATE_GRID.round(5).tolist(),
        "detectors": {name: scores.roc_by_type(types, values) for name, values in ours.items() if name not in silent},
        "abstained": silent,
        "other_classifiers": {name: scores.roc_by_type(types, values) for name, values in others.items()},
        "confusion": {name: scores.confusion(jammed, values) for name, values in ours.items() if name != EVIDENCE},
        "reliability": {item.name: scores.reliability(jammed, ours[item.name]) for item in model.detectors},
        "jammer_types": _jammer_types(model, rows, types),
        "network": network_gain(model, replays),
        "embedding": comparison.embedding(rows, types, rng),
        "poisoning": poisoning(training, test) if poison else [],
    }


def _jammer_types(model: Model, rows: np.ndarray, types: np.ndarray) -> dict[str, Any] | None:
    forest = next((item for item in model.detectors if isinstance(item, Forest)), None)
    if forest is None or set(forest.manifest.jammer_types).isdisjoint(types):
        return None
    features = Features(rows, rows[:, None], np.zeros(len(rows), np.int32))
    shares = dict(zip(forest.manifest.jammer_types, forest.type_probabilities(features).T, strict=True))
    return scores.type_confusion(types, forest.score(features), shares)


def network_gain(model: Model, replays: Sequence[Replay]) -> dict[str, dict[str, Any]]:
    """The LSTM's verdict on a cell, alone and through the network, in the runs of each jammer type."""
    by_type: dict[str, list[Replay]] = {scores.ANY_JAMMER: list(replays)}
    for item in replays:
        for name in set(item.run.types) - {""}:
            by_type.setdefault(name, []).append(item)
    gains = {
        name: precision_gain(
            model.network, ((symptoms, item.run.jammed[row] == 1) for item in items for symptoms, row in item.symptoms)
        )
        for name, items in sorted(by_type.items())
    }
    return {name: asdict(gain) for name, gain in gains.items() if gain.count}
