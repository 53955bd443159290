"""Exact inference with pgmpy. It takes seconds to import, so import this module only inside the call that needs it."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from xapp.explain.definition import Definition, Node

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # pgmpy warns about its own deprecated modules
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork


def hidden_joint(definition: Definition) -> NDArray[np.float64]:
    """P(cause and every hidden node), with one axis for each of `definition.hidden`."""
    names = [node.name for node in definition.hidden]
    joint = inference(definition.hidden, {}).query(names, joint=True, show_progress=False)
    return np.transpose(joint.values, [joint.variables.index(name) for name in names])


def marginals(
    definition: Definition, evidence: Mapping[str, int], interventions: Mapping[str, int]
) -> dict[str, NDArray[np.float64]]:
    """Each node's distribution, given states that were seen and states that were forced."""
    solver = inference(definition.nodes.values(), interventions)
    found = {}
    for name, node in definition.nodes.items():
        if name in evidence:
            found[name] = np.eye(len(node.states))[evidence[name]]
        else:
            found[name] = solver.query([name], dict(evidence), show_progress=False).values
    return found


def inference(nodes: Iterable[Node], interventions: Mapping[str, int]) -> VariableElimination:
    model, tables = DiscreteBayesianNetwork(), []
    for node in nodes:
        count, parents, table = len(node.states), list(node.parents), node.table
        if node.name in interventions:  # forcing a state cuts the node off from its causes
            parents, table = [], np.eye(count)[interventions[node.name]]
        model.add_node(node.name)
        model.add_edges_from([(parent, node.name) for parent in parents])
        tables.append(TabularCPD(node.name, count, table.reshape(-1, count).T, parents, table.shape[:-1]))
    model.add_cpds(*tables)
    return VariableElimination(model)
