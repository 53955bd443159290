"""Rebuilds the shipped forest and LSTM from the simulator: `python -m xapp.training.shipped models`.

They must serve stacks and sites that they never saw, so the corpus varies everything but the physics: KPI subsets,
report periods, noise, traffic, mobility, and whether the cell was calibrated or learns as it goes.
"""

import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.random import Generator

from xapp.detect.model import Model
from xapp.sim.draw import BENIGN_CAUSES, JAMMING_CAUSES, draw_scenario, pick
from xapp.sim.scenario import Radio, Scenario, Ue
from xapp.sim.stacks import STACKS
from xapp.store.model_dir import save_model
from xapp.training.examples import RADIO_QUALITY, Examples
from xapp.training.runs import LabelledRun, learn_site, replay, with_window
from xapp.training.simulated import simulated_run
from xapp.training.train import Recipe, Tell, fit_detectors, silently

RECIPE = Recipe(window=2)
SCENARIOS = 2000
FIRST_SEED = 1_000_000  # far from the seeds of the tests and benchmarks
CAUSES = (*JAMMING_CAUSES, *BENIGN_CAUSES, "none", "fade")
STACK_NAMES = tuple(name for name, kpis in STACKS.items() if not set(kpis).isdisjoint(RADIO_QUALITY))
PERIODS_S = (0.1, 0.25, 0.25, 0.5, 1.0, 1.0, 1.0, 2.0)
JAMMER_POWER_DB = (4.0, 26.0)
WEAKEST_LABELLED_DB = 3.0
RESTLESS_SHARE = 0.4
CALIBRATED_SHARE = 0.4
EXAMPLES_PER_RUN = 60
EPISODE_WEIGHT = 4.0  # over the calm before it, which is longer and has less to teach


class _DetectorsOnly(Model):
    """The network and the empty site are left to their defaults, so that no stale copy of them ships."""

    def to_files(self) -> dict[str, bytes]:
        return {name: content for detector in self.detectors for name, content in detector.to_files().items()}


def build(scenarios: int = SCENARIOS, tell: Tell = silently) -> Model:
    tell(f"Simulating {scenarios:,} scenarios.")
    blank = with_window(Model(), RECIPE.window, RECIPE.pairs_rats)
    examples = Examples.join([_examples(number, blank) for number in range(scenarios)])
    training = {"data": "simulated", "runs": scenarios, "examples": len(examples), **asdict(RECIPE)}
    return _DetectorsOnly(detectors=fit_detectors(examples, RECIPE, tell), provenance={"training": training})


def _examples(number: int, blank: Model) -> Examples:
    rng = np.random.default_rng(FIRST_SEED + number)
    scenario, model = _scenario(number, rng), blank
    if rng.random() < CALIBRATED_SHARE:
        calm = scenario.but(seed=scenario.seed + 1, jammers=(), troubles=(), duration_s=60)
        model = Model(learn_site([simulated_run(calm)]), blank.detectors, blank.network)
    run = simulated_run(scenario, weakest_db=WEAKEST_LABELLED_DB)
    return replay(run, model, keep=_sample(run, scenario, rng)).examples(np.full(len(run.jammed), number))


def _scenario(number: int, rng: Generator) -> Scenario:
    kpis = STACKS[pick(rng, STACK_NAMES)]
    scenario = draw_scenario(
        CAUSES[number % len(CAUSES)],
        FIRST_SEED + number,
        clean_s=rng.uniform(10, 70),
        episode_s=rng.uniform(10, 40),
        period_s=pick(rng, PERIODS_S),
        kpis=pick(rng, (kpis, kpis, tuple(kpi for kpi in kpis if rng.random() < 0.7) or kpis)),
    )
    jammers = [jammer.model_copy(update={"power_db": rng.uniform(*JAMMER_POWER_DB)}) for jammer in scenario.jammers]
    assert isinstance(scenario.ues, tuple)
    scenario = scenario.but(jammers=jammers, ues=scenario.ues[:4])
    return _restless(scenario, rng) if rng.random() < RESTLESS_SHARE else scenario


def _restless(scenario: Scenario, rng: Generator) -> Scenario:
    """A public network and no laboratory: busy neighbours, UEs on the move, thin traffic, rough measurements."""
    ues = [
        Ue(
            distance_m=rng.uniform(80, 330),
            speed_m_s=pick(rng, (0, 1.2, 8, 20)),
            traffic="bursty",
            dl_mbit_s=10 ** rng.uniform(-1.5, 1.3),
            ul_mbit_s=10 ** rng.uniform(-2, 0.3),
        )
        for _ in range(rng.integers(1, 3))
    ]
    changes = {
        "neighbour_load": rng.uniform(0.3, 1),
        "neighbour_swing_db": rng.uniform(2, 14),
        "shadowing_db": rng.uniform(4, 9),
        "measurement_noise_db": rng.uniform(0.5, 4),
    }
    return scenario.but(ues=ues, radio=Radio(**dict(scenario.radio) | changes))


def _sample(run: LabelledRun, scenario: Scenario, rng: Generator) -> np.ndarray:
    onset_s = min((episode.start_s for episode in (*scenario.jammers, *scenario.troubles)), default=0)
    weights = run.labelled * np.where(run.reports.time - scenario.start_time > onset_s, EPISODE_WEIGHT, 1)
    return np.asarray(rng.random(len(weights)) * weights.sum() < weights * EXAMPLES_PER_RUN)


if __name__ == "__main__":
    save_model(build(tell=print), Path(sys.argv[1]))
