"""The stand-in must object to what the real parts object to, or passing against it proves nothing."""

import httpx
import pytest

from tests.waiting import eventually
from xapp.e2.actions import ACTION, Action
from xapp.e2.columns import Column
from xapp.sim.ric.e2_node import E2Node
from xapp.sim.ric.http import LOOPBACK, JsonServer
from xapp.sim.ric.platform import StandInRic

THROUGHPUT = Action((Column("DRB.UEThpDl"),), 1000, b"\x01")


@pytest.fixture
def ric():
    with StandInRic() as ric:
        ric.notified = []
        xapp = JsonServer({("POST", "/ric/v1/subscriptions/response"): lambda r: (200, ric.notified.append(r.json))})
        xapp.start()
        ric.xapp_port = xapp.port
        yield ric
        xapp.stop()


def subscribe(ric, definition, **changes):
    setup = {"ActionID": 1, "ActionType": "report", "ActionDefinition": list(definition)}
    body = {
        "ClientEndpoint": {"Host": LOOPBACK, "HTTPPort": ric.xapp_port, "RMRPort": 4560},
        "Meid": "gnb",
        "RANFunctionID": 2,
        "E2SubscriptionDirectives": {"E2TimeoutTimerValue": 2},  # no route needed, so no registration
        "SubscriptionDetails": [
            {"XappEventInstanceId": 1, "EventTriggers": list(THROUGHPUT.trigger()), "ActionToBeSetupList": [setup]}
        ],
    }
    return httpx.post(
        f"{ric.submgr.url}/ric/v1/subscriptions", json=body | changes, trust_env=False, verify=False
    ).status_code


def outcome(ric):
    return eventually(lambda: ric.notified)[0]["SubscriptionInstances"][0]


def with_srsran_condition():
    action = ACTION.decode(THROUGHPUT.definition())
    test = {"testType": {"ul-rSRP": "true"}, "testExpr": "lessthan", "testValue": {"valueInt": 1000}}
    action["actionDefinition-formats"]["actionDefinition-Format4"]["matchingUeCondList"] = [{"testCondInfo": test}]
    return ACTION.encode(action)


@pytest.mark.parametrize(
    ("changes", "status"),
    [({"meid": "gnb"}, 400), ({"RANFunctionID": "2"}, 400), ({"Meid": "other"}, 503), ({"SubscriptionId": "old"}, 404)],
)
def test_submgr_refuses(ric, changes, status):
    ric.connect(E2Node("gnb"))
    assert subscribe(ric, THROUGHPUT.definition(), **changes) == status


def test_an_xapp_that_has_not_registered_gets_no_route(ric):
    ric.connect(E2Node("gnb", "oai"))
    assert subscribe(ric, THROUGHPUT.definition(), E2SubscriptionDirectives=None) == 201
    assert outcome(ric)["ErrorSource"] == "RTMGR"


@pytest.mark.parametrize(
    "definition",
    [
        with_srsran_condition(),
        Action((Column("CQI"),), 1000, b"\x01").definition(),
        Action(THROUGHPUT.columns, 100, b"\x01").definition(),
    ],
    ids=["condition", "name", "granularity"],
)
def test_a_wrong_subscription_stops_oai(ric, definition):
    ric.connect(E2Node("gnb", "oai"))
    subscribe(ric, definition)
    assert outcome(ric)["E2EventInstanceId"] == 0
    assert not ric.e2mgr.connected("gnb")
    assert "crashed" in ric.faults[0]


def test_an_oversized_action_is_a_fault_of_the_xapp(ric):
    ric.connect(E2Node("gnb", "srsran"))
    subscribe(ric, Action(tuple(Column(f"DRB.Unknown{number}") for number in range(60)), 1000).definition())
    assert "RICSubscriptionFailure" in outcome(ric)["ErrorCause"]
    assert "overrun" in ric.faults[0]
