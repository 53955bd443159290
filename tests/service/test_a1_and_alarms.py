"""Policies and alarms through the real engine, store and sockets, against the stand-in platform."""

import json
import threading

import httpx
import numpy as np
import pytest

from tests.detect.stories import GOOD, JAMMED, MODEL, WOBBLE
from tests.hand_clock import HandClock
from tests.ric.rmr.rig import address, loopback_settings
from tests.waiting import eventually
from xapp.detect.engine import Engine
from xapp.kpi import Reports
from xapp.ric.a1.settings import A1Settings
from xapp.ric.alarms.settings import AlarmSettings
from xapp.ric.rmr.message import Message, MessageType
from xapp.ric.rmr.transport import open_transport
from xapp.service import a1, alarms, enforcement
from xapp.service.hub import LiveHub
from xapp.sim.ric.a1_mediator import A1Mediator
from xapp.sim.ric.alarm_manager import AlarmManager
from xapp.sim.ric.rtmgr import RouteManager, loopback_transport
from xapp.store import IncidentQuery, Store

CELLS = {"a": "north", "b": "north", "c": "south"}
UES = ("1", "2", "3", "4")
NEVER_S = 1e6


class TunedEngine(Engine):
    """The real engine, which also remembers how it was tuned."""

    def __init__(self):
        super().__init__(MODEL)
        self.tuning, self.broken = {}, False

    def tune(self, cell, *, false_alarms_per_week=None, learning_frozen=False):
        if self.broken:
            raise RuntimeError("out of order")
        super().tune(cell, false_alarms_per_week=false_alarms_per_week, learning_frozen=learning_frozen)
        self.tuning[cell] = (false_alarms_per_week, learning_frozen)


class Site:
    def __init__(self, path, prefix="/A1-P/v2"):
        self.path, self.clock, self.webhook, self.running = path, HandClock(), [], []
        self.began, self._rng = self.clock.time, np.random.default_rng(0)
        self.rtmgr = RouteManager()
        self.mediator, self.manager = A1Mediator(self.rtmgr, prefix), AlarmManager()
        for peer in (self.rtmgr, self.mediator, self.manager):
            peer.start()

    def start(self, sync_period_s=NEVER_S, cells=None, **settings):
        self.store, self.engine = Store(self.path), TunedEngine()
        self.hub = LiveHub(self.store, self.engine, clock=self.clock)
        self.transport = open_transport(loopback_settings())
        settings = A1Settings(url=self.mediator.url, sync_period_s=sync_period_s, **settings)
        self.a1 = a1.build(self.hub, settings, 1.0, self.transport, cells)
        rules = AlarmSettings(url=self.manager.url, sync_period_s=5)
        self.alarms = alarms.build(self.hub, rules, self.a1, {"webhook": self.webhook.append})
        self.running = [self.hub, self.transport, self.a1, self.alarms]
        queries = self.mediator.queries
        for part in self.running:
            part.start()
        self.rtmgr.register(self.transport.endpoint, address(self.transport.route_port))
        if settings.enabled:
            eventually(lambda: self.mediator.types and self.mediator.queries > queries)
        return self

    def stop(self):
        if self.running:
            self.rtmgr.deregister(self.transport.endpoint)
            while self.running:
                self.running.pop().stop()
            self.store.close()

    def close(self):
        self.stop()
        for peer in (self.manager, self.mediator, self.rtmgr):
            peer.stop()
            assert peer.faults == []

    def play(self, seconds, jammed="", cells=CELLS):
        for _ in range(seconds):
            self.clock.time += 1
            for cell in cells:
                kpis = GOOD | (JAMMED if cell in jammed else {})
                kpis |= {name: kpis[name] + self._rng.normal(0, spread, len(UES)) for name, spread in WOBBLE.items()}
                reports = Reports.of(self.clock.time, cell, UES, kpis)
                self.hub.submit("kpm", CELLS[cell], lambda reports=reports: reports)
            eventually(lambda: not self.hub.detection.status().counters["waiting"], timeout=120)
            self.hub.call(lambda engine: None).result(120)  # the first batch may have to compile
        return self

    def until(self, condition, **playing):
        eventually(lambda: condition() or not self.play(1, **playing))
        return self

    def put(self, policy_id, body):
        """The xApp's answer."""
        return self.answer(lambda: self.mediator.put_policy(policy_id, body))

    def answer(self, request):
        before = len(self.mediator.responses)
        assert request() == 202
        return eventually(lambda: self.mediator.responses[before:])[0]["status"]

    def report(self, policy_id):
        return self.a1.report(policy_id, self.began, self.clock.time + 1)

    def actions(self):
        return [(alarm["AlarmAction"], alarm["alarmText"]) for alarm in self.manager.history]


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / "store.db")
    yield site
    site.close()


def test_create_update_and_delete_have_tuned_the_engine_by_the_time_they_are_answered(site):
    site.start().play(2)
    assert site.put("p", {"scope": {"nodes": ["north"]}, "site_false_alarms_per_week": 0.5}) == "OK"
    assert site.engine.tuning == {"a": (0.25, False), "b": (0.25, False), "c": (1, False)}
    assert site.mediator.status("p") == "ENFORCED"

    assert site.put("p", {"scope": {"cells": ["c"]}, "freeze_learning": True}) == "OK"
    assert site.engine.tuning == {"a": (1, False), "b": (1, False), "c": (1, True)}

    assert site.answer(lambda: site.mediator.delete_policy("p")) == "DELETED"
    assert set(site.engine.tuning.values()) == {(1, False)}
    assert [(it["id"], it["in_force"]) for it in site.a1.policies()] == [("default", True), ("p", False)]


@pytest.mark.parametrize("standing_by", ["gnb_1", "spare"])
def test_a_joined_cell_takes_the_policy_of_a_node_or_feed_that_only_stands_by(site, standing_by):
    site.start(cells={"c": ["south/1", "spare/1", "gnb_1"]}).play(2)
    assert site.put("p", {"scope": {"nodes": [standing_by]}, "false_alarms_per_week": 3}) == "OK"
    assert site.engine.tuning == {"a": (1, False), "b": (1, False), "c": (3, False)}
    report = site.play(2).report("p")
    assert ([(tally.cell, tally.covered_s) for tally in report.cells], report.notes) == ([("c", 2)], [])


def test_a_new_cell_takes_its_share_of_the_sites_budget_with_no_a1_at_all(site):
    site.start(enabled=False, default_policy={"site_false_alarms_per_week": 6}).play(1, cells="ab")
    eventually(lambda: site.engine.tuning == dict.fromkeys("ab", (3, False)))
    site.play(1)
    eventually(lambda: site.engine.tuning == dict.fromkeys("abc", (2, False)))
    assert site.mediator.types == {}


def test_a_policy_that_is_not_applied_is_never_answered_ok_and_the_old_one_stays(site):
    site.start().play(1)
    site.put("p", {"false_alarms_per_week": 2})
    window = {"days": ["mon"], "start": "01:00", "end": "02:00", "timezone": "Nowhere/Town"}
    assert site.put("p", {"false_alarms_per_week": 3, "maintenance_windows": [window]}) == "ERROR"
    assert "Nowhere/Town" in site.a1.status().problem

    site.engine.broken = True
    assert site.put("p", {"false_alarms_per_week": 4}) == "ERROR"
    assert (site.mediator.status("p"), site.engine.tuning["a"]) == ("NOT_ENFORCED", (2, False))
    assert site.a1.policies()[1]["policy"] == {"false_alarms_per_week": 2}

    site.engine.broken = False
    assert site.put("p", {"false_alarms_per_week": 4}) == "OK"
    eventually(lambda: site.a1.status().problem is None)


def test_a_policy_that_meets_a_stuck_engine_is_refused_and_applied_once_that_recovers(site, monkeypatch):
    site.start(sync_period_s=0.05).play(1)
    release = threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(enforcement, "ENGINE_WAIT_S", 0.05)
        site.hub.call(lambda engine: release.wait(60))
        answer = site.put("p", {"false_alarms_per_week": 2})
    release.set()
    assert answer == "ERROR"
    eventually(lambda: site.mediator.status("p") == "ENFORCED")
    assert site.engine.tuning["a"] == (2, False)


def test_malformed_messages_are_counted_and_change_nothing(site):
    site.start().put("p", {})
    fields = {"operation": "DELETE", "policy_type_id": "1", "policy_instance_id": "p"}
    sender = loopback_transport()
    sender.start()
    for payload in (b"", b"{", b"[]", json.dumps(fields).encode()):
        sender.send_to(site.transport.endpoint, Message(MessageType.A1_POLICY_REQ, payload))
    eventually(lambda: site.a1.status().counters["malformed"] == 4)
    sender.stop()
    assert [(it["id"], it["in_force"]) for it in site.a1.policies()] == [("default", True), ("p", True)]


def test_requests_and_answers_that_were_lost_are_made_good(site):
    site.start(sync_period_s=0.05).play(1)
    site.put("old", {"freeze_learning": True})
    site.mediator.losing = True
    site.mediator.delete_policy("old")
    site.mediator.put_policy("new/1", {"false_alarms_per_week": 5})
    eventually(lambda: site.engine.tuning["a"] == (5, False))
    site.mediator.losing = False
    eventually(lambda: site.mediator.status("new/1") == "ENFORCED")
    counters = site.a1.status().counters
    assert (counters["applied"], counters["deleted"]) == (2, 1)


def test_policies_outlive_a_restart_while_the_mediator_is_down_and_catch_up_when_it_returns(site):
    site.start().play(2)
    site.put("kept", {"false_alarms_per_week": 2})
    site.put("gone", {"freeze_learning": True})
    site.stop()
    site.mediator.delete_policy("gone")
    site.mediator._server.stop()

    site.start(sync_period_s=0.05)
    eventually(lambda: site.engine.tuning.get("a") == (2, True) and "does not answer" in str(site.a1.status().problem))
    site.mediator._server.start()
    eventually(lambda: site.engine.tuning["a"] == (2, False) and site.a1.status().problem is None)


def test_a_policy_made_before_we_start_is_fetched_from_an_older_mediator_too(tmp_path):
    site = Site(tmp_path / "store.db", prefix="/a1-p")
    try:
        site.start().stop()
        url = f"{site.mediator.url}/a1-p/policytypes/20100/policies/early"
        assert httpx.put(url, json={"min_duration_s": -1}, trust_env=False).status_code == 400
        assert httpx.put(url, json={"min_duration_s": 7}, trust_env=False).status_code == 202
        site.start()
        eventually(lambda: httpx.get(f"{url}/status", trust_env=False).json() == {"enforceStatus": "ENFORCED"})
        assert site.a1.rules("any").min_duration == (7, "early")
    finally:
        site.close()


def test_the_stand_in_mediator_objects_to_what_would_crash_the_real_one(site):
    site.start()
    answer = {"policy_type_id": "20100", "policy_instance_id": "p", "handler_id": "h", "status": "OK"}
    for fields in (answer, {"policy_type_id": 20100, "status": "OK"}):
        site.transport.send(Message(MessageType.A1_POLICY_RESP, json.dumps(fields).encode()))
    eventually(lambda: len(site.mediator.faults) == 2)
    site.mediator.faults.clear()


def test_one_jammer_is_one_alarm_across_a_restart_and_an_outage_of_the_alarm_manager(site):
    site.start().play(90)
    site.manager.stop()
    site.until(lambda: site.webhook, jammed="ab")
    assert sorted(site.webhook[0]["cells"]) == ["a", "b"]
    eventually(lambda: "alarm_manager" in str(site.alarms.status().problem))

    site.stop()
    site.manager.start()
    site.start().until(lambda: site.manager.active, jammed="ab")
    site.play(5, jammed="ab").until(lambda: not site.manager.active)

    assert site.actions() == [("RAISE", "JAMMING DETECTED"), ("CLEAR", "JAMMING DETECTED")]
    eventually(lambda: [notice["type"] for notice in site.webhook] == ["raised", "cleared"])


def test_a_jammer_that_outlasts_the_minimum_duration_raises_its_alarm_then(site):
    site.start().play(90)
    site.put("patient", {"min_duration_s": 20})
    site.until(lambda: site.webhook, jammed="a")
    assert site.webhook[0]["at"] - site.webhook[0]["incidents"][0]["onset_at"] >= 20


def test_silence_everywhere_is_one_alarm_which_returns_if_the_manager_loses_it(site):
    site.start().play(10).play(6, cells="")
    eventually(lambda: len(site.store.incidents(IncidentQuery(open=True)).items) == len(CELLS))  # the clock must wait
    site.hub.flush()
    site.until(lambda: site.manager.active, cells="")
    site.manager.active = []
    site.until(lambda: site.manager.active, cells="").until(lambda: not site.manager.active)
    assert site.actions() == [(action, "NO KPI DATA FROM ANY CELL") for action in ("RAISE", "RAISE", "CLEAR")]


def test_the_report_survives_deletion_and_a_restart_and_tells_what_was_suppressed_and_when_we_were_down(site):
    site.start().play(90)
    site.put("patient", {"scope": {"cells": ["a"]}, "min_duration_s": 20})
    site.play(8, jammed="a")
    eventually(lambda: site.store.incidents(IncidentQuery(kind="jamming")).items)
    site.until(lambda: not site.store.incidents(IncidentQuery(open=True)).items)
    eventually(lambda: site.report("patient").totals.suppressed)
    site.answer(lambda: site.mediator.delete_policy("patient"))
    site.stop()
    site.clock.time += 100
    site.start().play(1)

    report = site.report("patient")
    assert (report.in_force, report.suppressions, report.totals.blind_s) == (False, {"min_duration": 1}, 0)
    assert report.totals.jammed_s == report.incidents[0].duration_s == pytest.approx(8, abs=2)
    assert site.report("default").totals.downtime_s == 100 * len(CELLS)
    eventually(lambda: (site.store.get(a1.REPORTS, "patient") or {}).get("in_force") is False)
    assert site.store.get(a1.REPORTS, "patient")["suppressions"] == {"min_duration": 1}
    assert site.manager.history == site.webhook == []
