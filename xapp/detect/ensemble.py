"""The autoencoder ensemble as a detector, and the clustering that gives it its shape.

It needs no labels. It finds any unusual pattern, a fade included, so by itself it cannot tell jamming from bad radio.
"""

from collections.abc import Callable, Mapping, Set
from typing import Self

import numpy as np
from numpy.typing import NDArray

from xapp.detect import autoencoders, channels, snapshot
from xapp.detect.autoencoders import HIDDEN, INPUT_COUNT, INPUTS, SCRATCH_SHAPE, WIDTH
from xapp.detect.compiled import entry, fingerprint
from xapp.detect.detector import Features
from xapp.kpi import KPI_NAMES

NETWORKS = np.dtype(autoencoders.FIELDS, align=True)
_READ_KPIS = frozenset(KPI_NAMES[column] for column in INPUTS)
_FILE = "ensemble.npz"
_RESTING_BIAS = -2.5  # reconstructs the small deviations of ordinary reports from the first step


def arrange(cell: np.void) -> None:
    """Cluster a cell's KPIs by correlation, and give each cluster an untrained autoencoder."""
    covariance = cell["ae_products"] - np.outer(cell["ae_sums"], cell["ae_sums"]) / cell["ae_reports"]
    spread = np.sqrt(np.maximum(np.diag(covariance), 1e-12))
    clusters = _cluster(covariance / np.outer(spread, spread))
    cell["ae_clusters"] = len(clusters)
    for index, members in enumerate(clusters):
        cell["ae_sizes"][index] = len(members)
        cell["ae_members"][index, : len(members)] = members
    cell["ae_weights"] = np.random.default_rng(0).uniform(-0.3, 0.3, (WIDTH + 1, WIDTH, HIDDEN))
    cell["ae_output_bias"] = _RESTING_BIAS


def _cluster(correlation: NDArray[np.float64]) -> list[list[int]]:
    """Average linkage, for as long as two clusters fit in one autoencoder. That also bounds their number."""
    members = np.eye(INPUT_COUNT)  # a row for each cluster
    while True:
        sizes = members.sum(axis=1)
        fits = np.triu(sizes[:, None] + sizes <= WIDTH, 1)
        if not fits.any():
            return [np.flatnonzero(row).tolist() for row in members]
        likeness = np.where(fits, members @ correlation @ members.T / np.outer(sizes, sizes), -np.inf)
        kept, joined = np.unravel_index(likeness.argmax(), likeness.shape)
        members[kept] += members[joined]
        members = np.delete(members, joined, axis=0)


def _compile(sources: int) -> Callable[..., NDArray[np.float32]]:
    @entry
    def score_rows(networks: np.ndarray, cells: np.ndarray, rows: np.ndarray, learn: bool) -> NDArray[np.float32]:
        assert sources >= 0
        scores, scratch = np.empty(len(rows), np.float32), np.empty(SCRATCH_SHAPE)
        for row in range(len(rows)):
            scores[row] = autoencoders.score(networks[cells[row]], rows[row], learn, scratch)
        return scores

    return score_rows


_score_rows = _compile(fingerprint(autoencoders, channels))


class Ensemble:
    """One ensemble for each cell slot. The engine runs the same arithmetic inside its scan, learning as it goes."""

    name = "ensemble"
    window = 1
    pairs_rats = False

    def __init__(self, networks: NDArray[np.void]) -> None:
        self.networks = networks

    @classmethod
    def fit(cls, clean: Features) -> Self:
        networks = np.zeros(int(clean.cell.max()) + 1, NETWORKS)
        for slot in np.unique(clean.cell):
            own = np.flatnonzero(clean.cell == slot)
            for rows in np.split(own, [autoencoders.CLUSTER_AFTER]):
                _score_rows(networks, clean.cell[rows], clean.rows[rows], True)
                if networks[slot]["ae_reports"] and not networks[slot]["ae_clusters"]:
                    arrange(networks[slot])
        return cls(networks)

    @staticmethod
    def abstains(kpis: Set[str]) -> str | None:
        return "no radio quality, signal strength or RLC KPI arrives" if _READ_KPIS.isdisjoint(kpis) else None

    def score(self, features: Features) -> NDArray[np.float32]:
        scores = np.full(len(features.rows), np.nan, np.float32)
        known = features.cell < len(self.networks)
        scores[known] = _score_rows(self.networks, features.cell[known], features.rows[known], False)
        return scores

    def to_files(self) -> dict[str, bytes]:
        return {_FILE: snapshot.pack({}, cell=self.networks)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        return cls(snapshot.unpack(files.get(_FILE, b""), _FILE, cell=NETWORKS)[1]["cell"])
