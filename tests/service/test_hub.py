import contextlib
import io
import threading
import zipfile

import numpy as np
import pytest

from tests.waiting import eventually
from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.errors import InputError
from xapp.kpi import Reports, SpectrumVerdict
from xapp.service import baselines
from xapp.service.downloads import evidence_file
from xapp.service.hub import LiveHub
from xapp.service.placement import Placement, rendezvous
from xapp.service.settings import LimitSettings
from xapp.sim.cell import SimulatedCell
from xapp.sim.scenario import Jammer, Scenario
from xapp.store import IncidentQuery, Store
from xapp.store.evidence import load_evidence
from xapp.store.snapshots import SNAPSHOTS

COMPILE_S = 300


class Site:
    """Simulated cells and a hub, on a clock that the test turns."""

    def __init__(self, *names):
        self.time, self.store, self.events = 1.75e9, Store(None), []
        self.cells = {name: SimulatedCell(Scenario(seed=seed, cell=name, ues=6)) for seed, name in enumerate(names)}

    def now(self):
        return self.time

    def problem(self):
        return None

    @contextlib.contextmanager
    def running(self, **options):
        self.hub = LiveHub(self.store, Engine(Model()), clock=self, **options)
        self.hub.listen(self.events.append)
        self.hub.start()
        try:
            yield self.hub
        finally:
            self.hub.stop()

    def run(self, seconds):
        for _ in range(seconds):
            self.time += 1
            for name, cell in self.cells.items():
                reports = cell.step(self.time)
                self.hub.submit("kpm", name, lambda reports=reports: reports)
            self.settle()

    def settle(self):
        for _ in range(2):  # a job may share a turn with the messages that precede it
            self.hub.call(lambda engine: None).result(COMPILE_S)
        self.hub.flush()
        self.hub.archive.file()

    def jam(self, *names):
        for name in names:
            self.cells[name].add(Jammer(start_s=self.cells[name].elapsed_s, power_db=18))

    def incidents(self, kind="jamming"):
        return self.store.incidents(IncidentQuery(kind=kind)).items

    def status(self, cell):
        return self.hub.call(lambda engine: engine.status(cell)).result(COMPILE_S)


def test_an_event_is_stored_with_its_group_before_anyone_hears_of_it():
    site, heard = Site("a", "b", "c"), []
    with site.running() as hub:
        hub.listen(lambda event: 1 / 0)
        hub.listen(lambda event: heard.append((event.incident, site.store.incident(event.incident.id))))
        site.run(130)
        site.jam("a", "b")
        site.run(10)
    assert sorted(record.cell for record in site.incidents()) == ["a", "b"]
    assert len({record.group for record in site.incidents()}) == 1
    assert heard and all(stored.revision >= incident.revision for incident, stored in heard)
    assert hub.cell("a").state == "jamming" and sum(hub.detection.latency.counts) == 3 * 140


def test_a_restart_carries_on_with_the_same_incident_and_no_relearning():
    site = Site("a", "b")
    with site.running():
        site.run(130)
        site.jam("a")
        site.run(10)
    (before,) = site.incidents()
    with site.running() as hub:
        assert hub.cell("a").incident_id == before.id and hub.cell("b").learned == 1
        site.jam("b")
        site.run(10)
        for cell in site.cells.values():
            cell.calm()
        site.run(70)
    assert [(record.cell, record.group) for record in site.incidents()] == [("b", before.group), ("a", before.group)]
    assert [event.type for event in site.events if event.incident.id == before.id].count("opened") == 1
    assert all(record.closed_at for record in site.incidents())


def test_our_own_downtime_is_no_data_and_nothing_worse():
    site = Site("a", "b")
    with site.running():
        site.run(130)
    site.time += 600
    site.cells = Site("a", "b").cells
    with site.running():
        site.run(20)
    assert {event.incident.kind for event in site.events} == {"no_data"}
    assert len({record.group for record in site.incidents("no_data")}) == 1


def test_a_damaged_snapshot_is_learned_anew_and_its_incident_is_not_left_open():
    site = Site("a")
    with site.running():
        site.run(130)
        site.jam("a")
        site.run(10)
    site.store.put(SNAPSHOTS, "a", site.store.get(SNAPSHOTS, "a") | {"state": b"junk"})
    with site.running():
        eventually(lambda: site.incidents()[0].closed_at)
        site.run(3)
        assert site.status("a").state == "learning"
    assert "closed" in [event.type for event in site.events]


def test_a_message_that_cannot_be_read_is_counted_and_costs_no_other():
    site = Site("a")
    with site.running() as hub:
        hub.submit("kpm", "broken", lambda: int("x"))
        hub.submit("kpm", "empty", lambda: None)
        site.run(2)
        status = hub.statuses()["detection"]
    assert "broken" in status.problem
    assert (status.counters["decode_errors"], status.counters["reports"]) == (1, 12)


def test_reports_that_wait_in_our_queue_are_not_silence():
    site, release = Site(*(f"cell-{number}" for number in range(10))), threading.Event()
    with site.running() as hub:
        site.run(20)
        eventually(hub.call(lambda engine: release.wait()).running)
        for _ in range(30):
            site.time += 1
            for name, cell in site.cells.items():
                hub.submit("kpm", name, lambda reports=cell.step(site.time): reports)  # noqa: B008
        tick_is_due = hub.detection.lag_s
        eventually(lambda: tick_is_due() > 0.3)
        release.set()
        eventually(lambda: not hub.detection.lag_s())
        site.settle()
    assert site.events == []


def test_cells_beyond_the_limit_are_refused_and_silent_ones_make_room():
    site = Site("a", "b")
    with site.running(limits=LimitSettings(cells=1, forget_after_days=1)) as hub:
        site.run(5)
        assert "limits.cells" in hub.statuses()["detection"].problem and not hub.watches("b")
        site.time += 100
        eventually(lambda: site.incidents("no_data"))
        site.time += 2 * 86_400
        eventually(lambda: not hub.watches("a"))
        del site.cells["a"]
        site.run(2)
    assert site.incidents("no_data")[0].closed_at and list(site.store.items(SNAPSHOTS)) == ["b"]


def test_a_watchdog_alone_opens_an_incident():
    site = Site()
    with site.running() as hub:
        hub.submit_spectrum("a", SpectrumVerdict(site.time, "roof", True, 9.0, "barrage"))
        site.settle()
    assert [record.cell for record in site.incidents()] == ["a"]


def test_a_watchdog_that_every_shard_hears_opens_one_incident():
    site = Site()
    for shard in range(3):
        with site.running(placement=Placement(shard, 3)) as hub:
            hub.submit_spectrum("a", SpectrumVerdict(site.time, "roof", True, 9.0, "barrage"))
            site.settle()
            assert hub.watches("a") == (shard == rendezvous("a", 3))
        site.time += 1
    assert len(site.incidents()) == 1


def test_after_a_crash_the_gap_starts_at_the_crash_and_not_at_the_last_snapshot():
    site = Site("a")
    with site.running():
        site.run(20)
    early = site.store.get(SNAPSHOTS, "a")
    with site.running():
        site.run(100)
    site.store.put(SNAPSHOTS, "a", early)
    crashed_at, site.time = site.time, site.time + 60
    with site.running():
        site.run(3)
    assert [(event.incident.kind, event.incident.onset_at) for event in site.events] == [("no_data", crashed_at)] * 2


def test_a_planned_change_is_accepted_and_rolled_back():
    site = Site("a")
    with site.running() as hub:
        site.run(130)
        with pytest.raises(InputError, match="nothing to roll back"):
            baselines.roll_back_baseline(hub, "a")
        site.cells["a"].add(Jammer(start_s=130, power_db=10, link="uplink"))
        site.run(15)
        baselines.accept_baseline(hub, "a")
        site.run(60)
        assert [record.closed_at is None for record in site.incidents()] == [False]
        baselines.roll_back_baseline(hub, "a")
        site.run(20)
        assert [record.closed_at is None for record in site.incidents()] == [True, False]
        assert site.incidents("no_data") == []
        with pytest.raises(InputError, match="already closed"):
            baselines.close_incident(hub, "a", site.incidents()[1].id, "")


def test_replaying_the_evidence_gives_the_same_incident():
    site = Site("a", "b")
    with site.running() as hub:
        site.run(300)
        site.jam("a")
        site.run(20)
        (record,) = site.incidents()
        eventually(lambda: load_evidence(site.store, record.id))
        site.run(20)
        hub.archive.evidence.catch_up(record.id, site.time)
    evidence = load_evidence(site.store, record.id)
    times = np.unique(evidence.reports.time)
    assert times[0] < record.onset_at - 100 and times[-1] == site.time and (np.diff(times) == 1).all()
    snr = evidence.history.kpis["pusch_snr"]
    assert snr[10, 2] < snr[10, 0] < snr[10, 3] and snr[-1, 0] < snr[-1, 2]

    engine = Engine(Model())
    engine.import_cell(evidence.cell_state)
    opened = [event.incident.id for event in engine.observe(evidence.reports).events if event.type != "updated"]
    assert record.id in opened and set(evidence.reports.cell) == {"a"}


def test_with_memory_for_only_seconds_of_reports_the_evidence_is_whole_and_still_replays():
    site = Site("a")
    with site.running():
        site.run(130)
    with site.running(limits=LimitSettings(evidence_mb=0.015)) as hub:
        site.run(25)
        site.jam("a")
        for _ in range(30):
            site.run(1)
            hub.archive.evidence.step(site.time)
        (record,) = site.incidents()
    evidence = load_evidence(site.store, record.id)
    times = np.unique(evidence.reports.time)
    assert record.onset_at - 20 < times[0] < record.onset_at and times[-1] > site.time - 10
    assert (np.diff(times) == 1).all()

    engine = Engine(Model())
    engine.import_cell(zipfile.ZipFile(io.BytesIO(evidence_file(site.store, evidence))).read("cell.state"))
    events = [event for event in engine.observe(evidence.reports).events if event.type == "opened"]
    assert [(event.incident.kind, event.at) for event in events] == [
        ("jamming", pytest.approx(record.opened_at, abs=1))
    ]


def test_charts_average_the_ues_and_stay_within_their_memory():
    site = Site()
    with site.running(limits=LimitSettings(chart_mb=0.001)) as hub:
        for second in range(1000):
            batch = [
                Reports.of(second, cell, ["1", "2", "3"], {"cqi": [cqi, 12, np.nan]})
                for cell, cqi in [("a", 10), ("b", 2)]
            ]
            hub.archive.charts.add_scores(Reports.join(batch), np.zeros((6, 4), np.float32))
    history = hub.archive.charts.history("b", 0, 1000)
    assert 120 <= len(history.time) < 160 and history.time[-1] == 999
    assert list(history.kpis) == ["cqi"] and (history.kpis["cqi"][:, 0] == 7).all() and (history.ues == 3).all()
