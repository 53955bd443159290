"""How one cell's incidents open, change kind and close.

The scan wakes a cell's case when its evidence crosses a line, and every few seconds while there is something to
follow. The case asks which kind the present calls for, and `_TRANSITIONS` says what that means for the open incident.

    kind         opens on                                           closes on
    jamming      enough interference, lost UEs or a watchdog,       good data on each link that was hit, after a
                 if the network agrees                              quiet spell; or the operator's word
    degradation  a worse link that the network puts down to         a quiet spell, which relearning brings about
                 something else
    outage       busy UEs vanishing together                        UEs coming back
    no_data      silence                                            the next report

Jamming is never taken back: doubt goes into the history.
"""

import hashlib
import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from xapp.detect import evidence, scan
from xapp.detect.channels import LINKS
from xapp.detect.incident import Event, HistoryEntry, Incident, Kind
from xapp.detect.presence import NEVER
from xapp.detect.state import WORSE
from xapp.detect.view import View
from xapp.explain.symptoms import Symptoms
from xapp.kpi import SpectrumVerdict

QUIET_S = 40.0  # a pause shorter than this is part of the same attack
LONGEST_QUIET_S = 900.0
DEGRADATION_QUIET_S = 10.0
GOOD_DATA_S = 3.0
WATCHDOG_FRESH_S = 5.0
SETTLING_S = 12.0  # an incident is followed closely for this long
FOLLOW_CLOSELY_S, FOLLOW_S, UPDATE_S = 0.9, 4.0, 30.0
STRENGTH_UNIT_DB = 3.0
WORSENED_DB = 6.0
NEAR_PEAK = 0.75  # of the worst loss; a weaker moment, such as the recovery, does not rewrite the explanation
SURE = 0.98
LONGEST_HISTORY = 50

OPEN, RECLASSIFY, REPLACE = range(3)
_TRANSITIONS: dict[tuple[Kind | None, Kind], int] = {
    (None, "jamming"): OPEN,
    (None, "degradation"): OPEN,
    (None, "outage"): OPEN,
    (None, "no_data"): OPEN,
    ("degradation", "jamming"): RECLASSIFY,
    ("degradation", "outage"): RECLASSIFY,
    ("degradation", "no_data"): REPLACE,
    ("outage", "jamming"): RECLASSIFY,
    ("outage", "no_data"): REPLACE,
    ("no_data", "jamming"): RECLASSIFY,
}
_WHY: dict[Kind, str] = {
    "jamming": "Interference is the likeliest cause.",
    "degradation": "The link got worse, and interference is not the likeliest cause.",
    "outage": "Active UEs vanished together while the node still reports.",
    "no_data": "Reports stopped.",
}
_RECOVERED: dict[Kind, str] = {
    "jamming": "Fresh data is good again.",
    "degradation": "The link recovered, or its new level was learned.",
    "outage": "UEs are back.",
    "no_data": "Reports are back.",
}
_FROM_KPIS = ("jamming", "degradation")
_LINK_FIELDS = ("downlink_interference", "uplink_interference")
_DOUBT = "A cause other than interference now looks likelier."


@dataclass
class Case:
    incident: Incident | None = None
    verdicts: dict[str, SpectrumVerdict] = field(default_factory=dict)  # the latest of each watchdog
    watchdog_alarm_at: float | None = None
    links_hit: list[int] = field(default_factory=list)
    announced_loss_db: float = 0.0
    worst_loss_db: float = 0.0
    updated_at: float = 0.0
    attack_ended_at: float | None = None

    def spectrum(self, now: float) -> SpectrumVerdict | None:
        """The worst fresh verdict. A stale watchdog is unknown, not clean."""
        fresh = [verdict for verdict in self.verdicts.values() if now - verdict.time <= WATCHDOG_FRESH_S]
        return max(fresh, key=lambda verdict: (verdict.jammed, verdict.score), default=None)

    def alarm_until(self) -> float:
        alarms = (verdict.time + WATCHDOG_FRESH_S for verdict in self.verdicts.values() if verdict.jammed)
        return max(alarms, default=NEVER)

    def decide(self, view: View) -> list[Event]:
        alarm = view.spectrum is not None and view.spectrum.jammed
        if alarm:
            self.watchdog_alarm_at = view.now
        events = []
        if self.incident and self._is_over(self.incident, view):
            events += self.close(view, _RECOVERED[self.incident.kind])
        was = self.incident.kind if self.incident else None
        kind = "jamming" if was == "jamming" else _called_for(view, alarm)
        transition = _TRANSITIONS.get((was, kind)) if kind else None
        if kind and transition is not None:
            if transition == REPLACE:
                events += self.close(view, _WHY[kind])
            events.append(self._announce(view, kind))
        elif self.incident:
            known, self.incident = self.incident, self._dated(self.incident, view)
            events += self._follow(self.incident, view, alarm) or self._refresh(known, view.now)
        settled = self.incident and view.now - self.incident.opened_at > SETTLING_S
        watch = self.incident or view.record["flags"] & scan.NEARLY_INTERFERED
        view.record["wake_at"] = view.now + (FOLLOW_S if settled else FOLLOW_CLOSELY_S) if watch else math.inf
        return events

    def close(self, view: View, note: str) -> list[Event]:
        if self.incident is None:
            return []
        record = view.record
        if self.incident.kind == "jamming":
            self.attack_ended_at = self._last_bad_at(record)
            record["jammed"] = record["outage"] = False
            record["evidence"][WORSE] = 0  # the tail of the attack is no degradation
            record["flags"] &= ~(scan.OUTAGE | scan.DEGRADED)
        closed = _noted(self._dated(self.incident, view), view.now, note, closed_at=view.now)
        self.incident, self.links_hit, self.watchdog_alarm_at = None, [], None
        return [Event("closed", view.now, closed)]

    def _last_bad_at(self, record: np.void) -> float:
        assert self.incident
        moments = [self.incident.opened_at, self.watchdog_alarm_at or -math.inf]
        return float(max(*moments, *(record["bad_at"][link] for link in self.links_hit)))

    def _dated(self, incident: Incident, view: View) -> Incident:
        record = view.record
        if incident.last_bad_at is None:
            return incident
        if incident.kind == "degradation":
            moment = float(record["bad_at"].max())
        elif self.links_hit and (
            record["flags"] & (scan.SILENT | scan.OUTAGE) or (record["lost"] and not record["ues"])
        ):
            moment = view.now
        else:
            moment = self._last_bad_at(record)
        return replace(incident, last_bad_at=max(incident.last_bad_at, moment))

    def _refresh(self, known: Incident, now: float) -> list[Event]:
        """Tell how long the trouble has lasted, on which minimum durations and the time jammed depend."""
        assert self.incident
        if self.incident.last_bad_at == known.last_bad_at:
            return []
        self.incident = replace(self.incident, revision=known.revision + 1)
        return [Event("updated", now, self.incident)]

    def _is_over(self, incident: Incident, view: View) -> bool:
        record, flags = view.record, view.record["flags"]
        if incident.kind == "no_data":
            return not flags & scan.SILENT
        if incident.kind == "outage":
            return not flags & (scan.OUTAGE | scan.SILENT)
        if incident.kind == "degradation":
            quiet_s = view.now - max(record["bad_at"].max(), incident.opened_at)
            return bool(quiet_s >= DEGRADATION_QUIET_S and not flags & (scan.DEGRADED | scan.INTERFERED))
        self._note_links(record)
        quiet_s = min(max(QUIET_S, 2 * record["longest_lull_s"]), LONGEST_QUIET_S)
        if view.now - self._last_bad_at(record) < quiet_s or flags & scan.NEARLY_INTERFERED:
            return False
        if self.links_hit:
            return bool((record["good_s"][self.links_hit] >= GOOD_DATA_S).all()) and not flags & scan.SILENT
        return view.spectrum is not None or bool(record["ues"] and not flags & scan.SILENT)

    def _note_links(self, record: np.void) -> None:
        hit = (link for link in LINKS if record["evidence"][link] >= scan.NEARLY)
        self.links_hit += [link for link in hit if link not in self.links_hit]

    def _announce(self, view: View, kind: Kind) -> Event:
        record, now = view.record, view.now
        explanation = view.explain(view.symptoms, kind)
        onset_at = _onset(record, kind, now)
        changes: dict[str, Any] = {
            "kind": kind,
            "opened_at": now,
            "causes": explanation.causes,
            "explanation": explanation,
        }
        if earlier := self.incident:
            onset_at = now if earlier.kind == "no_data" else min(onset_at, earlier.onset_at)
            self.incident = _noted(earlier, now, _WHY[kind], onset_at=onset_at, **changes)
        else:
            self.incident = Incident(
                id=hashlib.sha256(repr((view.run, view.name, kind, round(now, 3))).encode()).hexdigest()[:16],
                run=view.run,
                cell=view.name,
                onset_at=onset_at,
                history=[HistoryEntry(now, kind, _WHY[kind])],
                model=view.model.version,
                **changes,
            )
        last_bad_at = now if kind in _FROM_KPIS else None
        self.incident = replace(self.incident, strength=_strength(view, kind), last_bad_at=last_bad_at)
        self.announced_loss_db = self.worst_loss_db = view.loss_db
        self.updated_at = now
        if kind == "jamming":
            # An attack that is back just after its close pulses slowly: wait longer before the next close.
            lull_s = math.inf if self.attack_ended_at is None else now - self.attack_ended_at
            record["longest_lull_s"] = lull_s if lull_s < 2 * max(QUIET_S, 2 * record["longest_lull_s"]) else 0.0
            record["jammed"], record["jammed_at"] = True, now
            self._note_links(record)
        return Event("reclassified" if earlier else "opened", now, self.incident)

    def _follow(self, incident: Incident, view: View, alarm: bool) -> list[Event]:
        """Keep the explanation true to the worst of the incident, and announce jamming again if it worsens."""
        record, now = view.record, view.now
        if record["flags"] & scan.SILENT and incident.kind == "jamming" and not alarm:
            return self._remark(incident, now, _WHY["no_data"])
        if incident.kind in ("outage", "no_data") or not (record["flags"] & (scan.INTERFERED | scan.DEGRADED) or alarm):
            return []
        settling, loss_db = now - incident.opened_at <= SETTLING_S, view.loss_db
        if settling:
            self.announced_loss_db = max(self.announced_loss_db, loss_db)
        worsened = incident.kind == "jamming" and loss_db >= self.announced_loss_db + WORSENED_DB
        self.worst_loss_db = max(self.worst_loss_db, loss_db)
        # The baselines follow a degradation, so only its beginning shows what happened.
        due = settling or (incident.kind == "jamming" and now - self.updated_at >= UPDATE_S)
        if not (worsened or (due and loss_db >= NEAR_PEAK * self.worst_loss_db)):
            return []
        if not (view.symptoms.ues_hit or alarm):
            return []
        symptoms = view.symptoms
        for link in self.links_hit:  # a link that was hit stays part of the story through its lulls
            name = _LINK_FIELDS[link]
            symptoms = replace(symptoms, **dict[str, Any]({name: max(1.0, getattr(symptoms, name) or 0.0)}))
        explanation = view.explain(symptoms, incident.kind)
        if incident.kind == "jamming" and explanation.jamming_probability < 0.5:
            return self._remark(incident, now, _DOUBT)
        strength = max(incident.strength, _strength(view, incident.kind))
        changes: dict[str, Any] = {"causes": explanation.causes, "explanation": explanation, "strength": strength}
        self.updated_at = now
        if worsened:
            note = f"Worsened: the loss of quality grew from {self.announced_loss_db:.0f} to {loss_db:.0f} dB."
            self.incident, self.announced_loss_db = _noted(incident, now, note, **changes), loss_db
        else:
            self.incident = replace(incident, revision=incident.revision + 1, **changes)
        return [Event("worsened" if worsened else "updated", now, self.incident)]

    def _remark(self, incident: Incident, now: float, note: str) -> list[Event]:
        if incident.history[-1].note == note:
            return []
        self.incident = _noted(incident, now, note)
        return [Event("updated", now, self.incident)]


def _called_for(view: View, alarm: bool) -> Kind | None:
    record = view.record
    flags = record["flags"]
    unseen = flags & (scan.SILENT | scan.OUTAGE)
    if alarm and (unseen or not record["ues"]):
        return "jamming"
    if flags & scan.NEARLY_INTERFERED or alarm:
        # Short of the threshold, it takes a second witness: the watchdog, the loss of the UEs, or sure detectors.
        enough = flags & scan.INTERFERED or alarm or unseen or _detectors_are_sure(view.symptoms)
        if enough and view.model.network.jamming_probability(view.symptoms) >= 0.5:
            return "jamming"
    if unseen:
        return "no_data" if flags & scan.SILENT else "outage"
    return "degradation" if flags & (scan.DEGRADED | scan.INTERFERED) else None


def _detectors_are_sure(symptoms: Symptoms) -> bool:
    return min(symptoms.detectors.get(name, 0.0) for name in ("forest", "lstm")) >= SURE


def _onset(record: np.void, kind: Kind, now: float) -> float:
    if kind == "no_data":
        return float(record["seen_at"])
    if record["outage"]:
        now = record["vanished_at"]
    tests = (*LINKS, WORSE) if kind == "degradation" else LINKS
    return float(min([now, *(record["onset_at"][test] for test in tests if record["evidence"][test] >= evidence.BAD)]))


def _strength(view: View, kind: Kind) -> float:
    return max(1.0, view.loss_db / STRENGTH_UNIT_DB) if kind in _FROM_KPIS else 1.0


def _noted(incident: Incident, now: float, note: str, **changes: Any) -> Incident:
    changed = replace(incident, revision=incident.revision + 1, **changes)
    history = [*changed.history, HistoryEntry(now, changed.kind, note)]
    del history[1 : max(1, len(history) - LONGEST_HISTORY + 1)]
    return replace(changed, history=history)
