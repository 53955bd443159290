"""Where and when a policy was in force, replayed from the history of all policies."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from xapp.ric.a1.history import Revision, Watch
from xapp.ric.a1.policy import DEFAULT_POLICY_ID, Policy
from xapp.ric.a1.precedence import Joined, PolicyBook, terms_of
from xapp.ric.a1.spans import Span, Spans


class Stretch(NamedTuple):
    """A time in which neither the policy nor its reach changed."""

    start: float
    end: float
    body: dict[str, Any]
    cells: list[str]
    overridden: dict[tuple[str, str], list[str]]  # by term and the policy that won it


@dataclass
class Coverage:
    stretches: list[Stretch] = field(default_factory=list)
    # For each cell, the spans in which it was covered, by the weekly budget that it had then.
    cells: dict[str, dict[float, Spans]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))


def coverage_of(
    policy_id: str, revisions: Sequence[Revision], watches: Mapping[str, Watch], joined: Joined, period: Span
) -> Coverage:
    start, end = period
    relevant = [(it, Policy.model_validate(it.body)) for it in revisions if _overlap(it, period)]
    changes = {edge for it, _ in relevant for edge in (it.since, it.until) if edge and start < edge < end}
    coverage = Coverage()
    for span in pairwise(sorted(changes | {start, end})):
        policies = {it.policy_id: policy for it, policy in relevant if _overlap(it, span)}
        if policy_id in policies and DEFAULT_POLICY_ID in policies:
            _add(coverage, policy_id, PolicyBook(policies, joined), watches, span)
    return coverage


def _add(coverage: Coverage, policy_id: str, book: PolicyBook, watches: Mapping[str, Watch], span: Span) -> None:
    policy = book.policies[policy_id]
    nodes = {cell: watch.node for cell, watch in watches.items() if _overlap(watch, span)}
    named = set(policy.scope.cells or ())  # asked for by name, so covered, and blind, even if they never report
    budgets = book.budgets(nodes)
    own_terms = terms_of(policy)
    cells, overridden = [], defaultdict(list)
    for cell in sorted(nodes.keys() | named):
        rules = book.rules(cell, nodes.get(cell))
        if policy_id not in rules.policies:
            continue
        cells.append(cell)
        for term in own_terms:
            if (winner := rules.terms[term].policy) != policy_id:
                overridden[term, winner].append(cell)
        covered = span if cell in named else _overlap(watches[cell], span)
        assert covered
        coverage.cells[cell][budgets.get(cell, 0.0)].append(covered)
    stretch = Stretch(*span, policy.body(), cells, overridden)
    last = coverage.stretches[-1] if coverage.stretches else None
    if last and last.end == stretch.start and last[2:] == stretch[2:]:
        coverage.stretches[-1] = last._replace(end=stretch.end)
    else:
        coverage.stretches.append(stretch)


def _overlap(life: Revision | Watch, span: Span) -> Span | None:
    start, end = max(life.since, span[0]), span[1] if life.until is None else min(life.until, span[1])
    return (start, end) if start < end else None
