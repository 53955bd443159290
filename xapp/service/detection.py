"""The detection thread, which alone touches the engine.

Whatever is waiting goes through the engine as one batch, so a quiet service answers each message at once and a busy
one gets cheaper per message. Chores are done one cell at a time between batches. Nothing here waits for a disk or a
socket.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from xapp.detect.engine import Engine
from xapp.detect.incident import Event
from xapp.errors import InputError
from xapp.kpi import Reports, SpectrumVerdict
from xapp.service.announcer import Announcer
from xapp.service.archive import Archive
from xapp.service.capture import Heard
from xapp.service.cell_book import CellBook
from xapp.service.clock import Clock
from xapp.service.inbox import Inbox, Message
from xapp.service.latency import LatencyHistogram
from xapp.service.part import PartStatus
from xapp.service.settings import LimitSettings
from xapp.service.shards import SharedCells
from xapp.store.store import DAY_S

if TYPE_CHECKING:
    from xapp.sources.cell_map import CellMap

BATCH_MESSAGES = 64
IDLE_WAIT_S = 0.02
TICK_S = 0.2
PROBLEM_SHOWN_S = 10.0
STUCK_AFTER_S = 180.0  # well beyond compiling the engine on a slow machine
COUNTERS = ("messages", "reports", "decode_errors", "engine_errors", "refused_reports")

T = TypeVar("T")

log = logging.getLogger(__name__)


class Detection:
    def __init__(
        self,
        engine: Engine,
        book: CellBook,
        announcer: Announcer,
        archive: Archive,
        clock: Clock,
        limits: LimitSettings,
        cell_map: "CellMap | None",
        shared: SharedCells | None,
    ) -> None:
        self.latency = LatencyHistogram()
        self._engine, self._book, self._announcer, self._archive = engine, book, announcer, archive
        self._clock, self._limits, self._cell_map, self._shared = clock, limits, cell_map, shared
        self._inbox = Inbox()
        self._jobs: deque[tuple[Callable[[Engine], Any], Future[Any]]] = deque()
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, name="detection", daemon=True)
        self._stopping = False
        self._counts = dict.fromkeys(COUNTERS, 0)
        self._problems: dict[str, tuple[str, float]] = {}
        self._turned_at = self._ticked_at = time.perf_counter()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Finishes what is waiting, and hands over the state of every cell."""
        self._stopping = True
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join()

    def submit(self, source: str, origin: str, read: Callable[[], Reports | None], size: int) -> None:
        if not self._stopping:
            self._inbox.put(Message(source, origin, read, size, time.perf_counter()))
            self._woken.set()

    def call(self, job: Callable[[Engine], T]) -> Future[T]:
        future: Future[T] = Future()
        self._jobs.append((job, future))
        self._woken.set()
        return future

    def alive(self) -> bool:
        return self._thread.is_alive() and time.perf_counter() - self._turned_at < STUCK_AFTER_S

    def lag_s(self) -> float:
        received = self._inbox.oldest()
        return 0.0 if received is None else time.perf_counter() - received

    def status(self) -> PartStatus:
        recent = [text for text, at in list(self._problems.values()) if time.monotonic() - at < PROBLEM_SHOWN_S]
        gauges = {"dropped": self._inbox.dropped, "waiting": self._inbox.waiting, "cells": len(self._book)}
        drops = [{"origin": origin, "dropped": count} for origin, count in self._inbox.dropped_by_origin().items()]
        return PartStatus("; ".join(recent) or None, self._counts | gauges, drops)

    def observe_spectrum(self, cell: str, verdict: SpectrumVerdict) -> None:
        """On the detection thread."""
        if self._admit(cell, "spectrum", verdict.watchdog, verdict.time):
            self._archive.add_aside(Heard(cell, verdict))
            self.publish(self._engine.observe_spectrum(cell, verdict))

    def publish(self, events: list[Event], *changed: str) -> None:
        """On the detection thread: pass events on, with the state of their cells and of the `changed` ones."""
        cells = {*changed, *(event.incident.cell for event in events)}
        if not cells:
            return
        now = self._clock.now()
        for cell in cells:
            self._refresh(cell, now)
        # A mere refresh is not worth a snapshot each second: a wide jammer would flood the RIC's Redis with them.
        must_save = {*changed, *(event.incident.cell for event in events if event.type != "updated")}
        saved = [cell for cell in cells if cell in must_save or not self._book.saved_lately(cell, now)]
        self._announcer.add(events, [self._book.snapshot(cell, now) for cell in saved])

    def _run(self) -> None:
        while not self._stopping or self._inbox.waiting or self._jobs:
            self._woken.clear()
            try:
                busy = self._turn()
            except Exception as error:
                busy = False
                self._counts["engine_errors"] += 1
                self._complain("engine", f"detection failed, and goes on: {error!r}", trace=True)
            self._turned_at = time.perf_counter()
            if not busy:
                self._woken.wait(IDLE_WAIT_S)
        now = self._clock.now()
        self._announcer.add([], [self._book.snapshot(cell, now) for cell in self._book.unsaved()])

    def _turn(self) -> bool:
        """Whether there may be more to do at once."""
        messages, shortchanged = self._inbox.take(BATCH_MESSAGES)
        now = self._clock.now()
        if shortchanged:
            self._complain("drops", "reports arrive faster than they are judged, and some are dropped. Add shards")
            for cell in self._book.cells_of(shortchanged):
                self._engine.excuse(cell, now)
        if messages:
            self._judge(messages, now)
        if self._jobs:
            self._do_job()
        ticking = time.perf_counter() - self._ticked_at >= TICK_S
        if ticking:
            self._ticked_at = time.perf_counter()
            # A cell whose report waits in our own queue is not silent.
            self.publish(self._engine.tick(now - self.lag_s()))
        if self._inbox.waiting and not ticking:
            return True
        return self._do_chore(now) or bool(self._jobs or self._inbox.waiting)

    def _judge(self, messages: list[Message], now: float) -> None:
        batches = [reports for message in messages if (reports := self._read(message, now))]
        self._counts["messages"] += len(messages)
        if not batches:
            return
        reports = batches[0] if len(batches) == 1 else Reports.join(batches)
        if len(batches) > 1 and (reports.time[1:] < reports.time[:-1]).any():
            reports = reports[np.argsort(reports.time, kind="stable")]
        outcome = self._engine.observe(reports)
        judged_at = time.perf_counter()
        for message in messages:
            self.latency.add(judged_at - message.received)
        self._counts["reports"] += len(reports)
        self._archive.add(reports, outcome)
        self.publish(outcome.events)

    def _read(self, message: Message, now: float) -> Reports | None:
        try:
            reports = message.read()
        except Exception as error:
            self._counts["decode_errors"] += 1
            self._complain("decode", f"a message from {message.origin} could not be read: {error}")
            return None
        if reports and self._cell_map:
            routed = self._cell_map.route(message.source, reports, now)
            reports = routed.reports
            for cell in routed.switched:
                self._engine.excuse(cell, now)
        if not reports:
            return None
        refused = [cell for cell in set(reports.cell) if not self._admit(cell, message.source, message.origin, now)]
        if refused:
            kept = reports[~np.isin(reports.cell, refused)]
            self._counts["refused_reports"] += len(reports) - len(kept)
            return kept
        return reports

    def _admit(self, cell: str, source: str, origin: str, now: float) -> bool:
        if len(self._book) >= self._limits.cells and cell not in self._book:
            self._complain("cells", f"{cell} is not watched: there are {len(self._book)} cells. Raise limits.cells")
            return False
        if events := self._book.heard(cell, source, origin, now):
            self._announcer.add(events, [])
        return True

    def _do_job(self) -> None:
        job, future = self._jobs.popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job(self._engine))
            except Exception as error:
                future.set_exception(error)
                if not isinstance(error, InputError | KeyError):  # those are the caller's to explain
                    raise

    def _do_chore(self, now: float) -> bool:
        if (cell := self._book.snapshot_due(now)) is not None:
            snapshot = self._book.snapshot(cell, now)
            self._announcer.add([], [snapshot])
            self._archive.add_aside(snapshot)
        elif (cell := self._book.status_due(now)) is not None:
            self._refresh(cell, now)
            status = self._book.statuses[cell]
            if (
                status.state != "jamming"
                and self._book.silent_for(status, now) > self._limits.forget_after_days * DAY_S
            ):
                self._forget(cell, now)
        return cell is not None

    def _refresh(self, cell: str, now: float) -> None:
        status = self._book.refresh(cell)
        self._archive.charts.add_band(status)
        if self._shared and self._shared.is_due(status, now):
            self._shared.publish(status, self._engine.explain(cell), now)

    def _forget(self, cell: str, now: float) -> None:
        note = f"The cell was silent for {self._limits.forget_after_days:g} days, and is no longer watched."
        self._announcer.add(self._engine.close_incident(cell, now, note), [self._book.forget(cell, now)])
        self._archive.charts.forget(cell)
        if self._shared:
            self._shared.withdraw(cell)

    def _complain(self, topic: str, problem: str, trace: bool = False) -> None:
        """Logged once for as long as it keeps happening."""
        _, last_at = self._problems.get(topic, ("", -PROBLEM_SHOWN_S))
        if time.monotonic() - last_at >= PROBLEM_SHOWN_S:
            log.warning(problem, exc_info=trace)
        self._problems[topic] = (problem, time.monotonic())
