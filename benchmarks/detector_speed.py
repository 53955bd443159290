"""The served forest and LSTM against scikit-learn and torch with models of the same shape, in one run."""

import timeit
from collections.abc import Callable
from functools import partial

import torch

from xapp.store.model_dir import load_model
from xapp.training.forest import PRESENCE, fit_classifier
from xapp.training.lstm import LstmNetwork
from xapp.training.simulated import corpus


def microseconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=50, repeat=7)) / 50 * 1e6


if __name__ == "__main__":
    torch.set_num_threads(1)
    model = load_model(None)
    forest, lstm = model.detectors
    examples = corpus(300, model)
    library_forest = fit_classifier(examples.table(forest.manifest.columns), examples.jammed, PRESENCE, seed=0)
    network = LstmNetwork(lstm.manifest.encode(examples.windows[:1]).shape[2]).eval().requires_grad_(False)
    for ues in (1, 32, 1024):
        batch = examples[:: len(examples) // ues][:ues]
        libraries = (
            partial(library_forest.predict_proba, batch.table(forest.manifest.columns)),
            partial(network, torch.from_numpy(lstm.manifest.encode(batch.windows))),
        )
        for detector, library in zip(model.detectors, libraries, strict=True):
            served, reference = microseconds(partial(detector.score, batch.features)), microseconds(library)
            print(
                f"{detector.name:6} {ues:5} UEs {served:8.0f} us, {reference / served:6.1f} times its library's speed"
            )
