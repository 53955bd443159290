"""Our side of the conversation with the A1 mediator.

Requests arrive over RMR and are answered OK only once applied. The mediator never repeats a request that was lost,
and its answer to a query leaves out deletions, so `synchronise` also compares its list with ours.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from xapp.errors import InputError
from xapp.ric.a1 import messages
from xapp.ric.a1.mediator import Listed, Mediator
from xapp.ric.a1.messages import PolicyRequest, Status
from xapp.ric.a1.policy import DEFAULT_POLICY_ID, POLICY_TYPE_ID, Policy
from xapp.ric.a1.precedence import PolicyBook
from xapp.ric.http import PeerError
from xapp.ric.rmr.message import Message, MessageType
from xapp.ric.rmr.transport import Transport

MAX_POLICIES = 1000
MAX_WAITING = 64  # messages; those dropped past it are recovered by `synchronise`
MAX_REMEMBERED_REFUSALS = 100
COUNTERS = ("applied", "deleted", "refused", "malformed", "dropped")

log = logging.getLogger(__name__)


class Enforcer(Protocol):
    book: PolicyBook

    def apply(self, policy_id: str, policy: Policy | None) -> None:
        """Put a policy in force, or with None remove it. If this raises, nothing has changed."""


class PolicyHandler:
    def __init__(self, enforcer: Enforcer, transport: Transport, mediator: Mediator, wake: Callable[[], None]) -> None:
        self._enforcer, self._transport, self._mediator, self._wake = enforcer, transport, mediator, wake
        self._waiting: deque[Message] = deque()
        self._lock = threading.Lock()
        self._handled = 0
        self._queried = False
        self._refused: dict[str, tuple[Any, str]] = {}  # by id: the body, and why
        self._mediator_problem: str | None = None
        self.counts = dict.fromkeys(COUNTERS, 0)
        transport.on(MessageType.A1_POLICY_REQ, self._receive)

    def problems(self) -> list[str]:
        refusals = [f"policy {id_[:80]!r} is not enforced: {why}" for id_, (_, why) in list(self._refused.items())]
        return [*filter(None, [self._mediator_problem]), *refusals]

    def answer_requests(self) -> None:
        if not self._queried and self._transport.has_routes:
            self._queried = self._transport.send(Message(MessageType.A1_POLICY_QUERY, messages.query()))
        while self._waiting:
            message = self._waiting.popleft()
            try:
                request = messages.read_request(message.payload)
            except InputError:
                self.counts["malformed"] += 1
                continue
            with self._lock:
                self._handled += 1
                self._respond(request.policy_id, self._carry_out(request), message)

    def synchronise(self) -> None:
        with self._lock:
            handled, known = self._handled, self._enforcer.book.policies.keys() | self._refused.keys()
        try:
            listed = self._mediator.policies(known)
        except PeerError as error:
            self._mediator_problem = f"{error}. The policies we hold stay in force"
            return
        self._mediator_problem = None
        if self._mediator.type_differs:
            self._mediator_problem = f"the mediator holds another schema as type {POLICY_TYPE_ID}: delete that type"
        with self._lock:
            if handled == self._handled:  # else the list may be older than what we hold
                self._adopt(listed)

    def _receive(self, message: Message) -> None:
        if len(self._waiting) < MAX_WAITING:
            self._waiting.append(message)
            self._wake()
        else:
            self.counts["dropped"] += 1

    def _adopt(self, listed: dict[str, Listed | None]) -> None:
        self._refused = {policy_id: refusal for policy_id, refusal in self._refused.items() if policy_id in listed}
        for policy_id in self._enforcer.book.policies.keys() - listed.keys() - {DEFAULT_POLICY_ID}:
            self._carry_out(PolicyRequest(policy_id, delete=True))
        for policy_id, entry in listed.items():
            if entry is None:
                continue
            before = self._enforcer.book
            status = self._carry_out(PolicyRequest(policy_id, delete=False, body=entry.body))
            # Each answer makes the mediator call the policy's owner, so give one only if it has news.
            if self._enforcer.book is not before or entry.enforced is (status != "OK"):
                self._respond(policy_id, status)

    def _carry_out(self, request: PolicyRequest) -> Status:
        policy_id, held = request.policy_id, self._enforcer.book.policies
        try:
            if request.delete:
                if policy_id in held and policy_id != DEFAULT_POLICY_ID:
                    self._enforcer.apply(policy_id, None)
                    self.counts["deleted"] += 1
            elif (policy := messages.read_policy(request)) != held.get(policy_id):
                if policy_id not in held and len(held) > MAX_POLICIES:
                    raise InputError(f"the limit is {MAX_POLICIES} policies")
                self._enforcer.apply(policy_id, policy)
                self.counts["applied"] += 1
        except Exception as error:
            self._refuse(request, str(error) if isinstance(error, InputError) else f"applying it failed: {error!r}")
            return "ERROR"
        self._refused.pop(policy_id, None)
        return "DELETED" if request.delete else "OK"

    def _refuse(self, request: PolicyRequest, why: str) -> None:
        if self._refused.get(request.policy_id) != (request.body, why):
            self.counts["refused"] += 1
            log.warning("Policy %r is refused: %s", request.policy_id[:80], why)
            self._refused[request.policy_id] = (request.body, why)
            if len(self._refused) > MAX_REMEMBERED_REFUSALS:
                del self._refused[next(iter(self._refused))]

    def _respond(self, policy_id: str, status: Status, request: Message | None = None) -> None:
        payload = messages.response(policy_id, "jamwatch", status)
        if request is None or not self._transport.reply(request, MessageType.A1_POLICY_RESP, payload):
            self._transport.send(Message(MessageType.A1_POLICY_RESP, payload))
