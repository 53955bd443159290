import inspect
import shutil
from contextlib import contextmanager

import pytest

from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.detect.settings import DetectSettings
from xapp.errors import InputError
from xapp.kpi import SpectrumVerdict
from xapp.service import recorder as recorder_module
from xapp.service.playback import Playback
from xapp.service.recorder import RecordedEngine, recorded_engine
from xapp.service.replay import Ledger
from xapp.sim.cell import SimulatedCell
from xapp.sim.scenario import Jammer, Scenario
from xapp.sources.dataset import open_dataset
from xapp.sources.settings import RecordSettings


@contextmanager
def recording(folder, **settings):
    engine, recorder = recorded_engine(Model(), DetectSettings(), RecordSettings(folder=folder, **settings))
    recorder.start()
    yield engine, recorder
    recorder.stop()


def eventful_day(engine):
    """A jammer that the operator closes, a watchdog's alarm, and a silence that only the timer can see."""
    cell, ledger = SimulatedCell(Scenario(cell="hall", ues=3, jammers=(Jammer(start_s=150, end_s=170),))), Ledger()
    engine.tune("hall", false_alarms_per_week=0.5)
    for second in range(400):
        reports = cell.step()
        now = float(reports.time[0])
        if second < 380:
            ledger.enter(engine.observe(reports).events)
        if second == 180:
            ledger.enter(engine.close_incident("hall", now, "Found and switched off."))
        if second == 260:
            ledger.enter(engine.observe_spectrum("hall", SpectrumVerdict(now, "roof", True, 3.0, "tone", (1e9, 2e9))))
        ledger.enter(engine.tick(now + 0.5))
    return ledger.incidents(engine)


def played(paths):
    playback = Playback(paths, Model())
    return list(playback.incidents(lambda *_: None, lambda _: None, lambda _: None)), playback.notes


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    with recording(folder, file_mb=0.05) as (engine, _):
        incidents = eventful_day(engine)
    return incidents, sorted(folder.iterdir())


def test_a_replay_gives_the_same_incidents_in_any_file_order(day):
    incidents, files = day
    assert {incident.kind for incident in incidents} >= {"jamming", "no_data"}
    assert len(files) > 3
    assert played(files[::-1]) == (incidents, [])


def test_a_replay_needs_none_of_the_files_that_rotation_removed(day):
    incidents, files = day
    outline = [(incident.id, incident.kind, incident.opened_at, incident.closed_at) for incident in incidents]
    assert [(each.id, each.kind, each.opened_at, each.closed_at) for each in played(files[1:])[0]] == outline


def test_other_commands_read_the_reports_of_a_recording(day):
    with open_dataset(day[1]) as data:
        assert [len(set(run.whole().reports.time)) for run in data.runs()] == [380]


def test_a_recording_cut_off_by_a_crash_is_replayed_as_far_as_it_goes(day, tmp_path):
    incidents, files = day
    (tmp_path / "cut").write_bytes(files[-1].read_bytes()[:-3])
    replayed, notes = played([*files[:-1], tmp_path / "cut"])
    assert [incident.id for incident in replayed] == [incident.id for incident in incidents]
    assert "middle of an entry" in notes[0]


def test_a_newer_format_is_refused(day, tmp_path):
    (tmp_path / "new").write_bytes(day[1][0].read_bytes().replace(b"\xa7version\x01", b"\xa7version\x02", 1))
    with pytest.raises(InputError, match="has format 2"):
        played([tmp_path / "new"])


def test_rotation_keeps_the_newest_files_and_leaves_others_alone(tmp_path):
    (tmp_path / "keep-this.jwrec").touch()
    with recording(tmp_path, file_mb=1e-6, files=2) as (engine, _):
        for second in range(5):
            engine.tick(second)
    assert [path.stem[-6:] for path in sorted(tmp_path.iterdir())] == ["000003", "000004", "p-this"]


def test_a_failing_disk_is_reported_and_recording_resumes(tmp_path, monkeypatch):
    folder = tmp_path / "gone"
    with recording(folder) as (engine, recorder):
        shutil.rmtree(folder)
        engine.tick(1)
        recorder.flush()
        assert "interrupted" in recorder.status().problem
        folder.mkdir()
        monkeypatch.setattr(recorder_module, "RETRY_AFTER_S", 0)
        engine.tick(2)
    assert (recorder.status().problem, len(list(folder.iterdir()))) == (None, 1)


def test_every_method_that_changes_the_engine_is_recorded():
    read_only = {"cells", "explain", "export_cell", "open_incidents", "site", "state", "status", "symptoms"}
    for name, method in inspect.getmembers(Engine, inspect.isfunction):
        if not name.startswith("_") and name not in read_only:
            assert list(inspect.signature(vars(RecordedEngine)[name]).parameters) == list(
                inspect.signature(method).parameters
            )
