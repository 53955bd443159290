"""Judged reports become charts and evidence here, in bulk and off the detection thread."""

import threading
from collections import deque

import numpy as np

from xapp.detect.engine import Outcome
from xapp.kpi import Reports
from xapp.service.capture import EvidenceCapture, Heard, RecentReports
from xapp.service.clock import Clock
from xapp.service.recent import HistoryRecorder, score_table
from xapp.service.settings import LimitSettings
from xapp.service.threads import Worker
from xapp.store import Store
from xapp.store.snapshots import Snapshot

FILE_EVERY_S = 0.25
MOST_WAITING = 4096  # batches


class Archive:
    def __init__(self, store: Store, clock: Clock, limits: LimitSettings) -> None:
        self.charts = HistoryRecorder(limits.chart_mb)
        self._recent = RecentReports(limits.evidence_mb)
        self.evidence = EvidenceCapture(store, self._recent, self.charts)
        self.worker = Worker("archive", self._step, FILE_EVERY_S)
        self._clock = clock
        self._waiting: deque[tuple[Reports, Outcome] | Snapshot | Heard] = deque(maxlen=MOST_WAITING)
        self._lock = threading.Lock()

    def add(self, reports: Reports, outcome: Outcome) -> None:
        self._waiting.append((reports, outcome))

    def add_aside(self, item: Snapshot | Heard) -> None:
        self._waiting.append(item)

    def file(self) -> None:
        with self._lock:
            now = self._clock.now()
            judged: list[tuple[Reports, Outcome]] = []
            for _ in range(len(self._waiting)):
                item = self._waiting.popleft()
                if isinstance(item, Snapshot | Heard):
                    self._file_reports(judged, now)
                    self._recent.add_aside(item, now)
                    judged = []
                else:
                    judged.append(item)
            self._file_reports(judged, now)

    def _file_reports(self, judged: list[tuple[Reports, Outcome]], now: float) -> None:
        if judged:
            reports = Reports.join([reports for reports, _ in judged])
            self._recent.add(reports, now)
            self.charts.add_scores(reports, np.concatenate([score_table(outcome) for _, outcome in judged]))

    def _step(self) -> None:
        self.file()
        self.evidence.step(self._clock.now())
