"""The sidecar's server: it admits watchdogs and xApps, and passes the verdicts of the one to the other."""

import asyncio
import contextlib
import hmac
import logging
import re
import secrets
import socket
import ssl
import tempfile
import threading
import time

from google.protobuf.message import DecodeError

from xapp.errors import InputError
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.intake import SILENCE_S, Intake
from xapp.spectrum.networks import NetworkDetector
from xapp.spectrum.settings import WATCHDOG_NAME_PATTERN, SidecarSettings, split_address

log = logging.getLogger(__name__)

HELLO_TIMEOUT_S = 5.0
HEARTBEAT_S = 1.0
MAX_HELLO_BYTES = 1024
MAX_STRANGERS = 128  # connections that have not yet said hello
MAX_READERS = 64
MAX_UNSENT_BYTES = 1 << 20


class Sidecar:
    """The port is bound on construction. Everything else happens on one thread, between `start` and `stop`."""

    def __init__(self, settings: SidecarSettings):
        self._settings = settings
        uses_network = settings.detector != "baseline"
        self._network = NetworkDetector(settings.model, settings.detector) if settings.model and uses_network else None
        self._tls = _tls_context(settings)
        _check_state_folder(settings)
        host, port = split_address(settings.listen)
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise InputError(f"cannot listen on {settings.listen}: {error.strerror}") from error
        self.address = f"{settings.listen.rpartition(':')[0]}:{self._socket.getsockname()[1]}"
        self._intakes: dict[str, Intake] = {}
        self._watchdogs: dict[str, asyncio.StreamWriter] = {}
        self._readers: set[asyncio.StreamWriter] = set()
        self._strangers: dict[asyncio.StreamWriter, None] = {}  # oldest first
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="sidecar", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()
        self._socket.close()
        self._loop.close()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        timeout_s = HELLO_TIMEOUT_S if self._tls else None
        server = await asyncio.start_server(
            self._converse, sock=self._socket, ssl=self._tls, ssl_handshake_timeout=timeout_s
        )
        while not self._stopping.is_set():
            self._tell_readers(pb.Reply())
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), HEARTBEAT_S)
        server.close()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            hello = await self._admit(reader, writer)
            await (self._serve_watchdog(hello, reader, writer) if hello.name else self._serve_reader(reader, writer))
        except (InputError, DecodeError) as error:
            reason = str(error) if isinstance(error, InputError) else "that is not a message of frames.proto"
            log.warning("refused %s: %s", writer.get_extra_info("peername"), reason)
            _send(writer, pb.Reply(refusal=reason))
        except (OSError, EOFError, asyncio.CancelledError):
            pass  # the peer left or fell silent, or the sidecar is stopping
        finally:
            writer.close()

    async def _admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> pb.Hello:
        if len(self._strangers) >= MAX_STRANGERS:  # the oldest makes way, so that idle connections lock nobody out
            oldest = next(iter(self._strangers))
            del self._strangers[oldest]
            oldest.close()
        self._strangers[writer] = None
        challenge = secrets.token_bytes(32)
        _send(writer, pb.Reply(challenge=challenge))
        try:
            hello = pb.Hello.FromString(await _read(reader, MAX_HELLO_BYTES, HELLO_TIMEOUT_S))
        finally:
            self._strangers.pop(writer, None)
        if hello.name and not re.fullmatch(WATCHDOG_NAME_PATTERN, hello.name):
            raise InputError("a watchdog's name is up to 64 letters, digits, '_', '.' and '-'")
        own_tokens = self._settings.watchdog_tokens
        token = own_tokens.get(hello.name) if hello.name and own_tokens else self._settings.token
        if not token or not hmac.compare_digest(
            hello.proof, wire.proof(token.get_secret_value(), challenge, hello.name)
        ):
            raise InputError("the token is wrong")
        return hello

    async def _serve_watchdog(
        self, hello: pb.Hello, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        name = hello.name
        if name not in self._intakes and len(self._intakes) >= self._settings.max_watchdogs:
            if not (absent := next((known for known in self._intakes if known not in self._watchdogs), None)):
                raise InputError(f"the sidecar already has {len(self._intakes)} watchdogs: raise its max_watchdogs")
            del self._intakes[absent]
        if name not in self._intakes or hello.relearn:
            self._intakes[name] = Intake(name, self._settings, self._network, relearn=hello.relearn)
        intake = self._intakes[name]
        if earlier := self._watchdogs.get(name):  # usually its own connection, which broke unnoticed
            _send(earlier, pb.Reply(refusal=f"another watchdog has connected as {name}: give each its own name"))
            earlier.close()
        self._watchdogs[name] = writer
        _send(writer, pb.Reply())
        try:
            while not writer.is_closing():
                body = await _read(reader, wire.MAX_MESSAGE_BYTES, SILENCE_S)
                now = time.monotonic()
                _send(writer, intake.take(pb.Frame.FromString(body), len(body), now))
                if report := intake.due_report(now):
                    self._tell_readers(pb.Reply(report=report))
                await asyncio.sleep(0)  # a backlog must not starve the other watchdogs
        finally:
            if self._watchdogs.get(name) is writer:
                del self._watchdogs[name]

    async def _serve_reader(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._readers) >= MAX_READERS:
            raise InputError(f"the sidecar already has {MAX_READERS} readers")
        self._readers.add(writer)
        _send(writer, pb.Reply())
        try:
            if await reader.read(1):
                raise InputError("a client without a name only reads: name the watchdog in its Hello")
        finally:
            self._readers.discard(writer)

    def _tell_readers(self, reply: pb.Reply) -> None:
        for writer in self._readers:
            _send(writer, reply)


async def _read(reader: asyncio.StreamReader, max_bytes: int, timeout_s: float) -> bytes:
    async with asyncio.timeout(timeout_s):
        (length,) = wire.LENGTH.unpack(await reader.readexactly(wire.LENGTH.size))
        if length > max_bytes:
            raise InputError(f"a message of {length} bytes is over the limit of {max_bytes}")
        return await reader.readexactly(length)


def _send(writer: asyncio.StreamWriter, reply: pb.Reply) -> None:
    if not writer.is_closing() and writer.transport.get_write_buffer_size() < MAX_UNSENT_BYTES:
        writer.write(wire.framed(reply))


def _tls_context(settings: SidecarSettings) -> ssl.SSLContext | None:
    if not settings.tls_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert)
    except OSError as error:
        raise InputError(f"{settings.tls_cert} is not a PEM file with a certificate and its key: {error}") from error
    return context


def _check_state_folder(settings: SidecarSettings) -> None:
    if settings.state:
        try:
            settings.state.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=settings.state).close()
        except OSError as error:
            raise InputError(f"cannot keep baselines in {settings.state}: {error.strerror}") from error
