"""A connected E2 node and its subscriptions."""

import math
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Protocol, TypeVar

from xapp.e2.actions import Action
from xapp.ric.discovery import Offer
from xapp.ric.subscription import State, Subscription

NodeState = Literal["unusable", "subscribing", "never_reported", "stopped", "reporting"]
CRASH_WINDOW_S = 10.0


class Reader(Protocol):
    """Whoever reads a node's indications. It says what to subscribe to, and sees when the UEs' stream is broken."""

    actions: tuple[Action, ...]
    ues_subscribed: bool
    ues_unreported: bool


R = TypeVar("R", bound=Reader)


@dataclass
class Node(Generic[R]):
    name: str
    offer: Offer | None = None
    reader: R | None = None
    subscriptions: list[Subscription] = field(default_factory=list)
    inspect_at: float = -math.inf  # while it has no subscriptions
    trouble: str | None = None

    def subscription_of(self, instance_id: int) -> Subscription | None:
        for subscription in self.subscriptions:
            if subscription.instance_id == instance_id:
                return subscription
        return None

    def unconfirmed(self) -> list[Action]:
        return [each.action for each in self.subscriptions if each.attempt and each.state is not State.ACTIVE]

    def needs_renewal(self, subscription: Subscription, now: float) -> bool:
        if not subscription.action.per_ue:
            return subscription.needs_renewal(now, must_report=True)
        heartbeats = [each for each in self.subscriptions if not each.action.per_ue]
        if self.reader and self.reader.ues_unreported:
            return subscription.needs_renewal(now, must_report=True)
        if any(each.heard_at is not None and not each.renewals and not each.is_silent(now) for each in heartbeats):
            return False  # the node says that the cell is empty
        return subscription.needs_renewal(now, must_report=False)

    def may_have_crashed(self, now: float) -> bool:
        """Whether, if the node has just gone, one of our requests could be the cause."""
        return any(
            now - each.requested_at < CRASH_WINDOW_S + each.action.period_ms / 1000
            and not each.refused
            and (each.heard_at is None or each.heard_at < each.requested_at)
            for each in self.subscriptions
        )

    def state(self, now: float) -> NodeState:
        if not self.subscriptions:
            return "unusable"
        if any(each.state is not State.ACTIVE for each in self.subscriptions):
            return "subscribing"
        heard = [each for each in self.subscriptions if each.heard_at is not None]
        if not heard:
            return "never_reported"
        return "stopped" if all(each.renewals or each.is_silent(now) for each in heard) else "reporting"

    def problem(self, now: float) -> str | None:
        problems = [self.trouble, *(each.problem for each in self.subscriptions)]
        if self.subscriptions and all(each.renewals or each.is_silent(now) for each in self.subscriptions):
            has_reported = any(each.heard_at is not None for each in self.subscriptions)
            has_heartbeat = not all(each.action.per_ue for each in self.subscriptions)
            causes = "check its E2 metrics and the RMR route" if has_heartbeat else "it may have no UE in ric.slices"
            problems.append(f"{'its reports have stopped' if has_reported else 'it has never reported'}: {causes}")
        return next(filter(None, problems), None)

    def describe_subscriptions(self) -> list[dict[str, Any]]:
        return [
            {
                "scope": "ue" if each.action.per_ue else "cell",
                "state": each.state.value,
                "instance_id": each.instance_id,
                "period_ms": each.action.period_ms,
                "measurements": each.action.names,
            }
            for each in self.subscriptions
        ]
