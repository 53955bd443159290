"""From labelled runs to a model: the site's baselines, the forest, the LSTM and a refined network."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec

import numpy as np

from xapp.detect.detector import Detector
from xapp.detect.model import Model
from xapp.errors import InputError
from xapp.explain.network import Network
from xapp.training.augment import with_baselines_shifted, with_deviations_grown, with_kpis_hidden
from xapp.training.examples import Examples
from xapp.training.forest import fit_forest
from xapp.training.network import JAMMING, NOT_JAMMING, refine
from xapp.training.runs import LabelledRun, learn_site, replay, require_both_labels, thin, with_window
from xapp.training.simulated import PERIODS_S, corpus

MOST_EXAMPLES_PER_CLASS = 25_000
BACKGROUND_RUNS = 400
DRAWS = 3  # altered copies of each example of a small campaign; with one, the result depends much on the seed
MOST_SYMPTOMS = 3000
SYMPTOMS_EVERY_S = 3.0
FEWEST_RUNS = 4  # with fewer, long runs are cut into stretches, so that some can be held out for calibration
STRETCH_S = 120.0

Tell = Callable[[str], None]


@dataclass(frozen=True)
class Recipe:
    window: int  # the LSTM's k
    pairs_rats: bool = False
    lstm: bool = True
    background: bool = True
    seed: int = 0


def silently(message: str) -> None:
    pass


def train(
    runs: Sequence[LabelledRun], recipe: Recipe, network: Network, tell: Tell = silently
) -> tuple[Model, Examples]:
    """Also returns the examples that the detectors were fitted on."""
    counts = require_both_labels(runs)
    tell(f"Learning baselines from {counts['clean']:,} clean reports.")
    model = Model(learn_site(runs), network=network)
    windows_only = with_window(model, recipe.window, recipe.pairs_rats)
    examples = collect(runs, windows_only, np.random.default_rng(recipe.seed))
    background = _background(runs, examples, windows_only) if recipe.background else None
    model = replace(model, detectors=fit_detectors(examples, recipe, tell, background))
    tell("Refining the network.")
    training = {"runs": len(runs), "reports": counts, "examples": len(examples), **asdict(recipe)}
    return replace(model, network=_refined(runs, model), provenance={"training": training}), examples


def collect(runs: Sequence[LabelledRun], model: Model, rng: np.random.Generator) -> Examples:
    parts = []
    for number, (run, keep) in enumerate(zip(runs, thin(runs, MOST_EXAMPLES_PER_CLASS, rng), strict=True)):
        groups = np.full(len(keep), number)
        if len(runs) < FEWEST_RUNS:
            groups += len(runs) * ((run.reports.time - run.reports.time[0]) // STRETCH_S).astype(int)
        parts.append(replay(run, model, keep=keep).examples(groups))
    examples = Examples.join(parts)
    if not examples.has_both_classes:
        raise InputError(
            f"training needs jammed and clean reports that have a baseline, and found {examples.jammed.sum()} jammed "
            f"and {(~examples.jammed).sum()} clean: record each cell for longer, above all without the jammer"
        )
    return examples


def _background(runs: Sequence[LabelledRun], examples: Examples, model: Model) -> Examples:
    """Simulated jammers and benign trouble that the campaign did not try, with its KPIs and its report period."""
    gaps = np.concatenate([np.diff(run.reports.time[run.reports.ue == run.reports.ue[-1]]) for run in runs])
    period_s = np.clip(np.median(gaps[gaps > 0]), min(PERIODS_S), max(PERIODS_S)) if gaps.any() else 1.0
    return corpus(BACKGROUND_RUNS, model, [examples.kpis], [float(period_s)])


def fit_detectors(
    examples: Examples, recipe: Recipe, tell: Tell = silently, background: Examples | None = None
) -> tuple[Detector, ...]:
    """`background` helps to tell jammed from clean, and has no say in the probabilities or the jammer types."""
    rng = np.random.default_rng(recipe.seed)
    fitting, held = examples.split(rng)
    held = Examples.join([held, with_baselines_shifted(held, rng)])  # or they would be too sure on another day
    if background:  # a real campaign, whose jammers span few powers
        draws = max(1, min(DRAWS, 2 * MOST_EXAMPLES_PER_CLASS // len(fitting)))
        fitting = with_deviations_grown(Examples.join([fitting] * draws), rng)
    fitting = Examples.join([with_baselines_shifted(fitting, rng), background or fitting[:0]])
    fitting = Examples.join([fitting, with_kpis_hidden(fitting[::2], rng)])
    tell(f"Fitting the forest on {len(examples):,} reports.")
    forest = fit_forest(fitting, held, Examples.join([examples, with_kpis_hidden(examples[::4], rng)]), recipe.seed)
    if not recipe.lstm:
        return (forest,)
    if not (find_spec("torch") and find_spec("onnx")):
        tell("The model will have no LSTM, because torch is missing: pip install '.[train]'.")
        return (forest,)
    from xapp.training.lstm import fit_lstm

    tell("Fitting the LSTM.")
    return forest, fit_lstm(fitting, held, pairs_rats=recipe.pairs_rats, seed=recipe.seed)


def _refined(runs: Sequence[LabelledRun], model: Model) -> Network:
    seconds = sum(float(np.ptp(run.reports.time)) for run in runs)
    every_s = max(SYMPTOMS_EVERY_S, seconds / MOST_SYMPTOMS)
    return refine(
        model.network,
        (
            (symptoms, _cause(model.network, run.jammer[row]) if run.jammed[row] else NOT_JAMMING)
            for run in runs
            for symptoms, row in replay(run, model, symptoms_every_s=every_s).symptoms
        ),
    )


def _cause(network: Network, jammer: str) -> str:
    """A jammer type that is named like a cause, with or without `_jamming`, teaches that cause."""
    causes = network.definition.causes
    return next((name for name in (jammer, f"{jammer}_jamming") if name in causes and causes[name].jams), JAMMING)
