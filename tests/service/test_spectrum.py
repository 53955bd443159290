"""From samples to incidents: a real watchdog, sidecar, link, hub and engine."""

import contextlib

import pytest

from tests.spectrum.air import TOKEN, baseline, frame
from tests.waiting import eventually
from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.service import spectrum, spectrum_demo
from xapp.service.hub import LiveHub
from xapp.spectrum.settings import SidecarSettings, SpectrumSettings, WatchdogSettings
from xapp.spectrum.sidecar import Sidecar
from xapp.spectrum.uplink import Uplink
from xapp.store import IncidentQuery, Store


@pytest.fixture
def run():
    with contextlib.ExitStack() as parts:

        def start(part):
            part.start()
            parts.callback(part.stop)
            return part

        yield start


@pytest.fixture
def hub(run):
    return run(LiveHub(Store(None), Engine(Model())))


def test_a_watchdog_alone_opens_an_incident_that_keeps_before_and_during(run, hub, monkeypatch):
    monkeypatch.setattr(spectrum_demo, "LOOK_PERIOD_S", 0.2)
    jammer = None
    simulated = run(spectrum_demo.SimulatedWatchdog("empty-cell", lambda: jammer))
    link = run(spectrum.build(hub, simulated.settings))
    eventually(lambda: (waterfall := link.waterfall("simulated")) and waterfall.duration_s > 2.5)
    assert link.status().items[0]["state"] in ("clean", "suspect")
    assert hub.store.incidents(IncidentQuery()).items == []

    jammer = "partial_band"
    (incident,) = eventually(lambda: hub.store.incidents(IncidentQuery()).items)
    assert (incident.cell, incident.kind) == ("empty-cell", "jamming")
    eventually(lambda: len(spectrum.incident_spectrograms(hub.store, incident.id)) == 2)
    (first, before), (second, during) = spectrum.incident_spectrograms(hub.store, incident.id)
    assert (first, second) == ("before", "during")
    assert before.time < incident.onset_at <= during.time
    assert during.power_db.min(axis=0).max() > 5
    assert link.status().items[0]["kind"] == "partial_band"


def test_only_a_watchdog_that_can_judge_gives_verdicts_and_a_silent_one_is_stale(run, hub, tmp_path, monkeypatch):
    heard = []
    monkeypatch.setattr(
        hub, "submit_spectrum", lambda cell, verdict: heard.append((cell, verdict.watchdog, verdict.jammed))
    )
    baseline().save(tmp_path / "roof")
    sidecar = run(Sidecar(SidecarSettings(listen="127.0.0.1:0", token=TOKEN, state=tmp_path, learn_s=1e6)))
    cells = {"roof": ["a", "b"], "learner": ["c"], "absent": ["d"]}
    link = run(
        spectrum.build(hub, SpectrumSettings(sidecar=sidecar.address, token=TOKEN, cells=cells, stale_after_s=1.5))
    )
    uplinks = [
        run(Uplink(WatchdogSettings(name=name, sidecar=sidecar.address, token=TOKEN))) for name in ("roof", "learner")
    ]

    def states():
        return {item["name"]: item["state"] for item in link.status().items}

    def send():
        for uplink in uplinks:
            uplink.put(frame())
        return states() == {"absent": "stale", "learner": "learning", "roof": "clean"} and len(heard) >= 2

    eventually(send)
    assert set(heard) == {("a", "roof", False), ("b", "roof", False)}
    assert link.status().problem == "watchdog absent is stale: it has never been heard"
    eventually(lambda: states()["roof"] == "stale")
    assert link.status().items[-1]["score"] is None


def test_a_wrong_token_is_named_in_the_status(run, hub):
    sidecar = run(Sidecar(SidecarSettings(listen="127.0.0.1:0", token=TOKEN)))
    link = run(spectrum.build(hub, SpectrumSettings(sidecar=sidecar.address, token=TOKEN[::-1])))
    assert eventually(lambda: "the token is wrong" in link.status().problem)
