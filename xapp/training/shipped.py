"""Rebuilds the shipped forest and LSTM from the simulator: `python -m xapp.training.shipped models`."""

import sys
from dataclasses import asdict
from pathlib import Path

from xapp.detect.model import Model
from xapp.store.model_dir import save_model
from xapp.training.runs import with_window
from xapp.training.simulated import corpus
from xapp.training.train import Recipe, Tell, fit_detectors, silently

RECIPE = Recipe(window=2, background=False)  # the paper's k, and the cheapest to serve
RUNS = 3000


class _DetectorsOnly(Model):
    """The network and the empty site are left to their defaults, so that no stale copy of them ships."""

    def to_files(self) -> dict[str, bytes]:
        return {name: content for detector in self.detectors for name, content in detector.to_files().items()}


def build(runs: int = RUNS, tell: Tell = silently) -> Model:
    tell(f"Simulating {runs:,} scenarios.")
    examples = corpus(runs, with_window(Model(), RECIPE.window, RECIPE.pairs_rats))
    training = {"data": "simulated", "runs": runs, "examples": len(examples), **asdict(RECIPE)}
    return _DetectorsOnly(detectors=fit_detectors(examples, RECIPE, tell), provenance={"training": training})


if __name__ == "__main__":
    save_model(build(tell=print), Path(sys.argv[1]))
