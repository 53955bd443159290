"""One cell at one moment, as Python sees it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from xapp.detect import summary
from xapp.detect.incident import Kind
from xapp.detect.model import Model
from xapp.detect.opinions import Opinions
from xapp.detect.roster import Roster
from xapp.detect.state import PRESENT, WORSE
from xapp.explain.explanation import Explanation
from xapp.explain.symptoms import Symptoms
from xapp.kpi import SpectrumVerdict


@dataclass
class View:
    """Most decisions need only `record`, so whatever takes the UEs is worked out on demand."""

    run: str
    name: str
    now: float
    record: np.void
    spectrum: SpectrumVerdict | None
    model: Model
    roster: Roster
    opinions: Opinions

    @cached_property
    def members(self) -> NDArray[np.intp]:
        return self.roster.members(self.name)

    @cached_property
    def ues(self) -> NDArray[np.void]:
        return self.roster.ues.take(self.members)

    @cached_property
    def symptoms(self) -> Symptoms:
        scores = self.opinions.latest(self.members)
        return summary.symptoms(self.record, self.ues, self.opinions.names, scores, self.spectrum)

    @cached_property
    def loss_db(self) -> float:
        return summary.loss_db(self.ues)

    def detector_scores(self) -> dict[str, float]:
        present = self.ues["presence"] == PRESENT
        scores = self.opinions.latest(self.members[present])
        return summary.detector_scores(self.ues["anomaly"][present], self.opinions.names, scores)

    def explain(self, symptoms: Symptoms, kind: Kind | None) -> Explanation:
        explanation = self.model.network.explain(symptoms, kind=kind)
        if kind != "jamming":
            return explanation
        hit = self.ues["recent_surprise"][:, :WORSE].max(axis=1) > summary.HIT
        return replace(explanation, jammer_type=self.opinions.jammer_type(self.members[hit]))
