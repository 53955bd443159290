"""The served network against the same query through pgmpy, in one run."""

import timeit
from collections.abc import Callable

from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.explain.definition import CAUSE
from xapp.explain.queries import inference
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Scenario


def microseconds(call: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(call, number=number, repeat=5)) / number * 1e6


if __name__ == "__main__":
    scenario = Scenario(duration_s=90, jammers=(Jammer(start_s=80),))
    engine = Engine(Model())
    engine.observe(simulate(scenario).reports)
    network, symptoms = engine.model.network, engine.symptoms(scenario.cell)
    evidence = network.definition.state_indexes(network.evidence(symptoms))
    library = inference(network.definition.nodes.values(), {})
    reference = microseconds(lambda: library.query([CAUSE], evidence, show_progress=False), 20)
    print(f"{'pgmpy, the cause alone':36} {reference:8.0f} us")
    for name, call in {
        "jamming probability, new readings": lambda: network.posterior.jamming_probability(network.readings(symptoms)),
        "jamming probability, remembered": lambda: network.jamming_probability(symptoms),
        "the whole explanation": lambda: network.explain(symptoms, "jamming"),
    }.items():
        took = microseconds(call, 500)
        print(f"{name:36} {took:8.0f} us, {reference / took:.0f} times as fast")
