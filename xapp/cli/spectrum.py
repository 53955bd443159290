"""`jamwatch spectrum`: calibrate on, judge, train on and evaluate IQ recordings."""

import dataclasses
import json
import sys
from collections.abc import Iterable
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xapp.cli.iq_options import Bandwidth, Datatype, Frequency, Gain, Rate, Recording, Spacing
from xapp.errors import InputError

if TYPE_CHECKING:
    from xapp.spectrum.decision import Decision
    from xapp.spectrum.iq.recording import Stated

spectrum = typer.Typer(help="Find jammers in IQ recordings.", no_args_is_help=True)

Clean = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A recording without a jammer. Repeatable.")]
Jammed = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="One jammed throughout. Repeatable.")]
Model = Annotated[Path | None, typer.Option(metavar="DIR", help="A folder from calibrate or train.")]


class Detector(StrEnum):
    baseline = "baseline"
    cnn = "cnn"
    cae = "cae"


class Network(StrEnum):
    cnn = "cnn"
    cae = "cae"


def register(app: typer.Typer) -> None:
    app.add_typer(spectrum, name="spectrum")


@spectrum.command()
def calibrate(
    recording: Recording,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the baseline.")],
    datatype: Datatype = None,
    rate: Rate = None,
    frequency: Frequency = None,
    gain: Gain = None,
    bandwidth: Bandwidth = None,
    spacing: Spacing = None,
) -> None:
    """Learn a site's baseline from a recording without a jammer."""
    from xapp.spectrum import offline
    from xapp.spectrum.iq.recording import read_recording

    baseline = offline.calibrate(
        read_recording(recording, _stated(datatype, rate, frequency, gain, bandwidth)), spacing
    )
    baseline.save(out)
    print(f"Learned {baseline.air_time_s:.3f} s at {baseline.tuning} into {out}.")


@spectrum.command()
def detect(
    recording: Recording,
    model: Model = None,
    detector: Annotated[Detector, typer.Option(help="Ours, or a network of Varotto et al.")] = Detector.baseline,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each decision.")] = False,
    datatype: Datatype = None,
    rate: Rate = None,
    frequency: Frequency = None,
    gain: Gain = None,
    bandwidth: Bandwidth = None,
    spacing: Spacing = None,
) -> None:
    """Find jammers in a recording. Without a model, its start is taken to be clean."""
    decisions = _decide(recording, _stated(datatype, rate, frequency, gain, bandwidth), detector, model, spacing)
    if as_json:
        for decision in decisions:
            print(json.dumps(dataclasses.asdict(decision)))
    else:
        from xapp.spectrum.stretches import describe

        for line in describe(decisions):
            print(line)


@spectrum.command()
def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the networks.")],
    network: Annotated[list[Network] | None, typer.Option(help="Default: both.", show_default=False)] = None,
    clean: Clean = None,
    jammed: Jammed = None,
    frames: Annotated[int | None, typer.Option(min=6, max=50_000, help="The paper's: 4500 (cnn), 6000 (cae).")] = None,
    epochs: Annotated[int, typer.Option(min=1, help="At most. Six without progress end it sooner.")] = 18,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    datatype: Datatype = None,
    rate: Rate = None,
    frequency: Frequency = None,
    gain: Gain = None,
) -> None:
    """Train the CNN and the CAE of Varotto et al., on your recordings or else on a simulated 100 MHz cell."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise InputError("training needs torch and onnx: pip install '.[train]'")
    from xapp.training.spectrum_frames import Recordings
    from xapp.training.spectrum_train import train_network

    recordings = (
        Recordings(clean or [], jammed or [], _stated(datatype, rate, frequency, gain)) if clean or jammed else None
    )
    for name in network or ([Network.cae] if clean and not jammed else list(Network)):
        manifest = train_network(name.value, out, recordings, frames, epochs, seed, _progress)
        size = f"{manifest['frames']} {manifest['data']} frames"
        print(f"Trained the {name} on {size} for {len(manifest['epochs'])} epochs, into {out}.")


@spectrum.command()
def evaluate(
    model: Model = None,
    clean: Clean = None,
    jammed: Jammed = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the simulated curves and their plots.")] = None,
    runs: Annotated[int, typer.Option(min=1, max=10_000, help="Simulated for each point of a curve.")] = 20,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    datatype: Datatype = None,
    rate: Rate = None,
    frequency: Frequency = None,
    gain: Gain = None,
) -> None:
    """False alarms and misses of each detector in a model: on your recordings, or else on a simulated cell."""
    from xapp.spectrum.baseline import FILE_NAME
    from xapp.spectrum.networks import model_paths

    networks = [name.value for name in Network if model and model_paths(model, name)[0].exists()]
    if not (clean or jammed):
        from xapp.training.spectrum_report import simulated_report

        if model and not networks:
            raise InputError(
                f"{model} holds no network. To evaluate a baseline, give recordings with --clean and --jammed"
            )
        print(simulated_report(model, networks, runs, seed, out, _progress))
        return
    names = ["baseline"] * bool(model and (model / FILE_NAME).exists()) + networks
    if not names:
        raise InputError("give --model, a folder from `spectrum calibrate` or `spectrum train`")
    stated = _stated(datatype, rate, frequency, gain)
    for name in names:
        for paths, truth, error in ((clean, False, "false alarms"), (jammed, True, "missed")):
            wrong = [d.jammed != truth for path in paths or [] for d in _decide(path, stated, Detector(name), model)]
            if wrong:
                print(f"{name}: {sum(wrong)} of {len(wrong)} decisions {error} ({sum(wrong) / len(wrong):.1%})")


def _stated(
    datatype: str | None,
    rate: float | None,
    frequency: float | None,
    gain: float | None,
    bandwidth: float | None = None,
) -> "Stated":
    from xapp.spectrum.iq.recording import Stated

    return Stated(datatype=datatype, sample_rate_hz=rate, center_hz=frequency, gain_db=gain, channel_hz=bandwidth)


def _decide(
    path: Path, stated: "Stated", detector: Detector, model: Path | None, spacing: float | None = None
) -> Iterable["Decision"]:
    from xapp.spectrum import offline
    from xapp.spectrum.baseline import Baseline
    from xapp.spectrum.iq.recording import read_recording
    from xapp.spectrum.networks import NetworkDetector

    if detector is Detector.baseline:
        baseline = Baseline.load(model) if model else None
        if baseline and stated.channel_hz is None:
            stated = dataclasses.replace(stated, channel_hz=baseline.tuning.channel_hz)
        return offline.detect(read_recording(path, stated), baseline, spacing)
    if not model:
        raise InputError(f"the {detector} needs --model, a folder from `spectrum train`")
    return offline.detect_with_network(read_recording(path, stated), NetworkDetector(model, detector.value))


def _progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
