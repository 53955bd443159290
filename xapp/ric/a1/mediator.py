"""The A1 mediator's REST side: where our policy type is created, and where missed changes can be found."""

from collections.abc import Container
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import TypeAdapter

from xapp.ric.a1.policy import POLICY_TYPE_ID, policy_type
from xapp.ric.http import Peer, PeerError

PREFIXES = ("/A1-P/v2", "/a1-p")  # from the I release on, and before it
# Reading a policy takes two calls, so each comparison reads only this many, in turn.
MOST_NEW_READ = 100
MOST_KNOWN_READ = 10
_OBJECT = TypeAdapter(dict[str, Any])
_IDS = TypeAdapter(list[str])


class Listed(NamedTuple):
    body: dict[str, Any]
    enforced: bool | None  # None if the mediator does not say


class Mediator:
    def __init__(self, url: str) -> None:
        self._peer = Peer("the A1 mediator", url)
        self._type: dict[str, Any] = {}
        self._turns: dict[str, None] = {}  # the ids, longest unread first
        self.type_differs = False

    def policies(self, known: Container[str]) -> dict[str, Listed | None]:
        """Every instance of our type, which is created first if it is absent. None for one that was not read.

        Raises PeerError.
        """
        instances = f"{self._ensure_type()}/policies"
        found: dict[str, Listed | None] = dict.fromkeys(self._peer.get(instances, _IDS))
        self._turns = {policy_id: None for policy_id in self._turns if policy_id in found} | dict.fromkeys(found)
        new = [policy_id for policy_id in self._turns if policy_id not in known]
        old = [policy_id for policy_id in self._turns if policy_id in known]
        for policy_id in new[:MOST_NEW_READ] + old[:MOST_KNOWN_READ]:
            self._turns[policy_id] = self._turns.pop(policy_id)
            path = f"{instances}/{quote(policy_id, safe='')}"
            answer = self._peer.call("GET", path)
            if answer.is_success:  # a 404 proves nothing: it is also the answer when the mediator's database fails
                found[policy_id] = Listed(self._peer.parse(answer, _OBJECT), self._enforced(path))
        return found

    def close(self) -> None:
        self._peer.close()

    def _ensure_type(self) -> str:
        self._type = self._type or policy_type()
        for prefix in PREFIXES:
            path = f"{prefix}/policytypes/{POLICY_TYPE_ID}"
            answer = self._peer.call("GET", path)
            if answer.status_code != HTTPStatus.NOT_FOUND:
                self.type_differs = (
                    self._peer.parse(answer, _OBJECT).get("create_schema") != self._type["create_schema"]
                )
                return path
            answer = self._peer.call("PUT", path, self._type)
            if answer.is_success:
                self.type_differs = False
                return path
            if answer.status_code != HTTPStatus.NOT_FOUND:
                raise self._peer.refusal(answer)  # even if the type exists after all: then its list is in doubt too
        raise PeerError(f"the A1 mediator serves neither {' nor '.join(PREFIXES)}")

    def _enforced(self, path: str) -> bool | None:
        answer = self._peer.call("GET", f"{path}/status")
        status = self._peer.parse(answer, _OBJECT).get("enforceStatus") if answer.is_success else None
        return None if status is None else status == "ENFORCED"
