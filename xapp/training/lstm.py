"""Fitting the LSTM of Wang et al. with torch, and exporting it to ONNX."""

import io
import warnings

import torch
from torch import Tensor, nn

from xapp.detect.lstm import INPUT_NAME, Lstm, LstmManifest
from xapp.training.examples import Examples
from xapp.training.probability import platt_scaling

UNITS = 100
BATCH = 256
STEPS_PER_ROOT_OF_EXAMPLES = 3  # a few passes; more would learn the campaign by heart
PEAK_LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.05


class LstmNetwork(nn.Module):
    """100 LSTM units, a dense layer of 100, and two outputs: clean and jammed."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, UNITS, batch_first=True)
        self.dense = nn.Linear(UNITS, UNITS)
        self.output = nn.Linear(UNITS, 2)

    def logits(self, windows: Tensor) -> Tensor:
        _, (last, _) = self.lstm(windows)
        return self.output(self.dense(last.squeeze(0)).relu())

    def forward(self, windows: Tensor) -> Tensor:
        return self.logits(windows).softmax(dim=1)


def fit_lstm(fitting: Examples, held: Examples, *, pairs_rats: bool = False, seed: int = 0) -> Lstm:
    """`held` calibrates the probabilities."""
    manifest = LstmManifest(**fitting.inputs(), window=fitting.windows.shape[1], pairs_rats=pairs_rats)
    return export(fit_network(fitting, held, manifest, seed), manifest)


def fit_network(fitting: Examples, held: Examples, manifest: LstmManifest, seed: int) -> LstmNetwork:
    windows, labels = torch.from_numpy(manifest.encode(fitting.windows)), torch.from_numpy(fitting.jammed).long()
    torch.set_num_threads(1)  # at this size more threads only wait for each other, and change the result
    torch.manual_seed(seed)
    network = LstmNetwork(windows.shape[2])
    steps = round(STEPS_PER_ROOT_OF_EXAMPLES * len(labels) ** 0.5) + 10
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, PEAK_LEARNING_RATE, total_steps=steps)
    for batch in torch.randint(len(labels), (steps, BATCH)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network.logits(windows[batch]), labels[batch]).backward()
        optimiser.step()
        schedule.step()
    network.eval().requires_grad_(False)
    if len(held):
        logits = network.logits(torch.from_numpy(manifest.encode(held.windows)))
        slope, intercept = platt_scaling((logits[:, 1] - logits[:, 0]).numpy(), held.jammed)
        network.output.weight.mul_(slope)
        network.output.bias.mul_(slope)
        network.output.bias[1] += intercept
    return network


def export(network: LstmNetwork, manifest: LstmManifest) -> Lstm:
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but its successor needs onnxscript
        torch.onnx.export(
            network,
            (torch.zeros(1, manifest.window, network.lstm.input_size),),
            graph,  # type: ignore[arg-type]
            input_names=[INPUT_NAME],
            dynamic_axes={INPUT_NAME: {0: "reports"}},
            opset_version=17,
            dynamo=False,
        )
    return Lstm(manifest, graph.getvalue())
