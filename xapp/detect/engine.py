"""The engine: reports and the time in, events out. The live service, `detect` and the tests all drive it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from xapp.detect import coverage, ensemble, scan, snapshot, summary
from xapp.detect.detector import Features
from xapp.detect.fusion import fuse
from xapp.detect.incident import Event, Incident
from xapp.detect.lifecycle import Case
from xapp.detect.model import LEARNED_CELL, Model, Site
from xapp.detect.opinions import FEATURE_COUNT, ROWS_AT_ONCE, Opinions
from xapp.detect.presence import NEVER, RETURN_S
from xapp.detect.roster import Roster
from xapp.detect.settings import DetectSettings
from xapp.detect.state import CELL, MOMENTS, UE, WEIGHT, WORSE
from xapp.detect.status import CellState, CellStatus
from xapp.detect.view import View
from xapp.explain.explanation import Explanation
from xapp.explain.symptoms import Symptoms
from xapp.kpi import Reports, SpectrumVerdict

LEARNED_AFTER_S = 120.0
IDLE_AFTER_S = 30.0
SUSPECT = 0.4  # evidence


@dataclass(frozen=True)
class Outcome:
    events: list[Event]
    surprise: NDArray[np.float32]  # per row: the physical evidence, in standard deviations
    evidence: NDArray[np.float32]  # per row: the cell's, complete at the last of the rows that share a time
    detectors: dict[str, NDArray[np.float32]]
    features: Features | None

    @property
    def score(self) -> NDArray[np.float32]:
        return fuse(self.surprise, self.detectors)


@cache
def _case_json() -> TypeAdapter[Case]:
    return TypeAdapter(Case)


class Engine:
    """Not thread-safe. Feeding it the same reports gives the same events, however they are batched."""

    tolerance = 1.0  # divides every surprise

    def __init__(self, model: Model, settings: DetectSettings | None = None, run: str = "") -> None:
        self.model, self.settings, self.run = model, settings or DetectSettings(), run
        self._roster = Roster(self._set_up_cell)
        self._opinions = Opinions(self._roster, model.detectors)
        self._cases: defaultdict[str, Case] = defaultdict(Case)
        self._tuning: dict[str, tuple[float | None, bool]] = {}
        self._now = -math.inf

    def observe(self, reports: Reports, *, keep_features: bool = False) -> Outcome:
        count, roster, opinions = len(reports), self._roster, self._opinions
        slots = roster.slots(reports)
        times, values = (
            np.require(reports.time, np.float64, ("C", "W")),
            np.require(reports.values, np.float64, ("C", "W")),
        )
        rows = np.empty((count, FEATURE_COUNT), np.float32)
        notes = np.empty((count, scan.NOTE_COUNT), np.float32)
        scores = np.empty((count, len(opinions.detectors)), np.float32)
        events: list[Event] = []
        windows, done = [], 0
        while done < count:
            stop, woken, flags = scan.scan(roster.cells, roster.ues, slots, times, values, done, rows, notes)
            for start in range(done, stop, ROWS_AT_ONCE) if opinions.detectors or keep_features else ():
                part = slice(start, min(stop, start + ROWS_AT_ONCE))
                features = opinions.features(reports, part, times, slots, notes[part, scan.FIRST_OF_UE] > 0, rows)
                opinions.score(features, slots[part], scores[part])
                windows += [features.windows] * keep_features
            done = stop
            if woken >= 0:
                events += self._wake(woken, flags)
        if count:
            self._now = max(self._now, times[-1])
        detectors = {ensemble.Ensemble.name: notes[:, scan.ANOMALY], **dict(zip(opinions.names, scores.T, strict=True))}
        kept = Features(rows, np.concatenate(windows), roster.ues["cell"][slots]) if windows else None
        return Outcome(events, notes[:, scan.SURPRISE], notes[:, scan.CELL_EVIDENCE], detectors, kept)

    def tick(self, now: float) -> list[Event]:
        """Notice the cells that have fallen silent by `now`."""
        self._now, cells = max(self._now, now), self._roster.cells
        silent = cells["started"] & (cells["silent_at"] < now) & (cells["flags"] & scan.SILENT == 0)
        return [event for slot in np.flatnonzero(silent).tolist() for event in self._wake(slot, scan.SILENT)]

    def observe_spectrum(self, cell: str, verdict: SpectrumVerdict) -> list[Event]:
        self._now = max(self._now, verdict.time)
        case = self._cases[cell]
        case.verdicts[verdict.watchdog] = verdict
        view = self._view_at(cell, verdict.time)
        view.record["watchdog_alarm_until"] = case.alarm_until()
        return case.decide(view) if verdict.jammed or case.incident else []

    def excuse(self, cell: str, now: float) -> None:
        """We dropped some of this cell's reports, so UEs that seem to vanish or return are no evidence."""
        if cell in self._roster.cell_slots:
            record = self._roster.cell(cell)
            record["excused_until"] = now + max(RETURN_S, 4 * record["period"])

    def tune(self, cell: str, *, false_alarms_per_week: float | None = None, learning_frozen: bool = False) -> None:
        self._tuning[cell] = (false_alarms_per_week, learning_frozen)
        if cell in self._roster.cell_slots:
            self._apply_tuning(cell, self._roster.cell(cell))

    def use_model(self, model: Model) -> None:
        """Take the new detectors and network, and the baselines of the cells that the new model knows."""
        relearned = model.site.to_bytes() != self.model.site.to_bytes()
        self.model, self._opinions = model, Opinions(self._roster, model.detectors)
        for name in self.cells() if relearned else ():
            self._set_up_cell(name, self._roster.cell(name))

    def close_incident(self, cell: str, now: float, note: str) -> list[Event]:
        """The operator's word. If the cause is still there, fresh evidence opens a new incident."""
        view = self._view_at(cell, now)
        events = self._cases[cell].close(view, note)
        view.record["evidence"] = view.record["peak"] = view.record["recent_surprise"] = 0
        view.record["outage"] = False
        view.record["flags"] &= scan.SILENT
        return events

    def accept_baseline(self, cell: str, now: float) -> list[Event]:
        """After a planned change: learn the cell's baselines anew."""
        events = self.close_incident(cell, now, "The operator accepted the present state as the new baseline.")
        self._roster.cell(cell)["usual"][WEIGHT] = 0
        self._roster.ues["slow"][self._roster.members(cell), WEIGHT] = 0
        return events

    def cells(self) -> list[str]:
        return list(self._roster.cell_slots)

    def open_incidents(self) -> list[Incident]:
        return [case.incident for case in self._cases.values() if case.incident]

    def state(self, cell: str) -> CellState:
        record, case = self._known(cell), self._cases[cell]
        if case.incident:
            return case.incident.kind
        if record["evidence"][:WORSE].max() >= SUSPECT or record["watchdog_alarm_until"] > self._now:
            return "suspect"
        if not record["started"] or record["flags"] & scan.SILENT:
            return "no_data"
        without_traffic_s = record["seen_at"] - record["busy_at"]
        unjudged_s = record["seen_at"] - record["updated_at"][:WORSE].max()
        if (not record["ues"] and without_traffic_s > 0) or min(without_traffic_s, unjudged_s) > IDLE_AFTER_S:
            return "idle"
        if coverage.is_limited(summary.arriving_kpis(record)):
            return "limited"
        return "healthy" if record["learned_s"] >= LEARNED_AFTER_S else "learning"

    def status(self, cell: str) -> CellStatus:
        view = self._view(cell)
        record = view.record
        kpis, incident = summary.arriving_kpis(record), self._cases[cell].incident
        scores = view.detector_scores()
        reasons = {detector.name: detector.abstains(kpis) for detector in self.model.detectors}
        reasons[ensemble.Ensemble.name] = ensemble.Ensemble.abstains(kpis)
        return CellStatus(
            cell=cell,
            state=self.state(cell),
            last_report_at=float(record["seen_at"]) if record["started"] else None,
            period_s=float(record["period"]) or None,
            ues=int(record["ues"]),
            learned=min(1.0, float(record["learned_s"]) / LEARNED_AFTER_S),
            evidence=float(record["evidence"][:WORSE].max()),
            incident_id=incident.id if incident else None,
            kpis=summary.bands(record, view.ues),
            blind_spots=coverage.blind_spots(kpis),
            detectors=scores,
            abstaining={
                name: reason or "no baseline to judge against yet"
                for name, reason in reasons.items()
                if name not in scores
            },
        )

    def symptoms(self, cell: str) -> Symptoms:
        return self._view(cell).symptoms

    def explain(self, cell: str) -> Explanation:
        view, incident = self._view(cell), self._cases[cell].incident
        return view.explain(view.symptoms, incident.kind if incident else None)

    def site(self) -> Site:
        """What has been learned, for a model."""
        slots = self._roster.cell_slots
        return Site(tuple(slots), snapshot.convert(self._roster.cells[list(slots.values())], LEARNED_CELL))

    def export_cell(self, cell: str) -> bytes:
        view, slot = self._view(cell), self._roster.cell_slots[cell]
        header = {
            "cell": cell,
            "ues": [self._roster.ue_names[member][1] for member in view.members.tolist()],
            "case": _case_json().dump_python(self._cases[cell], mode="json"),
        }
        return snapshot.pack(header, cell=self._roster.cells[slot : slot + 1], ues=view.ues)

    def import_cell(self, blob: bytes, reporting_until: float | None = None) -> str:
        """`reporting_until` says that the cell went on reporting after the snapshot, so that time was no silence."""
        header, records = snapshot.unpack(blob, "a cell's saved state", cell=CELL, ues=UE)
        name: str = header["cell"]
        self._cases[name] = _case_json().validate_python(header["case"])
        self._roster.restore(name, records["cell"][0], header["ues"], records["ues"])
        record = self._roster.cell(name)
        self._apply_tuning(name, record)
        if reporting_until is not None and reporting_until > record["seen_at"] and not record["flags"] & scan.SILENT:
            record["silent_at"] += reporting_until - record["seen_at"]
            record["seen_at"] = record["stepped_at"] = reporting_until
            self.excuse(name, reporting_until)
        return name

    def forget_cell(self, cell: str) -> None:
        self._roster.remove(cell)
        self._cases.pop(cell, None)
        self._tuning.pop(cell, None)

    def _known(self, cell: str) -> np.void:
        return self._roster.cells[self._roster.cell_slots[cell]]

    def _view_at(self, cell: str, now: float) -> View:
        record, spectrum = self._roster.cell(cell), self._cases[cell].spectrum(now)
        return View(self.run, cell, now, record, spectrum, self.model, self._roster, self._opinions)

    def _view(self, cell: str) -> View:
        return self._view_at(cell, max(self._now, float(self._known(cell)["seen_at"])))

    def _wake(self, slot: int, flags: int) -> list[Event]:
        record, name = self._roster.cells[slot], self._roster.cell_names[slot]
        if flags & scan.UNCLUSTERED:
            ensemble.arrange(record)
        silent = flags == scan.SILENT
        record["flags"] = record["flags"] | flags if silent else flags & ~scan.UNCLUSTERED
        return self._cases[name].decide(self._view_at(name, float(record["silent_at" if silent else "seen_at"])))

    def _set_up_cell(self, name: str, record: np.void) -> None:
        if (index := self.model.site.index.get(name)) is not None:
            for field in LEARNED_CELL.names or ():
                record[field] = self.model.site.cells[index][field]
        if not record["started"]:
            record["tolerance"], record["wake_at"] = self.tolerance, math.inf
            for field in MOMENTS:
                record[field] = NEVER
        self._apply_tuning(name, record)

    def _apply_tuning(self, name: str, record: np.void) -> None:
        budget, record["frozen"] = self._tuning.get(name, (None, False))
        record["false_alarms_per_week"] = budget or self.settings.false_alarms_per_week
