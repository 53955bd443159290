"""Detection on simulated cells, seen only through what each stack sends over KPM.

    python benchmarks/kpm_stacks.py [runs of each cause] [stack ...]

Every period goes the whole way: the node's measurements, indication bytes, the vendor profile and the shipped model.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median

from xapp.detect.engine import Engine
from xapp.detect.incident import Event
from xapp.detect.model import Model
from xapp.sim.cell import SimulatedCell
from xapp.sim.draw import BENIGN_CAUSES, JAMMING_CAUSES, draw_scenario
from xapp.sim.ric.e2_node import DEFAULT_SLICE, E2Node
from xapp.sim.ric.stacks import STACKS
from xapp.sim.scenario import Scenario
from xapp.sources.kpm import KpmNode
from xapp.sources.kpm_plan import plan_for
from xapp.sources.kpm_profile import load_profiles
from xapp.store.model_dir import load_model

FIRST_SEED = 710_000
CLEAN_S, EPISODE_S = 120, 30
PROFILES = load_profiles()
NODES = {name: (name, STACKS[name].profile) for name in ("full", "standard", "srsran", "oai")}
NODES["oai-mcs"] = ("oai", "oai-mcs")


def events(scenario: Scenario, stack: str, model: Model) -> Iterator[Event]:
    stack, profile_name = NODES[stack]
    profile = PROFILES[profile_name]
    actions = plan_for(STACKS[stack].function, profile, 1000, [DEFAULT_SLICE]).actions
    cell, node, reader, engine = (
        SimulatedCell(scenario),
        E2Node("gnb", stack),
        KpmNode("gnb", profile, actions),
        Engine(model),
    )
    for number, action in enumerate(actions):
        node.subscribe(number, node.function_id, action.trigger(), action.definition())
    for _ in range(round(scenario.duration_s)):
        period = cell.step()
        for number, pdu in node.indications(period).items():
            if (reports := reader.read(pdu, period.time[0], actions[number])) is not None:
                yield from engine.observe(reports).events


def first_alarm_s(cause: str, seed: int, stack: str, model: Model) -> float | None:
    """How long after the jammer's start, or else the run's, `jamming` was announced."""
    fixed = {"network": "nr_tdd", "kpis": "all", "period_s": 1}
    scenario = draw_scenario(cause, seed, clean_s=CLEAN_S, episode_s=EPISODE_S, **fixed)
    onset = scenario.start_time + (scenario.jammers[0].start_s if scenario.jammers else 0)
    incidents = (event.incident for event in events(scenario, stack, model))
    return next((incident.opened_at - onset for incident in incidents if incident.kind == "jamming"), None)


def main(runs: int, stacks: Iterable[str]) -> None:
    model, seeds = load_model(None), range(FIRST_SEED, FIRST_SEED + runs)
    print("| Node | Jammers caught | Median delay | Benign runs called `jamming` |\n|---|--:|--:|---|")
    for stack in stacks:
        delays = [first_alarm_s(cause, seed, stack, model) for cause in JAMMING_CAUSES for seed in seeds]
        caught = [delay for delay in delays if delay is not None and delay >= 0]
        benign = [cause for cause in BENIGN_CAUSES for seed in seeds if first_alarm_s(cause, seed, stack, model)]
        causes = "".join(f", {count} {cause}" for cause, count in Counter(benign).most_common())
        print(
            f"| {stack} | {len(caught)} of {len(delays)} | {median(caught or [math.nan]):.0f} s "
            f"| {len(benign)} of {len(BENIGN_CAUSES) * runs}{causes} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20, sys.argv[2:] or NODES)
