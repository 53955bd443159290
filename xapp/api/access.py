"""Who may do what.

With no token set, only a loopback peer is served, and only under a loopback name: that stops a web page from
reaching the API through DNS rebinding. Once a token is set everybody needs one, on loopback too, because a proxy or
a service mesh makes every peer look local. A foreign Origin is always refused.
"""

import hmac
import ipaddress
import time
from enum import IntEnum
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from xapp.api.errors import Refusal
from xapp.api.settings import ApiSettings

SESSION_COOKIE = "jamwatch_session"
SESSION_S = 30 * 86_400  # a wall display should not need a keyboard every morning
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")


class Right(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


class Access:
    def __init__(self, settings: ApiSettings) -> None:
        tokens = {Right.WRITE: settings.write_token, Right.READ: settings.read_token}
        self._tokens = {right: token.get_secret_value().encode() for right, token in tokens.items() if token}
        self._hosts = {_host_name(host) for host in settings.allowed_hosts}
        self._needs_tls = settings.tls_cert is not None

    def admit(self, request: HTTPConnection) -> Right:
        """The right that the request's credentials give. Raises if it may not even try."""
        local = request.client is not None and is_loopback(request.client.host)
        if not self._tokens and (not local or any(header in request.headers for header in PROXY_HEADERS)):
            raise Refusal(403, "With no token set, the API answers only on loopback. Set api.read_token.")
        if self._needs_tls and not local and request.scope["scheme"] != "https":
            raise Refusal(403, "TLS is on: use HTTPS on api.tls_port.")
        self._check_host_and_origin(request)
        if not self._tokens:
            return Right.WRITE
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._right_of_token(token)
        return self._right_of_session(request.cookies.get(SESSION_COOKIE, ""))

    def open_session(self, token: str) -> str | None:
        """A cookie that stands for the token without holding it. Changing the token ends the session."""
        right = self._right_of_token(token)
        return self._session(right, str(int(time.time()) + SESSION_S)) if right else None

    def _check_host_and_origin(self, request: HTTPConnection) -> None:
        host = request.headers.get("host", "")
        name = _host_name(host)
        any_name_will_do = self._tokens and not self._hosts
        if not (any_name_will_do or name in self._hosts or is_loopback(name)):
            raise Refusal(403, "This host name is not served. Add it to api.allowed_hosts.", "Host")
        origin = request.headers.get("origin")
        if origin is not None:
            authority = origin.partition("://")[2]
            if not authority or (authority.lower() != host.lower() and _host_name(authority) not in self._hosts):
                raise Refusal(403, "Requests from pages of another origin are refused.", "Origin")

    def _right_of_token(self, token: str) -> Right:
        offered = token.strip().encode()
        return next((right for right, known in self._tokens.items() if hmac.compare_digest(offered, known)), Right.NONE)

    def _right_of_session(self, cookie: str) -> Right:
        expires = cookie.partition(".")[0]
        for right in self._tokens:
            if hmac.compare_digest(cookie.encode(), self._session(right, expires).encode()):
                return right if int(expires) > time.time() else Right.NONE
        return Right.NONE

    def _session(self, right: Right, expires: str) -> str:
        return f"{expires}.{hmac.new(self._tokens[right], expires.encode(), 'sha256').hexdigest()}"


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _host_name(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""
