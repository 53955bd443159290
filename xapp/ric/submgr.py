"""The subscription manager's REST interface."""

from http import HTTPStatus
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_pascal

from xapp.e2.actions import Action
from xapp.ric.http import Peer, PeerError
from xapp.ric.registration import Identity

SUBSCRIPTIONS = "/ric/v1/subscriptions"
NOTIFICATION_PATH = f"{SUBSCRIPTIONS}/response"
EVENT_IDS = 65536
MAX_CAUSE_CHARS = 200

RestId = Annotated[str, Field(min_length=1, max_length=128)]
EventId = Annotated[int, Field(ge=0, lt=EVENT_IDS, strict=True)]


class UnknownSubscription(PeerError):
    """submgr has forgotten the ID that we repeated, or is still busy with it."""


class _Swagger(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class _Instance(_Swagger):
    xapp_event_instance_id: EventId
    e2_event_instance_id: EventId = Field(alias="E2EventInstanceId")
    error_cause: str | None = None
    timeout_type: str | None = None


class _Accepted(_Swagger):
    subscription_id: RestId


class _Notification(_Accepted):
    subscription_instances: list[_Instance] = Field(min_length=1, max_length=16)


class _Listed(_Swagger):
    subscription_id: int = 0  # here the E2 instance ID
    meid: str = ""


_ACCEPTED = TypeAdapter(_Accepted)
_LISTING: TypeAdapter[list[_Listed] | None] = TypeAdapter(list[_Listed] | None)


class Outcome(NamedTuple):
    """The node's answer to a request, as submgr posts it to us later."""

    rest_id: str
    attempt: int
    instance_id: int  # the `sub_id` of the indications; 0 if there will be none
    error: str | None
    refused: bool  # by the node itself, rather than lost on the way


def parse_notification(body: bytes) -> list[Outcome]:
    """Raises ValueError if it is malformed."""
    notification = _Notification.model_validate_json(body)
    outcomes = []
    for instance in notification.subscription_instances:
        instance_id, cause = instance.e2_event_instance_id, (instance.error_cause or "").strip()
        error = (
            (cause or instance.timeout_type or "no cause given")[:MAX_CAUSE_CHARS] if cause or not instance_id else None
        )
        # Beside an ID, a cause means that the node did not admit an action, and we send only one.
        refused = bool(error) and (bool(instance_id) or cause.startswith("RICSubscriptionFailure"))
        outcomes.append(
            Outcome(notification.subscription_id, instance.xapp_event_instance_id, instance_id, error, refused)
        )
    return outcomes


class SubscriptionManager(Peer):
    def __init__(self, url: str) -> None:
        super().__init__("submgr", url)

    def subscribe(
        self, identity: Identity, node: str, function_id: int, action: Action, attempt: int, rest_id: str | None
    ) -> str:
        """Give the request's ID. With `rest_id` it repeats an earlier request, and so brings a new notification."""
        setup = {"ActionID": 1, "ActionType": "report", "ActionDefinition": list(action.definition())}
        request: dict[str, Any] = {
            "ClientEndpoint": {"Host": identity.host, "HTTPPort": identity.http_port, "RMRPort": identity.rmr_port},
            "Meid": node,
            "RANFunctionID": function_id,
            "SubscriptionDetails": [
                # No two attempts have the same body: submgr drops its record if one repeats a request in progress.
                {
                    "XappEventInstanceId": attempt,
                    "EventTriggers": list(action.trigger()),
                    "ActionToBeSetupList": [setup],
                }
            ],
        }
        if rest_id:
            request["SubscriptionId"] = rest_id
        response = self.call("POST", SUBSCRIPTIONS, request)
        if rest_id and response.status_code == HTTPStatus.NOT_FOUND:
            raise UnknownSubscription(rest_id)
        if response.status_code == HTTPStatus.SERVICE_UNAVAILABLE:
            raise PeerError("submgr does not hold the node as connected (503)")
        return self.parse(response, _ACCEPTED).subscription_id

    def unsubscribe(self, rest_id: str) -> bool:
        """False while submgr is still creating it."""
        response = self.call("DELETE", f"{SUBSCRIPTIONS}/{quote(rest_id, safe='')}")
        return response.is_success or response.status_code == HTTPStatus.NOT_FOUND

    def existing(self) -> set[tuple[str, int]]:
        """The node and instance ID of every xApp's subscriptions."""
        return {(item.meid, item.subscription_id) for item in self.get(SUBSCRIPTIONS, _LISTING) or []}
