"""The Bayesian network that decides between jamming and degradation, and says why."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import resources

from xapp.errors import InputError
from xapp.explain.causes import JAMMING_THRESHOLD, jammed_link, jamming_share, leading_cause, rank_causes
from xapp.explain.definition import CAUSE, Check, parse_definition
from xapp.explain.explanation import Explanation, KpiEvidence
from xapp.explain.graph import Graph
from xapp.explain.posterior import UNOBSERVED, Posterior, Readings
from xapp.explain.readings import MEASURES, Lost
from xapp.explain.sentences import describe
from xapp.explain.symptoms import Symptoms
from xapp.explain.what_if import Variable, WhatIf, answer
from xapp.kpi import COLUMN, KPIS
from xapp.yaml_text import text_of

DEFINITION_FILE = "network.yaml"
TABLE_FILE = "network.npz"
REMEMBERED_READINGS = 4096
LEAST_CREDIT = 0.05  # the deviation credited to a KPI that held still, so that such KPIs share their node's weight


class Network:
    """Immutable, and safe to share between threads."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.definition = posterior, posterior.definition
        self._graph = Graph(posterior)
        self._readers = [(node, MEASURES[str(node.reads)].read) for node in self.definition.observed]
        self._jamming_probability = lru_cache(REMEMBERED_READINGS)(posterior.jamming_probability)

    @classmethod
    @cache
    def default(cls) -> "Network":
        folder = resources.files("xapp.explain")
        return cls.from_files({name: (folder / name).read_bytes() for name in (DEFINITION_FILE, TABLE_FILE)})

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Network":
        """Imports pgmpy only if the table is absent, or older than an edit of the priors or hidden nodes."""
        try:
            network = cls(Posterior.of(parse_definition(_text(files)), files.get(TABLE_FILE)))
            if broken := network.broken_checks():
                raise InputError(f"{broken[0]}; undo the edit, or change that check too")
        except InputError as error:
            raise InputError(f"{DEFINITION_FILE}: {error}") from None
        return network

    def to_files(self) -> dict[str, bytes]:
        return {DEFINITION_FILE: self.definition.text.encode(), TABLE_FILE: self.posterior.to_bytes()}

    def check_results(self) -> list[tuple[Check, float]]:
        """Each check of the file, with the probability of jamming that its evidence gives."""
        results = []
        for check in self.definition.checks:
            readings = self.posterior.readings_of(self.definition.state_indexes(check.given))
            results.append((check, self.posterior.jamming_probability(readings)))
        return results

    def broken_checks(self) -> list[str]:
        return [
            f"check `{check.name}` fails, with jamming at {probability:.0%}"
            for check, probability in self.check_results()
            if (probability >= JAMMING_THRESHOLD) != check.jamming
        ]

    def readings(self, symptoms: Symptoms, kind: str | None = None) -> Readings:
        if kind == "no_data":  # the KPIs are stale
            symptoms = Symptoms(spectrum=symptoms.spectrum)
        elif kind == "outage" and not symptoms.ues_lost:  # so are these, and the silence is the evidence
            heard = self.readings(Symptoms(spectrum=symptoms.spectrum))
            lost = [node.reads == "ues_lost" for node in self.definition.observed]
            return tuple(Lost.WITHOUT_WARNING if is_lost else state for is_lost, state in zip(lost, heard, strict=True))
        states = []
        for node, read in self._readers:
            value = read(symptoms, node)
            if value is None or math.isnan(value):
                states.append(UNOBSERVED)
            else:
                states.append(bisect_right(node.edges, value) if node.edges else int(value))
        return tuple(states)

    def evidence(self, symptoms: Symptoms) -> dict[str, str]:
        """The state of each node that was observed, as `what_if` takes it."""
        seen = self._seen(self.readings(symptoms))
        return {name: self.definition.nodes[name].states[state] for name, state in seen.items()}

    def jamming_probability(self, symptoms: Symptoms) -> float:
        return self._jamming_probability(self.readings(symptoms))

    def explain(self, symptoms: Symptoms, kind: str | None = None) -> Explanation:
        """`kind` is that of the cell's open incident, if it has one."""
        definition, readings = self.definition, self.readings(symptoms, kind)
        seen, marginals = self._seen(readings), self.posterior.marginals(readings)
        may_be_healthy = kind is None and bool(symptoms.changes)
        causes = rank_causes(definition, marginals[CAUSE], may_be_healthy=may_be_healthy)
        graph = self._graph.draw(causes, marginals, seen)
        weights = self.posterior.weights(readings)
        kpis = [] if kind == "no_data" else self._kpi_evidence(symptoms, weights)
        sentences = describe(definition, symptoms, kind, causes, kpis)
        return Explanation(
            jamming_probability=jamming_share(definition, causes),
            causes=causes,
            summary=sentences.summary,
            next_check=sentences.next_check,
            direction=jammed_link(definition, causes),
            chain=self._graph.chain(leading_cause(definition, causes).name, graph, weights),
            graph=graph,
            kpis=kpis,
            unobserved=[node.label for node in definition.observed if node.name not in seen],
            detectors={name: float(score) for name, score in symptoms.detectors.items() if math.isfinite(score)},
            ues_active=symptoms.ues_active,
            ues_hit=symptoms.ues_hit,
        )

    def variables(self) -> list[Variable]:
        nodes = self.definition.nodes.values()
        return [Variable(node.name, node.label, node.role, list(node.states), list(node.parents)) for node in nodes]

    def what_if(self, evidence: Mapping[str, str], interventions: Mapping[str, str]) -> WhatIf:
        """Evidence informs on a node's causes; an intervention changes only its effects. Imports pgmpy."""
        return answer(self.posterior, evidence, interventions)

    def _seen(self, readings: Readings) -> dict[str, int]:
        pairs = zip(self.definition.observed, readings, strict=True)
        return {node.name: state for node, state in pairs if state != UNOBSERVED}

    def _kpi_evidence(self, symptoms: Symptoms, node_weights: Mapping[str, float]) -> list[KpiEvidence]:
        """Each node's weight goes to its KPIs, in proportion to how far they moved. The weightiest come first."""
        changes = {
            kpi: change
            for kpi, change in symptoms.changes.items()
            if math.isfinite(change.baseline + change.value + change.deviation)
        }
        weights = dict.fromkeys(changes, 0.0)
        for name, weight in node_weights.items():
            kpis = [kpi for kpi in self.definition.nodes[name].kpis if kpi in changes]
            credits = [max(changes[kpi].deviation, LEAST_CREDIT) for kpi in kpis]
            for kpi, credit in zip(kpis, credits, strict=True):
                weights[kpi] += weight * credit / sum(credits)
        found = []
        for name, change in changes.items():
            about = KPIS[COLUMN[name]]
            numbers = map(float, (change.baseline, change.value, change.deviation, weights[name]))
            found.append(KpiEvidence(name, about.label, about.unit, *numbers))
        return sorted(found, key=lambda evidence: -abs(evidence.weight))


def _text(files: Mapping[str, bytes]) -> str:
    if DEFINITION_FILE not in files:
        raise InputError("the file is missing")
    return text_of(files[DEFINITION_FILE])
