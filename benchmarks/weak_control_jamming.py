"""What the Bayesian network adds to the LSTM's precision on weak downlink control jamming, among benign trouble.

python benchmarks/weak_control_jamming.py [runs of each cause]
"""

import sys

from xapp.sim.draw import BENIGN_CAUSES, draw_scenario
from xapp.store.model_dir import load_model
from xapp.training.evaluation.evaluate import network_gain
from xapp.training.evaluation.scores import ANY_JAMMER
from xapp.training.runs import replay
from xapp.training.simulated import simulated_run

FIRST_SEED = 700
POWERS_DB = (3, 6, 9)

if __name__ == "__main__":
    seeds = range(FIRST_SEED, FIRST_SEED + (int(sys.argv[1]) if len(sys.argv) > 1 else 30))
    model = load_model(None)
    benign = [draw_scenario(cause, seed, kpis="amarisoft") for cause in BENIGN_CAUSES for seed in seeds]
    calm = [replay(simulated_run(scenario), model, symptoms_every_s=2) for scenario in benign]
    print("over noise   precision: LSTM  network   recall: LSTM  network")
    for power_db in POWERS_DB:
        attacked = []
        for seed in seeds:
            scenario = draw_scenario("downlink_control_jamming", seed, kpis="amarisoft")
            jammer = scenario.jammers[0].model_copy(update={"power_db": power_db, "pattern": "constant"})
            attacked.append(replay(simulated_run(scenario.but(jammers=(jammer,))), model, symptoms_every_s=2))
        gain = network_gain(model, [*calm, *attacked])[ANY_JAMMER]
        shares = (gain[f"{who}_{what}"] or 0 for what in ("precision", "recall") for who in ("detector", "network"))
        print("{:7} dB {:17.1%} {:8.1%} {:14.1%} {:8.1%}".format(power_db, *shares))
