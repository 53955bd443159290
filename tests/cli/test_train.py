"""`train` and `evaluate`."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from xapp.cli import app
from xapp.cli.train import read_labelled
from xapp.errors import InputError
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Scenario
from xapp.sources.options import ReadOptions
from xapp.sources.tidy import TidyWriter
from xapp.store.model_dir import load_model
from xapp.training import train as training
from xapp.training.evaluation import comparison
from xapp.training.runs import replay

pytest.importorskip("torch")
MARKUP = "<script>$\\x$</script>"
JAMMERS = {MARKUP: "uplink", "downlink_data": "downlink"}


def jamwatch(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def write(path, runs=3, **site):
    with TidyWriter(path, runs=True, labels=True) as writer:
        for name, link in JAMMERS.items():
            for seed in range(runs):
                jammer = Jammer(start_s=40 + 5 * seed, end_s=70, link=link, channel="data", name=name)
                fields = {"ues": 1, "kpis": "srsran", "duration_s": 90} | site
                recording = simulate(Scenario(seed=seed, jammers=(jammer,), **fields))
                writer.write(recording.reports, f"{link}-{seed}", recording.jammed, recording.jammer)
    return path


@pytest.fixture(autouse=True)
def small_effort(monkeypatch):
    monkeypatch.setattr(training, "BACKGROUND_RUNS", 13)
    monkeypatch.setattr(comparison, "EMBEDDED", 90)


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    return write(tmp_path_factory.mktemp("campaign") / "runs.csv")


def test_a_trained_model_scores_and_names_the_jammers_of_another_day(campaign, tmp_path):
    jamwatch("train", campaign, "--out", tmp_path / "model", "-k", 3)
    model = load_model(tmp_path / "model")
    assert [(detector.name, detector.window) for detector in model.detectors] == [("forest", 1), ("lstm", 3)]
    assert model.site.names == ("cell-1",)
    assert model.network.to_files() != load_model(None).network.to_files()

    day, scores = write(tmp_path / "day.csv", runs=1, ues=2), tmp_path / "scores.csv"
    incidents = [item for run in read_labelled([day], ReadOptions()) for item in replay(run, model).incidents]
    assert [incident.explanation.jammer_type for incident in incidents] == list(JAMMERS)
    jamwatch("detect", day, "--model", tmp_path / "model", "--scores", scores)
    by_label = pd.read_csv(scores).score.groupby(pd.read_csv(day).jammed).median()
    assert by_label[0] < 0.1 < 0.9 < by_label[1]


def test_nsa_pairing_is_stored_with_the_model(tmp_path):
    jamwatch("train", write(tmp_path / "nsa.csv", 1, network="nsa"), "--out", tmp_path / "m", "--pair-rats", "-k", 2)
    assert load_model(tmp_path / "m").detectors[1].pairs_rats


def test_training_again_keeps_an_edit_to_the_network(campaign, tmp_path):
    words = ("train", campaign, "--out", tmp_path / "m", "--no-lstm", "--no-background")
    jamwatch(*words)
    definition = tmp_path / "m" / "network.yaml"
    definition.write_text("# checked on site\n" + definition.read_text())
    jamwatch(*words)
    assert definition.read_text().startswith("# checked on site")


def test_kpm_counters_alone_can_be_trained_on_and_torch_is_optional(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "find_spec", lambda name: None)
    result = jamwatch("train", write(tmp_path / "kpm.csv", 1, kpis="oai_kpm"), "--out", tmp_path / "m")
    (forest,) = load_model(tmp_path / "m").detectors
    assert forest.abstains({"dl_prb_use"}) is None
    assert "torch is missing" in result.stderr


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda rows: rows.drop(columns=["jammed", "jammer"]), "no row is labelled as clean"),
        (lambda rows: rows[rows.jammed == 0], "no row is labelled as jammed"),
        (lambda rows: rows.iloc[38:42], "reports that have a baseline"),
    ],
)
def test_data_that_cannot_teach_is_refused(campaign, tmp_path, change, complaint):
    change(pd.read_csv(campaign)).to_csv(tmp_path / "poor.csv", index=False)
    with pytest.raises(InputError, match=complaint):
        jamwatch("train", tmp_path / "poor.csv", "--out", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_evaluate_reports_on_runs_it_did_not_train_on(campaign, tmp_path):
    printed = jamwatch("evaluate", campaign, "--out", tmp_path, "-k", 2).stdout
    results, page = json.loads((tmp_path / "evaluation.json").read_text()), (tmp_path / "evaluation.html").read_text()
    assert (len(results["training_runs"]), len(results["test_runs"])) == (4, 2)
    assert set(results["training_runs"]).isdisjoint(results["test_runs"])
    assert "caught 2 of 2 attacks" in printed
    for name in ("forest", "lstm", "fused"):
        assert min(results["detectors"][name][jammer]["auc"] for jammer in JAMMERS) > 0.95
    assert len(results["other_classifiers"]) == 4
    assert len(results["poisoning"]) == 13
    assert set(results["network"]) == {"(any)", *JAMMERS}
    assert set(results["embedding"]["type"]) == {"clean", *JAMMERS}
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_evaluate_tests_a_given_model_on_every_run_and_names_what_abstained(tmp_path):
    table = write(tmp_path / "kpm.csv", 1, kpis="oai_kpm")
    results = json.loads(jamwatch("evaluate", table, "--model", "shipped", "--out", tmp_path, "--json").stdout)
    assert (results["training_runs"], len(results["test_runs"])) == ([], 2)
    assert {"forest", "lstm"} <= set(results["abstained"])


def test_evaluate_refuses_a_bad_destination(campaign):
    with pytest.raises(InputError, match="cannot be written"):
        jamwatch("evaluate", campaign, "--out", campaign)
