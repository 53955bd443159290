"""Gradient descent for the spectrogram networks, with the paper's early stopping."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from xapp.training.spectrum_frames import Frames
from xapp.training.spectrum_networks import Cae, Cnn, SpectrogramNetwork

PATIENCE_EPOCHS = 6
BATCH_SIZE = 8
LEARNING_RATE = 3e-4
_STANDARDISING_FRAMES = 200


@dataclass(frozen=True, slots=True)
class Epoch:
    number: int
    training_loss: float
    validation_loss: float


def fit(
    name: str,
    training: Frames,
    validation: Frames,
    *,
    max_epochs: int,
    seed: int = 0,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> tuple[SpectrogramNetwork, list[Epoch]]:
    """The "cnn" or "cae" as it was at its lowest validation loss, and every epoch that was run."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    sample = training.inputs[rng.permutation(len(training))[:_STANDARDISING_FRAMES]].astype(np.float32)
    network = (Cnn if name == "cnn" else Cae)(float(sample.mean()), float(sample.std()))
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, max_epochs)
    # Half precision pays only with native instructions, and never in torch's transposed convolution.
    half = name == "cnn" and torch.cpu._is_avx512_bf16_supported()
    epochs: list[Epoch] = []
    best_weights = network.state_dict()
    while len(epochs) < max_epochs and not should_stop(epochs):
        total = 0.0
        network.train()
        for frames, jammed in _batches(training, rng.permutation(len(training))):
            with torch.autocast("cpu", torch.bfloat16, enabled=half):
                loss = network.loss(frames, jammed)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            total += loss.item() * len(jammed)
        schedule.step()
        epoch = Epoch(len(epochs) + 1, total / len(training), _mean_loss(network, validation))
        if epoch.validation_loss < min((earlier.validation_loss for earlier in epochs), default=math.inf):
            best_weights = copy.deepcopy(network.state_dict())
        epochs.append(epoch)
        on_epoch(epoch)
    network.load_state_dict(best_weights)
    return network.eval(), epochs


def should_stop(epochs: list[Epoch]) -> bool:
    return bool(epochs) and len(epochs) - min(epochs, key=lambda epoch: epoch.validation_loss).number >= PATIENCE_EPOCHS


@torch.no_grad()
def _mean_loss(network: SpectrogramNetwork, frames: Frames) -> float:
    batches = _batches(frames, np.arange(len(frames)))
    return sum(network.loss(inputs, jammed).item() * len(jammed) for inputs, jammed in batches) / len(frames)


def _batches(frames: Frames, order: np.ndarray) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    for start in range(0, len(order), BATCH_SIZE):
        rows = order[start : start + BATCH_SIZE]
        inputs = torch.from_numpy(frames.inputs[rows]).float().unsqueeze(1)
        yield inputs.contiguous(memory_format=torch.channels_last), torch.from_numpy(frames.jammed[rows]).float()
