"""Decision trees as flat arrays, and a walk without branches.

A node's children lie side by side, so the next node is `left + (value > threshold)`. A leaf is its own left child
with an infinite threshold, so every tree can take the same number of steps. Missing values cost nothing either: each
row is laid out twice, once with NaN as minus infinity and once as plus infinity, and a node reads the copy that sends
NaN its way.
"""

import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from xapp.detect.supervised import FEATURE_LIMIT

NODE = np.dtype([("threshold", "<f4"), ("input", "<u4"), ("left", "<u4")])
MAX_DEPTH = 64


@dataclass(frozen=True)
class Trees:
    nodes: NDArray[np.void]  # `input` is twice the feature's position, plus one if NaN goes right
    roots: NDArray[np.uint32]
    votes: NDArray[np.float32]  # nodes x outputs
    depth: int

    def vote(
        self, rows: NDArray[np.float32], columns: NDArray[np.intp], needed: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """The mean vote for each row, or NaN if it has none of the `needed` columns."""
        return _vote(self.nodes, self.roots, self.votes, self.depth, rows, columns, needed)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **{field.name: getattr(self, field.name) for field in fields(self)})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, blob: bytes, inputs: int, outputs: int) -> Self:
        """The compiled walk checks no index, so every one is checked here."""
        with np.load(io.BytesIO(blob), allow_pickle=False) as arrays:
            nodes, roots, votes, depth = (arrays[field.name] for field in fields(cls))
        sound = (
            (nodes.dtype, roots.dtype, votes.dtype, nodes.ndim, roots.ndim) == (NODE, np.uint32, np.float32, 1, 1)
            and votes.shape == (len(nodes), outputs)
            and 0 <= depth <= MAX_DEPTH
            and roots.max() < len(nodes)
            and nodes["input"].max() < 2 * inputs
            and (nodes["left"].astype(np.int64) + (nodes["threshold"] < np.inf)).max() < len(nodes)
            and ((votes >= 0) & (votes <= 1)).all()
        )
        if not sound:
            raise ValueError("its trees are damaged")
        return cls(nodes, roots, votes, int(depth))


@njit(cache=True)
def _vote(
    nodes: NDArray[np.void],
    roots: NDArray[np.uint32],
    votes: NDArray[np.float32],
    depth: int,
    rows: NDArray[np.float32],
    columns: NDArray[np.intp],
    needed: NDArray[np.intp],
) -> NDArray[np.float32]:
    result = np.full((len(rows), votes.shape[1]), np.nan, np.float32)
    inputs, at = np.empty(2 * len(columns), np.float32), np.empty_like(roots)
    for row in range(len(rows)):
        known = False
        for column in needed:
            known |= not np.isnan(rows[row, column])
        if not known:
            continue
        for position, column in enumerate(columns):
            value = rows[row, column]
            bounded = min(max(value, -FEATURE_LIMIT), FEATURE_LIMIT)
            inputs[2 * position] = -np.inf if np.isnan(value) else bounded
            inputs[2 * position + 1] = np.inf if np.isnan(value) else bounded
        for tree in range(len(roots)):
            at[tree] = roots[tree]
        for _ in range(depth):
            for tree in range(len(roots)):  # the trees' loads overlap, which one tree at a time would not allow
                node = nodes[at[tree]]
                at[tree] = node["left"] + np.uint32(inputs[node["input"]] > node["threshold"])
        for output in range(votes.shape[1]):
            total = 0.0
            for leaf in at:
                total += votes[leaf, output]
            result[row, output] = total / len(roots)
    return result
