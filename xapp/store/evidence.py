"""The reports around an incident, kept so that it can be shown, replayed and trained on."""

import io
from dataclasses import dataclass, field

import numpy as np
from pydantic import TypeAdapter

from xapp.kpi import KPI_NAMES, Reports, SpectrumVerdict
from xapp.store.document import EVIDENCE
from xapp.store.history import CellHistory
from xapp.store.store import Store, plain

_VERDICT = TypeAdapter(SpectrumVerdict)


@dataclass(frozen=True, slots=True)
class Evidence:
    incident_id: str
    model: str  # the version that judged these reports
    reports: Reports  # of the incident's cell
    history: CellHistory = field(default_factory=CellHistory)
    cell_state: bytes | None = None  # the engine's state of the cell from before the first report
    verdicts: list[SpectrumVerdict] = field(default_factory=list)  # of the cell's watchdogs


def save_evidence(store: Store, evidence: Evidence, at: float) -> None:
    reports, history = evidence.reports, evidence.history
    ues, ue_of_row = np.unique(reports.ue.astype(str), return_inverse=True)
    columns = zip(KPI_NAMES, reports.values.T.astype(np.float32), strict=True)
    arrays = {
        "time": reports.time,
        "ue": ue_of_row.astype(np.int32),
        "rat": reports.rat,
        "cell_state": np.frombuffer(evidence.cell_state or b"", np.uint8),
        "history.time": history.time,
        "history.ues": history.ues,
        **{f"kpi.{name}": column for name, column in columns if not np.isnan(column).all()},
        **{f"band.{name}": band for name, band in history.kpis.items()},
        **{f"score.{name}": score for name, score in history.scores.items()},
    }
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    fields = {
        "model": evidence.model,
        "cell": reports.cell[0] if len(reports) else "",
        "ues": ues.tolist(),
        "verdicts": [plain(_VERDICT, verdict) for verdict in evidence.verdicts],
        "npz": packed.getvalue(),
    }
    store.put(EVIDENCE, evidence.incident_id, fields, at)


def load_evidence(store: Store, incident_id: str) -> Evidence | None:
    fields = store.get(EVIDENCE, incident_id)
    if fields is None:
        return None
    arrays = dict(np.load(io.BytesIO(fields["npz"])))

    def named(prefix: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

    ues = [fields["ues"][row] for row in arrays["ue"]]
    reports = Reports.of(arrays["time"], fields["cell"], ues, named("kpi."), arrays["rat"])
    history = CellHistory(arrays["history.time"], named("band."), named("score."), arrays["history.ues"])
    verdicts = list(map(_VERDICT.validate_python, fields["verdicts"]))
    return Evidence(incident_id, fields["model"], reports, history, arrays["cell_state"].tobytes() or None, verdicts)
