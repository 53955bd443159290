"""What all feeds share: naming their cells, counting, and saying what is wrong."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic
from typing import Any

import numpy as np

from xapp.errors import InputError
from xapp.kpi import KPI_NAMES, KPIS, Reports, drop_impossible
from xapp.sources.settings import FeedSettings

POLL_S = 0.1
SILENT_AFTER_S = 15.0
COMPLAINT_SHOWN_S = 10.0
COUNTERS = ("messages", "reports", "decode_errors", "impossible_values", "connection_errors")

Clock = Callable[[], float]
Deliver = Callable[[Reports], None]


class Feed(ABC):
    remedy: str  # for when nothing arrives

    def __init__(self, settings: FeedSettings, now: Clock, deliver: Deliver) -> None:
        self.settings = settings
        self.counters = dict.fromkeys(COUNTERS, 0)
        self.stopping = threading.Event()
        self._now = now
        self._deliver = deliver
        self._address = str(settings.url or settings.path)
        self._cells: frozenset[str] = frozenset()
        self._kpis = np.zeros(len(KPIS), bool)
        self._failure: str | None = None
        self._complaint = "", -np.inf
        self._heard_at = monotonic()
        self._patience_s = max(SILENT_AFTER_S, 3 * settings.period_s)

    @abstractmethod
    def _listen(self) -> None:
        """Deliver reports until stopped, or raise OSError or InputError."""

    def connect_and_listen(self) -> None:
        """Returns when the connection ends. The caller waits a moment and calls again."""
        try:
            self._listen()
        except (OSError, InputError) as error:
            self.counters["connection_errors"] += 1
            self._failure = f"{self._address}: {getattr(error, 'strerror', None) or error}. {self.remedy}"

    def problem(self, *, patient: bool = True) -> str | None:
        """Unless `patient`, having had no report yet is a problem at once."""
        complaint, complained_at = self._complaint
        if self._failure:
            return self._failure
        if monotonic() - complained_at < COMPLAINT_SHOWN_S:
            return complaint
        if monotonic() - self._heard_at > self._patience_s or not (patient or self.counters["messages"]):
            return f"no report from {self._address} for {monotonic() - self._heard_at:.0f} s. {self.remedy}"
        return None

    def status(self) -> dict[str, Any]:
        problem = self.problem()
        return {
            "name": self.settings.name,
            "stack": self.settings.stack,
            "address": self._address,
            "state": "failing" if problem else "receiving" if self.counters["messages"] else "waiting",
            "problem": problem,
            "age_s": round(monotonic() - self._heard_at, 1) if self.counters["messages"] else None,
            "cells": sorted(self._cells),
            "kpis": [name for name, seen in zip(KPI_NAMES, self._kpis, strict=True) if seen],
            **self.counters,
        }

    def _emit(self, reports: Reports) -> None:
        self._heard_at, self._failure = monotonic(), None
        self.counters["messages"] += 1
        if not len(reports):
            return
        self.counters["reports"] += len(reports)
        self.counters["impossible_values"] += int(drop_impossible(reports.values).sum())
        self._kpis |= ~np.isnan(reports.values).all(axis=0)
        cells = f"{self.settings.name}/" + reports.cell
        self._cells = self._cells.union(cells.tolist())
        self._deliver(replace(reports, cell=cells))

    def _complain(self, complaint: str) -> None:
        self._complaint = complaint, monotonic()

    @contextmanager
    def _surviving_bad_message(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError) as error:
            self.counters["decode_errors"] += 1
            self._complain(f"a message from {self._address} cannot be read: {str(error)[:200]}. Check `stack`")
