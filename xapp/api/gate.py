"""What every request passes before a route sees it: access, the body limit, and giving way to detection."""

import asyncio
from collections import Counter
from collections.abc import Callable, Set

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from xapp.api.access import Access, Right
from xapp.api.errors import Refusal

SIGN_IN_PATH = "/sign-in"
ROWS_PATH = "/v1/reports"
POSTS_THAT_ONLY_READ = frozenset({"/v1/explain", "/sign-out"})
LARGEST_BODY = 256 * 1024
LARGEST_ROWS_BODY = 8 * 1024 * 1024
BODY_TIMEOUT_S = 30
TOLERATED_LAG_S = 0.05
GIVE_WAY_STEP_S = 0.02
GIVE_WAY_STEPS = 25
COUNTERS = ("requests", "refused", "failed", "gave_way")

SAFETY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        b"connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class Gate:
    """ASGI middleware. Every path needs a right unless it is in `open_paths`, so a new route is closed by default."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        access: Access,
        open_paths: Set[str],
        lag_s: Callable[[], float],
        counters: Counter[str],
        refuse: Callable[[Request, Refusal], Response],
    ) -> None:
        self._app = app
        self._access = access
        self._open_paths = open_paths
        self._lag_s = lag_s
        self._counters = counters
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *SAFETY_HEADERS]
            await send(message)

        self._counters["requests"] += 1
        request = Request(scope, receive)
        try:
            if scope["path"] not in self._open_paths:
                self._authorise(request)
                await self._give_way()
            if request.method != "GET":
                receive = _replay(await _limited_body(request), receive)
            await self._app(scope, receive, send_safely)
        except Refusal as refusal:
            self._counters["refused"] += 1
            await self._refuse(request, refusal)(scope, receive, send_safely)
        except ClientDisconnect:
            self._counters["refused"] += 1
        except Exception:
            self._counters["failed"] += 1
            raise

    def _authorise(self, request: Request) -> None:
        right = request.state.right = self._access.admit(request)
        path = request.scope["path"]
        if path == SIGN_IN_PATH:
            return
        if right is Right.NONE:
            message = "Send a valid token as `Authorization: Bearer <token>`."
            raise Refusal(401, message, "Authorization", {"WWW-Authenticate": "Bearer"})
        if right is Right.READ and request.method not in ("GET", "HEAD") and path not in POSTS_THAT_ONLY_READ:
            raise Refusal(403, "This token may only read. Use api.write_token.", "Authorization")

    async def _give_way(self) -> None:
        """Requests share the interpreter with detection, so they wait up to half a second while it is behind."""
        for step in range(GIVE_WAY_STEPS):
            if self._lag_s() <= TOLERATED_LAG_S:
                return
            self._counters["gave_way"] += step == 0
            await asyncio.sleep(GIVE_WAY_STEP_S)


async def _limited_body(request: Request) -> bytes:
    limit = LARGEST_ROWS_BODY if request.scope["path"] == ROWS_PATH else LARGEST_BODY
    too_large = Refusal(413, f"The body is over the limit of {limit:,} bytes.", "body")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, f"The body did not arrive within {BODY_TIMEOUT_S} s.", "body") from None
    return bytes(body)


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replayed() -> Message:
        return unread.pop() if unread else await receive()

    return replayed
