"""How often the shipped forest and LSTM lean towards jamming on recordings that have no jammer.

python benchmarks/benign_confidence.py FILE...
"""

import sys
from pathlib import Path

import numpy as np

from xapp.cli.train import read_labelled
from xapp.sources.options import ReadOptions
from xapp.store.model_dir import load_model
from xapp.training.runs import replay

if __name__ == "__main__":
    model = load_model(None)
    for path in map(Path, sys.argv[1:]):
        replays = [replay(run, model) for run in read_labelled([path], ReadOptions())]
        for detector in model.detectors:
            scores = np.concatenate([item.scores[detector.name] for item in replays])
            scores = scores[~np.isnan(scores)]
            shares = ", ".join(f"{np.mean(scores > limit):.2%} over {limit}" for limit in (0.5, 0.9))
            print(f"{path.name} {detector.name}: of {len(scores):,} reports, {shares}")
