"""What format version 1 stored must open whole in every later release. Never rewrite the files in `1/`.

They come from a simulated cell `hall` with two UEs: uplink jamming from second 130 to 145, which an operator marked,
and downlink jamming from second 280 until the service stopped at second 300.
"""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.detect.stories import kinds, latest
from tests.spectrum import air
from xapp.cli import app
from xapp.detect.engine import Engine
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Scenario
from xapp.spectrum.baseline import Baseline
from xapp.store import IncidentQuery, Store
from xapp.store.model_dir import load_model
from xapp.store.snapshots import load_snapshot

FILES = Path(__file__).with_name("1")
START = 1_750_000_000
HALL = Scenario(seed=50, cell="hall", ues=2, kpis="srsran", start_time=START + 300, duration_s=80)


@pytest.fixture
def store(tmp_path):
    with closing(Store(Path(shutil.copy(FILES / "shard-0.sqlite", tmp_path)))) as opened:
        yield opened


def test_the_model_keeps_its_site_and_its_detectors():
    model = load_model(FILES / "model")
    assert [(detector.name, detector.window) for detector in model.detectors] == [("forest", 1), ("lstm", 10)]
    assert model.site.learned_s("hall") > 300
    recording = simulate(HALL.but(jammers=(Jammer(start_s=0, end_s=20),)))
    outcome = Engine(model).observe(recording.reports)
    assert kinds(latest(outcome.events)) == ["jamming"]  # on from the start, so only the stored baselines can show it
    for name in ("forest", "lstm", "ensemble"):
        assert outcome.detectors[name][20:38].mean() > 0.7 > 0.3 > outcome.detectors[name][-40:].mean()


def test_the_store_keeps_incidents_marks_and_explanations(store):
    ongoing, over = store.incidents(IncidentQuery()).items
    assert (ongoing.id, ongoing.opened_at - START, ongoing.closed_at) == ("571dcdf0a81f5825", 283, None)
    assert (over.closed_at - START, over.verdict, over.note) == (187, "true", "Found in the car park.")
    assert store.explanation(over.id).causes[0].name == "uplink_jamming"


def test_a_stored_cell_carries_on_its_incident(store):
    engine = Engine(load_model(FILES / "model"))
    engine.import_cell(load_snapshot(store, "hall").state)
    (incident,) = latest(engine.observe(simulate(HALL.but(seed=0)).reports).events)
    assert (incident.id, incident.closed_at is None, engine.state("hall")) == ("571dcdf0a81f5825", False, "healthy")


@pytest.mark.parametrize(("name", "onsets"), [("recording.jwrec", [131, 281]), ("evidence.zip", [131])])
def test_recordings_replay(name, onsets):
    result = CliRunner().invoke(app, ["detect", str(FILES / name), "--model", str(FILES / "model"), "--json"])
    incidents = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["kind"], each["onset_at"] - START) for each in incidents] == [("jamming", at) for at in onsets]


def test_the_spectrum_baseline_still_judges():
    baseline = Baseline.load(FILES / "spectrum")
    assert not any(decision.jammed for decision in air.decisions(air.air(), baseline))
    assert all(decision.jammed for decision in air.decisions(air.air(jammer="barrage"), baseline))
