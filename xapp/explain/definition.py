"""What a network file means: its causes, nodes and tables, checked so that a bad edit names its own place."""

import difflib
import graphlib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from xapp.errors import InputError
from xapp.explain.readings import MEASURES
from xapp.kpi import KPI_NAMES
from xapp.yaml_text import parse_yaml

FORMAT = "1"
CAUSE = "cause"
HEALTHY = "healthy"
NOT_SURE = "not_sure"
ANY, OTHERWISE = "any", "otherwise"
SUM_TOLERANCE = 0.005  # rows are written to a few digits, and scaled to 1 exactly when read
MAX_HIDDEN_CASES = 100_000
MAX_NODES = 64
MAX_OBSERVED_STATES = 256
LEAST_LIKELIHOOD = 1e-6

Probability = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]
Text = Annotated[str, Field(min_length=1)]
Role = Literal["root", "direct", "effect", "witness"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class CauseEntry(_Section):
    label: Text
    prior: Annotated[float, Field(gt=0, lt=1)]
    next_check: Text
    jams: Literal["uplink", "downlink", "both"] | None = None


class NodeEntry(_Section):
    label: Text
    role: Literal["direct", "effect", "witness"]
    states: list[Name] = Field(min_length=2)
    parents: list[str] = Field(min_length=1)
    table: dict[str, list[Probability]]
    fixed: bool = False
    reads: str | None = None
    kpis: list[str] = []
    edges: list[float] = []


class Check(_Section):
    name: Text
    given: dict[str, str]
    jamming: bool


class _File(_Section):
    format: str
    causes: dict[Name, CauseEntry]
    nodes: dict[Name, NodeEntry] = Field(min_length=1, max_length=MAX_NODES)
    checks: list[Check] = []


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    label: str
    role: Role
    states: tuple[str, ...]
    parents: tuple[str, ...]
    row_names: tuple[str, ...]  # as the file has them
    rows: NDArray[np.float64]  # row_names x states
    row_of: NDArray[np.intp]  # one axis per parent: the row that serves each case
    fixed: bool = True
    reads: str | None = None  # None for a hidden node
    kpis: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()

    @property
    def table(self) -> NDArray[np.float64]:
        """P(state | parents), with one axis per parent and then the states."""
        return self.rows[self.row_of]

    def state_index(self, state: str) -> int:
        require_known(state, self.states, f"state of {self.name}")
        return self.states.index(state)


@dataclass(frozen=True, eq=False)
class Definition:
    text: str
    causes: dict[str, CauseEntry]
    nodes: dict[str, Node]  # `cause` first
    hidden: tuple[Node, ...]  # `cause` first
    observed: tuple[Node, ...]
    checks: tuple[Check, ...]

    def state_indexes(self, states: Mapping[str, str]) -> dict[str, int]:
        for name in states:
            require_known(name, self.nodes, "node")
        return {name: self.nodes[name].state_index(state) for name, state in states.items()}


def require_known(name: str, known: Collection[str], what: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name[:80], known, n=1)
        hint = f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(known)}"
        raise InputError(f"{name[:80]!r} is not a {what}; {hint}")


def parse_definition(text: str) -> Definition:
    file = _validated(text)
    states = {CAUSE: list(file.causes)} | {name: entry.states for name, entry in file.nodes.items()}
    nodes = {CAUSE: _cause_node(file)}
    _check_size(file)
    for name, entry in file.nodes.items():
        with _at(f"nodes.{name}"):
            _check_links(entry, file.nodes)
            _check_reading(entry)
            nodes[name] = _node(name, entry, states)
    _check_no_cycle(nodes)
    hidden = tuple(node for node in nodes.values() if not node.reads)
    observed = tuple(node for node in nodes.values() if node.reads)
    definition = Definition(text, file.causes, nodes, hidden, observed, tuple(file.checks))
    for check in file.checks:
        with _at(f"check `{check.name}`"):
            for name in definition.state_indexes(check.given):
                if not nodes[name].reads:
                    raise InputError(f"{name} is never observed")
    return definition


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _validated(text: str) -> _File:
    document = parse_yaml(text)
    if not isinstance(document, dict):
        raise InputError("expected the sections `format`, `causes` and `nodes`")
    if document.get("format") != FORMAT:
        raise InputError(f"`format` is {document.get('format', 'missing')}, and this version reads format {FORMAT}")
    try:
        return _File.model_validate(document)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:3]]
        raise InputError("; ".join(problems).replace("Extra inputs are not permitted", "unknown key")) from None


def _cause_node(file: _File) -> Node:
    for name in (HEALTHY, NOT_SURE):
        if name not in file.causes or file.causes[name].jams:
            raise InputError(f"causes: `{name}` must be there, without `jams`")
    if not any(cause.jams for cause in file.causes.values()):
        raise InputError("causes: none has `jams`, so nothing could ever be called jamming")
    if clash := sorted(file.nodes.keys() & {CAUSE, *file.causes}):
        raise InputError(f"nodes.{clash[0]}: that name belongs to the causes")
    priors = _distribution([cause.prior for cause in file.causes.values()], "causes: the priors")
    return Node(CAUSE, "Root cause", "root", tuple(file.causes), (), ("prior",), priors[None], np.zeros((), np.intp))


def _check_size(file: _File) -> None:
    cases = len(file.causes) * math.prod(len(entry.states) for entry in file.nodes.values() if not entry.reads)
    if cases > MAX_HIDDEN_CASES:
        raise InputError(f"nodes: the hidden ones have {cases:,} joint cases, and the limit is {MAX_HIDDEN_CASES:,}")
    states = sum(len(entry.states) for entry in file.nodes.values() if entry.reads)
    if not 0 < states <= MAX_OBSERVED_STATES:
        raise InputError(f"nodes: those with `reads` have {states} states; 2 to {MAX_OBSERVED_STATES} are allowed")


def _check_links(entry: NodeEntry, entries: Mapping[str, NodeEntry]) -> None:
    for what, names in (("states", entry.states), ("parents", entry.parents)):
        if len(set(names)) < len(names):
            raise InputError(f"`{what}` names one twice")
    if {ANY, OTHERWISE} & set(entry.states):
        raise InputError(f"`{ANY}` and `{OTHERWISE}` cannot name a state")
    for parent in entry.parents:
        require_known(parent, [CAUSE, *entries], "node")
        if parent != CAUSE and entries[parent].reads:
            raise InputError(f"its parent {parent} reads a measurement; give both a hidden parent instead")


def _check_reading(entry: NodeEntry) -> None:
    if entry.reads is None:
        if entry.kpis or entry.edges:
            raise InputError("`kpis` and `edges` need `reads`")
        return
    require_known(entry.reads, MEASURES, "measure")
    for kpi in entry.kpis:
        require_known(kpi, KPI_NAMES, "KPI")
    measure = MEASURES[entry.reads]
    if measure.needs_kpis and not entry.kpis:
        raise InputError(f"`reads: {entry.reads}` needs `kpis`")
    if measure.state_count:
        if entry.edges or len(entry.states) != measure.state_count:
            raise InputError(f"`reads: {entry.reads}` takes {measure.state_count} states and no `edges`")
    elif len(entry.edges) != len(entry.states) - 1 or any(low >= high for low, high in pairwise(entry.edges)):
        raise InputError(f"{len(entry.states)} states need {len(entry.states) - 1} `edges`, in rising order")


def _node(name: str, entry: NodeEntry, states: Mapping[str, Sequence[str]]) -> Node:
    row_of = np.full([len(states[parent]) for parent in entry.parents], -1, np.intp)
    rows: list[NDArray[np.float64]] = []
    for row_name, row in entry.table.items():
        if len(row) != len(entry.states):
            raise InputError(f"row `{row_name}` has {len(row)} probabilities for {len(entry.states)} states")
        if entry.reads and min(row) < LEAST_LIKELIHOOD:
            raise InputError(f"row `{row_name}` lets one reading rule a cause out; use {LEAST_LIKELIHOOD:f} or more")
        cases = row_of[_cases(row_name, entry.parents, states)]
        if not (cases < 0).any() and row_name != OTHERWISE:
            raise InputError(f"row `{row_name}` is never used, because the rows above it match first")
        cases[cases < 0] = len(rows)
        rows.append(_distribution(row, f"the probabilities of row `{row_name}`"))
    if (row_of < 0).any():
        case = ", ".join(states[parent][i] for parent, i in zip(entry.parents, np.argwhere(row_of < 0)[0], strict=True))
        raise InputError(f"the table has no row for `{case}`; add one, or `{OTHERWISE}`")
    return Node(
        name,
        entry.label,
        entry.role,
        tuple(entry.states),
        tuple(entry.parents),
        tuple(entry.table),
        np.array(rows),
        row_of,
        entry.fixed,
        entry.reads,
        tuple(entry.kpis),
        tuple(entry.edges),
    )


def _cases(row_name: str, parents: Sequence[str], states: Mapping[str, Sequence[str]]) -> tuple[slice, ...]:
    words = [ANY] * len(parents) if row_name == OTHERWISE else [word.strip() for word in row_name.split(",")]
    if len(words) != len(parents):
        raise InputError(f"row `{row_name}` must name one state for each of {', '.join(parents)}")
    cases = []
    for parent, word in zip(parents, words, strict=True):
        if word == ANY:
            cases.append(slice(None))
        else:
            require_known(word, states[parent], f"state of {parent}")
            index = states[parent].index(word)
            cases.append(slice(index, index + 1))
    return tuple(cases)


def _distribution(row: Sequence[float], what: str) -> NDArray[np.float64]:
    total = math.fsum(row)
    if abs(total - 1) > SUM_TOLERANCE:
        raise InputError(f"{what} add up to {total:.4g}, not 1")
    return np.array(row) / total


def _check_no_cycle(nodes: Mapping[str, Node]) -> None:
    try:
        graphlib.TopologicalSorter({name: node.parents for name, node in nodes.items()}).prepare()
    except graphlib.CycleError as error:
        raise InputError(f"nodes: these form a loop: {' -> '.join(error.args[1])}") from None
