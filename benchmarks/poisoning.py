"""AUC of the detectors that need no labels, after calibrating on data in which a jammer was on for a while.

    python benchmarks/poisoning.py [sites of each cause]

The jammer really runs in the simulated calibration, so link adaptation and the queues react to it. The test run is
another day at the same site, and its jammer starts before the engine could learn much anew.
"""

import sys
from dataclasses import replace

import numpy as np

from xapp.detect.calibration import calibrate
from xapp.detect.model import Model
from xapp.sim.cell import simulate
from xapp.sim.draw import JAMMING_CAUSES, draw_scenario
from xapp.sim.scenario import Scenario
from xapp.training.evaluation.poisoning import DOSES, LABEL_FREE, POSITIONS
from xapp.training.evaluation.scores import auc
from xapp.training.runs import Replay, replay
from xapp.training.simulated import simulated_run

FIRST_SEED = 600
CALIBRATION_S = 600


def after_poison(site: Scenario, share: float, position: float, blank: Model) -> Replay:
    start_s = position * (1 - share) * CALIBRATION_S
    poison = site.jammers[0].model_copy(update={"start_s": start_s, "end_s": start_s + share * CALIBRATION_S})
    calibration = site.but(seed=site.seed + 1, duration_s=CALIBRATION_S, jammers=(poison,) if share else ())
    return replay(simulated_run(site), replace(blank, site=calibrate([[simulate(calibration).reports]])))


if __name__ == "__main__":
    seeds = range(FIRST_SEED, FIRST_SEED + (int(sys.argv[1]) if len(sys.argv) > 1 else 10))
    sites = [draw_scenario(cause, seed, clean_s=15, period_s=1) for cause in JAMMING_CAUSES for seed in seeds]
    blank, unpoisoned = Model(), None
    print(f"{len(sites)} sites{'':<6}", *(f"{name:>17}" for name in LABEL_FREE))
    for share, position in DOSES:
        replays = [after_poison(site, share, POSITIONS[position], blank) for site in sites]
        jammed = np.concatenate([item.run.jammed[item.run.labelled] == 1 for item in replays])
        scores = (np.concatenate([item.scores[name][item.run.labelled] for item in replays]) for name in LABEL_FREE)
        aucs = np.array([auc(jammed, values) for values in scores])
        unpoisoned = aucs if unpoisoned is None else unpoisoned
        changes = (f"{value:8.3f} ({change:+.3f})" for value, change in zip(aucs, aucs - unpoisoned, strict=True))
        print(f"{share:4.0%} {position if share else '':<9}", *changes)
