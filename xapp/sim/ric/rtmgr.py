"""A stand-in routing manager. Like the real one, it dials each xApp's route port and pushes whole tables as calls."""

import itertools
import threading
import time
from dataclasses import dataclass

from xapp.ric.rmr.builtin import BuiltinTransport
from xapp.ric.rmr.message import NO_SUBSCRIPTION, Message, MessageType
from xapp.ric.rmr.settings import RmrSettings
from xapp.sim.ric.http import LOOPBACK

RETRY_S = 1.0
REFRESH_S = 65.0
POLL_S = 0.02
CALL_IDS = range(1, 200)


def loopback_transport(port: int = 0) -> BuiltinTransport:
    """An RMR endpoint for a platform part, whatever `RMR_*` variables the machine has."""
    return BuiltinTransport(
        RmrSettings(bind=LOOPBACK, port=port, route_port=None, source_id=LOOPBACK, seed_routes=None, route_manager=None)
    )


@dataclass
class _Xapp:
    route_endpoint: str
    push_at: float = 0.0
    awaited: bytes = b""  # the xid of the table that is not yet acknowledged


class RouteManager:
    def __init__(self) -> None:
        self._xapps: dict[str, _Xapp] = {}
        self._routes: dict[tuple[int, int], str] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._numbers = itertools.count()
        self._transport = loopback_transport()
        self._transport.on(MessageType.ROUTE_TABLE_STATE, self._take_ack)
        self.acks: list[str] = []
        self.faults: list[str] = []

    def start(self) -> None:
        self._stopping = threading.Event()
        self._transport.start()
        threading.Thread(target=self._push_forever, args=(self._stopping,), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self._transport.stop()

    def register(self, data_endpoint: str, route_endpoint: str) -> None:
        with self._lock:
            self._xapps[data_endpoint] = _Xapp(route_endpoint)

    def deregister(self, data_endpoint: str) -> None:
        with self._lock:
            self._xapps.pop(data_endpoint, None)

    def knows(self, data_endpoint: str) -> bool:
        return data_endpoint in self._xapps

    def endpoints(self) -> list[str]:
        return list(self._xapps)

    def add_route(self, message_type: int, endpoint: str, sub_id: int = NO_SUBSCRIPTION) -> None:
        with self._lock:
            self._routes[message_type, sub_id] = endpoint
            for xapp in self._xapps.values():
                xapp.push_at, xapp.awaited = 0.0, b""

    def _push_forever(self, stopping: threading.Event) -> None:
        while not stopping.wait(POLL_S):
            with self._lock:
                for data_endpoint, xapp in self._xapps.items():
                    if time.monotonic() >= xapp.push_at:
                        self._push(data_endpoint, xapp)

    def _push(self, data_endpoint: str, xapp: _Xapp) -> None:
        routes = [f"mse|{type_:d},{data_endpoint}|{sub_id}|{to}\n" for (type_, sub_id), to in self._routes.items()]
        table = f"newrt|start\n{''.join(routes)}newrt|end\nmeid_map|start\nmeid_map|end|0\n"
        number = next(self._numbers)
        xapp.awaited, xapp.push_at = b"%032d" % number, time.monotonic() + RETRY_S
        call_id = CALL_IDS[number % len(CALL_IDS)]
        call = Message(MessageType.ROUTE_TABLE_DATA, table.encode(), xid=xapp.awaited, call_id=call_id, is_call=True)
        self._transport.send_to(xapp.route_endpoint, call)

    def _take_ack(self, ack: Message) -> None:
        text = ack.payload.rstrip(b"\n\0").decode(errors="replace")
        self.acks.append(text)
        if ack.is_call or not ack.call_id or text.split(" ")[0] != "OK":
            self.faults.append(f"rtmgr cannot take {text!r} as the answer to its call")
            return
        with self._lock:
            for xapp in self._xapps.values():
                if xapp.awaited == ack.xid:
                    xapp.push_at = time.monotonic() + REFRESH_S
