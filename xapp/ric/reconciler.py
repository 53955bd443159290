"""Keeps every connected node subscribed, by comparing what should be with what the RIC has.

One thread calls `step`. Others may call `notify`, and read `nodes`.
"""

import hashlib
import logging
import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from typing import Generic

from xapp.e2.actions import Action
from xapp.e2.function import KpmFunction
from xapp.errors import InputError
from xapp.ric.discovery import E2Manager, Offer
from xapp.ric.http import PeerError, Unreachable
from xapp.ric.node import Node, R
from xapp.ric.registration import Identity
from xapp.ric.submgr import Outcome, SubscriptionManager, UnknownSubscription
from xapp.ric.subscription import DELETION_WAIT_S, State, Subscription, back_off

log = logging.getLogger(__name__)

COUNTERS = (
    "subscription_requests",
    "subscription_failures",
    "subscriptions_lost",
    "subscriptions_renewed",
    "notifications_unmatched",
)
MAX_WAITING_OUTCOMES = 16384
INSPECTION_PERIOD_S = 10.0
FIRST_WAIT_AFTER_CRASH_S = 2.0
LONGEST_WAIT_AFTER_CRASH_S = 300.0
CRASH_MEMORY_S = 300.0


class Reconciler(Generic[R]):
    def __init__(
        self,
        e2mgr: E2Manager,
        submgr: SubscriptionManager,
        identity: Identity,
        *,
        watches: Callable[[str], bool],
        prepare: Callable[[str, KpmFunction], R],
        clock: Callable[[], float],
        earlier_ids: Mapping[str, str],
        stopping: Callable[[], bool] = lambda: False,
    ) -> None:
        """`prepare` raises InputError for a node that we cannot use. `earlier_ids` is the last run's `rest_ids()`."""
        self._e2mgr, self._submgr, self._identity = e2mgr, submgr, identity
        self._watches, self._prepare, self._clock, self._stopping = watches, prepare, clock, stopping
        self._earlier_ids = dict(earlier_ids)
        self._to_delete: set[str] = set()
        self._outcomes: deque[Outcome] = deque(maxlen=MAX_WAITING_OUTCOMES)
        self._crashes: dict[str, tuple[int, float]] = {}  # node: how many in a row, and when to try again
        self.nodes: dict[str, Node[R]] = {}
        self.counts = Counter(dict.fromkeys(COUNTERS, 0))
        self.problem: str | None = None

    def notify(self, outcomes: Iterable[Outcome]) -> None:
        self._outcomes.extend(outcomes)

    def step(self) -> None:
        # Outcomes are read only between requests, so one that overtook its request's answer still finds it.
        self.take_outcomes()
        problems: list[str] = []
        for task in (self._discover, self._find_lost, self._renew_silent, self._time_out, self._delete, self._request):
            if self._stopping():
                return
            if problems and task == self._renew_silent:
                continue  # a subscription that may yet report is not given up while we could not replace it
            try:
                task()
            except PeerError as error:
                problems.append(str(error))
        problem = next(iter(problems), None)
        if problem and problem != self.problem:
            log.warning(problem)
        self.problem = problem

    def take_outcomes(self) -> None:
        if not self._outcomes:
            return
        waiting = {
            (each.rest_id, each.attempt): (node, each)
            for node in self.nodes.values()
            for each in node.subscriptions
            if each.state is not State.ACTIVE
        }
        while self._outcomes:
            outcome = self._outcomes.popleft()
            if (found := waiting.pop((outcome.rest_id, outcome.attempt), None)) is None:
                self.counts["notifications_unmatched"] += 1
                continue
            node, subscription = found
            subscription.notified(outcome, self._clock())
            if outcome.error:
                self._report_failure(node, subscription)
                if outcome.instance_id:
                    self._retire(subscription.start_afresh(subscription.due_at))
            self._tell_reader(node)

    def rest_ids(self) -> dict[str, str]:
        """What a later run needs to take over our subscriptions, or to delete them."""
        ids = self._earlier_ids | {f"obsolete-{rest_id}": rest_id for rest_id in self._to_delete}
        subscriptions = (each for node in self.nodes.values() for each in node.subscriptions)
        return ids | {each.key: each.rest_id for each in subscriptions if each.rest_id}

    def unsubscribe_all(self, deadline: float) -> bool:
        """False if submgr is still creating some, so that another call is needed. Raises PeerError."""
        self._to_delete.update(self.rest_ids().values())
        self._earlier_ids, self.nodes = {}, {}
        self._delete(lambda: self._clock() > deadline)
        return not self._to_delete

    def _discover(self) -> None:
        connected = {name for name in self._e2mgr.connected() if self._watches(name)}
        now = self._clock()
        for name in self.nodes.keys() - connected:
            log.info("E2 node %s is no longer connected", name)
            self._note_departure(self.nodes[name], now)
            self._drop_subscriptions(self.nodes[name])
        self.nodes = {name: self.nodes.get(name) or Node(name) for name in sorted(connected)}
        self._crashes = {name: crash for name, crash in self._crashes.items() if now < crash[1] + CRASH_MEMORY_S}
        for node in self.nodes.values():
            if self._stopping():
                return
            if not node.subscriptions and now >= node.inspect_at:
                self._inspect(node)
        # What no node has claimed was subscribed under other settings.
        self._to_delete.update(self._earlier_ids.values())
        self._earlier_ids = {}

    def _inspect(self, node: Node[R]) -> bool:
        """Read what the node offers now, and plan anew if that has changed. False if it must not be asked now."""
        try:
            offer = self._e2mgr.kpm_function(node.name)
            if offer != node.offer:
                reader = self._prepare(node.name, offer.function)
                self._drop_subscriptions(node)
                node.offer, node.reader = offer, reader
                node.subscriptions = [self._take_over(node.name, offer, action) for action in reader.actions]
                self._tell_reader(node)
        except Unreachable:
            raise
        except (PeerError, InputError) as error:
            if isinstance(error, InputError):
                self._drop_subscriptions(node)
                node.inspect_at = self._clock() + INSPECTION_PERIOD_S
            if node.trouble != str(error):
                log.warning("E2 node %s cannot be subscribed to: %s", node.name, error)
            node.trouble = str(error)
            return False
        node.trouble = None
        return True

    def _find_lost(self) -> None:
        existing = self._submgr.existing()
        now = self._clock()
        for node in self.nodes.values():
            active = [each for each in node.subscriptions if each.state is State.ACTIVE]
            if lost := [each for each in active if (node.name, each.instance_id) not in existing]:
                log.info("The RIC dropped a subscription to %s", node.name)
                self.counts["subscriptions_lost"] += len(lost)
                if len(lost) == len(active):
                    self._note_departure(node, now)
                for subscription in lost:
                    self._retire(subscription.start_afresh(now))
                self._tell_reader(node)

    def _renew_silent(self) -> None:
        now = self._clock()
        for node in self.nodes.values():
            for subscription in [each for each in node.subscriptions if node.needs_renewal(each, now)]:
                self.counts["subscriptions_renewed"] += 1
                subscription.renewals += 1
                self._retire(subscription.start_afresh(now + DELETION_WAIT_S))
                self._tell_reader(node)

    def _time_out(self) -> None:
        now, callback = self._clock(), f"{self._identity.host}:{self._identity.http_port}"
        for node in self.nodes.values():
            for subscription in node.subscriptions:
                if subscription.state is State.REQUESTED and now >= subscription.due_at:
                    subscription.timed_out(f"no notification came from submgr: check that it can reach {callback}")
                    self._report_failure(node, subscription)

    def _delete(self, give_up: Callable[[], bool] | None = None) -> None:
        for rest_id in sorted(self._to_delete):
            if (give_up or self._stopping)():
                return
            if self._submgr.unsubscribe(rest_id):
                self._to_delete.remove(rest_id)

    def _request(self) -> None:
        for node in self.nodes.values():
            now = self._clock()
            crashes, not_before = self._crashes.get(node.name, (0, -math.inf))
            if self._stopping() or not any(each.is_due(now) for each in node.subscriptions):
                continue
            if now < not_before:
                node.trouble = f"it went away after each of our last {crashes} requests, so the next one waits"
                continue
            # It may have come back as another build, which our old request would crash.
            if any(each.attempt or crashes for each in node.subscriptions) and not self._inspect(node):
                continue
            node.trouble = None
            for subscription in node.subscriptions:
                if subscription.is_due(now):
                    self._send(node, subscription)

    def _send(self, node: Node[R], subscription: Subscription) -> None:
        assert node.offer
        self.counts["subscription_requests"] += 1
        request = (self._identity, node.name, node.offer.function_id, subscription.action, subscription.next_attempt())
        try:
            subscription.accepted(self._submgr.subscribe(*request, subscription.rest_id), self._clock())
        except UnknownSubscription:
            subscription.rest_id = None
            if not node.may_have_crashed(self._clock()):
                self._send(node, subscription)
                return
            # submgr forgets a request when its node goes, however briefly.
            self._note_departure(node, self._clock())
            for each in node.subscriptions:
                if each.state is State.WANTED:
                    self._retire(each.start_afresh(self._clock() + DELETION_WAIT_S))
        except Unreachable:
            raise
        except PeerError as error:
            subscription.failed(str(error), self._clock())
            self._report_failure(node, subscription)

    def _report_failure(self, node: Node[R], subscription: Subscription) -> None:
        self.counts["subscription_failures"] += 1
        if subscription.failures.bit_count() == 1:  # ever more rarely
            log.warning("E2 node %s: %s", node.name, subscription.problem)

    def _note_departure(self, node: Node[R], now: float) -> None:
        """Some gNBs crash on a subscription. Asking again as soon as one is back would keep its cell off the air."""
        if not node.may_have_crashed(now):
            if any(each.attempt for each in node.subscriptions):
                self._crashes.pop(node.name, None)
            return
        crashes, _ = self._crashes.get(node.name, (0, now))
        self._crashes[node.name] = (
            crashes + 1,
            now + back_off(FIRST_WAIT_AFTER_CRASH_S, crashes, LONGEST_WAIT_AFTER_CRASH_S),
        )

    def _drop_subscriptions(self, node: Node[R]) -> None:
        for subscription in node.subscriptions:
            self._retire(subscription.rest_id)
        node.offer, node.reader, node.subscriptions = None, None, []

    def _retire(self, rest_id: str | None) -> None:
        if rest_id:
            self._to_delete.add(rest_id)

    def _tell_reader(self, node: Node[R]) -> None:
        if node.reader:
            per_ue = [each for each in node.subscriptions if each.action.per_ue]
            node.reader.ues_subscribed = all(each.state is State.ACTIVE for each in per_ue)

    def _take_over(self, node: str, offer: Offer, action: Action) -> Subscription:
        key = hashlib.sha256(repr((self._identity, node, offer.function_id, action)).encode()).hexdigest()[:16]
        return Subscription(action, key, self._earlier_ids.pop(key, None))
