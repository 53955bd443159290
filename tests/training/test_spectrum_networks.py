import json
import subprocess
import sys

import numpy as np
import pytest

from tests.spectrum.air import RATE, TOKEN, TUNING, air, write_sigmf
from xapp.errors import InputError
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.intake import Intake
from xapp.spectrum.iq.recording import Stated
from xapp.spectrum.networks import NetworkDetector
from xapp.spectrum.settings import SidecarSettings
from xapp.spectrum.spectrogram import SPECTROGRAM_SAMPLES, network_input, spectrogram
from xapp.training import spectrum_curves
from xapp.training.spectrum_frames import SIMULATED_TUNING, Recordings, simulate_frames, simulate_spectrogram
from xapp.training.spectrum_report import simulated_report

torch = pytest.importorskip("torch")

from xapp.training.spectrum_fit import Epoch, should_stop  # noqa: E402
from xapp.training.spectrum_networks import Cae, Cnn  # noqa: E402
from xapp.training.spectrum_train import save_network, train_network  # noqa: E402


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    torch.set_num_threads(1)


def one_spectrogram(jammer=None):
    return spectrogram(air(0.004, jammer, 30, seed=9)[:SPECTROGRAM_SAMPLES], RATE)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    clean = [write_sigmf(folder / f"clean{seed}", air(0.06, seed=seed)) for seed in (1, 2)]
    jammed = [write_sigmf(folder / f"jammed{seed}", air(0.06, "barrage", 30, seed=seed)) for seed in (3, 4)]
    train_network("cnn", folder, Recordings(clean, jammed, Stated(gain_db=30)), 32, 4, 0, lambda line: None)
    return folder


def test_the_spectrogram_is_algorithm_1():
    samples = air(0.004)[:SPECTROGRAM_SAMPLES]
    rows = [
        np.fft.fftshift(np.abs(np.fft.fft(row.astype(complex))) ** 2 / (1024 * RATE))
        for row in samples.reshape(100, -1)
    ]
    assert np.allclose(spectrogram(samples, RATE), rows, rtol=1e-2, atol=1e-18)
    assert network_input(np.float32([0, 1])) == pytest.approx([48.354, 0], abs=1e-3)


@pytest.mark.parametrize(("name", "kind", "parameters"), [("cnn", Cnn, 600_737), ("cae", Cae, 1_675_017)])
def test_the_networks_have_the_papers_size_and_serve_what_torch_computes(tmp_path, name, kind, parameters):
    network, density = kind(28, 2).eval(), one_spectrogram()
    assert sum(weights.numel() for weights in network.parameters()) == parameters
    save_network(name, network, tmp_path, TUNING, simulate_frames(1, 0, with_jammers=False), {})
    expected = network(torch.from_numpy(network_input(density))[None, None]).item()
    assert NetworkDetector(tmp_path, name).output(density) == pytest.approx(expected, rel=1e-4)


def test_training_stops_after_six_epochs_without_progress():
    epochs = [Epoch(number, 0, loss) for number, loss in enumerate([3, 1, 2, 2, 1.5, 2, 2, 2], start=1)]
    assert [should_stop(epochs[:count]) for count in (0, 7, 8)] == [False, False, True]


def test_the_cae_learns_from_simulated_frames(tmp_path):
    manifest = train_network("cae", tmp_path, None, 12, 2, 0, lambda line: None)
    assert manifest["epochs"][1]["validation_loss"] < manifest["epochs"][0]["validation_loss"]
    density = simulate_spectrogram(np.random.default_rng(5), 0, "barrage", 40)
    assert NetworkDetector(tmp_path, "cae").decide(density, SIMULATED_TUNING, 0).jammed


def test_a_cnn_trained_on_recordings_judges_in_the_sidecar(trained):
    settings = SidecarSettings(token=TOKEN, detector="cnn", model=trained)
    intake = Intake("roof", settings, NetworkDetector(trained, "cnn"))

    def states(jammer, seconds):
        message = pb.Frame(
            tuning=wire.encode_tuning(TUNING), spectrogram=wire.encode_spectrogram(one_spectrogram(jammer))
        )
        return [wire.state_name(intake.take(message, 1, second).verdict) for second in seconds]

    assert states(None, range(5)) == ["clean"] * 5
    assert states("barrage", range(5, 9)) == ["suspect", "suspect", "jammed", "jammed"]


def test_the_cnn_is_served_without_torch(trained):
    script = "import sys; sys.modules['torch'] = None; from xapp.cli import main; main()"
    words = ["spectrum", "detect", trained / "jammed4", "--model", trained, "--detector", "cnn", "--json"]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, check=True)
    assert [json.loads(line)["jammed"] for line in done.stdout.splitlines()] == [True] * 18


def test_a_network_refuses_another_tuning_and_one_recording_cannot_be_split(trained):
    with pytest.raises(InputError, match="sample rate is"):
        NetworkDetector(trained, "cnn").decide(one_spectrogram(), SIMULATED_TUNING, 0)
    with pytest.raises(InputError, match="at least two --clean"):
        Recordings([trained / "clean1"], [], Stated()).split(10, 3, with_jammers=False)


def test_error_rates_against_threshold():
    rates = spectrum_curves.error_rates({"clean": [1, 2, 3, 4], "uniform": [3, 9]}, np.array([0, 4, 10]))
    assert (rates["clean"].tolist(), rates["uniform"].tolist()) == ([1, 0.25, 0], [0, 0.5, 1])


def test_the_simulated_report_puts_both_detectors_on_the_same_curves(tmp_path, monkeypatch):
    for name, value in {"CLEAN_RUNS_PER_RUN": 1, "PAPER_FRAMES_PER_RUN": 2, "CALIBRATION_S": 0.04}.items():
        monkeypatch.setattr(spectrum_curves, name, value)
    for module in ("spectrum_curves", "spectrum_report"):
        monkeypatch.setattr(f"xapp.training.{module}.JNR_DB", (-30, 15))
    save_network("cnn", Cnn(18, 2).eval(), tmp_path, SIMULATED_TUNING, None, {"data": "simulated"})
    report = simulated_report(tmp_path, ["cnn"], 1, 0, tmp_path, lambda line: None)
    assert "| baseline | 0 of 1 | +15 | +15 | +15 | +15 | +15 | +15 |" in report
    assert set(json.loads((tmp_path / "curves.json").read_text())["caught"]) == {"baseline", "cnn"}
    assert {path.name for path in tmp_path.glob("*.png")} == {"detection.png", "thresholds.png"}
