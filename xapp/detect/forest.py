"""Two random forests, served from their tree arrays: is this report jammed, and by which type of jammer?

Fitted by scikit-learn in xapp.training.forest. They know only the jammers that they were shown.
"""

from collections.abc import Mapping, Set
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from xapp.detect.detector import Features
from xapp.detect.supervised import Manifest, refusing_damage
from xapp.detect.trees import Trees

VOTE_FLOOR = 0.002  # keeps the log odds of a unanimous vote finite


class ForestManifest(Manifest):
    slope: float = 1.0  # Platt scaling of the vote's log odds
    intercept: float = 0.0
    jammer_types: tuple[str, ...] = ()


class Forest:
    name = "forest"
    window = 1
    pairs_rats = False

    def __init__(self, manifest: ForestManifest, presence: Trees, types: Trees | None = None) -> None:
        self.manifest, self._presence, self._types = manifest, presence, types

    def abstains(self, kpis: Set[str]) -> str | None:
        return self.manifest.abstains(kpis)

    def score(self, features: Features) -> NDArray[np.float32]:
        votes = self._vote(self._presence, features.rows)[:, 0]
        return calibrated(votes, self.manifest.slope, self.manifest.intercept)

    def type_probabilities(self, features: Features) -> NDArray[np.float32]:
        """Reports x `manifest.jammer_types`, given that they are jammed."""
        if self._types is None:
            return np.empty((len(features.rows), 0), np.float32)
        return self._vote(self._types, features.rows)

    def jammer_type(self, features: Features) -> str | None:
        """One guess for all these reports, each counting as much as it looks jammed."""
        votes = np.nansum(self.type_probabilities(features) * self.score(features)[:, None], axis=0)
        return self.manifest.jammer_types[votes.argmax()] if votes.any() else None

    def _vote(self, trees: Trees, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        return trees.vote(rows, self.manifest.columns, self.manifest.needed_columns)

    def to_files(self) -> dict[str, bytes]:
        files = {
            "forest.json": self.manifest.model_dump_json(indent=1).encode(),
            "forest.presence.npz": self._presence.to_bytes(),
        }
        return files | ({"forest.types.npz": self._types.to_bytes()} if self._types else {})

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        with refusing_damage(cls.name):
            manifest = ForestManifest.model_validate_json(files["forest.json"])
            inputs, kinds = len(manifest.features), len(manifest.jammer_types)
            presence = Trees.from_bytes(files["forest.presence.npz"], inputs, 1)
            return cls(
                manifest, presence, Trees.from_bytes(files["forest.types.npz"], inputs, kinds) if kinds else None
            )


@njit(cache=True)
def calibrated(votes: NDArray[np.float32], slope: float, intercept: float) -> NDArray[np.float32]:
    result = np.empty(len(votes), np.float32)
    for row, vote in enumerate(votes):
        log_odds = np.log((vote + VOTE_FLOOR) / (1 - vote + VOTE_FLOOR))
        result[row] = 1 / (1 + np.exp(-slope * log_odds - intercept))
    return result
