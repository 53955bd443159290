"""Refine a network on the simulator, as the shipped one was. Run it again when the engine's symptoms change.

usage: python benchmarks/refit_network.py OUT_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np

from xapp.detect.engine import Engine
from xapp.explain.definition import HEALTHY
from xapp.explain.network import Network
from xapp.sim.cell import simulate
from xapp.sim.draw import JAMMING_CAUSES, draw_scenario
from xapp.store.model_dir import load_model
from xapp.training.network import labelled_symptoms, refine

SEEDS = range(150)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="xapp/explain replaces the shipped network")
    out, model, examples = parser.parse_args().out, load_model(None), []
    for cause in (*JAMMING_CAUSES, "fade", "congestion", "none"):
        for seed in SEEDS:
            recording = simulate(draw_scenario(cause, seed))
            labels = np.full(len(recording.cause), HEALTHY, object) if cause == "none" else recording.cause
            examples += labelled_symptoms(Engine(model), recording.reports, labels)
    out.mkdir(parents=True, exist_ok=True)
    for name, content in refine(Network.default(), examples).to_files().items():
        (out / name).write_bytes(content)
    print(f"Refined on {len(examples):,} examples")
