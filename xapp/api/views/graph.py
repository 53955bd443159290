"""The causal graph laid out in columns, from root causes on the left to what was observed on the right."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from statistics import fmean

from xapp.api.views import words
from xapp.explain.explanation import Explanation, GraphNode

NODE_WIDTH = 208
COLUMN_GAP = 46
ROW_GAP = 9
LINE_HEIGHT = 15
NODE_PADDING = 27  # holds the line with the state
CHARACTERS_PER_LINE = 29
LIKELY = 0.5
RIVAL_CAUSE = 0.05
ORDERING_SWEEPS = 4


@dataclass(eq=False)
class Slot:
    """A node's box or, with no node, a lane through which its arrows cross a column without meeting a box."""

    node: GraphNode | None = None
    lines: Sequence[str] = ()
    on_chain: bool = False
    x: float = 0
    y: float = 0  # of the middle
    before: list["Slot"] = field(default_factory=list)
    after: list["Slot"] = field(default_factory=list)

    @property
    def height(self) -> int:
        return len(self.lines) * LINE_HEIGHT + NODE_PADDING if self.node else 0

    @property
    def caption(self) -> str:
        assert self.node
        if self.node.observed:
            return f"seen: {words.spaced(self.node.state)}"
        return words.percent(self.node.probability)


@dataclass(frozen=True)
class Arrow:
    path: str
    emphasis: int  # 0: unlikely to be at work; 1: likely; 2: on the chain


@dataclass(frozen=True)
class Picture:
    width: float
    height: float
    boxes: list[Slot]
    arrows: list[Arrow]


def at_work(explanation: Explanation) -> list[GraphNode]:
    """The part that tells the story: the plausible causes, what they likely do, and what was seen to be abnormal."""
    graph = explanation.graph
    chosen = {node.name for node in graph if node.observed and node.probability >= LIKELY} | set(explanation.chain)
    for node in reversed(graph):
        feeds_chosen = any(node.name in other.parents for other in graph if other.name in chosen)
        likely = node.probability >= LIKELY and (feeds_chosen or node.role == "direct")
        if likely or (node.role == "root" and node.probability >= RIVAL_CAUSE):
            chosen.add(node.name)
    return [node for node in graph if node.name in chosen]


def draw(nodes: Sequence[GraphNode], chain: Sequence[str]) -> Picture | None:
    if not nodes:
        return None
    by_name = {node.name: node for node in nodes}
    edges = [(parent, node.name) for node in nodes for parent in node.parents if parent in by_name]
    column_of = _columns(by_name, edges)
    columns: list[list[Slot]] = [[] for _ in range(max(column_of.values()) + 1)]
    slots: dict[tuple[str, int], Slot] = {}

    def slot_at(name: str, column: int) -> Slot:
        if (name, column) not in slots:
            node = by_name[name]
            slot = Slot(node, _wrapped(node.label), name in chain) if column == column_of[name] else Slot()
            slot.x = column * (NODE_WIDTH + COLUMN_GAP)
            slots[name, column] = slot
            columns[column].append(slot)
        return slots[name, column]

    boxes = [slot_at(name, column_of[name]) for name in by_name]
    routes = {}
    for parent, child in edges:
        lanes = [slot_at(parent, column) for column in range(column_of[parent], column_of[child])]
        routes[parent, child] = [*lanes, slot_at(child, column_of[child])]
        for left, right in pairwise(routes[parent, child]):
            left.after.append(right)
            right.before.append(left)
    height = _arrange(columns)

    def emphasis(edge: tuple[str, str]) -> int:
        return 2 if edge in pairwise(chain) else int(all(by_name[name].probability >= LIKELY for name in edge))

    arrows = [Arrow(_path(routes[edge]), emphasis(edge)) for edge in sorted(edges, key=emphasis)]
    return Picture(len(columns) * (NODE_WIDTH + COLUMN_GAP) - COLUMN_GAP, height, boxes, arrows)


def _columns(by_name: dict[str, GraphNode], edges: Sequence[tuple[str, str]]) -> dict[str, int]:
    @cache
    def depth(name: str) -> int:
        least = int(by_name[name].role != "root")
        return max((depth(parent) + 1 for parent, child in edges if child == name), default=least)

    last = max(map(depth, by_name))
    parents = {parent for parent, _ in edges}
    return {
        name: last if node.role in ("effect", "witness") and name not in parents else depth(name)
        for name, node in by_name.items()
    }


def _arrange(columns: Sequence[list[Slot]]) -> float:
    """Order each column by where its neighbours are, which removes most crossings. The causes keep their ranking."""
    height = max(sum(slot.height + ROW_GAP for slot in column) for column in columns)
    for column in columns:
        _stack(column, height)
    for sweep in range(ORDERING_SWEEPS):
        for column in columns[1:]:
            column.sort(key=lambda slot: _pull(slot, both_sides=sweep > 0))
            _stack(column, height)
    return height


def _pull(slot: Slot, both_sides: bool) -> float:
    return fmean(other.y for other in (slot.before + slot.after if both_sides else slot.before) or [slot])


def _stack(column: Sequence[Slot], height: float) -> None:
    if not column:
        return
    gap = (height - sum(slot.height for slot in column)) / len(column)
    top = gap / 2
    for slot in column:
        slot.y = round(top + slot.height / 2)
        top += slot.height + gap


def _path(route: Sequence[Slot]) -> str:
    path = f"M{route[0].x + NODE_WIDTH} {route[0].y}"
    for left, right in pairwise(route):
        bend = right.x - COLUMN_GAP / 2
        path += f"H{left.x + NODE_WIDTH}C{bend} {left.y} {bend} {right.y} {right.x - 7} {right.y}"
    return path


def _wrapped(label: str) -> list[str]:
    return textwrap.wrap(label, CHARACTERS_PER_LINE, max_lines=3, placeholder="\N{HORIZONTAL ELLIPSIS}")
