"""What the rest of the xApp sees of RMR, and the behaviour that both transports share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable

from xapp.ric.rmr.message import Message, MessageType
from xapp.ric.rmr.settings import RmrSettings

log = logging.getLogger(__name__)

Handler = Callable[[Message], None]
COUNTERS = (
    "received",
    "malformed_frames",
    "unhandled",  # of a type that we do not take
    "handler_errors",
    "sent",
    "send_failures",
    "unroutable",
    "route_tables",
    "route_tables_rejected",
    "malformed_route_records",
)


class Transport(ABC):
    """Any thread may send or reply, and neither waits for a peer. Like RMR itself, neither promises delivery."""

    def __init__(self, settings: RmrSettings, healthy: Callable[[], bool] = lambda: True) -> None:
        self.settings = settings
        self.port = settings.port  # the bound ones, once started
        self.route_port = settings.route_port
        self._healthy = healthy
        self._counts = dict.fromkeys(COUNTERS, 0)
        self._handlers: dict[int, Handler] = {MessageType.RIC_HEALTH_CHECK_REQ: self._answer_health_check}

    def on(self, message_type: int, handler: Handler) -> None:
        """`handler` runs on the reader's thread and must not block: a stalled reader slows the E2 termination."""
        self._handlers[message_type] = handler

    def counters(self) -> dict[str, int]:
        return dict(self._counts)

    @property
    def endpoint(self) -> str:
        """`host:port`, as peers and route tables know us."""
        return f"{self.settings.source_id}:{self.port}"

    @abstractmethod
    def start(self) -> None:
        """Listen. Raises InputError if a port is taken or the seed file is unusable."""

    @abstractmethod
    def stop(self) -> None: ...

    @property
    @abstractmethod
    def has_routes(self) -> bool: ...

    @abstractmethod
    def send(self, message: Message) -> bool:
        """Send by the route table. False if the message is already known to go nowhere."""

    @abstractmethod
    def reply(self, request: Message, message_type: int, payload: bytes) -> bool:
        """Return to sender, with the request's transaction and call ids."""

    def _dispatch(self, message: Message) -> None:
        self._counts["received"] += 1
        handler = self._handlers.get(message.type)
        if handler is None:
            self._counts["unhandled"] += 1
            return
        try:
            handler(message)
        except Exception:
            self._counts["handler_errors"] += 1
            if self._counts["handler_errors"].bit_count() == 1:  # the 1st, 2nd, 4th, ...: no flood in the log
                log.exception("The handler of RMR message type %d failed", message.type)

    def _answer_health_check(self, request: Message) -> None:
        answer = b"OK\n" if self._healthy() else b"ERROR [jamwatch is not healthy]\n"
        self.reply(request, MessageType.RIC_HEALTH_CHECK_RESP, answer)


def open_transport(settings: RmrSettings, healthy: Callable[[], bool] = lambda: True) -> Transport:
    """The transport that the settings choose, not yet started."""
    if settings.transport == "librmr":
        from xapp.ric.rmr.librmr import LibrmrTransport

        return LibrmrTransport(settings, healthy)
    from xapp.ric.rmr.builtin import BuiltinTransport

    return BuiltinTransport(settings, healthy)
