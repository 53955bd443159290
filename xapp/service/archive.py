"""Judged reports become charts and evidence here, in bulk and off the detection thread."""

import itertools
import threading
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from xapp.kpi import Reports
from xapp.service.capture import EvidenceCapture, RecentReports
from xapp.service.clock import Clock
from xapp.service.recent import HistoryRecorder, score_table
from xapp.service.settings import LimitSettings
from xapp.service.threads import Worker
from xapp.store import Store
from xapp.store.snapshots import Snapshot

if TYPE_CHECKING:
    from xapp.detect.engine import Outcome

FILE_EVERY_S = 0.25
MOST_WAITING = 4096  # batches


class Archive:
    def __init__(self, store: Store, clock: Clock, limits: LimitSettings) -> None:
        self.charts = HistoryRecorder(limits.chart_mb)
        self._recent = RecentReports(limits.evidence_mb)
        self.evidence = EvidenceCapture(store, self._recent, self.charts)
        self.worker = Worker("archive", self._step, FILE_EVERY_S)
        self._clock = clock
        self._waiting: deque[tuple[Reports, Outcome] | Snapshot] = deque(maxlen=MOST_WAITING)
        self._lock = threading.Lock()

    def add(self, reports: Reports, outcome: "Outcome") -> None:
        self._waiting.append((reports, outcome))

    def add_snapshot(self, snapshot: Snapshot) -> None:
        self._waiting.append(snapshot)

    def file(self) -> None:
        with self._lock:
            now = self._clock.now()
            waiting = [self._waiting.popleft() for _ in range(len(self._waiting))]
            for is_snapshot, run in itertools.groupby(waiting, lambda item: isinstance(item, Snapshot)):
                if is_snapshot:
                    for snapshot in run:
                        self._recent.add_snapshot(snapshot, now)  # type: ignore[arg-type]
                else:
                    batches, outcomes = zip(*run, strict=True)
                    reports = Reports.join(batches)
                    self._recent.add(reports, now)
                    self.charts.add_scores(reports, np.concatenate([score_table(outcome) for outcome in outcomes]))

    def _step(self) -> None:
        self.file()
        self.evidence.step(self._clock.now())
