"""The subscription manager, with the real one's merging, duplicate handling and silent deletions."""

import contextlib
import itertools
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import httpx
from pydantic import ValidationError

from xapp.sim.ric.e2_node import Crashed, Refused
from xapp.sim.ric.e2mgr import E2Manager
from xapp.sim.ric.http import Answer, JsonServer, Request
from xapp.sim.ric.submgr_request import Detail, SubscriptionRequest

ACTION_BUFFER_BYTES = 1024
NOTIFICATION_TIMEOUT_S = 30


@dataclass
class E2Subscription:
    node: str
    content: tuple[bytes, bytes]  # the trigger and the action
    endpoints: set[str] = field(default_factory=set)
    routed: bool = True


@dataclass
class RestRecord:
    node: str
    endpoint: str
    ongoing: bool = True
    instance_ids: set[int] = field(default_factory=set)


class SubscriptionManager(JsonServer):
    def __init__(
        self, e2mgr: E2Manager, is_routable: Callable[[str], bool], on_crash: Callable[[str], None], faults: list[str]
    ) -> None:
        super().__init__(
            {
                ("POST", "/ric/v1/subscriptions"): self._subscribe,
                ("GET", "/ric/v1/subscriptions"): self._list,
                ("DELETE", "/ric/v1/subscriptions/{id}"): self._unsubscribe,
            }
        )
        self._e2mgr, self._is_routable, self._on_crash, self._faults = e2mgr, is_routable, on_crash, faults
        self._lock = threading.RLock()
        self._instance_ids = itertools.count(1)
        self._in_progress: set[str] = set()
        self._id_of_body: dict[str, str] = {}
        self._client = httpx.Client(
            trust_env=False, verify=False, timeout=NOTIFICATION_TIMEOUT_S, headers={"Connection": "close"}
        )
        self.records: dict[str, RestRecord] = {}
        self.subscriptions: dict[int, E2Subscription] = {}
        self.requests: list[SubscriptionRequest] = []
        # Faults to inject.
        self.notifications_to_lose = 0
        self.notifies_first = False  # the notification overtakes the answer to the request
        self.unseen_nodes: set[str] = set()  # connected for e2mgr, but not for submgr

    @property
    def is_busy(self) -> bool:
        return bool(self._in_progress)

    def restart(self, *, remembers: bool = True) -> None:
        """It restores finished subscriptions from Redis, unless that was flushed too."""
        self.stop()
        with self._lock:
            self._id_of_body.clear()
            if not remembers:
                for name in self._e2mgr.nodes:
                    self.forget_node(name)
        self.start()

    def forget_node(self, name: str) -> None:
        """What follows a disconnection or a reset. No xApp is told."""
        with self._lock:
            self.records = {rest_id: record for rest_id, record in self.records.items() if record.node != name}
            for instance_id in self.instances_of(name):
                self.end(instance_id)

    def end(self, instance_id: int) -> None:
        """What follows a node's demand for deletion. No xApp is told."""
        with self._lock:
            subscription = self.subscriptions.pop(instance_id)
            self._e2mgr.nodes[subscription.node].reports.pop(instance_id, None)

    def instances_of(self, name: str) -> list[int]:
        with self._lock:
            return [instance_id for instance_id, each in self.subscriptions.items() if each.node == name]

    def destinations(self, instance_id: int) -> set[str]:
        with self._lock:
            subscription = self.subscriptions.get(instance_id)
            return set(subscription.endpoints) if subscription and subscription.routed else set()

    def _subscribe(self, request: Request) -> Answer:
        try:
            wanted = SubscriptionRequest.model_validate_json(request.body)
        except ValidationError as error:
            self._faults.append(f"submgr cannot use a request: {error}")
            return HTTPStatus.BAD_REQUEST, None
        body = wanted.model_dump_json()
        with self._lock:
            self.requests.append(wanted)
            if not self._e2mgr.connected(wanted.Meid) or wanted.Meid in self.unseen_nodes:
                return HTTPStatus.SERVICE_UNAVAILABLE, None
            rest_id = wanted.SubscriptionId or self._id_of_body.get(body, "")
            record = self.records.get(rest_id)
            if wanted.SubscriptionId and (record is None or record.ongoing):
                return HTTPStatus.NOT_FOUND, None
            if record is None:
                rest_id, record = uuid.uuid4().hex, RestRecord(wanted.Meid, wanted.ClientEndpoint.rmr)
            if body in self._in_progress:
                self.records.pop(rest_id, None)
                return HTTPStatus.CREATED, {"SubscriptionId": rest_id, "SubscriptionInstances": None}
            self.records[rest_id] = record
            self._in_progress.add(body)
        worker = threading.Thread(target=self._process, args=(wanted, body, rest_id, record), daemon=True)
        worker.start()
        if self.notifies_first:
            worker.join()
        return HTTPStatus.CREATED, {"SubscriptionId": rest_id, "SubscriptionInstances": None}

    def _process(self, wanted: SubscriptionRequest, body: str, rest_id: str, record: RestRecord) -> None:
        client = wanted.ClientEndpoint
        for detail in wanted.SubscriptionDetails:
            with self._lock:
                result = {"XappEventInstanceId": detail.XappEventInstanceId, **self._establish(wanted, detail, record)}
                record.ongoing = False
                if self.notifications_to_lose:
                    self.notifications_to_lose -= 1
                    continue
            with contextlib.suppress(httpx.HTTPError):
                url = f"http://{client.Host}:{client.HTTPPort}/ric/v1/subscriptions/response"
                answer = self._client.post(url, json={"SubscriptionId": rest_id, "SubscriptionInstances": [result]})
                if answer.status_code != HTTPStatus.OK:
                    self._faults.append(f"submgr would repeat a notification that got {answer.status_code}")
        with self._lock:
            self._in_progress.remove(body)
            self._id_of_body[body] = rest_id

    def _establish(self, wanted: SubscriptionRequest, detail: Detail, record: RestRecord) -> dict[str, Any]:
        content = bytes(detail.EventTriggers), bytes(detail.ActionToBeSetupList[0].ActionDefinition)
        routed = not wanted.E2SubscriptionDirectives or wanted.E2SubscriptionDirectives.RMRRoutingNeeded
        node = self._e2mgr.connected(wanted.Meid)
        if len(content[1]) > ACTION_BUFFER_BYTES:
            self._faults.append(f"an action definition of {len(content[1])} bytes would overrun submgr's buffer")
        if routed and not self._is_routable(record.endpoint):
            return _failure("RTMGR route create failure", ErrorSource="RTMGR")
        if node is None:
            return _failure("E2 interface down", ErrorSource="E2Node")
        same = (each for each in self.instances_of(node.name) if self.subscriptions[each].content == content)
        if (instance_id := next(same, None)) is None:
            instance_id = next(self._instance_ids)
            try:
                node.subscribe(instance_id, wanted.RANFunctionID, *content)
            except Refused:
                return _failure("RICSubscriptionFailure. E2NodeCause: (Cause:1, Value 1)", ErrorSource="E2Node")
            except Crashed as crash:
                self._faults.append(f"{node.name} crashed: {crash}")
                self._on_crash(node.name)
                return _failure("E2 RICSubscriptionResponse timeout", ErrorSource="SUBMGR", TimeoutType="E2-Timeout")
            self.subscriptions[instance_id] = E2Subscription(node.name, content, routed=routed)
        self.subscriptions[instance_id].endpoints.add(record.endpoint)
        record.instance_ids.add(instance_id)
        return {"E2EventInstanceId": instance_id}

    def _unsubscribe(self, request: Request) -> Answer:
        with self._lock:
            record = self.records.get(request.path_args["id"])
            if record and record.ongoing:
                return HTTPStatus.BAD_REQUEST, None
            if record:
                del self.records[request.path_args["id"]]
                for instance_id in record.instance_ids & self.subscriptions.keys():
                    self.subscriptions[instance_id].endpoints.discard(record.endpoint)
                    if not self.subscriptions[instance_id].endpoints:
                        self.end(instance_id)
        return HTTPStatus.NO_CONTENT, None

    def _list(self, request: Request) -> Answer:
        with self._lock:
            return HTTPStatus.OK, [
                {"SubscriptionId": instance_id, "Meid": each.node, "ClientEndpoint": sorted(each.endpoints)}
                for instance_id, each in self.subscriptions.items()
            ]


def _failure(cause: str, **source: str) -> dict[str, Any]:
    return {"E2EventInstanceId": 0, "ErrorCause": cause, **source}
