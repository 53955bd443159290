"""Calls to the RIC's REST services."""

from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

TIMEOUT_S = 3.0

T = TypeVar("T")


class PeerError(Exception):
    """The service gave an answer that we cannot use."""


class Unreachable(PeerError):
    """The service gave no answer."""


class Peer:
    def __init__(self, name: str, url: str) -> None:
        self.name = name
        # A proxy named in the environment is for the outside world, and cannot reach a cluster's Services.
        # Loading the certificates takes tens of milliseconds, which plain HTTP can skip.
        self._client = httpx.Client(base_url=url, timeout=TIMEOUT_S, trust_env=False, verify=url.startswith("https"))

    def call(self, method: str, path: str, body: Any = None) -> httpx.Response:
        try:
            return self._client.request(method, path, json=body)
        except httpx.HTTPError as error:
            raise Unreachable(
                f"{self.name} at {self._client.base_url.copy_with(userinfo=b'')} does not answer: {error}"
            ) from None

    def get(self, path: str, shape: TypeAdapter[T]) -> T:
        return self.parse(self.call("GET", path), shape)

    def parse(self, response: httpx.Response, shape: TypeAdapter[T]) -> T:
        if not response.is_success:
            raise self.refusal(response)
        try:
            return shape.validate_json(response.content)
        except ValidationError as error:
            path, cause = response.request.url.path, error.errors()[0]["msg"]
            raise PeerError(f"{self.name} gave an unreadable answer to {path}: {cause}") from None

    def refusal(self, response: httpx.Response) -> PeerError:
        request = response.request
        return PeerError(f"{self.name} answered {response.status_code} to {request.method} {request.url.path}")

    def close(self) -> None:
        self._client.close()
