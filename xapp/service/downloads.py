"""What operators take away: one incident's evidence, and the marked incidents as a table to train on."""

import dataclasses
import json
import math
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.kpi import Reports
from xapp.service.spectrum import incident_spectrograms
from xapp.sources.evidence_file import pack_evidence
from xapp.sources.tidy import tidy_csv
from xapp.store import IncidentQuery, IncidentRecord, Store
from xapp.store.evidence import Evidence, load_evidence

ONSET_DOUBT_S = 2.0


def evidence_file(store: Store, evidence: Evidence) -> bytes | None:
    record, explanation = store.incident(evidence.incident_id), store.explanation(evidence.incident_id)
    if record is None or explanation is None:
        return None
    described = dataclasses.asdict(record) | {"explanation": dataclasses.asdict(explanation)}
    extras = {"incident.json": json.dumps(described, indent=2).encode()}
    spectrograms = incident_spectrograms(store, record.id)
    scales = {spectrogram.watchdog: spectrogram.scale_db() for _, spectrogram in spectrograms}
    for moment, spectrogram in spectrograms:
        name = re.sub(r"[^\w-]", "_", f"spectrogram-{spectrogram.watchdog}-{moment}")
        extras[f"{name}.png"] = spectrogram.png(scales[spectrogram.watchdog])
    return pack_evidence(_state_at_start(evidence), evidence.reports, extras, evidence.verdicts)


def labelled_table(store: Store) -> Iterator[str]:
    """A run for each marked incident."""
    yield tidy_csv(Reports.of(0.0, "", [], {}), run="", jammed=0.0, jammer="").decode()
    for verdict in ("true", "false"):
        for record in store.each_incident(IncidentQuery(verdict=verdict)):
            if evidence := load_evidence(store, record.id):
                jammed = _labels(store, record, evidence.reports.time)
                yield tidy_csv(evidence.reports, run=record.id, jammed=jammed, jammer="", header=False).decode()


def _state_at_start(evidence: Evidence) -> bytes | None:
    """The saved state may be minutes older than the first report, which a replay must not take for silence."""
    if evidence.cell_state is None:
        return None
    engine = Engine(Model())
    cell = engine.import_cell(evidence.cell_state)
    engine.import_cell(evidence.cell_state, evidence.reports.time[0] - (engine.status(cell).period_s or 0))
    return engine.export_cell(cell)


def _labels(store: Store, record: IncidentRecord, time: NDArray[np.float64]) -> NDArray[np.float64]:
    """Only what the mark vouches for is labelled: not the edges of an attack, and not the cell's other incidents."""
    jammed = np.zeros(len(time))
    for other in store.each_incident(IncidentQuery(cell=record.cell, since=time[0], until=time[-1])):
        end = math.inf if other.closed_at is None else other.closed_at
        during = (time >= other.onset_at - ONSET_DOUBT_S) & (time <= end)
        if other.kind == "jamming" and other.verdict == "true":
            jammed[during] = np.nan
            jammed[(time >= other.onset_at) & (time <= (other.last_bad_at or other.opened_at))] = 1
        elif other.verdict != ("false" if other.kind == "jamming" else "true"):
            jammed[during] = np.nan
    return jammed
