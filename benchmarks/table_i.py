"""The jammers of Wang et al.'s Table I on the simulated testbed, and the power at which each detector stops working.

    python benchmarks/table_i.py [runs of each jammer]

Every run has its own seed, distance, traffic and radio settings. Training and test runs share none.
"""

import sys

import numpy as np

from xapp.detect.model import Model
from xapp.sim.draw import TABLE_I, table_i_scenario
from xapp.store.model_dir import load_model
from xapp.training.evaluation.attacks import judge_incidents
from xapp.training.evaluation.evaluate import evaluate
from xapp.training.evaluation.scores import ANY_JAMMER, auc
from xapp.training.runs import LabelledRun, replay
from xapp.training.simulated import simulated_run
from xapp.training.train import Recipe, train

FIRST_TEST_SEED = 500
PAPER_AUC = {"forest": 0.964, "lstm": 0.923, "ensemble": 0.987, "evidence": 0.987}
SWEEP_DBM = (-14, -17, -20, -23, -26, -29, -32)


def runs(jammers: list[tuple[int, int]], seeds: range) -> list[LabelledRun]:
    scenarios = {f"{mhz} {dbm} {seed}": table_i_scenario(mhz, dbm, seed) for mhz, dbm in jammers for seed in seeds}
    return [simulated_run(scenario.but(cell=name), name) for name, scenario in scenarios.items()]


def print_table(title: str, model: Model, test: list[LabelledRun]) -> None:
    results = evaluate(model, test, np.random.default_rng(0), poison=False)
    detectors, guesses = results["detectors"], results["jammer_types"]
    print(f"\n{title}\n{'AUC against clean':<20}", *(f"{name:>9}" for name in detectors), "  type  caught")
    for jammer, attacks in results["incidents"]["attacks"].items():
        against_rest = guesses["auc_against_rest"].get(jammer) if guesses else None
        aucs = (f"{by_type[jammer]['auc']:9.3f}" for by_type in detectors.values())
        print(f"{jammer:<20}", *aucs, f"{against_rest or np.nan:6.3f} {attacks['caught']:>3}/{attacks['count']}")
    for name, target in PAPER_AUC.items():
        print(f"worst {name}: {min(row['auc'] for row in detectors[name].values()):.3f} (the paper: {target})")
    print(f"{results['incidents']['false_incidents']} false incidents in {results['incidents']['clean_hours']:.1f} h")


def print_sweep(model: Model, seeds: range) -> None:
    print(f"\nWeaker jammers, shipped model\n{'':<20}", *(f"{name:>9}" for name in PAPER_AUC), " caught")
    for mhz in sorted({mhz for mhz, _ in TABLE_I}):
        for dbm in SWEEP_DBM:
            replays = [replay(run, model) for run in runs([(mhz, dbm)], seeds)]
            jammed = np.concatenate([item.run.jammed == 1 for item in replays])
            aucs = [auc(jammed, np.concatenate([item.scores[name] for item in replays])) for name in PAPER_AUC]
            caught = judge_incidents(replays)["attacks"][ANY_JAMMER]["caught"]
            print(f"{f'{mhz} MHz {dbm} dBm':<20}", *(f"{value:9.3f}" for value in aucs), f"{caught:>3}/{len(seeds)}")


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    shipped, seeds = load_model(None), range(FIRST_TEST_SEED, FIRST_TEST_SEED + count)
    trained, _ = train(runs(list(TABLE_I), range(count)), Recipe(window=2, pairs_rats=True), shipped.network)
    test = runs(list(TABLE_I), seeds)
    print_table("Trained on Table I, with the paper's k = 2 and LTE and NR pairing", trained, test)
    print_table("The shipped model", shipped, test)
    print_sweep(shipped, seeds)
