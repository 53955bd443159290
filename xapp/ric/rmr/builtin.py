"""The default transport: RMR in Python, on one thread that does nothing but move frames.

It never stops reading. Each message goes straight to its handler, and what cannot be processed in time is dropped
and counted in the handler's queue rather than left in the socket.
"""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Callable
from functools import partial

from xapp.errors import InputError
from xapp.ric.rmr.frames import encode, text_of
from xapp.ric.rmr.links import MAX_LINKS, Link, Peer
from xapp.ric.rmr.message import Message, MessageType
from xapp.ric.rmr.routes import RouteTable
from xapp.ric.rmr.settings import RmrSettings
from xapp.ric.rmr.transport import Handler, Transport

log = logging.getLogger(__name__)

TABLE_REQUEST_PERIOD_S = 5.0
SEED_RELOAD_PERIOD_S = 60.0


class BuiltinTransport(Transport):
    def __init__(self, settings: RmrSettings, healthy: Callable[[], bool] = lambda: True) -> None:
        super().__init__(settings, healthy)
        self._table = RouteTable(set())
        self._links: set[Link] = set()
        self._peers: dict[tuple[str, Handler], Peer] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()  # guards `_peers`, and `_loop` against closing under a sender

    def start(self) -> None:
        listeners = [(listen(self.settings.bind, self.port), self._dispatch)]
        try:
            self.port = listeners[0][0].getsockname()[1]
            if self.route_port is not None:
                listeners.append((listen(self.settings.bind, self.route_port), self._take_table))
                self.route_port = listeners[1][0].getsockname()[1]
            self._table.names.update((self.endpoint, f"{self.settings.bind}:{self.port}"))
            if self.settings.seed_routes:
                self._table.seed(self.settings.seed_routes)
        except InputError:
            for listener, _ in listeners:
                listener.close()
            raise
        self._loop = loop = asyncio.new_event_loop()
        servers = [
            loop.create_server(partial(self._new_link, receive), sock=listener) for listener, receive in listeners
        ]
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(loop, servers), name="rmr", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._lock:
            loop, self._loop = self._loop, None
            self._peers.clear()
        if loop:
            loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    @property
    def has_routes(self) -> bool:
        return self._table.ready

    def counters(self) -> dict[str, int]:
        return super().counters() | {"malformed_route_records": self._table.skipped}

    def send(self, message: Message) -> bool:
        targets = self._table.targets(message)
        self._counts["unroutable"] += not targets
        return sum(self.send_to(target, message) for target in targets) > 0

    def send_to(self, endpoint: str, message: Message) -> bool:
        """Send without a route: librmr's wormhole."""
        return self._post(endpoint, encode(message._replace(source=self.endpoint)), self._dispatch)

    def backlog(self, endpoint: str) -> int:
        """Bytes for `endpoint` that its socket has not yet taken."""
        peer = self._peers.get((endpoint, self._dispatch))
        return peer.backlog if peer else 0

    def reply(self, request: Message, message_type: int, payload: bytes) -> bool:
        answer = request._replace(type=message_type, payload=payload, source=self.endpoint, is_call=False)
        try:
            frame = encode(answer)
        except ValueError:  # a node name that was not UTF-8 has outgrown its field
            frame = encode(answer._replace(meid=""))
        # librmr dials the sender first. The open socket serves as well, and beats the route manager's 200 ms timeout.
        link = request.return_path
        with self._lock:
            if self._loop and link and link.is_open:
                self._loop.call_soon_threadsafe(link.write, frame)
                return True
        return self._post(request.source, frame, self._dispatch)

    def _post(self, endpoint: str, frame: bytes, receive: Handler) -> bool:
        with self._lock:
            if self._loop is None:
                return False
            peer = self._peers.pop((endpoint, receive), None)
            try:
                peer = peer or Peer(endpoint, self._loop, partial(self._new_link, receive), self._counts)
            except ValueError:
                self._counts["send_failures"] += 1
                return False
            self._peers[endpoint, receive] = peer
            if len(self._peers) > MAX_LINKS:
                del self._peers[next(iter(self._peers))]  # the least recently used
            return peer.post(frame)

    def _new_link(self, receive: Handler) -> Link:
        return Link(self._links, receive, self._counts)

    def _run(self, loop: asyncio.AbstractEventLoop, servers: list) -> None:
        loop.run_until_complete(self._serve(servers))
        loop.close()

    async def _serve(self, starting: list) -> None:
        servers = [await server for server in starting]
        upkeep = asyncio.create_task(self._keep_routes())
        await self._stopping.wait()
        for server in servers:
            server.close()
        await asyncio.sleep(0)  # connections that were just accepted become links
        tasks = (asyncio.all_tasks() | {upkeep}) - {asyncio.current_task()}
        for task in filter(None, tasks):
            task.cancel()
        await asyncio.gather(*filter(None, tasks), return_exceptions=True)
        for link in list(self._links):
            link.close()
        await asyncio.sleep(0)  # the loop closes their sockets

    async def _keep_routes(self) -> None:
        manager, seed = self.settings.route_manager, self.settings.seed_routes
        if self.route_port is None:
            while seed:
                await asyncio.sleep(SEED_RELOAD_PERIOD_S)
                try:
                    await asyncio.to_thread(self._table.seed, seed)
                except InputError as error:
                    log.warning("%s. The earlier routes stay in use", error)
            return
        while manager and not self._table.pushed:
            payload = f"{self.endpoint} ts={int(time.time())}\n\0".encode()
            source = f"{self.settings.source_id}:{self.route_port}"
            request = Message(MessageType.ROUTE_TABLE_REQUEST, payload, sub_id=0, source=source)
            self._post(manager, encode(request), self._take_table)
            await asyncio.sleep(TABLE_REQUEST_PERIOD_S)

    def _take_table(self, message: Message) -> None:
        if message.type != MessageType.ROUTE_TABLE_DATA:
            self._counts["unhandled"] += 1
            return
        # A table may name us by address, and the one on which it reached us is certainly ours.
        self._table.names.add(f"{message.return_path.wire.get_extra_info('sockname')[0]}:{self.port}")
        for answer in self._table.feed(text_of(message.payload)):
            self._counts["route_tables" if answer.startswith("OK") else "route_tables_rejected"] += 1
            self.reply(message._replace(sub_id=-1), MessageType.ROUTE_TABLE_STATE, f"{answer}\n\0".encode())


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=family_of(host))
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"RMR cannot listen on {host}:{port}: {cause}. See the settings under ric.rmr") from error


def family_of(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET
