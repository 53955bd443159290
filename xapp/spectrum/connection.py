"""A client's connection to the sidecar, for watchdogs and the xApp alike."""

import contextlib
import socket
import ssl
from pathlib import Path

from google.protobuf.message import DecodeError
from pydantic import SecretStr

from xapp.errors import InputError
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.settings import split_address

CONNECT_TIMEOUT_S = 3.0
TIMEOUT_S = 10.0
RETRY_S = (0.2, 5.0)  # the first pause after a failure, which doubles up to the last


class RefusedError(ConnectionError):
    """The sidecar answered, and said no."""


class Connection:
    """It may be opened again and again. Every failure of the peer or the network is an OSError."""

    def __init__(self, address: str, token: SecretStr, tls_ca: Path | None, name: str = ""):
        self.address = address
        self._token, self._name = token, name
        self._socket: socket.socket | None = None
        self._retry_s = RETRY_S[0]
        try:
            self._tls = ssl.create_default_context(cafile=tls_ca) if tls_ca else None
        except OSError as error:
            raise InputError(f"{tls_ca} is not a PEM certificate: {error}") from error

    def open(self, *, relearn: bool = False) -> None:
        self.close()
        host, port = split_address(self.address)
        self._socket = socket.create_connection((host, port), CONNECT_TIMEOUT_S)
        self._socket.settimeout(TIMEOUT_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls:
            self._socket = self._tls.wrap_socket(self._socket, server_hostname=host)
        proof = wire.proof(self._token.get_secret_value(), self.receive().challenge, self._name)
        self.send(wire.framed(pb.Hello(name=self._name, proof=proof, relearn=relearn)))
        if refusal := self.receive().refusal:
            raise RefusedError(refusal)

    def next_retry_s(self) -> float:
        pause_s, self._retry_s = self._retry_s, min(2 * self._retry_s, RETRY_S[1])
        return pause_s

    def send(self, framed: bytes) -> None:
        self._open_socket().sendall(framed)

    def receive(self) -> pb.Reply:
        (length,) = wire.LENGTH.unpack(self._read(wire.LENGTH.size))
        if length <= wire.MAX_MESSAGE_BYTES:
            with contextlib.suppress(DecodeError):
                reply = pb.Reply.FromString(self._read(length))
                if reply.WhichOneof("content") in ("verdict", "report"):
                    self._retry_s = RETRY_S[0]
                return reply
        raise ConnectionError("what answers there is not a jamwatch sidecar")

    def interrupt(self) -> None:
        """From another thread: end whatever the connection is waiting for."""
        with contextlib.suppress(OSError):
            socket.socket.shutdown(self._open_socket(), socket.SHUT_RDWR)  # beneath TLS, whose state is not ours

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _open_socket(self) -> socket.socket:
        if (opened := self._socket) is None:
            raise ConnectionError("not connected")
        return opened

    def _read(self, count: int) -> bytes:
        received = b""
        while len(received) < count:
            if not (more := self._open_socket().recv(count - len(received))):
                raise ConnectionError("the sidecar closed the connection")
            received += more
        return received
