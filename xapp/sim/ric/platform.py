"""The stand-in RIC as a whole: its parts, its E2 termination, and the nodes that connect to it."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Self

from xapp.kpi import Reports
from xapp.ric.rmr.message import Message, MessageType
from xapp.sim.ric.a1_mediator import A1Mediator
from xapp.sim.ric.alarm_manager import AlarmManager
from xapp.sim.ric.appmgr import AppManager
from xapp.sim.ric.e2_node import E2Node
from xapp.sim.ric.e2mgr import CONNECTED, E2Manager
from xapp.sim.ric.http import LOOPBACK
from xapp.sim.ric.rtmgr import RouteManager, loopback_transport
from xapp.sim.ric.submgr import SubscriptionManager

POLL_S = 0.01
XAPP_RMR = {"bind": LOOPBACK, "source_id": LOOPBACK, "port": 0, "route_manager": None, "seed_routes": None}


class StandInRic:
    def __init__(self, *, oran_sc_ric: bool = False) -> None:
        """`oran_sc_ric` is srsRAN's Compose RIC: no xApp registers, and each gets every other's indications too."""
        self._oran_sc_ric = oran_sc_ric
        self._faults: list[str] = []
        self._running = ExitStack()
        self._termination = loopback_transport()
        self.rtmgr = RouteManager()
        self.a1 = A1Mediator(self.rtmgr)
        self.alarms = AlarmManager()
        self.appmgr = AppManager(self.rtmgr, self._faults)
        self.e2mgr = E2Manager()
        self.submgr = SubscriptionManager(self.e2mgr, self._is_routable, self.disconnect, self._faults)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        parts: list[Any] = [self._termination, self.e2mgr, self.submgr]
        if not self._oran_sc_ric:
            parts += [self.rtmgr, self.a1, self.alarms, self.appmgr]
        for part in parts:
            part.start()
            self._running.callback(part.stop)

    def stop(self) -> None:
        self._running.close()

    @property
    def faults(self) -> list[str]:
        """What would have crashed or confused a real part or node."""
        return [*self._faults, *self.rtmgr.faults, *self.a1.faults, *self.alarms.faults]

    def settings(self, **changes: Any) -> dict[str, Any]:
        """An xApp's `ric` settings for this RIC, with every address on loopback."""
        shared = {"host": LOOPBACK, "e2mgr_url": self.e2mgr.url, "submgr_url": self.submgr.url}
        if self._oran_sc_ric:
            return {"platform": "oran-sc-ric", **shared, "rmr": dict(XAPP_RMR), **changes}
        others = {"appmgr_url": self.appmgr.url, "a1": {"url": self.a1.url}, "alarms": {"url": self.alarms.url}}
        return {"platform": "osc", **shared, **others, "rmr": XAPP_RMR | {"route_port": 0}, **changes}

    def connect(self, node: E2Node) -> None:
        if node.name in self.e2mgr.nodes:
            self.disconnect(node.name)
        self.e2mgr.nodes[node.name] = node
        self.e2mgr.states[node.name] = CONNECTED

    def disconnect(self, name: str, state: str = "DISCONNECTED") -> None:
        """With the state UNDER_RESET, a reset that lasts until the next `connect`."""
        self.e2mgr.states[name] = state
        self.submgr.forget_node(name)

    def stall(self, name: str) -> None:
        """The node forgets its subscriptions, while the RIC still lists them."""
        self.e2mgr.nodes[name].reports.clear()

    def wait_subscribed(self, name: str, timeout: float = 30) -> None:
        deadline = time.monotonic() + timeout
        while not any(report.action.per_ue for report in list(self.e2mgr.nodes[name].reports.values())):
            if time.monotonic() > deadline:
                raise TimeoutError(f"no xApp subscribed to {name} within {timeout} s")
            time.sleep(POLL_S)

    def report(self, name: str, cell: Reports) -> None:
        """Send one period of a cell, once for each of the node's subscriptions."""
        if node := self.e2mgr.connected(name):
            for instance_id, pdu in node.indications(cell).items():
                self.deliver(name, instance_id, pdu)

    def deliver(self, name: str, instance_id: int, pdu: bytes, to: Sequence[str] = ()) -> None:
        """Send any bytes as an indication: to the subscription's xApps, or along static routes `to`."""
        routed = list(self.submgr.subscriptions) if self._oran_sc_ric else [instance_id]
        for endpoint in to or {endpoint for each in routed for endpoint in self.submgr.destinations(each)}:
            self._termination.send_to(endpoint, Message(MessageType.RIC_INDICATION, pdu, instance_id, name))

    def _is_routable(self, endpoint: str) -> bool:
        return self._oran_sc_ric or self.rtmgr.knows(endpoint)
