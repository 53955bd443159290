"""Indication bytes to verdict, beside the stock way to do the same job: `python -m benchmarks.pipeline`.

Both sides take the same simulated indications of 14 KPIs, on one core, with models of the shipped shapes. The stock
side is asn1tools (pycrate where that fails), a plain z-score, scikit-learn's `predict_proba`, eager torch, the
ensemble one row at a time in NumPy, and one pgmpy query per indication. It learns nothing and keeps no incidents.
The service asks its network only about a suspect cell; here it is asked for every indication.
"""

import json
import time
from collections.abc import Callable, Sequence
from statistics import median

import numpy as np
import torch

from benchmarks.decode import stock_decoder
from xapp.detect.autoencoders import FULL_SCALE, HIDDEN, OUTPUT
from xapp.detect.engine import Engine
from xapp.e2.envelope import decode_envelope
from xapp.explain.definition import CAUSE
from xapp.explain.queries import inference
from xapp.sim.cell import SimulatedCell
from xapp.sim.ric.e2_node import indication_of
from xapp.sim.scenario import Scenario
from xapp.sources.kpm import KpmNode
from xapp.sources.kpm_profile import load_profiles
from xapp.store.model_dir import load_model
from xapp.training.forest import PRESENCE, fit_classifier
from xapp.training.lstm import LstmNetwork

CELL = "gnb"
LEARNING_PERIODS = 200
ROUNDS, OURS_PER_ROUND, STOCK_PER_ROUND = 7, 100, 4


class Ours:
    def __init__(self) -> None:
        self.engine, self._node, self._now = Engine(load_model(None)), KpmNode(CELL, load_profiles()), 0.0

    def __call__(self, indication: bytes) -> float:
        self._now += 1
        self.engine.observe(self._node.read(indication, self._now))
        return self.engine.model.network.jamming_probability(self.engine.symptoms(CELL))


class Stock:
    def __init__(self, trained: Engine, indications: Sequence[bytes]) -> None:
        forest, lstm = trained.model.detectors
        network, rng = trained.model.network, np.random.default_rng(0)
        self._decode = stock_decoder(len(decode_envelope(indications[0]).message))
        seen = np.concatenate([self._values(indication) for indication in indications[:3]])
        self._mean, self._spread = seen.mean(axis=0), seen.std(axis=0) + 1
        table = rng.normal(size=(20_000, len(forest.manifest.features))).astype(np.float32)
        self._forest = fit_classifier(table, table.sum(axis=1) + rng.normal(size=len(table)) > 0, PRESENCE, 0)
        self._lstm = LstmNetwork(seen.shape[1]).eval()
        self._window = [np.zeros((len(seen) // 3, seen.shape[1]), np.float32)] * lstm.window
        self._ensemble = trained.site().cells[0]
        self._library = inference(network.definition.nodes.values(), {})
        self._evidence = network.definition.state_indexes(network.evidence(trained.symptoms(CELL)))

    def __call__(self, indication: bytes) -> object:
        rows = np.nan_to_num((self._values(indication) - self._mean) / self._spread).astype(np.float32)
        self._forest.predict_proba(np.resize(rows, (len(rows), self._forest.n_features_in_)))
        self._window = [*self._window[1:], rows]
        with torch.no_grad():
            self._lstm(torch.from_numpy(np.stack(self._window, axis=1)))
        for row in rows:
            self._anomaly(np.maximum(row, 0) / FULL_SCALE)
        return self._library.query([CAUSE], self._evidence, show_progress=False)

    def _values(self, indication: bytes) -> np.ndarray:
        rows = self._decode(decode_envelope(indication).message)
        return np.array([[value if isinstance(value, int | float) else np.nan for value in row] for row in rows])

    def _anomaly(self, row: np.ndarray) -> float:
        cell = self._ensemble
        members = [cell["ae_members"][unit, : cell["ae_sizes"][unit]] for unit in range(cell["ae_clusters"])]
        errors = [self._error(unit, row.take(inputs, mode="wrap")) for unit, inputs in enumerate(members)]
        return np.tanh(self._error(OUTPUT, np.array(errors)))

    def _error(self, unit: int, inputs: np.ndarray) -> float:
        cell, size = self._ensemble, len(inputs)
        weights = cell["ae_weights"][unit, :size, :HIDDEN]
        code = 1 / (1 + np.exp(-(inputs @ weights + cell["ae_hidden_bias"][unit])))
        output = 1 / (1 + np.exp(-(weights @ code + cell["ae_output_bias"][unit, :size])))
        return np.sqrt(np.mean((inputs - output) ** 2))


def _seconds_each(pipeline: Callable[[bytes], object], indications: Sequence[bytes]) -> float:
    started = time.perf_counter()
    for indication in indications:
        pipeline(indication)
    return (time.perf_counter() - started) / len(indications)


def pipeline_speed(ues: int = 32) -> dict[str, float]:
    torch.set_num_threads(1)
    cell, ours = SimulatedCell(Scenario(seed=ues, ues=ues, kpis="amarisoft")), Ours()

    def indications(count: int) -> list[bytes]:
        return [indication_of(cell.step()) for _ in range(count)]

    _seconds_each(ours, learning := indications(LEARNING_PERIODS))
    stock = Stock(ours.engine, learning[-3:])
    stock(learning[-1])
    rounds = []
    for _ in range(ROUNDS):
        batch = indications(OURS_PER_ROUND)
        rounds.append((_seconds_each(ours, batch), _seconds_each(stock, batch[:STOCK_PER_ROUND])))
    ours_s, stock_s = map(median, zip(*rounds, strict=True))
    return {
        "ues": ues,
        "ours_us": round(ours_s * 1e6),
        "stock_us": round(stock_s * 1e6),
        "pipeline_ratio": round(stock_s / ours_s, 1),
    }


if __name__ == "__main__":
    for ue_count in (1, 256, 32):
        print(json.dumps(pipeline_speed(ue_count)))
