import httpx
import pytest

from xapp.ric.alarms.manager import AlarmManager
from xapp.ric.alarms.settings import AlarmSettings
from xapp.ric.http import PeerError, Unreachable
from xapp.sim.ric import alarm_manager

AT = 1_800_000_000.25


@pytest.fixture
def peer():
    peer = alarm_manager.AlarmManager()
    peer.start()
    yield peer
    peer.stop()
    assert peer.faults == []


@pytest.fixture
def client(peer):
    client = AlarmManager(AlarmSettings(url=peer.url), "jamwatch")
    yield client
    client.close()


def notice(type_, kind="jamming", **fields):
    usual = {"id": type_, "at": AT, "severity": "CRITICAL", "summary": "Jamming on a.", "announce_again": False}
    return usual | {"type": type_, "kind": kind, "alarm": f"{kind}:g"} | fields


def actions(peer):
    return [(alarm["AlarmAction"], alarm["perceivedSeverity"]) for alarm in peer.history]


def test_each_kind_is_its_own_defined_alarm_timed_in_nanoseconds(peer, client):
    for kind in ("jamming", "outage", "no_data"):
        client.deliver(notice("raised", kind))
    assert [(it["specificProblem"], it["alarmText"]) for it in peer.active] == [
        (20101, "JAMMING DETECTED"),
        (20102, "ACTIVE UES LOST"),
        (20103, "NO KPI DATA"),
    ]
    assert peer.active[0]["AlarmTime"] == 1_800_000_000_250_000_000


def test_every_delivery_may_be_repeated(peer, client):
    story = [
        notice("raised"),
        notice("updated", id="quiet"),
        notice("updated", id="worse", announce_again=True),
        notice("updated", severity="MINOR"),
        notice("cleared"),
    ]
    for each in story:
        client.deliver(each)
        client.deliver(each)
    critical = [("RAISE", "CRITICAL"), ("CLEAR", "CRITICAL"), ("RAISE", "CRITICAL")]
    assert (actions(peer), peer.active) == ([*critical, ("RAISE", "MINOR"), ("CLEAR", "MINOR")], [])


def test_a_clear_works_after_the_manager_restarts_and_forgets_our_definitions(peer, client):
    client.deliver(notice("raised"))
    peer.stop()
    with pytest.raises(Unreachable):
        client.deliver(notice("cleared"))
    peer.start()
    client.deliver(notice("cleared"))
    assert peer.active == []


def test_a_sync_restores_lost_alarms_and_clears_only_our_stale_ones(peer, client):
    other_shard = AlarmManager(AlarmSettings(url=peer.url), "jamwatch-1")
    other_shard.deliver(notice("raised", "no_data"))
    other_shard.close()
    client.deliver(notice("raised", "outage"))
    client.deliver({"type": "sync", "at": AT, "active": [notice("raised")]})
    assert [it["identifyingInfo"] for it in peer.active] == ["no_data:g", "jamming:g"]


def test_a_200_is_not_taken_for_acceptance(peer, client, monkeypatch):
    monkeypatch.setattr(peer, "_record", lambda alarm: None)
    with pytest.raises(PeerError, match="ignored"):
        client.deliver(notice("raised"))


def test_an_id_that_another_application_has_defined_is_not_borrowed(peer, client):
    peer.definitions[20101] = {"alarmId": 20101, "alarmText": "FAN FAILURE"}
    with pytest.raises(PeerError, match="first_id"):
        client.deliver(notice("raised"))


def test_the_stand_in_drops_undefined_alarms_and_objects_to_milliseconds(peer):
    alarm = dict.fromkeys(("managedObjectId", "applicationId", "identifyingInfo", "additionalInfo"), "x")
    alarm |= {"specificProblem": 1, "perceivedSeverity": "MINOR", "AlarmAction": "RAISE"}
    for at in (2 * 10**18, 2 * 10**12):
        assert httpx.post(f"{peer.url}/ric/v1/alarms", json=alarm | {"AlarmTime": at}, trust_env=False).is_success
    assert (peer.active, len(peer.faults)) == ([], 1)
    peer.faults.clear()
