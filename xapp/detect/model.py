"""What the engine starts from: learned cells, supervised detectors and the network."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xapp.detect import snapshot
from xapp.detect.detector import Detector
from xapp.detect.state import LEARNED, WEIGHT
from xapp.explain.network import Network
from xapp.kpi import KPI_NAMES

LEARNED_CELL = np.dtype(LEARNED, align=True)
SITE_FILE = "site.npz"


@dataclass(frozen=True)
class Site:
    """The baselines and the ensemble of each known cell. UEs are left out, because their identities get reused."""

    names: tuple[str, ...] = ()
    cells: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, LEARNED_CELL))

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def kpis(self, cell: str) -> list[str]:
        weights = self.cells["usual"][self.index[cell], WEIGHT]
        return [name for name, weight in zip(KPI_NAMES, weights, strict=False) if weight > 0]

    def learned_s(self, cell: str) -> float:
        return float(self.cells["learned_s"][self.index[cell]])

    def to_bytes(self) -> bytes:
        return snapshot.pack({"cells": self.names}, cell=self.cells)

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Site":
        header, records = snapshot.unpack(blob, SITE_FILE, cell=LEARNED_CELL)
        return cls(tuple(header["cells"]), records["cell"])


@dataclass(frozen=True)
class Model:
    site: Site = field(default_factory=Site)
    detectors: tuple[Detector, ...] = ()
    network: Network = field(default_factory=Network.default)
    provenance: dict[str, Any] = field(default_factory=dict)

    def to_files(self) -> dict[str, bytes]:
        files = {SITE_FILE: self.site.to_bytes(), **self.network.to_files()}
        for detector in self.detectors:
            files |= detector.to_files()
        return files

    @cached_property
    def version(self) -> str:
        """A digest of the content."""
        digest = hashlib.sha256()
        for _, content in sorted(self.to_files().items()):
            digest.update(content)
        return digest.hexdigest()[:12]
