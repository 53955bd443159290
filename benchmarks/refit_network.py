"""Refine a network on the simulator, as the shipped one was. Run it again when the engine's symptoms change.

usage: python benchmarks/refit_network.py OUT_FOLDER
"""

import argparse
from pathlib import Path

from xapp.detect.model import Model
from xapp.explain.definition import HEALTHY
from xapp.explain.network import Network
from xapp.explain.symptoms import Symptoms
from xapp.sim.cell import simulate
from xapp.sim.draw import JAMMING_CAUSES, draw_scenario
from xapp.store.model_dir import load_model
from xapp.training.network import refine
from xapp.training.runs import LabelledRun, replay

SEEDS = range(150)


def examples_of(model: Model, cause: str, seed: int) -> list[tuple[Symptoms, str]]:
    """Trouble counts only where it hit a UE: an episode that left no trace teaches nothing."""
    recording = simulate(draw_scenario(cause, seed))
    run = LabelledRun(cause, recording.reports, (recording.cause != "").astype(float), recording.cause)
    samples = replay(run, model, symptoms_every_s=3).symptoms
    if cause == "none":
        return [(symptoms, HEALTHY) for symptoms, _ in samples]
    return [(symptoms, cause) for symptoms, row in samples if run.jammed[row] and symptoms.ues_hit]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="xapp/explain replaces the shipped network")
    out, model, examples = parser.parse_args().out, load_model(None), []
    for cause in (*JAMMING_CAUSES, "fade", "congestion", "none"):
        for seed in SEEDS:
            examples += examples_of(model, cause, seed)
    out.mkdir(parents=True, exist_ok=True)
    for name, content in refine(Network.default(), examples).to_files().items():
        (out / name).write_bytes(content)
    print(f"Refined on {len(examples):,} examples")
