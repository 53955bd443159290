"""The paper's CNN and CAE as `spectrum train` stores them, served by ONNX Runtime."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from xapp.errors import InputError
from xapp.spectrum.decision import Decision
from xapp.spectrum.spectrogram import network_input
from xapp.spectrum.tuning import Tuning

FORMAT_VERSION = 1
INPUT_NAME = "spectrogram"


def model_paths(folder: Path, name: str) -> tuple[Path, Path]:
    """The manifest and the graph."""
    return folder / f"{name}.json", folder / f"{name}.onnx"


class NetworkDetector:
    def __init__(self, folder: Path, name: str):
        import onnxruntime

        manifest_path, graph_path = model_paths(folder, name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self.manifest: dict[str, Any] = json.loads(manifest_path.read_bytes())
            if self.manifest["format"] != FORMAT_VERSION:
                raise ValueError(f"its format is {self.manifest['format']}, and this version reads {FORMAT_VERSION}")
            self.threshold = float(self.manifest["threshold"])
            self.tuning = Tuning(**self.manifest["tuning"])
            self._session = onnxruntime.InferenceSession(graph_path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(
                f"{folder} holds no usable {name} ({error}): make one with `jamwatch spectrum train`"
            ) from error

    def output(self, density: np.ndarray) -> float:
        """The CNN's probability of jamming, or the CAE's mean squared error."""
        return float(self._session.run(None, {INPUT_NAME: network_input(density)[None, None]})[0][0])

    def decide(self, density: np.ndarray, tuning: Tuning, start_s: float) -> Decision:
        if difference := tuning.difference(self.tuning):
            raise InputError(f"{difference}: train on recordings of this receiver")
        score = self.output(density) / self.threshold
        return Decision(
            start_s=start_s, end_s=start_s + density.size / tuning.sample_rate_hz, jammed=score >= 1, score=score
        )
