"""The CNN and the convolutional autoencoder of Varotto, Valentin and Tomasin (arXiv:2405.10331).

Both take a batch of `-log(x + 1e-21)` spectrograms, shaped (n, 1, 100, 1024), and score each: higher is more jammed.
The paper's tables each omit one pooling layer, without which their sizes do not add up; it is restored here.
"""

import itertools
from typing import Any

import torch
from torch import Tensor, nn

from xapp.spectrum.spectrogram import BINS, ROWS

ENCODED_SHAPE = (64, 11, 126)
ENCODED_SIZE = 64 * 11 * 126
LATENT_SIZE = 8
_PAD_TOP, _PAD_LEFT = 1, 2


def _convolution(channels_in: int, channels_out: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(channels_in, channels_out, 3, stride), nn.MaxPool2d(2), nn.ReLU()]  # ReLU commutes with max


class SpectrogramNetwork(nn.Module):
    """Inputs lie near 30, where gradient descent stalls, so fixed (untrained) constants standardise them first."""

    def __init__(self, mean: float, spread: float):
        super().__init__()
        self.mean, self.spread = mean, spread

    def standardise(self, frames: Tensor) -> Tensor:
        return (frames - self.mean) / self.spread

    def loss(self, frames: Tensor, jammed: Tensor) -> Tensor:
        raise NotImplementedError


class Cnn(SpectrogramNetwork):
    """The score is the probability of jamming."""

    def __init__(self, mean: float = 0.0, spread: float = 1.0):
        super().__init__(mean, spread)
        self.features = nn.Sequential(*_convolution(1, 32, stride=2), *_convolution(32, 64), *_convolution(64, 128))
        # The paper names no activation. Layers this narrow die under plain ReLU, leaving the loss at log 2.
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Linear(128 * 4 * 62, 16),
            nn.LeakyReLU(0.1),
            nn.Linear(16, 8),
            nn.LeakyReLU(0.1),
            nn.Linear(8, 1),
        )

    def logit(self, frames: Tensor) -> Tensor:
        return self.head(self.features(self.standardise(frames))).float().squeeze(1)

    def forward(self, frames: Tensor) -> Tensor:
        return torch.sigmoid(self.logit(frames))

    def loss(self, frames: Tensor, jammed: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(self.logit(frames), jammed)


class Cae(SpectrogramNetwork):
    """The score is the mean squared error of the reconstruction, in the units of the input."""

    def __init__(self, mean: float = 0.0, spread: float = 1.0):
        super().__init__(mean, spread)
        self.encoder = nn.Sequential(
            *_convolution(1, 32, stride=2), *_convolution(32, 64), nn.Flatten(), nn.Linear(ENCODED_SIZE, LATENT_SIZE)
        )
        self.expand = nn.Sequential(nn.Linear(LATENT_SIZE, ENCODED_SIZE), nn.ReLU(), nn.Unflatten(1, ENCODED_SHAPE))
        self.decoder = nn.Sequential(
            nn.ConvTranspose2d(64, 128, 3, 2),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(128, 64, 3, 2),
            nn.ReLU(inplace=True),
            nn.ZeroPad2d((_PAD_LEFT, 3, _PAD_TOP, 2)),
            nn.ConvTranspose2d(64, 1, 3, 2),
        )

    def forward(self, frames: Tensor) -> Tensor:
        standard = self.standardise(frames)
        expanded = self.expand(self.encoder(standard))
        if self.training:
            expanded = expanded.contiguous(memory_format=torch.channels_last)
        is_exported = torch.onnx.is_in_onnx_export()
        rebuilt = self._decode_by_phase(expanded) if is_exported else self.decoder(expanded)[..., :ROWS, :BINS]
        return (rebuilt - standard).square().mean(dim=(1, 2, 3)) * self.spread**2

    def loss(self, frames: Tensor, jammed: Tensor) -> Tensor:
        return self(frames).mean()

    def _decode_by_phase(self, expanded: Tensor) -> Tensor:
        """The decoder's own function, in a form that ONNX Runtime has faster kernels for.

        A transposed convolution of stride 2 is four plain ones: for the even or odd rows and columns of its output.
        Each goes through the last layer by itself, and only the one-channel results are padded and added.
        """
        layers: list[Any] = list(self.decoder)
        first, _, middle, _, _, last = layers
        hidden, rebuilt = first(expanded).relu(), last.bias
        for row, column in itertools.product((0, 1), repeat=2):
            kernel = middle.weight[..., row::2, column::2].transpose(0, 1).flip(2, 3).detach()
            phase = nn.functional.conv2d(hidden, kernel, middle.bias, padding=(1 - row, 1 - column)).relu()
            part = nn.functional.conv_transpose2d(phase, last.weight, stride=4)
            top, left = 2 * (row + _PAD_TOP), 2 * (column + _PAD_LEFT)
            bottom, right = ROWS - top - int(part.shape[2]), BINS - left - int(part.shape[3])
            rebuilt = rebuilt + nn.functional.pad(part, (left, right, top, bottom))
        return rebuilt
