import json
import os
import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from xapp.cli import app
from xapp.detect.engine import Engine
from xapp.errors import InputError
from xapp.kpi import Reports, SpectrumVerdict
from xapp.service.replay import replay
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Scenario
from xapp.sources.dataset import open_dataset
from xapp.sources.evidence_file import pack_evidence
from xapp.sources.tidy import TidyWriter
from xapp.store import IncidentQuery, Store
from xapp.store.model_dir import load_model, save_model

CELL = "[bold]hall\x1b[2J"
SCENARIO = Scenario(ues=3, duration_s=260, jammers=(Jammer(start_s=150, end_s=175),))
ONSET = SCENARIO.start_time + 150
SHORT_TABLE = "time,cqi\n1,14\n2,13\n"


def jamwatch(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def incidents(*words):
    return [json.loads(line) for line in jamwatch("detect", *words, "--json").stdout.splitlines()]


@pytest.fixture(scope="module")
def recording():
    recording = simulate(SCENARIO)
    recording.reports.cell[:] = CELL
    return recording


@pytest.fixture(scope="module")
def table(recording, tmp_path_factory):
    path = tmp_path_factory.mktemp("detect") / "day.csv"
    with TidyWriter(path, runs=True, labels=True) as writer:
        for run in ("monday", "tuesday"):
            writer.write(recording.reports, run, recording.jammed)
    return path


def test_each_run_starts_afresh_and_gives_a_line_of_json(table):
    monday, tuesday = incidents(table)
    assert (monday["run"], tuesday["run"], monday["cell"], monday["kind"]) == ("monday", "tuesday", CELL, "jamming")
    assert ONSET - 2 <= monday["onset_at"] <= monday["opened_at"] <= ONSET + 5 < monday["closed_at"]
    assert "jamming" in monday["causes"][0]["name"]
    assert [monday[key] for key in ("opened_at", "causes")] == [tuesday[key] for key in ("opened_at", "causes")]


def test_the_table_shows_names_as_plain_text(table):
    shown = jamwatch("detect", table).stdout
    assert "[bold]hall\\x1b[2J" in shown
    assert "2 incidents in" in shown


def test_the_table_times_the_jammer_and_not_the_wait_for_its_return(table):
    lasted_s = float(re.search(r"UTC +[\d.]+ s +([\d.]+) s", jamwatch("detect", table).stdout)[1])
    assert lasted_s == pytest.approx(25, abs=5)


def test_scores_follow_the_input_order_whatever_it_is(table, tmp_path):
    rows = pd.read_csv(table, dtype=str)
    shuffled = rows.sample(frac=1, random_state=0)
    shuffled.to_csv(tmp_path / "shuffled.csv", index=False)
    in_order = incidents(table, "--scores", tmp_path / "a.csv")
    assert (
        sorted(incidents(tmp_path / "shuffled.csv", "--scores", tmp_path / "b.csv"), key=lambda i: i["run"]) == in_order
    )
    scores = pd.read_csv(tmp_path / "a.csv").score
    pd.testing.assert_series_equal(pd.read_csv(tmp_path / "b.csv").score, scores[shuffled.index], check_index=False)
    assert scores[rows.jammed == "1"].median() > scores[rows.jammed == "0"].quantile(0.95)


def test_a_calibrated_model_catches_a_jammer_that_is_on_from_the_start(table, recording, tmp_path):
    result = jamwatch("calibrate", table, "--out", tmp_path / "model")
    assert "Learned 1 cell" in result.stdout and "labelled as jammed" in result.stderr
    with TidyWriter(tmp_path / "jammed.csv") as writer:
        writer.write(recording.reports[recording.jammed])
    assert [each["kind"] for each in incidents(tmp_path / "jammed.csv", "--model", tmp_path / "model")] == ["jamming"]


def test_the_report_is_one_page_with_charts_and_the_same_incidents(table, tmp_path):
    assert incidents(table, "--report", tmp_path / "report.html") == incidents(table)
    page = (tmp_path / "report.html").read_text()
    assert "PUSCH SNR" in page and "<svg" in page and "day.csv" in page


def test_evidence_replays_from_the_state_that_the_cell_had(recording, tmp_path):
    reports, engine = recording.reports, Engine(load_model(None))
    engine.observe(reports[reports.time < ONSET])
    state, later = engine.export_cell(CELL), reports[reports.time >= ONSET]
    live = engine.observe(later).events[-1].incident
    (tmp_path / "evidence.zip").write_bytes(pack_evidence(state, later, {"incident.json": b"{}"}))
    [replayed] = incidents(tmp_path / "evidence.zip")
    assert (replayed["id"], replayed["opened_at"], replayed["closed_at"]) == (live.id, live.opened_at, live.closed_at)


def test_evidence_replays_the_watchdogs_verdicts_too(tmp_path):
    reports = Reports.of(ONSET - np.arange(60.0, 0, -1), CELL, ["1"] * 60, {"dl_bitrate": 1e6})
    engine = Engine(load_model(None))
    verdict = SpectrumVerdict(ONSET - 9.5, "roof", True, 4.0, "tone", (3.5e9, 3.6e9))
    engine.observe(reports[reports.time < verdict.time])
    live = engine.observe_spectrum(CELL, verdict)[0].incident
    (tmp_path / "evidence.zip").write_bytes(pack_evidence(None, reports, verdicts=[verdict]))
    assert [(each["id"], each["opened_at"]) for each in incidents(tmp_path / "evidence.zip")] == [
        (live.id, verdict.time)
    ]


def test_an_output_never_overwrites_an_input(table):
    with pytest.raises(InputError, match="already one of this command's files"):
        jamwatch("detect", table, "--scores", table)


@pytest.mark.parametrize(
    ("flag", "name"), [("--scores", "s.csv.gz"), ("--scores", "s.parquet"), ("--report", "r.html")]
)
def test_an_output_replaces_an_earlier_one_and_no_other_file(tmp_path, flag, name):
    day, output = tmp_path / "day.csv", tmp_path / name
    day.write_text(SHORT_TABLE)
    output.touch()
    assert [jamwatch("detect", day, flag, output).exit_code for _ in range(2)] == [0, 0]
    output.write_text(SHORT_TABLE)
    with pytest.raises(InputError, match="exists and is not an earlier"):
        jamwatch("detect", day, flag, output)
    assert output.read_text() == SHORT_TABLE


def test_json_lines_are_the_objects_that_the_service_lists(recording, tmp_path):
    north, south = (replace(recording.reports, cell=np.full(len(recording.reports), c, object)) for c in "ns")
    with TidyWriter(tmp_path / "two.csv") as writer:
        writer.write(Reports.join([north, south]))
    printed = incidents(tmp_path / "two.csv")
    with open_dataset([tmp_path / "two.csv"]) as data, closing(Store(tmp_path / "store.db")) as store:
        for incident in replay(data, load_model(None)):
            store.save_incident(incident, f"jamming-{printed[0]['id']}")
        served = json.loads(store.incidents(IncidentQuery()).json)["items"]
    assert [each["cell"] for each in printed] == ["n", "s"]
    assert printed == sorted(served, key=lambda each: each["cell"])


def test_calibrating_keeps_the_detectors_that_the_folder_has(tmp_path):
    day, site = tmp_path / "day.csv", tmp_path / "my site"
    day.write_text(SHORT_TABLE)
    shipped = load_model(None)
    save_model(replace(shipped, detectors=shipped.detectors[:1], provenance={"files": ["attacks.csv"]}), site)
    assert f"--model '{site}'" in jamwatch("calibrate", day, "--out", site).stdout
    model = load_model(site)
    assert ([each.name for each in model.detectors], model.provenance["files"]) == (["forest"], ["attacks.csv"])
    assert list(model.site.names) == ["cell"]


def test_calibrating_leaves_another_programs_manifest_alone(table, tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "my app"}')
    with pytest.raises(InputError, match="model"):
        jamwatch("calibrate", table, "--out", tmp_path)
    assert (tmp_path / "manifest.json").read_text() == '{"name": "my app"}'


def test_a_file_name_that_is_not_utf8_still_names_its_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [os.fsdecode(b"caf\xe9.csv"), "hall.csv"]
    for name in names:
        (tmp_path / name).write_text(SHORT_TABLE)
    jamwatch("detect", *names, "--scores", "scores.csv", "--report", "report.html")
    assert pd.read_csv("scores.csv").run.unique().tolist() == ["caf\\xe9.csv", "hall.csv"]
