"""A small JSON server on loopback that can be stopped and started again on the same port."""

import contextlib
import json
import re
import socket
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

LOOPBACK = "127.0.0.1"
STOP_POLL_S = 0.05


@dataclass(frozen=True)
class Request:
    body: bytes
    path_args: dict[str, str]
    query: dict[str, str]

    @property
    def json(self) -> Any:
        """The parsed body, or None if it is not JSON."""
        try:
            return json.loads(self.body)
        except ValueError:
            return None


Answer = tuple[int, Any]
Handler = Callable[[Request], Answer]


class JsonServer:
    """Routes are keyed by method and path. A `{name}` in the path matches one segment."""

    def __init__(self, routes: Mapping[tuple[str, str], Handler]) -> None:
        self._routes = [
            (method, re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path)), handler)
            for (method, path), handler in routes.items()
        ]
        self._server: _Server | None = None
        self.port = 0

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def start(self) -> None:
        self._server = _Server(self.port, self._answer)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(STOP_POLL_S,), daemon=True).start()

    def stop(self) -> None:
        server, self._server = self._server, None
        if server:
            server.shutdown()
            server.server_close()
            for connection in list(server.connections):
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def _answer(self, method: str, target: str, body: bytes) -> Answer:
        url = urlsplit(target)
        for route_method, path, handler in self._routes:
            if route_method == method and (match := path.fullmatch(url.path)):
                path_args = {name: unquote(value) for name, value in match.groupdict().items()}
                return handler(Request(body, path_args, dict(parse_qsl(url.query))))
        return HTTPStatus.NOT_FOUND, None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int, answer: Callable[[str, str, bytes], Answer]) -> None:
        super().__init__((LOOPBACK, port), _Exchange)
        self.answer = answer
        self.connections: set[socket.socket] = set()


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        with contextlib.suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def do_GET(self) -> None:
        received = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content = self.server.answer(self.command, self.path, received)
        body = b"" if content is None else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass
