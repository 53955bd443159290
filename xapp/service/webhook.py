"""Notifications posted to the operator's own URL, signed as the Standard Webhooks specification describes."""

import base64
import hmac
import json
import time
from http import HTTPStatus
from typing import Any

import httpx

from xapp.service.outbox import Undeliverable
from xapp.service.settings import WebhookSettings

# Any other refusal, a wrong key or path included, is something that the operator can put right.
FINAL_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)


def signature(key: bytes, message_id: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return "v1," + base64.b64encode(digest).decode()


class Webhook:
    def __init__(self, settings: WebhookSettings) -> None:
        assert settings.url and settings.secret
        self._url = settings.url.get_secret_value().strip()
        self._key = settings.signing_key()
        self._client = httpx.Client(timeout=settings.timeout_s, limits=httpx.Limits(max_keepalive_connections=0))

    def deliver(self, notification: dict[str, Any]) -> None:
        """Errors never quote the URL, which often holds a token."""
        body = json.dumps(notification).encode()
        message_id, timestamp = str(notification["id"]), str(int(time.time()))
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": signature(self._key, message_id, timestamp, body),
        }
        try:
            # Streamed and left unread, so that an endless answer costs nothing.
            with self._client.stream("POST", self._url, content=body, headers=headers) as response:
                status = response.status_code
        except httpx.HTTPError as error:
            raise ConnectionError(f"{type(error).__name__}: {error}") from None
        if status in FINAL_REFUSALS:
            raise Undeliverable(f"HTTP {status}")
        if not httpx.codes.is_success(status):
            raise ConnectionError(f"HTTP {status}")
