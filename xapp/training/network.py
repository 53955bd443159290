"""Refining the Bayesian network from labelled symptoms, and measuring what it adds to a detector.

The hidden nodes have no labels, so this is expectation maximisation. The file's numbers count as earlier
examples, and cases that share a row in the file still share it afterwards, so the result stays readable.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from xapp.explain.causes import JAMMING_THRESHOLD
from xapp.explain.definition import CAUSE, Definition, Node, parse_definition, require_known
from xapp.explain.document import Location, with_numbers
from xapp.explain.network import Network
from xapp.explain.posterior import UNOBSERVED, Posterior, Readings
from xapp.explain.symptoms import Symptoms

JAMMING, NOT_JAMMING = "jamming", "not_jamming"
PRIOR_WEIGHTS = (20, 80, 320, 1280)  # examples that a row of the file is worth; raised until its checks hold
MOST_WEIGHT_PER_LABEL = 300  # a long recording repeats a few incidents, so more rows are not more knowledge
LEAST_PROBABILITY = 0.002  # no training set is large enough to prove anything rarer
ROUNDS = 15
DETECTOR_ALARM = 0.5

Rows = dict[str, NDArray[np.float64]]


def refine(network: Network, examples: Iterable[tuple[Symptoms, str]]) -> Network:
    """Fit the tables that are not `fixed`. A label is a cause's name, or else JAMMING or NOT_JAMMING.

    Only the jammers' priors move, and only against each other: a test campaign does not show how often a site
    is jammed. If no refinement keeps the file's checks true, the network comes back unchanged.
    """
    counts = Counter((network.readings(symptoms), label) for symptoms, label in examples)
    for _, label in counts:
        require_known(label, [*network.definition.causes, JAMMING, NOT_JAMMING], "cause")
    if not counts:
        return network
    for prior_weight in PRIOR_WEIGHTS:
        rows = _fit(network.posterior, _capped(counts), prior_weight)
        text = with_numbers(network.definition.text, _numbers(network.definition, rows))
        refined = Network(Posterior.of(parse_definition(text)))
        if not refined.broken_checks():
            return refined
    return network


def _capped(counts: Counter[tuple[Readings, str]]) -> dict[tuple[Readings, str], float]:
    totals: Counter[str] = Counter()
    for (_, label), count in counts.items():
        totals[label] += count
    return {key: count * min(1, MOST_WEIGHT_PER_LABEL / totals[key[1]]) for key, count in counts.items()}


def _fit(start: Posterior, examples: dict[tuple[Readings, str], float], prior_weight: float) -> Rows:
    definition = start.definition
    readings = np.array([readings for readings, _ in examples])
    seen = {
        node.name: np.eye(len(node.states))[states] * (states != UNOBSERVED)[:, None]
        for node, states in zip(definition.observed, readings.T, strict=True)
    }
    labels = {label: _cases_of(start, label) for _, label in examples}
    allowed = np.array([labels[label] for _, label in examples])
    example_weights = np.array(list(examples.values()))[:, None]
    free = [node for node in definition.nodes.values() if not node.fixed]
    rows = {name: node.rows for name, node in definition.nodes.items()}
    for _ in range(ROUNDS):
        expected = _case_probabilities(start, rows, seen, allowed) * example_weights
        for node in free:
            rows[node.name] = _updated(node, _row_counts(start, node, expected, seen), prior_weight)
    cause_counts = np.bincount(start.cause_in_case, expected.sum(axis=0), len(definition.causes)).astype(float)
    fitted = {node.name: rows[node.name] for node in free}
    return fitted | {CAUSE: _updated_priors(definition, cause_counts, prior_weight)}


def _cases_of(posterior: Posterior, label: str) -> NDArray[np.bool_]:
    causes = posterior.definition.causes
    if label in causes:
        return posterior.cause_in_case == list(causes).index(label)
    return posterior.is_jamming == (label == JAMMING)


def _case_probabilities(start: Posterior, rows: Rows, seen: Rows, allowed: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Examples x cases, under the tables as they stand."""
    log_weights = np.where(allowed, 0.0, -np.inf)
    for node in start.definition.hidden:
        log_weights += np.log(rows[node.name][start.row_in_case(node), start.state_in_case[node.name]])
    observed = start.definition.observed
    likelihood = np.concatenate([rows[node.name][start.row_in_case(node)].T for node in observed])
    log_weights += np.hstack([seen[node.name] for node in observed]) @ np.log(likelihood)
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _row_counts(start: Posterior, node: Node, expected: NDArray[np.float64], seen: Rows) -> NDArray[np.float64]:
    if node.reads:
        per_case = expected.T @ seen[node.name]
    else:
        per_case = expected.sum(axis=0)[:, None] * np.eye(len(node.states))[start.state_in_case[node.name]]
    counts = np.zeros_like(node.rows)
    np.add.at(counts, start.row_in_case(node), per_case)
    return counts


def _updated(node: Node, counts: NDArray[np.float64], prior_weight: float) -> NDArray[np.float64]:
    rows = counts + prior_weight * node.rows
    rows = np.maximum(rows / rows.sum(axis=1, keepdims=True), np.minimum(node.rows, LEAST_PROBABILITY))
    return rows / rows.sum(axis=1, keepdims=True)


def _updated_priors(definition: Definition, counts: NDArray[np.float64], prior_weight: float) -> NDArray[np.float64]:
    """The file always keeps half the say, so that a kind of jammer that was never tried stays possible."""
    priors = definition.nodes[CAUSE].rows[0].copy()
    jams = np.array([bool(cause.jams) for cause in definition.causes.values()])
    total = priors[jams].sum()
    shares = counts[jams] + max(prior_weight, counts[jams].sum()) * priors[jams] / total
    priors[jams] = total * shares / shares.sum()
    return priors


def _numbers(definition: Definition, rows: Rows) -> dict[Location, float | Sequence[float]]:
    numbers: dict[Location, float | Sequence[float]] = {}
    for name, fitted in rows.items():
        if name == CAUSE:
            locations = [("causes", cause, "prior") for cause in definition.causes]
            numbers.update(zip(locations, fitted.tolist(), strict=True))
        else:
            tables = [("nodes", name, "table", row) for row in definition.nodes[name].row_names]
            numbers.update(zip(tables, fitted.tolist(), strict=True))
    return numbers


@dataclass(frozen=True, slots=True)
class PrecisionGain:
    """A precision is None where nothing was flagged, and a recall where nothing was jammed."""

    count: int
    detector_precision: float | None
    detector_recall: float | None
    network_precision: float | None
    network_recall: float | None


def precision_gain(
    network: Network, examples: Iterable[tuple[Symptoms, bool]], detector: str = "lstm"
) -> PrecisionGain:
    """The detector's alarms against the network's verdict, with that detector as the network's only witness.

    Examples on which the detector abstained are left out.
    """
    outcomes = []
    for symptoms, jammed in examples:
        if (score := symptoms.detectors.get(detector)) is not None:
            probability = network.jamming_probability(replace(symptoms, detectors={detector: score}, spectrum=None))
            outcomes.append((jammed, score >= DETECTOR_ALARM, probability >= JAMMING_THRESHOLD))
    truth, alone, fused = np.array(outcomes, bool).reshape(-1, 3).T
    return PrecisionGain(
        len(outcomes), _mean(truth[alone]), _mean(alone[truth]), _mean(truth[fused]), _mean(fused[truth])
    )


def _mean(flags: NDArray[np.bool_]) -> float | None:
    return float(flags.mean()) if len(flags) else None
