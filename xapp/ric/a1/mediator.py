"""The A1 mediator's REST side: where our policy type is created, and where missed changes can be found."""

from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from xapp.ric.a1.policy import POLICY_TYPE_ID, policy_type

PREFIXES = ("/A1-P/v2", "/a1-p")  # from the I release on, and before it
TIMEOUT_S = 3.0


class Listed(NamedTuple):
    body: Any
    enforced: bool | None  # None if the mediator does not say


class Mediator:
    """Its methods raise httpx.HTTPError or ValueError when the mediator is down or talks nonsense."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._http = httpx.Client(timeout=TIMEOUT_S, trust_env=False)
        self.type_differs = False

    def policies(self) -> dict[str, Listed | None]:
        """Every instance of our type, which is created first if it is absent. None for one that it cannot show."""
        instances = f"{self._ensure_type()}/policies"
        ids = self._http.get(instances).raise_for_status().json()
        if not (isinstance(ids, list) and all(isinstance(policy_id, str) for policy_id in ids)):
            raise ValueError("its list of policies is not a list of ids")
        found: dict[str, Listed | None] = dict.fromkeys(ids)
        for policy_id in ids:
            url = f"{instances}/{quote(policy_id, safe='')}"
            answer = self._http.get(url)
            if answer.status_code != HTTPStatus.NOT_FOUND:  # also its answer when its own database fails
                found[policy_id] = Listed(answer.raise_for_status().json(), self._enforced(url))
        return found

    def close(self) -> None:
        self._http.close()

    def _ensure_type(self) -> str:
        for prefix in PREFIXES:
            url = f"{self._url}{prefix}/policytypes/{POLICY_TYPE_ID}"
            answer = self._http.get(url)
            if answer.status_code != HTTPStatus.NOT_FOUND:
                known = answer.raise_for_status().json()
                schema = known.get("create_schema") if isinstance(known, dict) else None
                self.type_differs = schema != policy_type()["create_schema"]
                return url
            answer = self._http.put(url, json=policy_type())
            if answer.status_code != HTTPStatus.NOT_FOUND:
                # A 400 means that it exists after all: the mediator is not well, so wait for the next round.
                answer.raise_for_status()
                self.type_differs = False
                return url
        raise ValueError(f"it serves neither {' nor '.join(PREFIXES)}")

    def _enforced(self, url: str) -> bool | None:
        answer = self._http.get(f"{url}/status")
        match answer.json() if answer.is_success else None:
            case {"enforceStatus": status}:
                return status == "ENFORCED"
        return None
