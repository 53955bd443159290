"""The life of one subscription. No I/O and no clock.

submgr tells us only whether a request succeeded. It removes a subscription without a word when the node disconnects,
resets or asks for it, and its notification may be lost or overtake its answer. So each state has a way out by timer:

    state       event                              next state
    WANTED      due, and submgr accepts            REQUESTED
    WANTED      due, and submgr does not           WANTED, a few seconds later
    REQUESTED   notified of success                ACTIVE
    REQUESTED   notified of failure                WANTED, after a back-off that is long only if the node refused
    REQUESTED   no notification in time            WANTED at once, under the same ID, which brings a new notification
    ACTIVE      missing from submgr's list         WANTED at once
    ACTIVE      silent although it should report   deleted, then WANTED; each renewal waits longer than the last
"""

import math
from dataclasses import dataclass
from enum import StrEnum

from xapp.e2.actions import Action
from xapp.ric.submgr import EVENT_IDS, Outcome

NOTIFICATION_WAIT_S = 6.0  # submgr gives the node two tries of 2 s
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 4.0
LONGEST_WAIT_AFTER_REFUSAL_S = 60.0
DELETION_WAIT_S = 0.5  # submgr deletes in the background, and would merge a new request into the dying subscription
SILENT_PERIODS = 3
SHORTEST_SILENCE_S = 4.0
LONGEST_SILENCE_AFTER_REPORTS_S = 8.0
LONGEST_DOUBTFUL_SILENCE_S = 300.0


class State(StrEnum):
    WANTED = "wanted"
    REQUESTED = "requested"
    ACTIVE = "active"


def back_off(first_s: float, failures: int, longest_s: float) -> float:
    return float(min(first_s * 2 ** min(failures, 32), max(longest_s, first_s)))


@dataclass
class Subscription:
    action: Action
    key: str  # the same in every run that would send the same request
    rest_id: str | None = None
    state: State = State.WANTED
    instance_id: int | None = None
    attempt: int = 0
    due_at: float = -math.inf  # of the next request, or of the notification
    requested_at: float = -math.inf
    active_since: float = -math.inf
    heard_at: float | None = None  # None: it has never reported
    failures: int = 0
    renewals: int = 0
    refused: bool = False
    problem: str | None = None

    def is_due(self, now: float) -> bool:
        return self.state is State.WANTED and now >= self.due_at

    def next_attempt(self) -> int:
        self.attempt = self.attempt % (EVENT_IDS - 1) + 1
        return self.attempt

    def accepted(self, rest_id: str, now: float) -> None:
        self.state, self.rest_id, self.refused = State.REQUESTED, rest_id, False
        self.requested_at, self.due_at = now, now + NOTIFICATION_WAIT_S

    def failed(self, problem: str, now: float, *, refused: bool = False) -> None:
        wait_s = back_off(FIRST_RETRY_S, self.failures, LONGEST_WAIT_AFTER_REFUSAL_S if refused else LONGEST_RETRY_S)
        self.state, self.due_at, self.problem, self.refused = State.WANTED, now + wait_s, problem, refused
        self.failures += 1

    def timed_out(self, problem: str) -> None:
        self.state, self.problem = State.WANTED, problem
        self.failures += 1

    def notified(self, outcome: Outcome, now: float) -> None:
        if outcome.error:
            headline = "the node rejected the subscription" if outcome.refused else "the subscription failed"
            self.failed(f"{headline}: {outcome.error}", now, refused=outcome.refused)
        else:
            self.state, self.instance_id, self.active_since = State.ACTIVE, outcome.instance_id, now
            self.failures, self.problem = 0, None

    def start_afresh(self, due_at: float) -> str | None:
        """Give up the present subscription, and hand over its ID for deletion."""
        rest_id, self.rest_id = self.rest_id, None
        self.state, self.instance_id, self.due_at = State.WANTED, None, due_at
        return rest_id

    def heard(self, now: float) -> None:
        self.heard_at, self.renewals = now, 0

    def is_silent(self, now: float) -> bool:
        return self.state is State.ACTIVE and self._silent_s(now) > self._usual_silence_s

    def needs_renewal(self, now: float, *, must_report: bool) -> bool:
        """A per-UE subscription is also silent when the cell is empty; `must_report` says that it is not that."""
        is_surely_broken = must_report and self.heard_at is not None
        longest_s = LONGEST_SILENCE_AFTER_REPORTS_S if is_surely_broken else LONGEST_DOUBTFUL_SILENCE_S
        patience_s = back_off(self._usual_silence_s, self.renewals, longest_s)
        return self.state is State.ACTIVE and self._silent_s(now) > patience_s

    @property
    def _usual_silence_s(self) -> float:
        return max(SILENT_PERIODS * self.action.period_ms / 1000, SHORTEST_SILENCE_S)

    def _silent_s(self, now: float) -> float:
        return now - max(self.active_since, -math.inf if self.heard_at is None else self.heard_at)
