"""The RIC part with the real hub, HTTP server and RMR, against the stand-in RIC."""

import json
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn
from fastapi import FastAPI

from tests.waiting import eventually
from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.errors import InputError
from xapp.kpi import Reports
from xapp.ric.rmr.builtin import listen
from xapp.ric.settings import RicSettings
from xapp.service import ric as ric_part
from xapp.service.hub import LiveHub
from xapp.service.placement import Placement
from xapp.sim.ric.e2_node import E2Node, indication_of
from xapp.sim.ric.platform import XAPP_RMR, StandInRic
from xapp.store import Store

NODE = "gnbd_001_001_00019b_0"
CELL = Reports.of(0, "cell", ["1", "2"], {"dl_bitrate": 1e6, "cqi": 12})
COMPILING_S = 300


@pytest.fixture
def ric():
    with StandInRic() as ric:
        yield ric
        assert ric.faults == []


@contextmanager
def xapp(settings, placement=None):
    with ExitStack() as stack:
        hub = LiveHub(Store(None), Engine(Model()), placement=placement)
        hub.start()
        stack.callback(hub.stop)
        listener = stack.enter_context(listen("127.0.0.1", 0))
        port = listener.getsockname()[1]
        part = ric_part.build(hub, RicSettings(**settings, reconcile_period_s=0.1), lambda: port)
        app = FastAPI()
        app.include_router(part.router)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        serving = threading.Thread(target=server.run, args=([listener],))
        serving.start()
        stack.callback(serving.join)
        stack.callback(setattr, server, "should_exit", True)
        part.hub, part.url = hub, f"http://127.0.0.1:{port}"
        part.start()
        stack.callback(part.stop)
        yield part


def cells(part):
    return part.hub.call(lambda engine: engine.cells()).result(COMPILING_S)


def is_subscribed(part, count=1):
    items = part.status().items
    return len(items) == count and all(item["state"] not in ("subscribing", "unusable") for item in items)


def test_it_registers_subscribes_reads_and_leaves_nothing_behind(ric):
    ric.connect(node := E2Node(NODE))
    with xapp(ric.settings()) as part:
        eventually(lambda: is_subscribed(part) and part.transport.has_routes)
        ric.report(NODE, CELL)
        eventually(lambda: cells(part) == [NODE], COMPILING_S)
        (item,) = part.status().items
        assert (item["node"], item["profile"], item["subscriptions"][0]["scope"]) == (NODE, "standard", "ue")
        assert len(eventually(lambda: part.hub.store.get("subscriptions", "0"))) == 2
    assert (node.reports, ric.submgr.records, ric.appmgr.apps) == ({}, {}, {})
    assert part.hub.store.get("subscriptions", "0") == {}


def test_it_waits_for_appmgr_and_stays_registered_across_its_restarts(ric):
    ric.appmgr.stop()
    ric.connect(E2Node(NODE))
    with xapp(ric.settings()) as part:
        eventually(lambda: any("RTMGR" in (item["problem"] or "") for item in part.status().items))
        assert "appmgr at" in part.status().problem
        ric.appmgr.start()
        eventually(lambda: is_subscribed(part))
        ric.appmgr.restart()
        assert ric.appmgr.apps
        ric.appmgr.restart(remembers=False)
        eventually(lambda: ric.appmgr.apps)
        (served,) = httpx.get(f"{part.url}/ric/v1/config", trust_env=False).json()
        assert json.loads(served["config"]).keys() == {"name", "version", "messaging"}


def test_malformed_input_is_counted_and_changes_nothing(ric):
    ric.connect(E2Node(NODE))
    with xapp(ric.settings()) as part, httpx.Client(trust_env=False) as client:
        eventually(lambda: is_subscribed(part))
        before = part.status().items[0]["subscriptions"]
        failure = {"XappEventInstanceId": 1, "E2EventInstanceId": 0}
        url = f"{part.url}/ric/v1/subscriptions/response"
        malformed = [
            b"",
            b"\xff",
            b"[]",
            b"[" * 10_000,
            json.dumps({"SubscriptionId": 5, "SubscriptionInstances": [failure]}),
        ]
        assert {client.post(url, content=body).status_code for body in malformed} == {400}
        for rest_id in ("unknown", *ric.submgr.records):
            assert (
                client.post(url, json={"SubscriptionId": rest_id, "SubscriptionInstances": [failure]}).status_code
                == 200
            )
        for pdu in (b"", indication_of(CELL)[:-9], b"\x20\x08"):
            ric.deliver(NODE, before[0]["instance_id"], pdu)
        expected = {
            "notifications_malformed": 5,
            "notifications_unmatched": 3,
            "refused_cut_off": 2,
            "refused_not_an_indication": 1,
        }
        eventually(lambda: expected.items() <= part.status().counters.items(), COMPILING_S)
        assert part.status().items[0]["subscriptions"] == before
        assert cells(part) == []


def test_in_oran_sc_ric_other_xapps_indications_are_ignored():
    with StandInRic(oran_sc_ric=True) as ric, xapp(ric.settings()) as part:
        ric.connect(E2Node(NODE))
        eventually(lambda: is_subscribed(part))
        ric.deliver(NODE, 999, indication_of(CELL))
        ric.deliver("gnb_other", 998, indication_of(CELL))
        eventually(lambda: part.status().counters["indications_ignored"] == 2)
        ric.report(NODE, CELL)
        eventually(lambda: cells(part) == [NODE], COMPILING_S)
        assert part.transport.route_port is None


def test_with_static_routes_any_indication_is_read(ric):
    with xapp({"platform": "static", "nodes": ["gnb*"], "rmr": XAPP_RMR | {"route_port": None}}) as part:
        for name in ("enb_1", NODE):
            ric.deliver(name, -1, indication_of(CELL), to=[part.transport.endpoint])
        eventually(lambda: cells(part) == [NODE], COMPILING_S)
        assert [(item["node"], item["kpis"]) for item in part.status().items] == [(NODE, ["dl_bitrate", "cqi"])]
    assert ric.submgr.requests == []


def test_shards_split_the_nodes_between_them(ric):
    for number in range(12):
        ric.connect(E2Node(f"gnb_{number}", "oai-2025"))
    with (
        xapp(ric.settings(name="a"), Placement(0, 2)) as first,
        xapp(ric.settings(name="b"), Placement(1, 2)) as second,
    ):
        eventually(lambda: len(ric.submgr.subscriptions) == 12)
        shares = [{item["node"] for item in part.status().items} for part in (first, second)]
        assert all(shares)
        assert shares[0].isdisjoint(shares[1])
        assert all(len(each.endpoints) == 1 for each in ric.submgr.subscriptions.values())


def test_an_unknown_profile_stops_the_start(ric):
    with pytest.raises(InputError, match="the profiles are"), xapp(ric.settings(profiles={"*": "nokia"})):
        pass
