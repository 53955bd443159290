"""A site frozen at one moment, on the real store and the real network, for the API to serve."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from xapp.detect.incident import Event, HistoryEntry, Incident
from xapp.detect.model import Model
from xapp.detect.status import CellStatus, KpiBand
from xapp.explain.symptoms import KpiChange, Symptoms
from xapp.service.part import PartStatus
from xapp.spectrum.waterfall import Waterfall
from xapp.store import Store
from xapp.store.history import CellHistory

NOW = 1_767_268_800.0  # 2026-01-01 12:00:00 UTC
ONSET = NOW - 90
MODEL = Model()
USUAL = {
    "pusch_snr": (22, 1),
    "ul_mcs": (24, 1),
    "cqi": (12, 0.4),
    "dl_bitrate": (3e7, 3e6),
    "ul_retx_rate": (0.08, 0.01),
}
JAMMED = {"pusch_snr": 6, "ul_mcs": 8, "ul_retx_rate": 0.4}


WATCHDOG = {"name": "roof", "cells": ["hall"], "state": "jammed", "kind": "tone", "band_hz": (3.741e9, 3.742e9)}
READ, WRITE = "read-0123456789abcdef", "write-0123456789abcdef"
TOKENS = {"read_token": READ, "write_token": WRITE}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def symptoms(jammed):
    changes = {}
    for name, (usual, spread) in USUAL.items():
        value = JAMMED.get(name, usual) if jammed else usual
        changes[name] = KpiChange(usual, value, abs(value - usual) / spread, 1)
    return Symptoms(changes, 8, 8 * jammed, 0, 0, 0.1, 3 * jammed, 0.2, {"ensemble": 0.9 if jammed else 0.1})


UPLINK_JAMMING = MODEL.network.explain(symptoms(jammed=True), "jamming")


def incident(name, cell, kind="jamming", onset=ONSET, lasted=None, **fields):
    explanation = UPLINK_JAMMING if kind == "jamming" else MODEL.network.explain(Symptoms(), kind)
    return Incident(
        id=name,
        cell=cell,
        kind=kind,
        onset_at=onset,
        opened_at=onset + 2,
        closed_at=None if lasted is None else onset + lasted,
        causes=explanation.causes,
        history=[HistoryEntry(onset + 2, kind, "opened")],
        explanation=explanation,
        **fields,
    )


def history(jammed=True):
    time = np.arange(NOW - 300, NOW)
    hit = (time >= ONSET) & jammed
    noise = np.random.default_rng(1).normal(size=len(time))
    kpis = {}
    for name, (usual, spread) in USUAL.items():
        value = np.where(hit, JAMMED.get(name, usual), usual) + spread * noise
        kpis[name] = np.column_stack(np.broadcast_arrays(value, usual, usual - 3 * spread, usual + 3 * spread))
    return CellHistory(time, kpis, {"score": 0.05 + hit * 0.9, "ensemble": 0.1 + hit * 0.8}, np.full(len(time), 8.0))


def waterfall(level_db):
    power_db = np.random.default_rng(1).normal(level_db, 3, (20, 64))
    return Waterfall(
        watchdog="roof", time=NOW, center_hz=3.75e9, sample_rate_hz=30.72e6, duration_s=100, power_db=power_db
    )


def status(cell, state="healthy", incident_id=None):
    return CellStatus(
        cell=cell,
        state=state,
        last_report_at=NOW - 1,
        period_s=1.0,
        ues=8,
        learned=1.0,
        evidence=3.0 if state == "jamming" else 0.1,
        incident_id=incident_id,
        kpis={name: KpiBand(usual, usual, usual - spread, usual + spread) for name, (usual, spread) in USUAL.items()},
        blind_spots=["No KPI shows the downlink."] if state == "limited" else [],
        detectors={"ensemble": 0.1},
        abstaining={},
    )


@dataclass
class Scene:
    """Implements what the API reads. Writes that reach the engine are tested on the running service."""

    store: Store = field(default_factory=lambda: Store(None))
    statuses: dict = field(default_factory=dict)
    listeners: list = field(default_factory=list)
    part_statuses: dict = field(default_factory=lambda: {"detection": PartStatus(counters={"dropped": 3})})
    backlog: Callable = lambda: 0
    is_ready: bool = True

    def add_cell(self, cell, state="healthy"):
        self.statuses[cell] = status(cell, state)

    def announce(self, incident, event="opened"):
        self.store.save_incident(incident)
        is_open = incident.closed_at is None
        self.statuses[incident.cell] = status(incident.cell, *((incident.kind, incident.id) if is_open else ()))
        for listener in self.listeners:
            listener(Event(event, NOW, incident))

    def close_incident(self, incident_id, note):
        self.announce(dataclasses.replace(self.store.full_incident(incident_id), closed_at=NOW), "closed")
        return self.incident(incident_id)

    def now(self):
        return NOW

    def alive(self):
        return True

    def ready(self):
        return self.is_ready

    def lag_s(self):
        return self.backlog()

    def latency(self):
        return (0.01, 0.1), (5, 2, 1), 0.5

    def parts(self):
        return self.part_statuses

    def listen(self, listener):
        self.listeners.append(listener)

    def cells(self):
        return list(self.statuses.values())

    def cell(self, cell):
        return self.statuses.get(cell)

    def explain(self, cell):
        return MODEL.network.explain(symptoms(self._is_jammed(cell))) if cell in self.statuses else None

    def history(self, cell, since, until):
        return history(self._is_jammed(cell))

    def incidents(self, query):
        return self.store.incidents(query)

    def incident(self, incident_id):
        return self.store.incident(incident_id)

    def explanation(self, incident_id):
        return self.store.explanation(incident_id)

    def mark(self, incident_id, **marks):
        return self.store.mark(incident_id, NOW, **marks)

    def evidence(self, incident_id):
        return None

    def spectrograms(self, incident_id):
        return [("before", waterfall(-60)), ("during", waterfall(-30))]

    def waterfall(self, watchdog):
        return waterfall(-30) if watchdog == "roof" else None

    def model(self):
        return MODEL

    def _is_jammed(self, cell):
        return cell in self.statuses and self.statuses[cell].state == "jamming"


def three_cells():
    scene = Scene()
    scene.part_statuses["spectrum"] = PartStatus(items=[WATCHDOG])
    scene.add_cell("dock")
    scene.add_cell("yard/2", "limited")
    scene.announce(incident("earlier", "dock", "no_data", NOW - 4000, lasted=40))
    scene.announce(incident("current", "hall"))
    return scene
