"""One watchdog over time: learning its baseline, following its drift, and confirming what its decisions show.

There is no I/O and no clock here. A single decision may be wrong; what the xApp hears is the confirmed state.
"""

import dataclasses
from collections import Counter, deque
from typing import Literal

import numpy as np

from xapp.errors import InputError
from xapp.spectrum.baseline import Baseline, Learner
from xapp.spectrum.decision import Decision
from xapp.spectrum.judge import floor_change_db, judge
from xapp.spectrum.summary import Summary
from xapp.spectrum.tuning import Tuning

State = Literal["learning", "clean", "suspect", "jammed", "overloaded", "deaf"]

CONFIRMING_SHARE = 0.6
RELEASING_SHARE = 0.2
MIN_DECISIONS = 5  # are weighed, however far apart they are
FAINT_BARRAGE_DB = -7.0  # under the floor by this much, it raises the floor by 0.8 dB: as a warming receiver might
DRIFT_DB_PER_S = 0.01
MAX_DRIFT_DB = 2.0  # so that a jammer cannot creep in by rising slowly
LEARNING_SPECTROGRAMS = 100  # plain spectrograms are too sparse to be counted in air time


def is_faint(decision: Decision) -> bool:
    return decision.kind == "barrage" and (decision.over_floor_db or 0) < FAINT_BARRAGE_DB


class Confirmation:
    def __init__(self, confirm_s: float):
        self.state: State = "learning"
        self.decision: Decision | None = None  # the one that the state is reported with
        self._confirm_s = confirm_s
        self._recent: deque[tuple[float, Decision]] = deque()
        self._kinds: Counter[str | None] = Counter()  # of the recent decisions that count
        self._unhealthy = 0
        self._is_full = False

    def add(self, decision: Decision, now: float, min_decisions: int = MIN_DECISIONS) -> None:
        self._recent.append((now, decision))
        self._tally(decision, 1)
        while len(self._recent) > min_decisions and self._recent[0][0] <= now - self._confirm_s:
            self._tally(self._recent.popleft()[1], -1)
            self._is_full = True
        share = self._kinds.total() / len(self._recent)
        if self._is_full and share >= (RELEASING_SHARE if self.state == "jammed" else CONFIRMING_SHARE):
            usual_kind = self._kinds.most_common(1)[0][0]
            self.state = "jammed"
            self.decision = next(d for _, d in reversed(self._recent) if d.jammed and d.kind == usual_kind)
            return
        self.decision = decision
        if decision.jammed:
            self.state = "suspect"
        elif self._unhealthy > len(self._recent) / 2:
            self.state = next(d.receiver for _, d in reversed(self._recent) if d.receiver != "ok")
        else:
            self.state = "clean"

    def _tally(self, decision: Decision, change: int) -> None:
        self._unhealthy += change * (decision.receiver != "ok")
        if decision.jammed and not is_faint(decision):
            self._kinds[decision.kind] += change


class Monitor:
    """Judges summaries against a baseline, which it first learns if it has none."""

    def __init__(self, baseline: Baseline | None, learn_s: float):
        self.baseline = baseline
        self._learn_s = learn_s
        self._learner: Learner | None = None
        self._followed_at: float | None = None

    @property
    def learned_share(self) -> float:
        if self._learner is None:
            return 0.0 if self.baseline is None else 1.0
        if self._learner.is_from_spectrograms:
            return self._learner.summaries / LEARNING_SPECTROGRAMS
        return self._learner.clock.air_time_s / self._learn_s

    def adopt(self, baseline: Baseline) -> None:
        self.baseline, self._learner = baseline, None

    def check(self, tuning: Tuning, rhythm_lines: int) -> None:
        if self.baseline and (difference := self.baseline.difference(tuning, rhythm_lines)):
            raise InputError(
                f"{difference}: restore the setting, or make a new baseline while the air is clean "
                "(`spectrum calibrate`, or `watchdog --relearn`)"
            )

    def decide(self, summary: Summary, tuning: Tuning, now: float) -> Decision | None:
        """None while it learns."""
        if self.baseline is None:
            self._learn(summary, tuning)
            return None
        self.check(tuning, summary.rhythm_lines)
        decision = judge(summary, self.baseline, tuning)
        if decision.receiver == "ok" and (not decision.jammed or is_faint(decision)):
            self._follow_drift(self.baseline, summary, now)
        return decision

    def _learn(self, summary: Summary, tuning: Tuning) -> None:
        if self._learner is None or not self._learner.suits(summary, tuning):
            self._learner = Learner(tuning)
        self._learner.add(summary)
        if self.learned_share >= 1 - 1e-9:
            learner, self._learner = self._learner, None
            self.baseline = learner.baseline()

    def _follow_drift(self, baseline: Baseline, summary: Summary, now: float) -> None:
        limit_db = DRIFT_DB_PER_S * min(max(now - (now if self._followed_at is None else self._followed_at), 0), 1)
        step_db = np.clip(floor_change_db(summary, baseline), -limit_db, limit_db)
        drift_db = float(np.clip(baseline.drift_db + step_db, -MAX_DRIFT_DB, MAX_DRIFT_DB))
        self.baseline, self._followed_at = dataclasses.replace(baseline, drift_db=drift_db), now
