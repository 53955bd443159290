import contextlib
import itertools
import zlib

import msgpack
import pytest

from tests.redis_server import RedisServer
from tests.store.incidents import incident
from tests.waiting import eventually
from xapp.errors import InputError
from xapp.store import IncidentQuery
from xapp.store.opening import open_store
from xapp.store.sdl_address import SdlAddress
from xapp.store.settings import RedisSettings, StoreSettings


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def new_store(tmp_path, server):
    """Each has a folder of its own, like a pod with no volume."""
    folders = (tmp_path / str(number) for number in itertools.count())
    with contextlib.ExitStack() as stack:

        def build(**redis):
            mirror = RedisSettings(host="127.0.0.1", port=server.port, **redis)
            return stack.enter_context(open_store(StoreSettings(folder=next(folders), redis=mirror)))

        yield build


def test_documents_lie_in_the_sdl_layout(server, new_store):
    store = new_store()
    store.save_incident(incident("a"))
    store.settle()
    assert msgpack.unpackb(server.client.get("{jamwatch},incidents/a"))["cell"] == "cell-1"
    assert all(key.startswith(b"{jamwatch},") for key in server.client.scan_iter())


def test_ricxappframe_reads_what_we_write(server, new_store, monkeypatch):
    sdl = pytest.importorskip("ricxappframe.xapp_sdl")
    store = new_store()
    store.save_incident(incident("a"))
    store.put("reports", "default", {"time_jammed_s": 10.0})
    store.settle()
    monkeypatch.setenv("DBAAS_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("DBAAS_SERVICE_PORT", str(server.port))
    reader = sdl.SDLWrapper()
    assert reader.get("jamwatch", "reports/default") == {"time_jammed_s": 10.0}
    assert reader.find_keys("jamwatch", "incidents/") == ["incidents/a"]
    assert reader.find_and_get("jamwatch", "")["incidents/a"]["kind"] == "jamming"


def test_a_new_pod_comes_back_with_everything(new_store):
    first = new_store()
    with first.transaction():
        for number in range(250):
            first.save_incident(incident(f"i{number}", number))
    first.mark("i7", 1.0, verdict="false")
    first.put("outbox", "1", "sent")
    first.settle()
    first.delete("outbox", "1")
    first.settle()
    second = new_store()
    assert list(second.each_incident(IncidentQuery())) == list(first.each_incident(IncidentQuery()))
    assert second.incident("i7").verdict == "false" and second.items("outbox") == {}
    assert second.between("incidents", 10, 12) == first.between("incidents", 10, 12) != []


def test_one_shard_marks_what_another_is_updating(new_store):
    owner, other = new_store(), new_store()
    owner.save_incident(incident("a", lasted=None))
    owner.settle()
    other.mirror.sync()
    other.mark("a", 105.0, acknowledged=True)
    owner.save_incident(incident("a"))
    for store in (owner, other, owner):
        store.mirror.sync()
    assert owner.incident("a") == other.incident("a")
    assert (owner.incident("a").closed_at, owner.incident("a").acknowledged_at) == (110.0, 105.0)


def test_a_flushed_redis_is_filled_again(server, new_store):
    store = new_store()
    store.save_incident(incident("a"))
    store.settle()
    server.client.flushall()
    store.mirror.sync()
    assert new_store().incident("a") == store.incident("a") is not None


def test_what_was_written_while_redis_was_down_reaches_it_later(server, new_store):
    store = new_store()
    store.save_incident(incident("before"))
    store.settle()
    server.stop()
    store.save_incident(incident("during"))
    store.settle()
    late_starter = new_store()
    assert f"127.0.0.1:{server.port}" in store.problems()[0] and store.incident("during")
    server.start()
    store.mirror.sync()
    late_starter.mirror.sync()
    assert not store.problems() and late_starter.incident("before") and late_starter.incident("during")


def test_redis_stays_within_its_size_and_keeps_what_is_open(server, new_store):
    store = new_store(max_mb=0.2)
    store.save_incident(incident("open", 0.0, None))
    with store.transaction():
        for number in range(600):
            store.save_incident(incident(f"i{number}", number))
            store.put("evidence", f"i{number}", bytes(5000), number)
    store.settle()
    assert sum(server.client.memory_usage(key) for key in server.client.scan_iter()) < 0.2e6
    reader = new_store()
    assert reader.incident("open") and reader.incident("i599") and reader.get("evidence", "i599")
    assert reader.incident("i0") is None and store.incident("i0")


def test_retention_reaches_redis(server, new_store):
    store = new_store()
    store.save_incident(incident("old"))
    store.settle()
    store.prune(100 * 86_400)
    store.put("uptime", "0", 1)
    store.mirror.sync()
    assert server.client.keys("*/old") == []


def test_another_versions_namespace_is_not_touched(server, new_store):
    server.client.set("{jamwatch},_format", b"\x02")
    store = new_store()
    store.put("a", "b", 1)
    store.mirror.sync()
    assert "store.redis.namespace" in store.problems()[0] and server.client.keys("*a/b") == []


def test_with_no_writable_folder_redis_is_the_store(tmp_path, server, new_store, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    with open_store(StoreSettings(redis=RedisSettings(host="127.0.0.1", port=server.port))) as store:
        store.save_incident(incident("a"))
    assert new_store().incident("a")
    with pytest.raises(InputError, match=r"store\.folder"), open_store(StoreSettings(redis={"enabled": False})):
        pass


def test_the_master_is_followed_through_a_sentinel(tmp_path, server, monkeypatch):
    server.client.config_set("repl-diskless-sync-delay", 0)
    watch = [
        f"sentinel monitor dbaasmaster 127.0.0.1 {server.port} 1",
        "sentinel down-after-milliseconds dbaasmaster 500",
    ]
    with RedisServer(tmp_path, f"replicaof 127.0.0.1 {server.port}") as replica:
        eventually(lambda: replica.client.info()["master_link_status"] == "up")
        with RedisServer(tmp_path, *watch, sentinel=True) as sentinel:
            monkeypatch.setenv("DBAAS_SERVICE_HOST", "127.0.0.1")
            monkeypatch.setenv("DBAAS_SERVICE_SENTINEL_PORT", str(sentinel.port))
            monkeypatch.setenv("DBAAS_MASTER_NAME", "dbaasmaster")
            eventually(
                lambda: any(r.get("master-link-status") == "ok" for r in sentinel.client.sentinel_slaves("dbaasmaster"))
            )
            with open_store(StoreSettings(folder=tmp_path / "state")) as store:
                server.stop()
                store.save_incident(incident("a"))
                eventually(lambda: store.mirror.sync() or not store.problems(), timeout=60)
                assert replica.client.exists("{jamwatch},incidents/a")


def test_the_address_is_found_as_the_sdl_libraries_find_it():
    find = SdlAddress.find
    assert find(RedisSettings(), {}) is None
    assert find(RedisSettings(enabled=False), {"DBAAS_SERVICE_HOST": "db"}) is None
    assert find(RedisSettings(), {"DBAAS_SERVICE_HOST": "db"}) == SdlAddress("db", 6379, None)
    assert find(RedisSettings(host="mine"), {"DBAAS_SERVICE_SENTINEL_PORT": "1"}) == SdlAddress("mine", 6379, None)
    cluster = {"DBAAS_CLUSTER_ADDR_LIST": "a,b,c", "DBAAS_SERVICE_SENTINEL_PORT": "7", "DBAAS_MASTER_NAME": "x,y,z"}
    for namespace in ("jamwatch", "one", "two", "four"):
        group = zlib.crc32(namespace.encode()) % 3
        assert find(RedisSettings(namespace=namespace), cluster) == SdlAddress("abc"[group], 7, "xyz"[group])
    with pytest.raises(InputError, match="DBAAS_SERVICE_PORT"):
        find(RedisSettings(), {"DBAAS_SERVICE_HOST": "db", "DBAAS_SERVICE_PORT": "tcp://db:6379"})
