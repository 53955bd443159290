from dataclasses import replace

import pytest
from pydantic import TypeAdapter, ValidationError

from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.kpi import Reports
from xapp.service.replay import Ledger
from xapp.sim.cell import SimulatedCell
from xapp.sim.ric.e2_node import through_kpm
from xapp.sim.scenario import Jammer, Scenario
from xapp.sources.cell_map import CellMap
from xapp.sources.settings import Cells, Feeds

KEYS = {"kpm": "gnb_7", "lab": "lab/1"}
FEED_DEAD_S = 60


def send(cell_map, source, now, key=None):
    return cell_map.route(source, Reports.of(now, key or KEYS[source], [source], {"cqi": 9}), now)


def test_the_feed_speaks_while_it_lives_and_kpm_stands_in():
    cell_map, speakers, switches = CellMap({"hall": ["gnb_7", "lab/1"]}), {}, []
    for second in range(30):
        for source, now in [("lab", second), ("kpm", second + 0.4)][10 <= second < 20 :]:
            routed = send(cell_map, source, now)
            speakers.setdefault(second, []).extend(zip(routed.reports.cell, routed.reports.ue, strict=True))
            switches += [now] * len(routed.switched)
    assert switches == [12.4, 22]
    feed, kpm = [("hall", "lab")], [("hall", "kpm")]
    assert list(speakers.values()) == [feed] * 10 + [[]] * 2 + [kpm] * 10 + [feed] * 8
    assert {item["key"]: item["state"] for item in cell_map.status(30)} == {"lab/1": "in use", "gnb_7": "standby"}


def test_a_slow_feed_is_not_taken_for_a_dead_one():
    cell_map = CellMap({"hall": ["gnb_7", "lab/1"]})
    heard = []
    for second in range(100):
        if second % 5 == 0:
            send(cell_map, "lab", second)
        heard.append(len(send(cell_map, "kpm", second + 0.5).reports))
    assert not any(heard[25:])


def test_unlisted_cells_keep_their_keys_and_may_be_ambiguous():
    cell_map = CellMap({"roof": ["typo/1"]})
    assert send(cell_map, "lab", 0).reports.cell.tolist() == ["lab/1"]
    assert cell_map.ambiguity() is None
    assert send(cell_map, "kpm", 0).reports.cell.tolist() == ["gnb_7"]
    assert "[lab/1, gnb_7]" in cell_map.ambiguity()
    assert {"cell": "roof", "key": "typo/1", "source": None, "state": "never heard"} in cell_map.status(0)


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        (Cells, {"a": ["lab/1"], "b": ["lab/1"]}, "listed twice"),
        (Feeds, [{"name": "a", "stack": "oai", "path": "x"}] * 2, "two feeds"),
        (Feeds, [{"name": "a", "stack": "oai", "url": "ws://gnb:1"}], "give `path`"),
        (Feeds, [{"name": "a", "stack": "amarisoft", "url": "udp://gnb:1"}], "ws://HOST:PORT"),
        (Feeds, [{"name": "a", "stack": "srsran", "url": "ws://gnb"}], "HOST:PORT"),
        (Feeds, [{"name": "kpm", "stack": "srsran", "url": "ws://gnb:1"}], "taken"),
    ],
)
def test_settings_that_cannot_work_are_refused(kind, value, cause):
    with pytest.raises(ValidationError, match=cause):
        TypeAdapter(kind).validate_python(value)


def incidents_when_the_feed_dies(seed, *jammers):
    """The feed dies at second 200, while KPM reports the same UEs under other names."""
    cell, cell_map = SimulatedCell(Scenario(seed=seed, ues=4, jammers=jammers)), CellMap({"hall": ["gnb_7", "lab/1"]})
    engine, ledger = Engine(Model()), Ledger()
    for second in range(400):
        feed = cell.step()
        kpm = through_kpm(feed, "srsran")
        for source, reports, delay_s in [("lab", feed, 0), ("kpm", kpm, 0.4)][0 <= second - 200 < FEED_DEAD_S :]:
            now = float(feed.time[0]) + delay_s
            names = [ue and f"{source}-{ue}" for ue in reports.ue]
            reports = replace(Reports.of(now, KEYS[source], names, {}), values=reports.values)
            routed = cell_map.route(source, reports, now)
            for name in routed.switched:
                engine.excuse(name, now)
            ledger.enter(engine.observe(routed.reports).events + engine.tick(now))
    assert engine.status("hall").ues == 4
    return [incident.kind for incident in ledger.incidents(engine)]


@pytest.mark.parametrize("seed", range(2))
def test_a_change_of_source_is_no_incident_and_splits_none(seed):
    assert incidents_when_the_feed_dies(seed) == []
    assert incidents_when_the_feed_dies(seed, Jammer(start_s=180, end_s=280)) == ["jamming"]
