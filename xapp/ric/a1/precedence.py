"""Which policy governs a cell.

Policies are ranked by higher `priority`, then by the narrower match (the cell's own name, its node's, every cell),
then by id in alphabetical order. The default policy is always last. Each term comes from the first policy that sets
it, so a policy that only adds a maintenance window leaves the site's budget alone. Windows add up.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from xapp.detect.incident import Kind
from xapp.ric.a1.policy import DEFAULT_POLICY_ID, LEAST_BUDGET, Policy, Severities, Severity, Terms

BY_CELL, BY_NODE, EVERYWHERE = range(3)
BUDGET = "budget"  # the two budget fields are one term
STANDARD_SEVERITIES = Severities(jamming="CRITICAL", outage="MAJOR", no_data="MINOR", degradation="NONE")

Cells = Mapping[str, str | None]  # each cell's node, where known
Joined = Mapping[str, Collection[str]]  # for a cell that the settings join, all its nodes and feeds


class Setting(NamedTuple):
    value: Any
    policy: str


@dataclass(frozen=True, slots=True)
class Rules:
    """The terms in force for one cell, and the policy from which each comes."""

    policies: dict[str, Policy]  # those that cover the cell, the strongest first
    terms: dict[str, Setting]

    @property
    def min_duration(self) -> Setting:
        return self.terms["min_duration_s"]

    @property
    def learning_frozen(self) -> bool:
        return self.terms["freeze_learning"].value

    def severity(self, kind: Kind) -> tuple[Severity, str]:
        return self.terms[f"severity.{kind}"]

    def maintenance(self, now: float) -> str | None:
        """The policy whose window is open, if any."""
        for policy_id, policy in self.policies.items():
            if any(window.covers(now) for window in policy.maintenance_windows):
                return policy_id
        return None


def default_policy(terms: Terms, false_alarms_per_week: float) -> Policy:
    """The settings' terms, completed so that every term has a value."""
    body: dict[str, Any] = {"min_duration_s": 0, "freeze_learning": False} | terms.body()
    if BUDGET not in terms_of(terms):
        body["false_alarms_per_week"] = false_alarms_per_week
    body["severity"] = STANDARD_SEVERITIES.model_dump() | body.get("severity", {})
    return Policy.model_validate(body)


def terms_of(policy: Terms) -> dict[str, Any]:
    """The terms that a policy sets and another could override."""
    budget = (policy.false_alarms_per_week, policy.site_false_alarms_per_week)
    terms = {
        BUDGET: budget if any(budget) else None,
        "min_duration_s": policy.min_duration_s,
        "freeze_learning": policy.freeze_learning,
        **{f"severity.{kind}": severity for kind, severity in policy.severity},
    }
    return {name: value for name, value in terms.items() if value is not None}


class PolicyBook:
    """The policies in force at one time, the default among them. It never changes."""

    def __init__(self, policies: Mapping[str, Policy], joined: Joined | None = None) -> None:
        self.policies, self.joined = dict(policies), joined or {}
        self._everywhere: list[str] = []
        self._by_cell: dict[str, list[str]] = {}
        self._by_node: dict[str | None, list[str]] = {}
        self._rules: dict[tuple[str, ...], Rules] = {}
        for policy_id, policy in self.policies.items():
            if not (policy.scope.cells or policy.scope.nodes):
                self._everywhere.append(policy_id)
            for cell in policy.scope.cells or ():
                self._by_cell.setdefault(cell, []).append(policy_id)
            for node in policy.scope.nodes or ():
                self._by_node.setdefault(node, []).append(policy_id)

    def rules(self, cell: str, node: str | None = None) -> Rules:
        match = dict.fromkeys(self._everywhere, EVERYWHERE)
        for source in (node, *self.joined.get(cell, ())):  # a policy must not come and go with the one that speaks
            match |= dict.fromkeys(self._by_node.get(source, ()), BY_NODE)
        match |= dict.fromkeys(self._by_cell.get(cell, ()), BY_CELL)
        ranked = tuple(
            sorted(match, key=lambda id_: (id_ == DEFAULT_POLICY_ID, -self.policies[id_].priority, match[id_], id_))
        )
        if ranked not in self._rules:
            terms = {
                name: Setting(value, policy_id)
                for policy_id in reversed(ranked)
                for name, value in terms_of(self.policies[policy_id]).items()
            }
            self._rules[ranked] = Rules({policy_id: self.policies[policy_id] for policy_id in ranked}, terms)
        return self._rules[ranked]

    def budgets(self, cells: Cells) -> dict[str, float]:
        """False alarms a week for each cell: its own budget or its share of a site's, whichever is lower."""
        settings = {cell: self.rules(cell, node).terms[BUDGET] for cell, node in cells.items()}
        sharing = Counter(setting.policy for setting in settings.values())
        budgets = {}
        for cell, ((own, site), policy_id) in settings.items():
            share = site and site / sharing[policy_id]
            budgets[cell] = max(min(filter(None, (own, share))), LEAST_BUDGET)
        return budgets
