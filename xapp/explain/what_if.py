"""Questions put to the network by hand: given this evidence, or if this were forced, what follows?"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from xapp.errors import InputError
from xapp.explain.causes import jamming_share, rank_causes
from xapp.explain.definition import CAUSE, Definition
from xapp.explain.explanation import Cause
from xapp.explain.posterior import Posterior


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    label: str
    role: str
    states: list[str]
    parents: list[str]


@dataclass(frozen=True, slots=True)
class WhatIf:
    jamming_probability: float
    causes: list[Cause]  # likeliest first
    nodes: dict[str, dict[str, float]]  # the probability of each state of each node


def answer(posterior: Posterior, evidence: Mapping[str, str], interventions: Mapping[str, str]) -> WhatIf:
    definition = posterior.definition
    seen, forced = definition.state_indexes(evidence), definition.state_indexes(interventions)
    if both := sorted(seen.keys() & forced.keys()):
        raise InputError(f"{both[0]} is given both as evidence and as an intervention; choose one")
    _require_possible(definition, seen, forced)

    from xapp.explain.queries import marginals

    found = {name: row.tolist() for name, row in marginals(definition, seen, forced).items()}
    nodes = {name: dict(zip(definition.nodes[name].states, row, strict=True)) for name, row in found.items()}
    causes = rank_causes(definition, found[CAUSE])
    return WhatIf(jamming_share(definition, causes), causes, nodes)


def _require_possible(definition: Definition, seen: Mapping[str, int], forced: Mapping[str, int]) -> None:
    """pgmpy does not always notice a contradiction, as it prunes nodes. Only hidden nodes can be in one."""
    shape = [len(node.states) for node in definition.hidden]
    states = dict(zip((node.name for node in definition.hidden), np.indices(shape), strict=True))
    possible = np.ones(shape, bool)
    for node in definition.hidden:
        if node.name in forced:
            possible &= states[node.name] == forced[node.name]
        else:
            possible &= node.table[tuple(states[name] for name in (*node.parents, node.name))] > 0
        if node.name in seen:
            possible &= states[node.name] == seen[node.name]
    if not possible.any():
        raise InputError("the network holds these states to be impossible together")
