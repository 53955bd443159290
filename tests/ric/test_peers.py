"""Odd and empty answers of the platform's services."""

from contextlib import ExitStack

import pytest

from xapp.e2.function import SHORT_NAME
from xapp.errors import InputError
from xapp.ric.discovery import E2Manager
from xapp.ric.http import PeerError
from xapp.ric.submgr import SubscriptionManager, parse_notification
from xapp.sim.ric.http import JsonServer


@pytest.fixture
def answering():
    with ExitStack() as stack:

        def client(kind, path, status, content):
            server = JsonServer({("GET", path): lambda _: (status, content)})
            server.start()
            stack.callback(server.stop)
            stack.callback((peer := kind(server.url)).close)
            return peer

        yield client


@pytest.mark.parametrize(
    "states", [[], [{}], [{"inventoryName": "gnb"}], [{"inventoryName": "gnb", "connectionStatus": 7}]]
)
def test_a_node_is_connected_only_if_e2mgr_says_so(answering, states):
    assert answering(E2Manager, "/v1/nodeb/states", 200, states).connected() == []


@pytest.mark.parametrize(("status", "content"), [(500, None), (200, None), (200, {"errorCode": 1}), (200, [1])])
def test_a_bad_answer_is_never_taken_for_an_empty_list(answering, status, content):
    with pytest.raises(PeerError):
        answering(E2Manager, "/v1/nodeb/states", status, content).connected()
    with pytest.raises(PeerError):
        answering(SubscriptionManager, "/ric/v1/subscriptions", status, content).existing()


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ({"enb": {}}, "no KPM function"),
        ({"gnb": {"ranFunctions": [{"ranFunctionDefinition": "not hex"}]}}, "no KPM function"),
        (
            {"gnb": {"ranFunctions": [{"ranFunctionDefinition": "20c0" + SHORT_NAME.encode().hex()}]}},
            "not version 2.00",
        ),
    ],
)
def test_a_node_without_usable_kpm_says_why(answering, node, cause):
    with pytest.raises(InputError, match=cause):
        answering(E2Manager, "/v1/nodeb/{name}", 200, node).kpm_function("a/b c")


@pytest.mark.parametrize(
    ("instance", "error", "refused"),
    [
        ('"E2EventInstanceId": 7, "ErrorCause": " "', None, False),
        ('"E2EventInstanceId": 7, "ErrorCause": "ActionNotAdmittedList: []"', "ActionNotAdmittedList: []", True),
        ('"E2EventInstanceId": 0, "TimeoutType": "E2-Timeout"', "E2-Timeout", False),
        (
            '"E2EventInstanceId": 0, "ErrorCause": "E2 interface down", "ErrorSource": "E2Node"',
            "E2 interface down",
            False,
        ),
    ],
)
def test_outcomes_in_a_notification(instance, error, refused):
    body = f'{{"SubscriptionId": "a", "SubscriptionInstances": [{{"XappEventInstanceId": 1, {instance}}}]}}'
    (outcome,) = parse_notification(body.encode())
    assert (outcome.error, outcome.refused) == (error, refused)
