"""The network as two tables, so that a posterior is a sum of rows.

pgmpy computes the probability of every possible *case*: a cause together with a state for each hidden node.
Observed nodes have no children, so given a case they are independent, and each reading adds its row of log
likelihoods. A node that was not observed adds nothing, which is exactly summing it out.
"""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from xapp.errors import InputError
from xapp.explain.definition import Definition, Node

FORMAT = 1
UNOBSERVED = -1

Readings = tuple[int, ...]  # a state, or UNOBSERVED, for each of `Definition.observed`


class Posterior:
    def __init__(self, definition: Definition, joint: NDArray[np.float64]) -> None:
        self.definition, self.joint = definition, joint
        cases = np.nonzero(joint)
        self.state_in_case = {node.name: states for node, states in zip(definition.hidden, cases, strict=True)}
        self.cause_in_case = cases[0]
        self.log_prior = np.log(joint[cases])
        self.is_jamming = np.array([bool(cause.jams) for cause in definition.causes.values()])[self.cause_in_case]
        self.likelihood = np.concatenate([node.rows[self.row_in_case(node)].T for node in definition.observed])
        self._log_likelihood = np.log(self.likelihood)
        self._first_row = np.cumsum([0] + [len(node.states) for node in definition.observed])[:-1].tolist()
        self._sides = np.stack([self.is_jamming, ~self.is_jamming], axis=1).astype(float)
        indicators = [np.eye(len(node.states))[self.state_in_case[node.name]].T for node in definition.hidden]
        self._state_given_case = np.concatenate([*indicators, self.likelihood])
        self._spans, start = {}, 0
        for node in (*definition.hidden, *definition.observed):
            self._spans[node.name] = slice(start, start + len(node.states))
            start += len(node.states)

    @classmethod
    def of(cls, definition: Definition, stored: bytes | None = None) -> "Posterior":
        """Uses the stored table if it was computed from these very numbers, and else asks pgmpy."""
        joint = _stored_joint(stored, definition) if stored is not None else None
        if joint is None:
            from xapp.explain.queries import hidden_joint

            joint = hidden_joint(definition)
        return cls(definition, joint)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, format=FORMAT, digest=_digest(self.definition), joint=self.joint)
        return buffer.getvalue()

    def row_in_case(self, node: Node) -> NDArray[np.intp]:
        return node.row_of[tuple(self.state_in_case[parent] for parent in node.parents)]

    def readings_of(self, states: Mapping[str, int]) -> Readings:
        return tuple(states.get(node.name, UNOBSERVED) for node in self.definition.observed)

    def cases(self, readings: Sequence[int]) -> NDArray[np.float64]:
        """The probability of each case."""
        weights = _scaled_exp(self.log_prior + self._rows(readings).sum(axis=0))
        return weights / weights.sum()

    def jamming_probability(self, readings: Readings) -> float:
        return min(float(self.cases(readings) @ self._sides[:, 0]), 1.0)

    def marginals(self, readings: Readings) -> dict[str, list[float]]:
        """Each node's distribution. For an observed node, that of a second reading."""
        flat = np.minimum(self._state_given_case @ self.cases(readings), 1).tolist()
        return {name: flat[span] for name, span in self._spans.items()}

    def weights(self, readings: Readings) -> dict[str, float]:
        """How far each reading moves the log odds of jamming.

        Heard first, a reading gets credit that others share; heard last, redundant readings all get none.
        This is the mean of the two.
        """
        rows = self._rows(readings)
        everything = self.log_prior + rows.sum(axis=0)
        first = self._log_odds(self.log_prior + rows) - self._log_odds(self.log_prior)
        last = self._log_odds(everything) - self._log_odds(everything - rows)
        seen = [node.name for node, state in zip(self.definition.observed, readings, strict=True) if state >= 0]
        return dict(zip(seen, ((first + last) / 2).tolist(), strict=True))

    def _rows(self, readings: Sequence[int]) -> NDArray[np.float64]:
        rows = [first + state for first, state in zip(self._first_row, readings, strict=True) if state >= 0]
        return self._log_likelihood[rows]

    def _log_odds(self, log_weights: NDArray[np.float64]) -> NDArray[np.float64]:
        sides = np.log(_scaled_exp(log_weights) @ self._sides + np.finfo(float).tiny)
        return sides[..., 0] - sides[..., 1]


def _scaled_exp(log_weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))


def _digest(definition: Definition) -> str:
    """Covers all that the joint table depends on, so that editing a label or an observed node needs no pgmpy."""
    hidden = [(node.name, node.parents, node.table.round(12).tolist()) for node in definition.hidden]
    return hashlib.sha256(repr(hidden).encode()).hexdigest()


def _stored_joint(stored: bytes, definition: Definition) -> NDArray[np.float64] | None:
    damaged = InputError("its table network.npz is damaged; `jamwatch network` on the YAML file rebuilds it")
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(stored), allow_pickle=False) as arrays:
            if int(arrays["format"]) != FORMAT or str(arrays["digest"]) != _digest(definition):
                return None
            joint = arrays["joint"].astype(float)
    except (ValueError, TypeError, KeyError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise damaged from None
    shape = tuple(len(node.states) for node in definition.hidden)
    if joint.shape != shape or (joint < 0).any() or not np.isclose(joint.sum(), 1):
        raise damaged
    return np.asarray(joint)
