"""The xApp's place in the RIC: RMR, registration and subscriptions, feeding the hub."""

import contextlib
import logging
import time
from collections.abc import Callable
from typing import Any

from xapp.e2.message import warm_up
from xapp.ric.callbacks import callback_router
from xapp.ric.discovery import E2Manager
from xapp.ric.http import Peer, PeerError
from xapp.ric.reconciler import COUNTERS, Reconciler
from xapp.ric.registration import AppManager, Identity, served_config
from xapp.ric.rmr.message import Message, MessageType
from xapp.ric.rmr.transport import open_transport
from xapp.ric.settings import RicSettings
from xapp.ric.submgr import SubscriptionManager, parse_notification
from xapp.service.kpm_intake import KpmIntake
from xapp.service.part import Hub, PartStatus
from xapp.service.threads import Worker
from xapp.sources.kpm import KpmNode

log = logging.getLogger(__name__)

DEFAULT_HTTP_PORT = 8080
IDS_COLLECTION = "subscriptions"
REGISTRATION_CHECK_PERIODS = 3
FAREWELL_S = 8.0  # well within the 30 s that Kubernetes allows
FAREWELL_RETRY_S = 0.2
STATIC_SILENCE_S = 10.0


class RicPart:
    """Start it once the HTTP server listens, and stop it before that stops: the RIC calls back."""

    name = "ric"

    def __init__(self, hub: Hub, settings: RicSettings, api_port: Callable[[], int]) -> None:
        self._hub, self._settings, self._api_port = hub, settings, api_port
        self._intake = KpmIntake(hub, settings)
        self.transport = open_transport(settings.rmr)
        self.transport.on(MessageType.RIC_INDICATION, self._take if settings.subscribes else self._intake.take_static)
        self.router = callback_router(self._notify, lambda: served_config(self._identity()))
        self._peers: list[Peer] = []
        self._appmgr: AppManager | None = None
        self._reconciler: Reconciler[KpmNode] | None = None
        self._registering = Worker("register", self._register, REGISTRATION_CHECK_PERIODS * settings.reconcile_period_s)
        self._reconciling = Worker("subscribe", self._reconcile, settings.reconcile_period_s)
        self._has_tried_to_register = False
        self._registration_problem: str | None = None
        self._reconcile_at = 0.0
        self._saved_ids: dict[str, str] = {}
        self._malformed_notifications = 0

    def start(self) -> None:
        if not self._settings.enabled:
            return
        self._hub.call(lambda _: warm_up())
        self.transport.start()
        e2mgr_url, submgr_url = self._settings.url_of("e2mgr"), self._settings.url_of("submgr")
        if not (self._settings.subscribes and e2mgr_url and submgr_url):
            log.info("Taking any indication that RMR delivers to port %d, and subscribing to none", self.transport.port)
            return
        e2mgr, submgr = E2Manager(e2mgr_url), SubscriptionManager(submgr_url)
        self._peers = [e2mgr, submgr]
        self._saved_ids = self._hub.store.get(IDS_COLLECTION, self._hub.instance) or {}
        self._reconciler = Reconciler(
            e2mgr,
            submgr,
            self._identity(),
            watches=self._intake.watches,
            prepare=self._intake.prepare,
            clock=time.monotonic,
            earlier_ids=self._saved_ids,
            stopping=lambda: self._reconciling.stopping,
        )
        if appmgr_url := self._settings.url_of("appmgr"):
            self._appmgr = AppManager(appmgr_url)
            self._peers.append(self._appmgr)
            self._registering.start()
        self._reconciling.start()

    def stop(self) -> None:
        self._reconciling.stop()
        self._registering.stop()
        if self._reconciler:
            self._unsubscribe(self._reconciler)
        if self._appmgr:
            with contextlib.suppress(PeerError):
                self._appmgr.deregister(self._identity())
        for peer in self._peers:
            peer.close()
        self._reconciler = self._appmgr = None
        self.transport.stop()

    def status(self) -> PartStatus:
        reconciler = self._reconciler
        items = self._subscribed_nodes(reconciler) if reconciler else self._static_nodes()
        counters = {
            **self._intake.counts,
            **(reconciler.counts if reconciler else dict.fromkeys(COUNTERS, 0)),
            "notifications_malformed": self._malformed_notifications,
            **{f"rmr_{name}": count for name, count in self.transport.counters().items()},
        }
        problems = [self._reconciling.problem, self._registering.problem, self._registration_problem]
        if reconciler:
            problems += [reconciler.problem, None if items else "no E2 node that we should watch is connected"]
        return PartStatus(next(filter(None, problems), None) or _summary(items), counters, items)

    def _identity(self) -> Identity:
        settings, rmr = self._settings, self.transport
        return Identity(settings.name, settings.own_host, self._api_port(), rmr.port, rmr.route_port)

    def _take(self, message: Message) -> None:
        reconciler = self._reconciler
        self._intake.take_subscribed(reconciler.nodes if reconciler else {}, message, time.monotonic())

    def _notify(self, body: bytes) -> bool:
        try:
            outcomes = parse_notification(body)
        except ValueError:
            self._malformed_notifications += 1
            return False
        if reconciler := self._reconciler:
            reconciler.notify(outcomes)
            self._reconciling.wake()
        return True

    def _register(self) -> None:
        assert self._appmgr
        try:
            self._appmgr.keep_registered(self._identity())
            self._registration_problem = None
        except PeerError as error:
            if self._registration_problem != str(error):
                log.warning(error)
            self._registration_problem = str(error)
        finally:
            self._has_tried_to_register = True
            self._reconciling.wake()

    def _reconcile(self) -> None:
        reconciler = self._reconciler
        if not reconciler or (self._appmgr and not self._has_tried_to_register):
            return
        if time.monotonic() < self._reconcile_at:
            reconciler.take_outcomes()  # woken by a notification, which is no reason to question the RIC again
            return
        self._reconcile_at = time.monotonic() + self._settings.reconcile_period_s / 2
        reconciler.step()
        self._save_ids(reconciler)

    def _unsubscribe(self, reconciler: Reconciler[KpmNode]) -> None:
        deadline = time.monotonic() + FAREWELL_S
        try:
            while not reconciler.unsubscribe_all(deadline) and time.monotonic() < deadline:
                time.sleep(FAREWELL_RETRY_S)
        except PeerError as error:
            log.warning("The next start will delete our subscriptions, because %s", error)
        self._save_ids(reconciler)

    def _save_ids(self, reconciler: Reconciler[KpmNode]) -> None:
        if (ids := reconciler.rest_ids()) != self._saved_ids:
            self._hub.store.put(IDS_COLLECTION, self._hub.instance, ids)
            self._saved_ids = ids

    def _subscribed_nodes(self, reconciler: Reconciler[KpmNode]) -> list[dict[str, Any]]:
        now, items = time.monotonic(), []
        for node in reconciler.nodes.values():
            reader = node.reader
            problem = node.problem(now) or (self._intake.problem_of(reader) if reader else None)
            facts = self._intake.describe(reader) if reader else {}
            subscriptions = node.describe_subscriptions()
            items.append(
                {
                    "node": node.name,
                    "state": node.state(now),
                    "problem": problem,
                    **facts,
                    "subscriptions": subscriptions,
                }
            )
        return items

    def _static_nodes(self) -> list[dict[str, Any]]:
        now = self._hub.now()
        return [
            {
                "node": node.name,
                "state": "reporting" if now - heard_at < STATIC_SILENCE_S else "stopped",
                "problem": self._intake.problem_of(node),
                **self._intake.describe(node),
            }
            for node, heard_at in self._intake.static_nodes()
        ]


def _summary(items: list[dict[str, Any]]) -> str | None:
    """A CU beside its DUs is of no use to us and no fault, so unusable nodes count only when there are no others."""
    usable = [item for item in items if item["state"] != "unusable"]
    troubled = [item for item in usable or items if item["problem"]]
    if not troubled:
        return None
    others = f" ({len(troubled) - 1} more nodes have problems)" if len(troubled) > 1 else ""
    return f"E2 node {troubled[0]['node']}: {troubled[0]['problem']}{others}"


def build(hub: Hub, settings: RicSettings, api_port: Callable[[], int] = lambda: DEFAULT_HTTP_PORT) -> RicPart:
    return RicPart(hub, settings, api_port)
