"""Incident events as a server-sent stream that a client can resume."""

import asyncio
import secrets
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

from xapp.api.replies import encode
from xapp.detect.incident import Event

REMEMBERED_EVENTS = 2000
KEEP_ALIVE_S = 15


class EventStream:
    """All clients read one ring of recent events, so a slow one costs no memory: it is told that it missed some."""

    def __init__(self) -> None:
        self._epoch = secrets.token_hex(4)  # tells our event ids from those of before a restart
        self._ring: deque[Event] = deque(maxlen=REMEMBERED_EVENTS)
        self._published = 0
        self._lock = threading.Lock()
        self._clients: dict[asyncio.Event, asyncio.AbstractEventLoop] = {}
        self._closed = False

    @property
    def client_count(self) -> int:
        return len(self._clients)

    def publish(self, event: Event) -> None:
        """Any thread may call. Never blocks on a client."""
        if event.type == "updated" or self._closed:
            return
        with self._lock:
            self._ring.append(event)
            self._published += 1
        self._wake_clients()

    def close(self) -> None:
        self._closed = True
        self._ring.clear()
        self._wake_clients()

    async def follow(self, last_event_id: str | None) -> AsyncIterator[bytes]:
        news = asyncio.Event()
        self._clients[news] = asyncio.get_running_loop()
        try:
            sent = self._published if last_event_id is None else self._number_in(last_event_id)
            yield b"retry: 2000\n\n"
            while not self._closed:
                news.clear()
                sent, events = self._after(sent)
                if events is None:
                    yield self._frame(sent, "missed", b'{"message":"Some events are gone. Read /v1/incidents."}')
                for number, event in enumerate(events or (), sent - len(events or ()) + 1):
                    yield self._frame(number, event.type, _data(event))
                try:
                    await asyncio.wait_for(news.wait(), KEEP_ALIVE_S)
                except TimeoutError:
                    yield b": keep-alive\n\n"
        finally:
            del self._clients[news]

    def _after(self, sent: int | None) -> tuple[int, list[Event] | None]:
        """The newest event's number, and the events after `sent`, or None if not all of them are still here."""
        with self._lock:
            if sent is None or not 0 <= self._published - sent <= len(self._ring):
                return self._published, None
            return self._published, [self._ring[index] for index in range(sent - self._published, 0)]

    def _number_in(self, event_id: str) -> int | None:
        epoch, _, number = event_id.partition("-")
        return int(number) if epoch == self._epoch and number.isdecimal() else None

    def _frame(self, number: int, name: str, data: bytes) -> bytes:
        return f"id: {self._epoch}-{number}\nevent: {name}\ndata: ".encode() + data + b"\n\n"

    def _wake_clients(self) -> None:
        for news, loop in self._clients.copy().items():
            with suppress(RuntimeError):  # the server stopped a moment ago
                loop.call_soon_threadsafe(news.set)


def _data(event: Event) -> bytes:
    """The incident as it was at the event: the store may hold a later revision by now."""
    return encode({"type": event.type, "at": event.at, "incident": event.incident.listed()})
