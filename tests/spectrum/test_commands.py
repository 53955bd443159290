import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.spectrum.air import TOKEN, air, baseline, write_sigmf
from xapp.cli import app
from xapp.errors import InputError

JAMWATCH = [sys.executable, "-m", "xapp"]
ENVIRONMENT = {"JAMWATCH_SIDECAR_TOKEN": TOKEN, "JAMWATCH_WATCHDOG_TOKEN": TOKEN}


def run(*words, env=ENVIRONMENT):
    result = CliRunner().invoke(app, list(map(str, words)), env=env, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    write_sigmf(folder / "clean", air(0.06, seed=5))
    write_sigmf(folder / "jammed", air(0.06, "partial_band"))
    write_sigmf(folder / "later", np.concatenate([air(0.06, seed=5), air(0.04, "tone")]))
    write_sigmf(folder / "short", air(0.001))
    run("spectrum", "calibrate", folder / "clean", "--out", folder / "model")
    return folder


def test_detect_prints_one_json_line_a_decision(files):
    lines = run("spectrum", "detect", files / "later", "--model", files / "model", "--json").splitlines()
    first, *_, last = map(json.loads, lines)
    assert len(lines) == 17
    assert (first["start_s"], first["end_s"], first["jammed"], first["kind"]) == (0, 0.02, False, None)
    assert (last["jammed"], last["kind"], last["score"] > 1) == (True, "tone", True)


def test_without_a_model_it_learns_from_the_start(files):
    found, total = run("spectrum", "detect", files / "later").splitlines()
    assert re.fullmatch(r"0.055 to 0.100 s: tone, 37\S+ to \S+ MHz, on 100% of the time, \+\S+ dB .*", found)
    assert total == "6 of 7 decisions found a jammer."


def test_evaluate_counts_errors_on_recordings(files):
    report = run(
        "spectrum", "evaluate", "--model", files / "model", "--clean", files / "clean", "--jammed", files / "jammed"
    )
    assert report == "baseline: 0 of 9 decisions false alarms (0.0%)\nbaseline: 0 of 9 decisions missed (0.0%)\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("spectrum detect missing.sigmf-meta", "No such file"),
        ("spectrum detect short", "too short"),
        ("spectrum detect clean --model .", "holds no baseline.npz"),
        ("spectrum detect clean --model model --frequency 1e9", "frequency is 1000000000 Hz"),
        ("spectrum detect clean --model model --detector cae", "holds no usable cae"),
        ("spectrum detect clean --spacing 30", "give it in Hz"),
        ("spectrum calibrate clean --out clean.sigmf-meta", "cannot write"),
        ("watchdog uhd --rate 1e6", "name the USRP"),
        ("watchdog tcp://127.0.0.1:1 --name roof --sidecar 127.0.0.1:1", "needs --rate and --frequency"),
        ("watchdog clean --name roof --sidecar nowhere", "write host:port"),
        ("sidecar --detector cnn", "needs a model"),
        ("sidecar --token-file clean.sigmf-data", "cannot read"),
    ],
)
def test_mistakes_are_explained(files, monkeypatch, words, message):
    monkeypatch.chdir(files)
    with pytest.raises(InputError, match=message):
        run(*words.split())


@pytest.mark.parametrize(("token", "message"), [("", "set JAMWATCH_SIDECAR_TOKEN"), ("guessable", "at least 16")])
def test_the_sidecar_does_not_start_without_a_good_token(token, message):
    with pytest.raises(InputError, match=message) as refusal:
        run("sidecar", env={"JAMWATCH_SIDECAR_TOKEN": token})
    assert "guessable" not in str(refusal.value)


def test_the_two_processes_find_a_jammer_in_a_recording(files, tmp_path):
    baseline().save(tmp_path / "roof")
    environment = os.environ | ENVIRONMENT
    options = ["--listen", "127.0.0.1:0", "--state", tmp_path, "--confirm-s", "1e-6"]
    with subprocess.Popen(
        [*JAMWATCH, "sidecar", *options], env=environment, stderr=subprocess.PIPE, text=True
    ) as sidecar:
        try:
            address = re.search(r"127.0.0.1:\d+", sidecar.stderr.readline())[0]
            words = ["watchdog", files / "jammed", "--name", "roof", "--sidecar", address]
            done = subprocess.run([*JAMWATCH, *words], env=environment, capture_output=True, text=True, timeout=120)
        finally:
            sidecar.terminate()
    assert (done.returncode, done.stdout, sidecar.returncode) == (0, "jammed partial_band\n", 0), done.stderr
