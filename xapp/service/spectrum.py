"""The xApp's link to the sidecar: verdicts go to the cells that a watchdog hears, spectrograms to their incidents."""

import dataclasses
import logging
from collections import deque
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from xapp.detect.incident import Event, Incident
from xapp.kpi import SpectrumVerdict
from xapp.service.part import Hub, PartStatus
from xapp.service.threads import Worker
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.connection import Connection
from xapp.spectrum.settings import SpectrumSettings
from xapp.spectrum.waterfall import Waterfall

if TYPE_CHECKING:
    from xapp.store import Store

log = logging.getLogger(__name__)

WATERFALL_ROWS = 120
WATERFALL_ROW_S = 0.9  # a little under the second between a watchdog's spectrograms
BEFORE_ONSET_S = 1.0  # an onset is only an estimate
WAIT_FOR_SPECTROGRAM_S = 60.0
MAX_WATCHDOGS = 256
RETRY_S = 1.0
_SUFFIX = ".spectrogram"
_JUDGED_STATES = ("clean", "suspect", "jammed")  # in any other, the air is unknown


class _Shot(NamedTuple):
    time: float
    state: str
    row_db: np.ndarray
    blob: bytes


@dataclasses.dataclass(slots=True)
class _Heard:
    report: pb.Report
    at: float
    shots: deque[_Shot] = dataclasses.field(default_factory=lambda: deque(maxlen=WATERFALL_ROWS))
    newest: _Shot | None = None


def build(hub: Hub, settings: SpectrumSettings) -> "SpectrumLink":
    return SpectrumLink(hub, settings)


def incident_spectrograms(store: "Store", incident_id: str) -> list[tuple[str, Waterfall]]:
    """Those kept with an incident: by watchdog, "before" and then "during"."""
    kept = sorted(item for item in store.attachments(incident_id).items() if item[0].endswith(_SUFFIX))
    return [(name.split(".")[-2], Waterfall.from_bytes(blob)) for name, blob in kept]


class SpectrumLink:
    name = "spectrum"

    def __init__(self, hub: Hub, settings: SpectrumSettings):
        assert settings.sidecar and settings.token
        self._hub, self._settings = hub, settings
        self._connection = Connection(settings.sidecar, settings.token, settings.tls_ca)
        self._worker = Worker(self.name, self._listen, RETRY_S)
        self._problem: str | None = f"not yet connected to the sidecar at {settings.sidecar}"
        self._heard: dict[str, _Heard] = {}
        self._opened: deque[Incident] = deque(maxlen=1000)
        self._awaiting: list[tuple[str, Incident, float]] = []  # a watchdog's first spectrogram of an incident
        self._counters = {"connections": 0, "verdicts": 0, "spectrograms": 0}
        hub.listen(self._note_incident)

    def start(self) -> None:
        self._worker.start()

    def stop(self) -> None:
        self._worker.stopping = True
        self._connection.interrupt()
        self._worker.stop()
        self._connection.close()

    def status(self) -> PartStatus:
        items = [self._describe(name) for name in sorted({*self._settings.cells, *self._heard.copy()})]
        faults = [
            f"watchdog {item['name']} is {item['state']}: {item['note']}"
            for item in items
            if item["cells"] and item["state"] not in (*_JUDGED_STATES, "learning")
        ]
        return PartStatus(
            self._problem or self._worker.problem or "; ".join(faults) or None, dict(self._counters), items
        )

    def spectrogram(self, watchdog: str) -> Waterfall | None:
        heard = self._heard.get(watchdog)
        return Waterfall.from_bytes(heard.newest.blob) if heard and heard.newest else None

    def waterfall(self, watchdog: str) -> Waterfall | None:
        """The mean spectrum of about one spectrogram a second."""
        if not (newest := self.spectrogram(watchdog)) or not (shots := self._heard[watchdog].shots.copy()):
            return None
        rows = np.array([shot.row_db for shot in shots])
        return dataclasses.replace(
            newest, time=shots[-1].time, duration_s=shots[-1].time - shots[0].time, power_db=rows
        )

    def _listen(self) -> None:
        try:
            self._connection.open()
            self._problem = None
            self._counters["connections"] += 1
            while not self._worker.stopping:
                reply = self._connection.receive()
                if reply.HasField("report"):
                    self._take(reply.report)
                self._attach_spectrograms()
        except OSError as error:
            problem = f"no connection to the sidecar at {self._connection.address}: {error.strerror or error}"
            if problem != self._problem and not self._worker.stopping:
                log.warning("%s", problem)
            self._problem = problem

    def _take(self, report: pb.Report) -> None:
        name, now = report.watchdog, self._hub.now()
        if name not in self._heard and name not in self._settings.cells and len(self._heard) >= MAX_WATCHDOGS:
            return
        heard = self._heard.setdefault(name, _Heard(report, now))
        if report.tuning.center_hz != heard.report.tuning.center_hz:
            heard.shots.clear()
        heard.report, heard.at = report, now
        state = wire.state_name(report.verdict)
        if report.HasField("picture"):
            self._keep_picture(heard, state)
        if state in _JUDGED_STATES:
            jammed = state == "jammed"
            details = _details(report.verdict) if jammed else {"score": report.verdict.score}
            verdict = SpectrumVerdict(now, name, jammed, **details)
            self._counters["verdicts"] += 1
            for cell in self._settings.cells.get(name, ()):
                self._hub.submit_spectrum(cell, verdict)

    def _keep_picture(self, heard: _Heard, state: str) -> None:
        picture = heard.report.picture
        picture.time = heard.at  # on our clock, as incidents are
        row_db = 10 * np.log10(np.mean(10 ** (Waterfall.from_message(picture).power_db / 10), axis=0))
        heard.newest = _Shot(heard.at, state, row_db, picture.SerializeToString())
        if not heard.shots or heard.at - heard.shots[-1].time >= WATERFALL_ROW_S:
            heard.shots.append(heard.newest)
        self._counters["spectrograms"] += 1

    def _note_incident(self, event: Event) -> None:
        if event.type == "opened" or (event.type == "reclassified" and event.incident.kind == "jamming"):
            self._opened.append(event.incident)

    def _attach_spectrograms(self) -> None:
        now = self._hub.now()
        while self._opened:
            incident = self._opened.popleft()
            for name in (name for name, cells in self._settings.cells.items() if incident.cell in cells):
                shots = self._heard[name].shots if name in self._heard else ()
                earlier = [shot for shot in shots if shot.time < incident.onset_at - BEFORE_ONSET_S]
                if before := [shot for shot in earlier if shot.state not in ("suspect", "jammed")]:
                    self._attach(incident, name, "before", before[-1])
                self._awaiting.append((name, incident, now))
        awaiting, self._awaiting = self._awaiting, []
        for name, incident, since in awaiting:
            newest = self._heard[name].newest if name in self._heard else None
            if newest and newest.time >= incident.opened_at:
                self._attach(incident, name, "during", newest)
            elif now - since < WAIT_FOR_SPECTROGRAM_S:
                self._awaiting.append((name, incident, since))

    def _attach(self, incident: Incident, watchdog: str, moment: str, shot: _Shot) -> None:
        self._hub.store.put_attachment(incident.id, f"{watchdog}.{moment}{_SUFFIX}", shot.blob)

    def _describe(self, name: str) -> dict[str, Any]:
        heard = self._heard.get(name)
        report, age_s = (heard.report, self._hub.now() - heard.at) if heard else (pb.Report(), None)
        is_fresh = age_s is not None and age_s <= self._settings.stale_after_s
        state = wire.state_name(report.verdict) if is_fresh else "stale"
        details = _details(report.verdict)
        silence = "it has fallen silent: check its process and its link" if heard else "it has never been heard"
        return {
            "name": name,
            "cells": self._settings.cells.get(name, []),
            "state": state,
            "note": report.verdict.note if is_fresh else silence,
            "age_s": age_s,
            **(details if state in _JUDGED_STATES else dict.fromkeys(details)),
            "center_hz": report.tuning.center_hz if heard else None,
            "sample_rate_hz": report.tuning.sample_rate_hz if heard else None,
            "gain_db": wire.optional(report.tuning, "gain_db"),
            "coverage": report.air.coverage if is_fresh and report.air.coverage else None,
            "overflows": report.air.overflows,
            "dropped_frames": report.air.dropped_frames,
        }


def _details(verdict: pb.Verdict) -> dict[str, Any]:
    return {
        "score": verdict.score,
        "kind": verdict.kind or None,
        "band_hz": (verdict.low_hz, verdict.high_hz) if verdict.HasField("low_hz") else None,
        "duty_cycle": wire.optional(verdict, "duty_cycle"),
        "over_floor_db": wire.optional(verdict, "over_floor_db"),
    }
