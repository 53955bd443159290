"""The simulated evaluation of the spectrum detectors, as Markdown tables, JSON and plots."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from xapp.errors import InputError
from xapp.spectrum.networks import NetworkDetector
from xapp.training.spectrum_curves import (
    JNR_DB,
    KINDS,
    PAPER_JNR_DB,
    DetectionCurves,
    detection_curves,
    error_rates,
    frame_outputs,
)
from xapp.training.spectrum_frames import SIMULATED_TUNING

RELIABLE_SHARE = 0.9
CNN_THRESHOLDS = np.array([0.01, 0.1, 0.5, 0.9, 0.99])
CAE_THRESHOLD_FACTORS = np.array([0.6, 0.8, 1, 2, 4])
_STYLES = {"baseline": "-o", "cnn": "--s", "cae": ":^", "clean": "-", "gaussian": "--", "uniform": ":"}
_ERRORS = {"clean": "false alarm", "gaussian": "missed, Gaussian", "uniform": "missed, uniform"}

Outputs = Mapping[str, Mapping[str, list[float]]]


def simulated_report(
    model: Path | None, names: Sequence[str], runs: int, seed: int, out: Path | None, progress: Callable[[str], None]
) -> str:
    networks = {name: NetworkDetector(model, name) for name in names if model}
    for name, network in networks.items():
        if network.manifest.get("data") != "simulated" or SIMULATED_TUNING.difference(network.tuning):
            raise InputError(f"the {name} learned from recordings: evaluate it with --clean and --jammed")
    if out:
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write to {out}: {error.strerror}") from error
    curves = detection_curves(networks, runs, seed, progress)
    outputs = frame_outputs(networks, runs, seed)
    if out:
        numbers = {"jnr_db": JNR_DB, "runs": runs, "caught": curves.caught, "frame_outputs": outputs}
        numbers |= {"clean_runs": curves.clean_runs, "false_alarms": curves.false_alarms}
        (out / "curves.json").write_text(json.dumps(numbers))
        plot_detection(curves, out / "detection.png")
        if outputs:
            plot_thresholds(outputs, out / "thresholds.png")
    tables = [_threshold_table(name, outputs[name], network.threshold) for name, network in networks.items()]
    return "\n\n".join([_detection_table(curves), *tables])


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join([title, "", *(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))])


def _detection_table(curves: DetectionCurves) -> str:
    def reliable_from(caught: list[int]) -> str:
        missed = [index for index, count in enumerate(caught) if count < RELIABLE_SHARE * curves.runs]
        first = max(missed, default=-1) + 1
        return f"{JNR_DB[first]:+}" if first < len(JNR_DB) else "never"

    rows = [
        [name, f"{curves.false_alarms[name]} of {curves.clean_runs}", *map(reliable_from, by_kind.values())]
        for name, by_kind in curves.caught.items()
    ]
    title = (
        f"Simulated: jammer-to-noise ratio in dB from which {RELIABLE_SHARE:.0%} of {curves.runs} decisions catch it"
    )
    return _table(title, ["Detector", "False alarms", *KINDS], rows)


def _threshold_table(name: str, outputs: Mapping[str, list[float]], threshold: float) -> str:
    thresholds = CNN_THRESHOLDS if name == "cnn" else threshold * CAE_THRESHOLD_FACTORS
    rows = [
        [_ERRORS[case], *(f"{rate:.1%}" for rate in rates)] for case, rates in error_rates(outputs, thresholds).items()
    ]
    title = (
        f"Simulated: the {name} on {len(outputs['clean'])} single frames of each case, noise at {PAPER_JNR_DB:+g} dB"
    )
    return _table(title, ["Threshold", *(f"{value:.3g}" for value in thresholds)], rows)


def plot_detection(curves: DetectionCurves, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 5), layout="constrained")
    for kind, axes in zip(KINDS, figure.subplots(2, 3, sharex=True, sharey=True).flat, strict=True):
        for name, by_kind in curves.caught.items():
            axes.plot(JNR_DB, 100 * np.array(by_kind[kind]) / curves.runs, _STYLES[name], label=name, markersize=4)
        axes.set_title(kind.replace("_", " "))
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.supxlabel("Jammer-to-noise ratio, dB (simulated)")
    figure.supylabel("20 ms decisions that catch it, %")
    figure.savefig(path, dpi=90)


def plot_thresholds(outputs: Outputs, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((4.5 * len(outputs), 3.2), layout="constrained")
    for index, (name, by_case) in enumerate(outputs.items()):
        axes = figure.add_subplot(1, len(outputs), index + 1)
        values = np.concatenate(list(by_case.values()))
        thresholds = (
            np.linspace(0.001, 0.999, 300)
            if name == "cnn"
            else np.geomspace(values.min() * 0.9, values.max() * 1.1, 300)
        )
        for case, rates in error_rates(by_case, thresholds).items():
            axes.plot(thresholds, 100 * rates, _STYLES[case], label=_ERRORS[case])
        axes.set(title=f"{name} (simulated)", xlabel="Threshold", ylabel="Frames, %")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=90)
