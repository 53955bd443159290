"""Training a spectrogram network from start to finish, and storing it for serving without torch."""

import dataclasses
import io
import json
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from xapp.errors import InputError
from xapp.spectrum.networks import FORMAT_VERSION, INPUT_NAME, model_paths
from xapp.spectrum.spectrogram import BINS, ROWS
from xapp.spectrum.tuning import Tuning
from xapp.training.spectrum_fit import Epoch, fit
from xapp.training.spectrum_frames import SIMULATED_TUNING, Frames, Recordings, simulate_frames
from xapp.training.spectrum_networks import SpectrogramNetwork

PAPER_FRAMES = {"cnn": 4500, "cae": 6000}
VALIDATION_SHARE = {"cnn": 1 / 5, "cae": 2 / 15}  # of the number of training frames
CNN_THRESHOLD = 0.5
CAE_MARGIN = 1.1  # over the largest error on a clean validation frame


def train_network(
    name: str,
    folder: Path,
    recordings: Recordings | None,
    frames: int | None,
    max_epochs: int,
    seed: int,
    progress: Callable[[str], None],
) -> dict[str, Any]:
    """Write the "cnn" or "cae" into `folder`, and return its manifest."""
    _write(folder, {})  # better to fail now than after an hour
    count = frames or PAPER_FRAMES[name]
    counts = count, max(3, round(count * VALIDATION_SHARE[name]))
    if recordings:
        tuning, training, validation = recordings.split(*counts, with_jammers=name == "cnn")
    else:
        tuning = SIMULATED_TUNING
        training, validation = (
            simulate_frames(n, 2 * seed + part, with_jammers=name == "cnn") for part, n in enumerate(counts)
        )

    def report(epoch: Epoch) -> None:
        progress(f"{name} epoch {epoch.number}: loss {epoch.training_loss:.4f}, validation {epoch.validation_loss:.4f}")

    network, epochs = fit(name, training, validation, max_epochs=max_epochs, seed=seed, on_epoch=report)
    history = {"data": "recorded" if recordings else "simulated", "frames": len(training), "seed": seed}
    return save_network(
        name, network, folder, tuning, validation, history | {"epochs": list(map(dataclasses.asdict, epochs))}
    )


@torch.no_grad()
def save_network(
    name: str, network: SpectrogramNetwork, folder: Path, tuning: Tuning, validation: Frames, history: dict[str, Any]
) -> dict[str, Any]:
    threshold = CNN_THRESHOLD
    if name == "cae":
        frames = (torch.from_numpy(frame.astype(np.float32))[None, None] for frame in validation.inputs)
        threshold = CAE_MARGIN * max(float(network(frame)) for frame in frames)
    manifest = {"format": FORMAT_VERSION, "threshold": threshold, "tuning": dataclasses.asdict(tuning)} | history
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but its successor needs onnxscript
        example = (torch.zeros(1, 1, ROWS, BINS),)
        torch.onnx.export(network, example, graph, input_names=[INPUT_NAME], dynamo=False)  # type: ignore[arg-type]
    manifest_path, graph_path = model_paths(folder, name)
    _write(folder, {graph_path: graph.getvalue(), manifest_path: json.dumps(manifest, indent=1).encode()})
    return manifest


def _write(folder: Path, files: dict[Path, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
