"""A stand-in A1 mediator with the real one's habits: no second attempt, and no checks on what an xApp sends."""

import json
from http import HTTPStatus
from typing import Any

import jsonschema

from xapp.ric.rmr.message import Message, MessageType
from xapp.sim.ric.http import Answer, JsonServer, Request
from xapp.sim.ric.rtmgr import RouteManager, loopback_transport

JAMWATCH_TYPE = 20100
TYPE_FIELDS = {"name", "description", "policy_type_id", "create_schema"}
RESPONSE_TEXTS = ("policy_instance_id", "handler_id", "status")


class A1Mediator:
    """Its state is in the RIC's Redis, so it outlives `stop`."""

    def __init__(self, rtmgr: RouteManager, prefix: str = "/A1-P/v2") -> None:
        self._rtmgr = rtmgr
        self.types: dict[int, dict[str, Any]] = {}
        self.policies: dict[tuple[int, str], Any] = {}
        self.statuses: dict[tuple[int, str], str] = {}
        self.responses: list[dict[str, Any]] = []
        self.queries = 0
        self.losing = False  # while set, no RMR message gets in or out
        self.faults: list[str] = []
        self._transport = loopback_transport()
        self._transport.on(MessageType.A1_POLICY_RESP, self._take_response)
        self._transport.on(MessageType.A1_POLICY_QUERY, self._take_query)
        a_type = f"{prefix}/policytypes/{{type}}"
        a_policy = f"{a_type}/policies/{{id}}"
        self._server = JsonServer(
            {
                ("GET", f"{prefix}/policytypes"): lambda _: (HTTPStatus.OK, list(self.types)),
                ("GET", a_type): lambda request: _found(self.types.get(_key(request)[0])),
                ("PUT", a_type): self._create_type,
                ("GET", f"{a_type}/policies"): lambda request: (HTTPStatus.OK, self._ids(_key(request)[0])),
                ("GET", a_policy): lambda request: _found(self.policies.get(_key(request))),
                ("PUT", a_policy): lambda request: (self._put(*_key(request), request.json), None),
                ("DELETE", a_policy): lambda request: (self._delete(*_key(request)), None),
                ("GET", f"{a_policy}/status"): self._get_status,
            }
        )

    @property
    def url(self) -> str:
        return self._server.url

    def start(self) -> None:
        self._server.start()
        self._transport.start()
        for message_type in (MessageType.A1_POLICY_RESP, MessageType.A1_POLICY_QUERY):
            self._rtmgr.add_route(message_type, self._transport.endpoint)

    def stop(self) -> None:
        self._server.stop()
        self._transport.stop()

    def put_policy(self, policy_id: str, body: Any) -> HTTPStatus:
        """ACCEPTED; BAD_REQUEST if the schema refuses it; SERVICE_UNAVAILABLE until the xApp has created its type."""
        return self._put(JAMWATCH_TYPE, policy_id, body)

    def delete_policy(self, policy_id: str) -> HTTPStatus:
        return self._delete(JAMWATCH_TYPE, policy_id)

    def status(self, policy_id: str, type_id: int = JAMWATCH_TYPE) -> str:
        return "ENFORCED" if self.statuses.get((type_id, policy_id)) == "OK" else "NOT_ENFORCED"

    def _ids(self, type_id: int) -> list[str]:
        return [policy_id for its_type, policy_id in list(self.policies) if its_type == type_id]

    def _create_type(self, request: Request) -> Answer:
        type_id, body = _key(request)[0], request.json
        if not isinstance(body, dict) or body.keys() != TYPE_FIELDS:
            return HTTPStatus.UNPROCESSABLE_ENTITY, None
        if body["policy_type_id"] != type_id or type_id in self.types:
            return HTTPStatus.BAD_REQUEST, None
        if b"`" in request.body:
            self.faults.append("the mediator cannot read back a policy type that holds a backtick")
        self.types[type_id] = body
        return HTTPStatus.CREATED, None

    def _put(self, type_id: int, policy_id: str, body: Any) -> HTTPStatus:
        if type_id not in self.types:
            return HTTPStatus.SERVICE_UNAVAILABLE
        if not jsonschema.Draft7Validator(self.types[type_id]["create_schema"]).is_valid(body):
            return HTTPStatus.BAD_REQUEST
        operation = "UPDATE" if (type_id, policy_id) in self.policies else "CREATE"
        self.policies[type_id, policy_id] = body
        self._send(operation, type_id, policy_id, json.dumps(body))
        return HTTPStatus.ACCEPTED

    def _delete(self, type_id: int, policy_id: str) -> HTTPStatus:
        if self.policies.pop((type_id, policy_id), None) is None:
            return HTTPStatus.SERVICE_UNAVAILABLE
        self._send("DELETE", type_id, policy_id, "")
        return HTTPStatus.ACCEPTED

    def _get_status(self, request: Request) -> Answer:
        type_id, policy_id = _key(request)
        if (type_id, policy_id) not in self.policies:
            return HTTPStatus.NOT_FOUND, None
        status = self.status(policy_id, type_id)
        return HTTPStatus.OK, {"enforceStatus": status} | (
            {} if status == "ENFORCED" else {"enforceReason": "OTHER_REASON"}
        )

    def _send(self, operation: str, type_id: int, policy_id: str, payload: str) -> None:
        fields = {"operation": operation, "policy_type_id": str(type_id), "policy_instance_id": policy_id}
        message = Message(MessageType.A1_POLICY_REQ, json.dumps(fields | {"payload": payload}).encode(), type_id)
        for endpoint in [] if self.losing else self._rtmgr.endpoints():
            self._transport.send_to(endpoint, message)

    def _take_response(self, message: Message) -> None:
        if (fields := self._cast(message, RESPONSE_TEXTS)) and not self.losing:
            self.statuses[int(fields["policy_type_id"]), fields["policy_instance_id"]] = fields["status"]
            self.responses.append(fields)

    def _take_query(self, message: Message) -> None:
        if (fields := self._cast(message, ())) and not self.losing:
            self.queries += 1
            for (type_id, policy_id), body in list(self.policies.items()):
                if type_id == fields["policy_type_id"]:
                    self._send("CREATE", type_id, policy_id, json.dumps(body))

    def _cast(self, message: Message, texts: tuple[str, ...]) -> dict[str, Any] | None:
        try:
            fields = json.loads(message.payload)
            if type(fields["policy_type_id"]) in (int, float) and all(type(fields[name]) is str for name in texts):
                return fields
        except (ValueError, KeyError, TypeError):
            pass
        self.faults.append(f"the mediator would fail on message {message.type}: {message.payload[:200]!r}")
        return None


def _key(request: Request) -> tuple[int, str]:
    type_id = request.path_args["type"]
    return int(type_id) if type_id.isdecimal() else 0, request.path_args.get("id", "")


def _found(thing: Any) -> Answer:
    return (HTTPStatus.NOT_FOUND, None) if thing is None else (HTTPStatus.OK, thing)
