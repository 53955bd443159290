"""The real process under faults: detection goes on, and health says what is wrong."""

import contextlib
import random
import resource
import socket
import time

import msgpack
import pytest

from tests.redis_server import RedisServer
from tests.service.xapp_process import Crowd, Radio, Xapp
from tests.waiting import eventually
from xapp.service.inbox import CAPACITY

CELLS = [f"gnb-{number}" for number in range(6)]
SECOND_OF_REPORTS = 5 * 4 * len(CELLS)


def hooked(receiver):
    return [
        f"webhook.url={receiver.url}",
        "webhook.secret=0123456789abcdef",
        "ric.alarms.gather_s=0",
        "ric.alarms.update_every_s=0",
    ]


def mirrored(redis):
    return {"DBAAS_SERVICE_HOST": "127.0.0.1", "DBAAS_SERVICE_PORT": str(redis.port)}


def announced(receiver):
    """The jamming incidents that the webhook was told of, as id: cell."""
    notices = [notice for notice in receiver.notifications() if notice["kind"] == "jamming"]
    return {member["id"]: member["cell"] for notice in notices for member in notice["incidents"]}


def caught(xapp, radio, cell):
    radio.jam(cell)
    return eventually(lambda: [incident for incident in xapp.incidents() if incident["cell"] == cell])[0]


@pytest.mark.parametrize("volume", [True, False], ids=["volume", "redis-only"])
def test_kill_9_neither_loses_nor_doubles_an_incident(tmp_path, calibrated, receiver, volume):
    chance, seen = random.Random(volume), {}
    with RedisServer(tmp_path) as redis:
        (tmp_path / "read-only").touch()
        environment = {} if volume else {**mirrored(redis), "XDG_STATE_HOME": str(tmp_path / "read-only")}
        xapp = Xapp(tmp_path, calibrated, *hooked(receiver), **environment)
        with Radio(CELLS, lambda _: xapp.rmr_port) as radio:
            for pair in (CELLS[:2], CELLS[2:4]):
                with xapp:
                    xapp.hear(3 * SECOND_OF_REPORTS)
                    caught(xapp, radio, pair[0])
                    radio.jam(pair[1])
                    time.sleep(chance.uniform(0, 2))  # the moment of the kill, around the second one's opening
                    seen |= announced(receiver)
            with xapp:
                eventually(lambda: len(xapp.incidents()) >= 4)
                stored = {incident["id"]: incident["cell"] for incident in xapp.incidents()}
                eventually(lambda: announced(receiver) == stored, 60)
                assert xapp.terminate() == 0
    assert sorted(stored.values()) == CELLS[:4] and seen.items() <= stored.items()
    assert [notice["type"] for notice in receiver.notifications() if notice["kind"] == "jamming"].count("raised") == 1


@pytest.fixture(scope="module")
def site(tmp_path_factory, calibrated, module_receiver):
    """One process meets each of the following faults in turn, and a new cell is jammed during each."""
    folder = tmp_path_factory.mktemp("site")
    with RedisServer(folder) as redis:
        xapp = Xapp(folder, calibrated, *hooked(module_receiver), "webhook.timeout_s=1", **mirrored(redis))
        xapp.step_clock(0)
        with xapp, Radio(CELLS, lambda _: xapp.rmr_port) as radio:
            xapp.hear(3 * SECOND_OF_REPORTS)
            yield xapp, radio, redis


class TestDetectionGoesOn:
    def test_while_redis_is_down_or_flushed(self, site):
        xapp, radio, redis = site
        redis.stop()
        key = "{jamwatch},incidents/" + caught(xapp, radio, "gnb-0")["id"]
        assert "Redis" in eventually(lambda: xapp.part("store")["problem"])
        redis.start()
        assert msgpack.unpackb(eventually(lambda: redis.client.get(key)))["cell"] == "gnb-0"
        redis.client.flushall()
        eventually(lambda: redis.client.get(key) and not xapp.part("store")["problem"])

    def test_while_the_disk_is_full(self, site, module_receiver):
        xapp, radio, _ = site
        resource.prlimit(xapp.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        incident = caught(xapp, radio, "gnb-1")
        assert "free some space" in xapp.part("store")["problem"]
        eventually(lambda: incident["id"] in announced(module_receiver), 60)
        resource.prlimit(xapp.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        eventually(lambda: not xapp.part("store")["problem"])
        assert xapp.get(f"/v1/incidents/{incident['id']}/explanation")["causes"]

    def test_while_the_webhook_hangs(self, site, module_receiver):
        xapp, radio, _ = site
        module_receiver.answering.clear()
        incident = caught(xapp, radio, "gnb-2")
        assert "cannot deliver to webhook" in eventually(lambda: xapp.part("alarms")["problem"], 60)
        xapp.hear(SECOND_OF_REPORTS)
        module_receiver.answering.set()
        eventually(lambda: incident["id"] in announced(module_receiver) and not xapp.part("alarms")["problem"], 60)

    def test_while_clients_never_read(self, site):
        xapp, radio, _ = site
        with contextlib.ExitStack() as clients:
            for path, times in [("/v1/events", 1), ("/v1/cells", 300)]:
                client = clients.enter_context(socket.socket())
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
                client.connect(("127.0.0.1", xapp.port))
                client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * times)
            assert caught(xapp, radio, "gnb-3")["closed_at"] is None

    @pytest.mark.parametrize(("offset_s", "cell", "words"), [(7200, "gnb-4", "ahead"), (-7200, "gnb-5", "behind")])
    def test_when_the_clock_is_stepped(self, site, offset_s, cell, words):
        xapp, radio, _ = site
        xapp.step_clock(offset_s)
        assert words in xapp.part("clock")["problem"]
        assert abs(caught(xapp, radio, cell)["opened_at"] - time.time()) < 120
        assert all(abs((gap["closed_at"] or time.time()) - gap["onset_at"]) < 120 for gap in xapp.incidents("no_data"))
        xapp.step_clock(0)


def test_three_times_the_load_is_shed_fairly_and_raises_no_false_alarm(tmp_path):
    def counters():
        return xapp.part("detection")["counters"]

    with Xapp(tmp_path) as xapp:
        crowd = Crowd(xapp.rmr_port, cells=200, ues=32, periods=60)
        with crowd.socket:
            crowd.send(1)
            eventually(lambda: counters()["messages"], 300)
            crowd.stream(200, 4)
            started = time.perf_counter()
            crowd.send(CAPACITY // 2)
            eventually(lambda: counters()["messages"] == crowd.sent)
            sustainable = CAPACITY / 2 / (time.perf_counter() - started)
            before_mb = xapp.memory_mb()

            while counters()["dropped"] < 5 * CAPACITY:
                crowd.stream(3 * sustainable, 2)
                sustainable *= 1.2  # in case the machine was busier while it was measured
            overloaded = xapp.part("detection")
            eventually(lambda: sum(map(counters().get, ("messages", "dropped"))) == crowd.sent)
            dropped = counters()["dropped"]
            crowd.stream(200, 2)

            assert "dropped" in overloaded["problem"] and overloaded["counters"]["waiting"] <= CAPACITY
            shares = [item["dropped"] for item in overloaded["items"]]
            assert len(shares) == 200 and max(shares) < 1.5 * min(shares)
            assert counters()["dropped"] == dropped and xapp.memory_mb() < before_mb + 120
            assert xapp.incidents("jamming") == xapp.incidents("outage") == []
