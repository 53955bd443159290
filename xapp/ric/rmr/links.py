"""The TCP connections under the built-in transport. All but `Peer.post` runs on the transport's event loop."""

import asyncio
import socket
import threading
import time
from collections.abc import Callable
from typing import cast

from xapp.ric.rmr.frames import MAX_FRAME_BYTES, BrokenStream, FrameReader
from xapp.ric.rmr.message import Message
from xapp.ric.rmr.routes import split_endpoint

MAX_BACKLOG_BYTES = 2 * MAX_FRAME_BYTES  # for one peer; past it, sends fail
MAX_LINKS = 128  # past it, the link that has been quiet longest is closed
CONNECT_TIMEOUT_S = 3.0
UNACKNOWLEDGED_TIMEOUT_MS = 10_000  # a pod that dies sends no reset, and TCP alone would retry for 15 minutes


class Link(asyncio.Protocol):
    """One connection. Both directions carry frames, whoever dialled."""

    def __init__(self, links: set["Link"], receive: Callable[[Message], None], counts: dict[str, int]) -> None:
        self._links, self._receive, self._counts = links, receive, counts
        self._reader = FrameReader()
        self.heard_at = time.monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.wire = cast(asyncio.Transport, transport)
        connection = transport.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNACKNOWLEDGED_TIMEOUT_MS)
        if len(self._links) >= MAX_LINKS:
            min(self._links, key=lambda link: link.heard_at).close()
        self._links.add(self)

    def data_received(self, data: bytes) -> None:
        try:
            for message in self._reader.feed(data, self):
                if message is None:
                    self._counts["malformed_frames"] += 1
                else:
                    self.heard_at = time.monotonic()
                    self._receive(message)
        except BrokenStream:
            self._counts["malformed_frames"] += 1
            self.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self._counts["malformed_frames"] += self._reader.mid_frame
        self._reader = FrameReader()  # queued messages keep this link alive; its buffer need not live as long
        self._links.discard(self)

    @property
    def is_open(self) -> bool:
        return not self.wire.is_closing()

    @property
    def backlog(self) -> int:
        return self.wire.get_write_buffer_size() if self.is_open else 0

    def write(self, frame: bytes) -> None:
        if self.is_open and self.backlog + len(frame) <= MAX_BACKLOG_BYTES:
            self.wire.write(frame)
            self._counts["sent"] += 1
        else:
            self._counts["send_failures"] += 1

    def close(self) -> None:
        self._links.discard(self)
        self.wire.abort()


class Peer:
    """An endpoint that we dial: on the first send, and again on the next send after a break, as librmr does."""

    def __init__(
        self, endpoint: str, loop: asyncio.AbstractEventLoop, new_link: Callable[[], Link], counts: dict[str, int]
    ) -> None:
        self._host, self._port = split_endpoint(endpoint)
        self._loop, self._new_link, self._counts = loop, new_link, counts
        self._link: Link | None = None
        self._dialling: asyncio.Task[None] | None = None
        self._lock = threading.Lock()
        self._waiting: list[bytes] = []
        self._waiting_bytes = 0

    @property
    def backlog(self) -> int:
        link = self._link
        return self._waiting_bytes + (link.backlog if link else 0)

    def post(self, frame: bytes) -> bool:
        with self._lock:
            if self.backlog + len(frame) > MAX_BACKLOG_BYTES:
                self._counts["send_failures"] += 1
                return False
            self._waiting.append(frame)
            self._waiting_bytes += len(frame)
            if len(self._waiting) == 1:
                self._loop.call_soon_threadsafe(self._flush)
        return True

    def _flush(self) -> None:
        if self._link and self._link.is_open:
            for frame in self._take_waiting():
                self._link.write(frame)
        elif not self._dialling:
            self._dialling = self._loop.create_task(self._dial())

    async def _dial(self) -> None:
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                _, self._link = await self._loop.create_connection(self._new_link, self._host, self._port)
        except (OSError, UnicodeError):  # the second is a host name that IDNA refuses
            self._counts["send_failures"] += len(self._take_waiting())
        else:
            for frame in self._take_waiting():
                self._link.write(frame)
        finally:
            self._dialling = None

    def _take_waiting(self) -> list[bytes]:
        with self._lock:
            frames, self._waiting, self._waiting_bytes = self._waiting, [], 0
        return frames
