"""The LSTM of Wang et al. over a UE's last reports, served by ONNX Runtime. Fitted by torch in xapp.training.lstm."""

from collections.abc import Mapping, Set
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray
from onnxruntime import InferenceSession, SessionOptions
from pydantic import Field

from xapp.detect.detector import Features
from xapp.detect.supervised import FEATURE_LIMIT, Manifest, refusing_damage

MAX_WINDOW = 32
HALF_SATURATION = 4.0  # a feature of this size gives an input of 1; none gives more than 2
BLOCK_ROWS = 512  # keeps a file's activations in the cache, and their memory bounded
INPUT_NAME = "windows"
_ERRORS_ONLY = 4


class LstmManifest(Manifest):
    window: int = Field(ge=1, le=MAX_WINDOW)
    pairs_rats: bool = False

    def encode(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """The network's input: each feature squashed, 0 if missing; then a 1 for each needed one that is there."""
        return _encode(windows, self.window, self.columns, self.needed_columns)


class Lstm:
    name = "lstm"

    def __init__(self, manifest: LstmManifest, graph: bytes) -> None:
        self.manifest, self._graph = manifest, graph
        self.window, self.pairs_rats = manifest.window, manifest.pairs_rats
        options = SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # batches are too small to share out
        options.log_severity_level = _ERRORS_ONLY
        self._session = InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def abstains(self, kpis: Set[str]) -> str | None:
        return self.manifest.abstains(kpis)

    def score(self, features: Features) -> NDArray[np.float32]:
        scores = np.empty(len(features.windows), np.float32)
        for start in range(0, len(scores), BLOCK_ROWS):
            inputs = self.manifest.encode(features.windows[start : start + BLOCK_ROWS])
            (probabilities,) = self._session.run(None, {INPUT_NAME: inputs})
            _keep_informed(probabilities, inputs, len(self.manifest.features), scores[start : start + BLOCK_ROWS])
        return scores

    def to_files(self) -> dict[str, bytes]:
        return {"lstm.json": self.manifest.model_dump_json(indent=1).encode(), "lstm.onnx": self._graph}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        with refusing_damage(cls.name):
            manifest = LstmManifest.model_validate_json(files["lstm.json"])
            lstm = cls(manifest, files["lstm.onnx"])
            calm = np.zeros((1, 1, manifest.columns.max() + 1), np.float32)
            (probabilities,) = lstm._session.run(None, {INPUT_NAME: manifest.encode(calm)})
            if probabilities.shape != (1, 2) or not np.isfinite(probabilities).all():
                raise ValueError("its network does not give two probabilities")
            return lstm


@njit(cache=True)
def _encode(
    windows: NDArray[np.float32], window: int, columns: NDArray[np.intp], needed: NDArray[np.intp]
) -> NDArray[np.float32]:
    inputs = np.zeros((len(windows), window, len(columns) + len(needed)), np.float32)
    for row in range(len(windows)):
        for back in range(1, min(window, windows.shape[1]) + 1):
            report, encoded = windows[row, -back], inputs[row, -back]
            for position, column in enumerate(columns):
                if not np.isnan(report[column]):
                    value = min(max(report[column], -FEATURE_LIMIT), FEATURE_LIMIT)
                    encoded[position] = 2 * value / (HALF_SATURATION + abs(value))
            for position, column in enumerate(needed):
                encoded[len(columns) + position] = not np.isnan(report[column])
    return inputs


@njit(cache=True)
def _keep_informed(
    probabilities: NDArray[np.float32], inputs: NDArray[np.float32], features: int, scores: NDArray[np.float32]
) -> None:
    for row in range(len(scores)):
        scores[row] = probabilities[row, 1] if inputs[row, -1, features:].any() else np.nan
