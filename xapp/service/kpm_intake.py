"""From an RMR indication to the hub's queue: whose it is, and how it will be read."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from xapp.detect.coverage import blind_spots, is_limited
from xapp.e2.actions import Action
from xapp.e2.errors import DecodeError, Refusal
from xapp.e2.function import KpmFunction
from xapp.errors import InputError
from xapp.kpi import KPI_NAMES, Reports
from xapp.ric.node import Node
from xapp.ric.rmr.message import Message
from xapp.ric.settings import RicSettings
from xapp.service.part import Hub
from xapp.sources.kpm import KpmNode
from xapp.sources.kpm_plan import Plan, plan_for
from xapp.sources.kpm_profile import Profile, load_profiles, recognise

log = logging.getLogger(__name__)

SOURCE = "kpm"
UNNAMED_NODE = "e2-node"
KINDS_OF_NODE = 64
MAX_STATIC_NODES = 2048
STATIC_NODE_MEMORY_S = 600.0
COUNTERS = ("indications", "indications_ignored", "impossible_values", *(f"refused_{reason}" for reason in Refusal))


@lru_cache(maxsize=KINDS_OF_NODE)
def coverage(profile: Profile, kpis: frozenset[str]) -> dict[str, Any]:
    """Which KPIs a node gives, which jammers they cannot reveal, and where to get more."""
    feed = profile.feed or "the gNB's own metrics"
    return {
        "profile": profile.name,
        "kpis": [kpi for kpi in KPI_NAMES if kpi in kpis],
        "blind_spots": blind_spots(kpis) if kpis else [],
        "enable": f"KPM shows too little of this cell: add {feed} as a feed." if kpis and is_limited(kpis) else None,
    }


class KpmIntake:
    def __init__(self, hub: Hub, settings: RicSettings) -> None:
        self._hub, self._settings = hub, settings
        self._profiles = load_profiles(settings.profile_folder)
        if unknown := set(settings.profiles.values()) - self._profiles.keys():
            raise InputError(f"ric.profiles names {min(unknown)!r}; the profiles are {', '.join(self._profiles)}")
        planner = partial(plan_for, period_ms=settings.period_ms, slices=settings.slice_ids())
        self._plan_for = lru_cache(maxsize=KINDS_OF_NODE)(planner)
        self._static: dict[str, tuple[KpmNode, float]] = {}  # with the time of the latest indication
        self._refusals: dict[str, str] = {}  # node: why its latest indication was refused
        self.counts = Counter(dict.fromkeys(COUNTERS, 0))

    def watches(self, node: str) -> bool:
        return self._settings.watches(node) and self._hub.owns(node)

    def plan(self, name: str, function: KpmFunction) -> tuple[Profile, Plan]:
        chosen = self._settings.profile_of(name)
        offered = {measurement for names in function.styles.values() for measurement in names}
        profile = self._profiles[chosen] if chosen else recognise(self._profiles, offered, is_whole_offer=True)
        return profile, self._plan_for(function, profile)

    def prepare(self, name: str, function: KpmFunction) -> KpmNode:
        profile, plan = self.plan(name, function)
        facts = coverage(profile, plan.kpis)
        log.info("E2 node %s (%s) offers %s. %s", name, profile.name, ", ".join(facts["kpis"]), facts["enable"] or "")
        return KpmNode(name, profile, plan.actions)

    def take_subscribed(self, nodes: Mapping[str, Node[KpmNode]], message: Message, monotonic_now: float) -> None:
        """Other xApps' indications may reach us too, so only those of our own subscriptions count."""
        node = nodes.get(message.meid)
        reader = node.reader if node else None
        if node and reader and (subscription := node.subscription_of(message.sub_id)):
            subscription.heard(monotonic_now)
            self._submit(reader, message.payload, self._hub.now(), subscription.action)
        elif node and reader and (unconfirmed := node.unconfirmed()):
            self._submit(reader, message.payload, self._hub.now(), None, unconfirmed)
        else:
            self.counts["indications_ignored"] += 1

    def take_static(self, message: Message) -> None:
        name, now = message.meid or UNNAMED_NODE, self._hub.now()
        node = self._static[name][0] if name in self._static else self._admit(name, now)
        if node is None:
            self.counts["indications_ignored"] += 1
            return
        self._static[name] = node, now
        self._submit(node, message.payload, now)

    def static_nodes(self) -> list[tuple[KpmNode, float]]:
        return list(self._static.values())

    def describe(self, node: KpmNode) -> dict[str, Any]:
        return coverage(node.profile, node.kpis)

    def problem_of(self, node: KpmNode) -> str | None:
        return self._refusals.get(node.name) or node.advice()

    def _admit(self, name: str, now: float) -> KpmNode | None:
        if not self.watches(name):
            return None
        if len(self._static) >= MAX_STATIC_NODES:
            quietest, (_, heard_at) = min(self._static.items(), key=lambda item: item[1][1])
            if now - heard_at < STATIC_NODE_MEMORY_S:
                return None
            del self._static[quietest]
            self._refusals.pop(quietest, None)
        chosen = self._settings.profile_of(name)
        return KpmNode(name, self._profiles[chosen] if chosen else self._profiles)

    def _submit(
        self, node: KpmNode, pdu: bytes, now: float, action: Action | None = None, unconfirmed: Sequence[Action] = ()
    ) -> None:
        self.counts["indications"] += 1
        self._hub.submit(SOURCE, node.name, partial(self._read, node, pdu, now, action, unconfirmed), len(pdu))

    def _read(
        self, node: KpmNode, pdu: bytes, now: float, action: Action | None, unconfirmed: Sequence[Action]
    ) -> Reports | None:
        try:
            reports = node.read(pdu, now, action, unconfirmed)
        except DecodeError as error:
            self.counts[f"refused_{error.reason}"] += 1
            self._refusals[node.name] = f"an indication was refused as {error}"
            raise
        if reports is not None:
            self._refusals.pop(node.name, None)
        if node.impossible_values:
            self.counts["impossible_values"] += node.impossible_values
            node.impossible_values = 0
        return reports
