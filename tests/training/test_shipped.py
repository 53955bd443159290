import subprocess
import sys

import numpy as np
import pytest

from xapp.cli.train import read_labelled
from xapp.sim.draw import CAUSES, draw_scenario, table_i_scenario
from xapp.sources.options import ReadOptions
from xapp.store.model_dir import SHIPPED, load_model, save_model
from xapp.training.evaluation.scores import auc
from xapp.training.runs import replay
from xapp.training.shipped import build
from xapp.training.simulated import simulated_run

MODEL = load_model(None)


def scores_of(runs, name):
    return np.concatenate([replay(run, MODEL).scores[name] for run in runs])


@pytest.mark.parametrize(("name", "papers_auc"), [("forest", 0.964), ("lstm", 0.923), ("ensemble", 0.987)])
@pytest.mark.parametrize("mhz", [2140, 1950, 3490])
def test_table_i_is_detected_as_well_as_in_the_paper(name, papers_auc, mhz):
    runs = [simulated_run(table_i_scenario(mhz, -11, seed)) for seed in range(3)]
    assert auc(np.concatenate([run.jammed == 1 for run in runs]), scores_of(runs, name)) >= papers_auc


@pytest.mark.parametrize("name", ["forest", "lstm"])
def test_jamming_stands_out_from_benign_trouble_at_unseen_sites(name):
    runs = [simulated_run(draw_scenario(cause, seed, ues=2)) for cause in CAUSES for seed in range(3)]
    assert auc(np.concatenate([run.jammed == 1 for run in runs]), scores_of(runs, name)) > 0.95


@pytest.mark.parametrize("recording", ["tractor", "ucc-drive"])
def test_they_are_not_sure_of_jamming_on_measured_benign_data(shared_data, recording):
    runs = read_labelled([shared_data / "kpi" / "tidy" / f"{recording}.csv.gz"], ReadOptions())[::3]
    for name in ("forest", "lstm"):
        assert np.mean(scores_of(runs, name) > 0.9) < 0.005


def test_the_rebuild_writes_the_same_kinds_of_file_and_they_are_small(tmp_path):
    pytest.importorskip("torch")
    save_model(build(runs=26), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in SHIPPED.iterdir()} - {"README.md"}
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6


def test_serving_imports_no_training_library():
    code = "import sys; from xapp.store.model_dir import load_model; load_model(None); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in imported
    assert not {"torch", "sklearn"} & set(imported)
