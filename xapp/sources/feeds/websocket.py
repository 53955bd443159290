"""Stacks that serve their metrics over a WebSocket."""

import hmac
import json
import math
from abc import abstractmethod
from time import monotonic

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Origin

from xapp.errors import InputError
from xapp.sources.feeds.base import POLL_S
from xapp.sources.feeds.json_feed import JsonFeed
from xapp.sources.json_stream import MAX_MESSAGE_CHARS
from xapp.sources.messages import Message
from xapp.sources.stacks import amarisoft, srsran
from xapp.sources.wording import quoted

CONNECT_TIMEOUT_S = 3.0
GREETING_WAIT_S = 1.0  # a proxy in between may send none


class WebSocketFeed(JsonFeed):
    @abstractmethod
    def _converse(self, connection: ClientConnection) -> None: ...

    def _listen(self) -> None:
        try:
            with connect(
                self._address,
                origin=Origin("jamwatch"),  # Amarisoft refuses a client that names none
                proxy=None,
                compression=None,
                open_timeout=CONNECT_TIMEOUT_S,
                close_timeout=POLL_S,
                ping_interval=None,  # silence is the sign of a dead peer
                max_size=MAX_MESSAGE_CHARS,
            ) as connection:
                self._connected_at = monotonic()
                self._converse(connection)
        except (WebSocketException, EOFError) as error:
            raise ConnectionError(f"the connection failed ({error})") from error

    def _receive(self, connection: ClientConnection, wait_s: float = POLL_S) -> Message:
        """Empty if nothing came."""
        if monotonic() - max(self._heard_at, self._connected_at) > self._patience_s:
            raise TimeoutError("it accepts the connection but sends no UE metrics")
        try:
            message = self._parse(connection.recv(wait_s))
        except TimeoutError:
            return {}
        if "error" in message:
            raise InputError(f"it answers {quoted(message['error'])}")
        return message


class SrsranWebSocketFeed(WebSocketFeed):
    stack = srsran.JSON
    remedy = (
        "In the gNB's settings, set remote_control.enabled, remote_control.bind_addr and metrics.enable_json. "
        "Up to 25.04 it sends metrics over UDP instead: use udp://0.0.0.0:55555"
    )

    def _converse(self, connection: ClientConnection) -> None:
        connection.send(json.dumps({"cmd": "metrics_subscribe"}))
        while not self.stopping.is_set():
            self._handle(self._receive(connection))


class AmarisoftFeed(WebSocketFeed):
    stack = amarisoft.JSON
    remedy = "Check `com_addr` of the eNB or gNB (port 9001; 9000 is the core), and `password` against `com_auth`"

    def _converse(self, connection: ClientConnection) -> None:
        asked_at = monotonic()
        ask_at = asked_at + GREETING_WAIT_S
        while not self.stopping.is_set():
            if monotonic() >= ask_at:
                connection.send(json.dumps({"message": "ue_get", "stats": True}))
                asked_at, ask_at = monotonic(), math.inf
            message = self._receive(connection, min(POLL_S, max(ask_at - monotonic(), 0)))
            kind = message.get("message")
            if kind == "ready" or (kind == "authenticate" and message.get("ready")):
                ask_at = monotonic()
            elif kind == "authenticate":
                connection.send(json.dumps({"message": "authenticate", "res": self._answer(message)}))
                ask_at = math.inf
            elif kind == "ue_get" or "ue_list" in message:
                self._handle(message)
                ask_at = asked_at + self.settings.period_s

    def _answer(self, challenge: Message) -> str:
        if self.settings.password is None:
            raise InputError("it asks for a password")
        key = f"{challenge.get('type')}:{self.settings.password.get_secret_value()}:{challenge.get('name')}"
        return hmac.new(key.encode(), str(challenge.get("challenge")).encode(), "sha256").hexdigest()
