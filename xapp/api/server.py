"""The HTTP and HTTPS listeners, on a thread of their own."""

import asyncio
import socket
import ssl
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any

import anyio.to_thread
import uvicorn
from fastapi import APIRouter

from xapp.api.access import is_loopback
from xapp.api.app import create_app
from xapp.api.backend import Backend
from xapp.api.gate import COUNTERS
from xapp.api.settings import ApiSettings
from xapp.errors import InputError

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = ("0.0.0.0", "::")
ROUTE_THREADS = 8
GRACE_S = 2


class ApiServer:
    name = "api"

    def __init__(
        self, backend: Backend, settings: ApiSettings, *, callbacks: Sequence[APIRouter] = (), serve_ric: bool = False
    ) -> None:
        """`callbacks` are the RIC's routes, which need no token. `serve_ric` says that it calls them from outside."""
        self._settings = settings
        self.host = settings.host or (EVERY_ADDRESS[0] if settings.has_token or serve_ric else LOOPBACK)
        self.port = settings.port
        self.tls_port = settings.tls_port if settings.tls_cert else None
        self._counters = Counter(dict.fromkeys(COUNTERS, 0))
        self.app = create_app(backend, settings, callbacks, self._counters)
        self._listeners: list[tuple[uvicorn.Server, socket.socket]] = []
        self._thread: threading.Thread | None = None

    @property
    def url(self) -> str:
        host = LOOPBACK if self.host in EVERY_ADDRESS else self.host
        host = f"[{host}]" if ":" in host else host
        if self.tls_port and not is_loopback(host):
            return f"https://{host}:{self.tls_port}"
        return f"http://{host}:{self.port}"

    def counters(self) -> dict[str, int]:
        return dict(self._counters)

    def start(self) -> None:
        try:
            self.port = self._listen("api.port", self.port)
            if self.tls_port is not None:
                certificate, key = str(self._settings.tls_cert), str(self._settings.tls_key)
                # The empty passphrase makes an encrypted key an error, where OpenSSL would ask the terminal for one.
                tls = {"ssl_certfile": certificate, "ssl_keyfile": key, "ssl_keyfile_password": lambda: ""}
                self.tls_port = self._listen("api.tls_port", self.tls_port, **tls)
        except InputError:
            self.stop()
            raise
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="api", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self.app.state.events.close()
        for server, _ in self._listeners:
            server.should_exit = True
        if self._thread:
            self._thread.join(2 * GRACE_S)
        for _, listener in self._listeners:
            listener.close()
        self._listeners.clear()

    def _listen(self, setting: str, port: int, **tls: Any) -> int:
        config = uvicorn.Config(
            self.app,
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,  # the peer's address decides access, so no header may change it
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=GRACE_S,
            **tls,
        )
        try:
            config.load()
        except (OSError, ssl.SSLError) as error:
            raise InputError(f"api.tls_cert and api.tls_key are not a readable PEM pair: {error}") from error
        try:
            family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
            listener = socket.create_server((self.host, port), family=family, dualstack_ipv6=self.host == "::")
        except OSError as error:
            raise InputError(f"Cannot listen on {self.host}:{port} ({error.strerror}). Change {setting}.") from error
        # Accepted sockets inherit this. Without it each small reply waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._listeners.append((uvicorn.Server(config), listener))
        return int(listener.getsockname()[1])

    async def _serve(self) -> None:
        anyio.to_thread.current_default_thread_limiter().total_tokens = ROUTE_THREADS
        await asyncio.gather(*(server.serve([listener]) for server, listener in self._listeners))
