"""The second transport: the makers' librmr, through ricxappframe's binding (the extra `osc`).

librmr drains the sockets and takes route tables on threads of its own. We add one thread that fetches its messages
and one that sends, because its sends can block.
"""

import ctypes
import errno
import importlib
import os
import queue
import socket
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xapp.errors import InputError
from xapp.ric.rmr.builtin import family_of, listen
from xapp.ric.rmr.frames import NAME_BYTES, SOURCE_BYTES, text_of
from xapp.ric.rmr.message import Message, MessageType
from xapp.ric.rmr.routes import RouteTable
from xapp.ric.rmr.settings import SEED_FILE_ONLY, RmrSettings
from xapp.ric.rmr.transport import Transport

RECEIVE_TIMEOUT_MS = 100
MAX_WAITING_SENDS = 4096
SEND_ATTEMPTS = 3  # librmr answers "retry" while a socket is full


@dataclass(frozen=True, slots=True)
class _Context:
    handle: int
    port: int
    route_port: int | None


# `rmr_close` leaves the ports bound, so a context lasts as long as the process, and a restart takes it over.
_contexts: dict[str, _Context] = {}


class _Buffer:
    """A received librmr buffer, which return-to-sender needs. It is freed with the last message that refers to it."""

    def __init__(self, rmr: Any, pointer: Any) -> None:
        self.pointer = pointer
        weakref.finalize(self, rmr.rmr_free_msg, pointer)


class LibrmrTransport(Transport):
    def __init__(self, settings: RmrSettings, healthy: Callable[[], bool] = lambda: True) -> None:
        super().__init__(settings, healthy)
        try:
            self._rmr = importlib.import_module("ricxappframe.rmr.rmr")
        except (ImportError, OSError) as error:
            raise InputError(
                f"The RMR transport `librmr` cannot load: {error}. It needs Python 3.11, `pip install '.[osc]'` "
                "and librmr_si.so on the loader's path. The transport `builtin` needs none of these."
            ) from error
        self._handle: int | None = None
        self._sends: queue.Queue[Callable[[], Any] | None] = queue.Queue(MAX_WAITING_SENDS)
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        key = self.settings.model_dump_json()
        context = _contexts.get(key) or self._open()
        if self.settings.port:
            _contexts[key] = context
        self._handle, self.port, self.route_port = context.handle, context.port, context.route_port
        self._threads = [
            threading.Thread(target=job, name="rmr", daemon=True) for job in (self._receive_all, self._send_all)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        if self._handle is not None:
            self._handle = None
            self._sends.put(None)
            for thread in self._threads:
                thread.join()

    @property
    def has_routes(self) -> bool:
        return self._handle is not None and bool(self._rmr.rmr_ready(self._handle))

    def send(self, message: Message) -> bool:
        if not self.has_routes:
            self._counts["unroutable"] += 1
            return False
        rmr, handle = self._rmr, self._handle

        def send() -> None:
            buffer = rmr.rmr_alloc_msg(handle, len(message.payload))
            rmr.set_transaction_id(buffer, message.xid.ljust(NAME_BYTES, b"\0"))
            rmr.rmr_c_lib.rmr_bytes2meid(buffer, message.meid.encode().ljust(NAME_BYTES, b"\0"), NAME_BYTES)
            buffer.contents.sub_id = message.sub_id
            self._transmit(lambda it: rmr.rmr_send_msg(handle, it), buffer, message.type, message.payload)

        return self._enqueue(send)

    def reply(self, request: Message, message_type: int, payload: bytes) -> bool:
        rmr, handle = self._rmr, self._handle
        if handle is None or request.return_path is None:
            return False

        def reply() -> None:
            size = max(len(payload), len(request.payload), 1)
            buffer = rmr.rmr_realloc_payload(request.return_path.pointer, size, copy=True, clone=True)
            self._transmit(lambda it: rmr.rmr_rts_msg(handle, it), buffer, message_type, payload)

        return self._enqueue(reply)

    def _open(self) -> _Context:
        settings = self.settings
        if settings.seed_routes:
            RouteTable(set()).seed(settings.seed_routes)  # librmr would ignore a bad file in silence
        port = self._free(settings.port)
        route_port = None if settings.route_port is None else self._free(settings.route_port)
        os.environ.update(  # librmr has no other way to be configured
            RMR_BIND_IF=f"[{settings.bind}]" if ":" in settings.bind else settings.bind,
            RMR_SRC_ID=settings.source_id,
            RMR_RTG_SVC=SEED_FILE_ONLY if route_port is None else settings.route_manager or str(route_port),
            RMR_CTL_PORT=str(route_port or ""),
        )
        os.environ.pop("RMR_SEED_RT", None)
        if settings.seed_routes:
            os.environ["RMR_SEED_RT"] = str(settings.seed_routes)
        rmr = self._rmr
        return _Context(rmr.rmr_init(str(port).encode(), rmr.RMR_MAX_RCV_BYTES, rmr.RMRFL_NONE), port, route_port)

    def _free(self, port: int) -> int:
        """librmr cannot choose a port, only logs a route port that is taken, and shares one with another librmr."""
        try:
            with listen(self.settings.bind, port) as probe:
                return probe.getsockname()[1]
        except InputError as error:
            if _held_only_by_closed_connections(self.settings.bind, port):
                return port
            if _contexts:
                raise InputError(f"{error}. With librmr, a change of RMR settings needs a new process") from error
            raise

    def _receive_all(self) -> None:
        rmr, buffer = self._rmr, None
        # The binding's own getters copy byte by byte and parse librmr's constants anew on each call.
        library, field = rmr.rmr_c_lib, ctypes.create_string_buffer(SOURCE_BYTES + 1)
        while (handle := self._handle) is not None:
            buffer = rmr.rmr_torcv_msg(handle, buffer, RECEIVE_TIMEOUT_MS)
            if not buffer or (contents := buffer.contents).state != rmr.RMR_OK:
                continue
            library.rmr_get_meid(buffer, field)
            meid = text_of(field.raw[:NAME_BYTES])
            library.rmr_get_src(buffer, field)
            payload = ctypes.string_at(contents.payload, contents.len)
            xid = ctypes.string_at(contents.xaction, NAME_BYTES).rstrip(b"\0")
            message = Message(contents.mtype, payload, contents.sub_id, meid, xid, text_of(field.raw))
            if message.type != MessageType.RIC_INDICATION:  # those are many, and never answered
                message, buffer = message._replace(return_path=_Buffer(rmr, buffer)), None
            self._dispatch(message)
        if buffer:
            rmr.rmr_free_msg(buffer)

    def _enqueue(self, job: Callable[[], None]) -> bool:
        try:
            self._sends.put_nowait(job)
        except queue.Full:
            self._counts["send_failures"] += 1
            return False
        return True

    def _send_all(self) -> None:
        while job := self._sends.get():
            if self._handle is not None:
                job()

    def _transmit(self, send: Callable[[Any], Any], buffer: Any, message_type: int, payload: bytes) -> None:
        rmr = self._rmr
        rmr.set_payload_and_length(payload, buffer)
        buffer.contents.mtype = message_type
        for _ in range(SEND_ATTEMPTS):
            buffer = send(buffer)
            state = buffer.contents.state if buffer else None
            if state != rmr.RMR_ERR_RETRY:
                break
        self._counts[{rmr.RMR_OK: "sent", rmr.RMR_ERR_NOENDPT: "unroutable"}.get(state, "send_failures")] += 1
        if buffer:
            rmr.rmr_free_msg(buffer)


def _held_only_by_closed_connections(host: str, port: int) -> bool:
    """For a minute after a librmr process ends, only a socket with librmr's own options can bind its port."""
    try:
        with socket.socket(family_of(host)) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            probe.bind((host, port))
        with socket.socket(family_of(host)) as caller:
            return caller.connect_ex((host, port)) == errno.ECONNREFUSED
    except OSError:
        return False
