"""The A1 mediator's RMR payloads.

The mediator casts what we send without checking: a missing field, or the type id as the string that it sent us,
makes it panic.
"""

import json
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from xapp.errors import InputError
from xapp.ric.a1.policy import DEFAULT_POLICY_ID, POLICY_TYPE_ID, Policy

MAX_REQUEST_BYTES = 1 << 20
MAX_ID_CHARS = 256
Status = Literal["OK", "ERROR", "DELETED"]  # only OK counts as enforced


class PolicyRequest(NamedTuple):
    policy_id: str
    delete: bool
    body: Any = None


def read_request(payload: bytes) -> PolicyRequest:
    """Raises InputError unless the message names a policy of our type. The policy itself is judged later."""
    if len(payload) > MAX_REQUEST_BYTES:
        raise InputError(f"an A1 message is over the limit of {MAX_REQUEST_BYTES} bytes")
    match _parsed(payload.rstrip(b"\0")):
        case {
            "operation": "CREATE" | "UPDATE" | "DELETE" as operation,
            "policy_type_id": type_id,
            "policy_instance_id": str() | int() as policy_id,  # numbers, and an unwrapped payload, in older releases
            **rest,
        } if type_id in (POLICY_TYPE_ID, str(POLICY_TYPE_ID)) and not isinstance(policy_id, bool):
            body = rest.get("payload")
            return PolicyRequest(
                str(policy_id), operation == "DELETE", _parsed(body) if isinstance(body, str) else body
            )
    raise InputError(f"an A1 message is not an operation on a policy of type {POLICY_TYPE_ID}")


def read_policy(request: PolicyRequest) -> Policy:
    if request.policy_id == DEFAULT_POLICY_ID:
        raise InputError(f"the id {DEFAULT_POLICY_ID!r} belongs to the policy in the settings: choose another")
    if not (0 < len(request.policy_id) <= MAX_ID_CHARS and request.policy_id.isprintable()):
        raise InputError(f"a policy's id is 1 to {MAX_ID_CHARS} printable characters")
    try:
        return Policy.model_validate_json(json.dumps(request.body), strict=True)
    except ValidationError as error:
        # Of a window's two forms, the one that got as far as its values has the telling fault.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "value_error")
        raise InputError(f"{'.'.join(map(str, fault['loc']))[:100] or 'policy'}: {fault['msg']}") from error


def response(policy_id: str, handler: str, status: Status) -> bytes:
    fields = {"policy_type_id": POLICY_TYPE_ID, "policy_instance_id": policy_id, "handler_id": handler}
    return json.dumps(fields | {"status": status}).encode()


def query() -> bytes:
    return json.dumps({"policy_type_id": POLICY_TYPE_ID}).encode()


def _parsed(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
