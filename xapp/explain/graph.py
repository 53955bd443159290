"""The network as a picture: each cause drawn as a root of its own, and the chain from one of them to an effect."""

from collections.abc import Mapping, Sequence

import numpy as np

from xapp.explain.definition import CAUSE, HEALTHY, NOT_SURE, Node
from xapp.explain.explanation import Cause, GraphNode
from xapp.explain.posterior import Posterior

DRAWN_INFLUENCE = 0.2  # a cause gets an arrow to a node if it makes the normal state this much less likely
LIKELY = 0.5


class Graph:
    def __init__(self, posterior: Posterior) -> None:
        definition = posterior.definition
        self._nodes = {name: node for name, node in definition.nodes.items() if name != CAUSE}
        self._parents = {name: _drawn_parents(node, list(definition.causes)) for name, node in self._nodes.items()}
        self._children: dict[str, list[str]] = {name: [] for name in (*definition.causes, *self._nodes)}
        for name, parents in self._parents.items():
            if self._nodes[name].role != "witness":
                for parent in parents:
                    self._children[parent].append(name)
        self._typical = _typical_of_causes(posterior)

    def draw(
        self, causes: Sequence[Cause], marginals: Mapping[str, Sequence[float]], seen: Mapping[str, int]
    ) -> list[GraphNode]:
        drawn = []
        for cause in causes:
            if cause.name != HEALTHY:
                state = "present" if cause.probability >= LIKELY else "absent"
                drawn.append(GraphNode(cause.name, cause.label, "root", state, cause.probability, False, []))
        for name, node in self._nodes.items():
            shares, observed = marginals[name], name in seen
            index = seen[name] if observed else shares.index(max(shares))
            abnormal = float(index > 0) if observed else 1 - shares[0]
            parents = list(self._parents[name])
            drawn.append(GraphNode(name, node.label, node.role, node.states[index], abnormal, observed, parents))
        return drawn

    def chain(self, cause: str, drawn: Sequence[GraphNode], weights: Mapping[str, float]) -> list[str]:
        """From the cause, through the likely nodes most typical of it, to the weightiest effect that was seen."""
        if cause in (HEALTHY, NOT_SURE):
            return []
        nodes = {node.name: node for node in drawn}
        best: dict[str, tuple[bool, float, list[str]]] = {}

        def merit(option: tuple[bool, float, list[str]]) -> tuple[bool, float, float]:
            seen, support, path = option
            return seen, support, abs(weights.get(path[-1], 0.0))

        def best_from(name: str) -> tuple[bool, float, list[str]]:
            if name not in best:
                node = nodes[name]
                onward = [best_from(child) for child in self._children[name] if self._may_follow(nodes[child])]
                seen, support, path = max(onward, key=merit, default=(node.observed, 0.0, []))
                best[name] = seen, support + node.probability * self._typical[cause].get(name, 0.0), [name, *path]
            return best[name]

        return best_from(cause)[2]

    def _may_follow(self, node: GraphNode) -> bool:
        return node.probability >= LIKELY and (node.observed or not self._nodes[node.name].reads)


def _typical_of_causes(posterior: Posterior) -> dict[str, dict[str, float]]:
    """For each cause and hidden node: the probability of that cause if the node is abnormal, given equal priors."""
    definition = posterior.definition
    given_cause = np.exp(posterior.log_prior) / definition.nodes[CAUSE].rows[0, posterior.cause_in_case]
    typical: dict[str, dict[str, float]] = {cause: {} for cause in definition.causes}
    for node in definition.hidden[1:]:
        abnormal = np.bincount(posterior.cause_in_case, given_cause * (posterior.state_in_case[node.name] > 0))
        for cause, share in zip(typical, (abnormal / (abnormal.sum() or 1)).tolist(), strict=True):
            typical[cause][node.name] = share
    return typical


def _drawn_parents(node: Node, causes: Sequence[str]) -> list[str]:
    if CAUSE not in node.parents:
        return list(node.parents)
    normal = np.moveaxis(node.table[..., 0], node.parents.index(CAUSE), 0)
    influence = (normal[causes.index(HEALTHY)] - normal).reshape(len(causes), -1).max(axis=1)
    roots = [cause for cause, moved in zip(causes, influence, strict=True) if moved >= DRAWN_INFLUENCE]
    return roots + [parent for parent in node.parents if parent != CAUSE]
