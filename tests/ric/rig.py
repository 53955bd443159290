"""The reconciler, the intake and the engine on a hand-set clock, against the stand-in RIC over HTTP."""

from tests.waiting import eventually
from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.ric.discovery import E2Manager
from xapp.ric.reconciler import Reconciler
from xapp.ric.registration import Identity
from xapp.ric.rmr.message import Message, MessageType
from xapp.ric.settings import RicSettings
from xapp.ric.submgr import NOTIFICATION_PATH, SubscriptionManager, parse_notification
from xapp.service.kpm_intake import KpmIntake
from xapp.sim.cell import SimulatedCell
from xapp.sim.ric.e2_node import E2Node
from xapp.sim.ric.http import LOOPBACK, JsonServer
from xapp.sim.scenario import Scenario

NODE = "gnbd_001_001_00019b_0"
START = 1_750_000_000


class Rig:
    """It is also the intake's hub, one that reads each indication at once."""

    def __init__(self, ric):
        self.ric, self.time, self.cells, self.events, self.heard = ric, START, {}, [], {}
        self.engine = Engine(Model())
        self.callbacks = JsonServer({("POST", NOTIFICATION_PATH): self._notify})
        self.callbacks.start()
        self.peers = E2Manager(ric.e2mgr.url), SubscriptionManager(ric.submgr.url)
        self.start()

    def start(self, earlier_ids=None, **settings):
        self.intake = KpmIntake(self, RicSettings(**self.ric.settings(**settings)))
        self.reconciler = Reconciler(
            *self.peers,
            Identity("jamwatch", LOOPBACK, self.callbacks.port, 4560),
            watches=self.intake.watches,
            prepare=self.intake.prepare,
            clock=self.now,
            earlier_ids=earlier_ids or {},
        )

    def close(self):
        self.callbacks.stop()
        for peer in self.peers:
            peer.close()

    def connect(self, name=NODE, stack="full", scenario=None, **quirks):
        self.cells.setdefault(name, SimulatedCell(scenario or Scenario(seed=3, ues=4)))
        self.ric.connect(node := E2Node(name, stack, **quirks))
        return node

    def run(self, seconds, reconciling=True):
        for _ in range(seconds):
            self.time += 1
            if reconciling:
                self.reconciler.step()
                eventually(lambda: not self.ric.submgr.is_busy)
                self.reconciler.take_outcomes()
            for name, cell in self.cells.items():
                self._report(name, cell.step())
            self.events += self.engine.tick(self.time)

    def seconds_until_ues_report(self, name=NODE, limit=15):
        for seconds in range(1, limit + 1):
            self.run(1)
            if self.heard.get(name) == self.time:
                return seconds
        return None

    def node(self, name=NODE):
        return self.reconciler.nodes[name]

    def kinds(self):
        return {event.incident.kind for event in self.events}

    def now(self):
        return self.time

    def owns(self, node):
        return True

    def submit(self, source, origin, read, size):
        if (reports := read()) is not None:
            self.events += self.engine.observe(reports).events
            if any(reports.ue):
                self.heard[origin] = self.time

    def _report(self, name, reports):
        if node := self.ric.e2mgr.connected(name):
            for instance_id, pdu in node.indications(reports).items():
                message = Message(MessageType.RIC_INDICATION, pdu, instance_id, name)
                self.intake.take_subscribed(self.reconciler.nodes, message, self.time)

    def _notify(self, request):
        self.reconciler.notify(parse_notification(request.body))
        return 200, None
