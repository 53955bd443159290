"""Simulated scenarios as labelled runs, and a broad corpus of examples.

A detector must serve stacks and sites that it never saw, so the corpus varies everything but the physics: KPI subsets,
report periods, noise, traffic, mobility, and whether the cell was calibrated or learns as it goes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from xapp.detect.model import Model
from xapp.sim.cell import simulate
from xapp.sim.draw import BENIGN_CAUSES, JAMMING_CAUSES, draw_scenario, pick
from xapp.sim.scenario import Radio, Scenario, Ue
from xapp.sim.stacks import STACKS
from xapp.training.examples import RADIO_QUALITY, Examples
from xapp.training.runs import LabelledRun, learn_site, replay

FIRST_SEED = 1_000_000  # far from the seeds of the tests and benchmarks
CAUSES = (*JAMMING_CAUSES, *BENIGN_CAUSES, "none", "fade")
KPI_SETS = tuple(kpis for kpis in STACKS.values() if not set(kpis).isdisjoint(RADIO_QUALITY))
PERIODS_S = (0.1, 0.25, 0.25, 0.5, 1.0, 1.0, 1.0, 2.0)
JAMMER_POWER_DB = (4.0, 26.0)
WEAKEST_LABELLED_DB = 3.0
MOST_UES = 4  # more only repeat each other
RESTLESS_SHARE = 0.4
CAUTIOUS_SHARE, CQI_RECOVERY_DB_S = 0.5, (0.7, 4.0)
CALIBRATED_SHARE = 0.4
KEPT_KPI_SHARE = 0.7  # in the third of scenarios whose stack sends less than it could
EXAMPLES_PER_RUN = 60
EPISODE_WEIGHT = 4.0  # over the calm before it, which is longer and has less to teach


def simulated_run(scenario: Scenario, name: str = "", *, weakest_db: float = -np.inf) -> LabelledRun:
    """Reports on which the jammer is under `weakest_db`, as at the foot of a ramp, are left unlabelled."""
    recording = simulate(scenario)
    jammed = np.where(recording.jammed & (recording.power_db < weakest_db), np.nan, recording.jammed)
    return LabelledRun(name or f"seed-{scenario.seed}", recording.reports, jammed, recording.jammer)


def corpus(
    runs: int, model: Model, kpi_sets: Sequence[tuple[str, ...]] = KPI_SETS, periods_s: Sequence[float] = PERIODS_S
) -> Examples:
    """`model` sets the shape of the windows."""
    parts = []
    for number in range(runs):
        rng = np.random.default_rng(FIRST_SEED + number)
        scenario = _scenario(number, pick(rng, kpi_sets), pick(rng, periods_s), rng)
        calm = scenario.but(seed=scenario.seed + 1, jammers=(), troubles=(), duration_s=60)
        site = learn_site([simulated_run(calm)] if rng.random() < CALIBRATED_SHARE else [])
        run = simulated_run(scenario, weakest_db=WEAKEST_LABELLED_DB)
        replayed = replay(run, replace(model, site=site), keep=_sample(run, scenario, rng))
        parts.append(replayed.examples(np.full(len(run.jammed), number)))
    return Examples.join(parts)


def _scenario(number: int, kpis: tuple[str, ...], period_s: float, rng: Generator) -> Scenario:
    scenario = draw_scenario(
        CAUSES[number % len(CAUSES)],
        FIRST_SEED + number,
        clean_s=rng.uniform(10, 70),
        episode_s=rng.uniform(10, 40),
        period_s=period_s,
        kpis=pick(rng, (kpis, kpis, tuple(kpi for kpi in kpis if rng.random() < KEPT_KPI_SHARE) or kpis)),
    )
    jammers = [jammer.model_copy(update={"power_db": rng.uniform(*JAMMER_POWER_DB)}) for jammer in scenario.jammers]
    assert isinstance(scenario.ues, tuple)
    cautious = {"cqi_recovery_db_s": rng.uniform(*CQI_RECOVERY_DB_S)} if rng.random() < CAUTIOUS_SHARE else {}
    scenario = scenario.but(
        jammers=jammers, ues=scenario.ues[:MOST_UES], radio=scenario.radio.model_copy(update=cautious)
    )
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


def _sample(run: LabelledRun, scenario: Scenario, rng: Generator) -> NDArray[np.bool_]:
    onset_s = min((episode.start_s for episode in (*scenario.jammers, *scenario.troubles)), default=0)
    weights = run.labelled * np.where(run.reports.time - scenario.start_time > onset_s, EPISODE_WEIGHT, 1)
    return np.asarray(rng.random(len(weights)) * weights.sum() < weights * EXAMPLES_PER_RUN)
