"""Two plain sentences: what happened, and the next thing to check."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from xapp.explain.causes import jammed_link, jamming_share, leading_cause
from xapp.explain.definition import HEALTHY, NOT_SURE, Definition
from xapp.explain.explanation import Cause, KpiEvidence
from xapp.explain.readings import NOTABLE_SIGNAL_LOSS_DB
from xapp.explain.symptoms import Symptoms
from xapp.kpi import COLUMN, KPIS, SpectrumVerdict

NOTABLE_DEVIATION = 1.5
NAMED_KPIS = 2
CONFIDENT = 0.5  # below it, the sentence names the family of jamming causes, not one of them
LINK_WORDS = {"downlink": "Downlink jamming", "uplink": "Uplink jamming", "both": "Jamming of both links"}
RATE_UNITS = ((1e9, "Gbit/s"), (1e6, "Mbit/s"), (1e3, "kbit/s"))


@dataclass(frozen=True, slots=True)
class Sentences:
    summary: str
    next_check: str


def describe(
    definition: Definition, symptoms: Symptoms, kind: str | None, causes: Sequence[Cause], kpis: Sequence[KpiEvidence]
) -> Sentences:
    leader, jamming = leading_cause(definition, causes), jamming_share(definition, causes)
    entry = definition.causes[leader.name]
    if kind == "no_data":
        heard = f", and {_heard(symptoms.spectrum)}" if symptoms.spectrum and symptoms.spectrum.jammed else ""
        return Sentences(
            f"The cell has stopped reporting, so its KPIs can neither show nor rule out jamming{heard}.",
            "Check that the base station is running, then its E2 connection or metrics feed (`jamwatch doctor`).",
        )
    if kind == "outage" and not entry.jams:
        return _outage(symptoms, jamming)
    facts = _facts(symptoms, kpis)
    if not (kind or kpis or entry.jams):
        return Sentences(
            "There is nothing to judge yet: no active UE has KPIs with a baseline.",
            "Check that a UE is attached and carries traffic, and allow time to learn its baseline.",
        )
    if leader.name == HEALTHY:
        return _healthy(symptoms, kpis, jamming, entry.next_check)
    because = f": {'; '.join(facts)}." if facts else "."
    if leader.name == NOT_SURE and kpis and not (_moved(kpis) or symptoms.ues_hit or symptoms.ues_lost):
        return Sentences(
            f"The KPIs are near their baselines at present (jamming {_percent(jamming)}).",
            "Watch whether the trouble returns; an incident closes by itself once the quiet lasts.",
        )
    if leader.name == NOT_SURE:
        return Sentences(f"The cause is unclear (jamming {_percent(jamming)}){because}", entry.next_check)
    if not entry.jams:
        odds = f"{_percent(leader.probability)}; jamming {_percent(jamming)}"
        return Sentences(f"{leader.label} is the likeliest cause ({odds}){because}", entry.next_check)
    link = jammed_link(definition, causes)
    if link is None:
        return Sentences(
            f"Jamming is the likeliest cause ({_percent(jamming)}), though the link is unclear{because}",
            "Sweep the cell's uplink and downlink bands near the antenna.",
        )
    label, probability = leader.label, leader.probability
    if probability < CONFIDENT:
        label = LINK_WORDS[link]
        probability = sum(cause.probability for cause in causes if definition.causes[cause.name].jams == link)
    return Sentences(f"{label} is the likeliest cause ({_percent(probability)}){because}", entry.next_check)


def _outage(symptoms: Symptoms, jamming: float) -> Sentences:
    heard = _heard(symptoms.spectrum) if symptoms.spectrum else "no watchdog is there to tell a jammer from a fault"
    return Sentences(
        f"The active UEs vanished together while the node still reports, and {heard} (jamming {_percent(jamming)}).",
        "Check the radio unit, its antenna and the link to the core; if they are sound, sweep the band.",
    )


def _healthy(symptoms: Symptoms, kpis: Sequence[KpiEvidence], jamming: float, next_check: str) -> Sentences:
    moved = _moved(kpis)[:1]
    if symptoms.spectrum and symptoms.spectrum.jammed:
        return Sentences(
            f"The KPIs show no harm (jamming {_percent(jamming)}), but {_heard(symptoms.spectrum)}.",
            "Look at the watchdog's spectrogram for a transmitter that does not yet hurt the cell.",
        )
    detail = f"although {moved[0]}" if moved else "and every KPI that it reports is near its baseline or better"
    return Sentences(f"The cell looks healthy (jamming {_percent(jamming)}), {detail}.", next_check)


def _facts(symptoms: Symptoms, kpis: Sequence[KpiEvidence]) -> list[str]:
    moved = _moved(kpis)[:NAMED_KPIS]
    facts = [" and ".join(moved)] if moved else []
    if facts and symptoms.ues_hit:
        facts[-1] += f" on {_share_of_ues(symptoms.ues_hit, symptoms.ues_active)}"
    if (loss_db := symptoms.signal_loss_db) is not None and math.isfinite(loss_db):
        if loss_db >= NOTABLE_SIGNAL_LOSS_DB:
            facts.append(f"the signal is {loss_db:.0f} dB weaker")
        elif facts:
            facts.append("signal strength held")
    if symptoms.ues_lost:
        facts.append(f"{_share_of_ues(symptoms.ues_lost, symptoms.ues_active)} vanished as quality collapsed")
    if symptoms.spectrum:
        facts.append(_heard(symptoms.spectrum))
    return facts


def _moved(kpis: Sequence[KpiEvidence]) -> list[str]:
    return [_movement(kpi) for kpi in kpis if kpi.deviation >= NOTABLE_DEVIATION]


def _movement(kpi: KpiEvidence) -> str:
    label = kpi.label if kpi.label[:2].isupper() else kpi.label[0].lower() + kpi.label[1:]
    verb = "fell" if KPIS[COLUMN[kpi.kpi]].worse == "lower" else "rose"
    return f"{label} {verb} from {_quantity(kpi.baseline, kpi.unit)} to {_quantity(kpi.value, kpi.unit)}"


def _quantity(value: float, unit: str) -> str:
    if unit == "share":
        return f"{value:.0%}"
    if unit == "bit/s":
        scale, unit = next(((scale, name) for scale, name in RATE_UNITS if value >= scale), (1, unit))
        value /= scale
    number = f"{value:.0f}" if abs(value) >= 100 else f"{value:.1f}".removesuffix(".0")
    return number + {"index": "", "iterations": "", "1/s": "/s"}.get(unit, f" {unit}")


def _share_of_ues(count: int, active: int) -> str:
    if count < active:
        return f"{count} of {active} UEs"
    return {1: "the only UE", 2: "both UEs"}.get(count, f"all {count} UEs")


def _heard(verdict: SpectrumVerdict) -> str:
    if not verdict.jammed:
        return "the watchdog hears no jammer"
    kind = f" ({verdict.kind.replace('_', ' ')})" if verdict.kind else ""
    level = f" {verdict.over_floor_db:.0f} dB over the floor" if verdict.over_floor_db is not None else ""
    return f"the watchdog hears a jammer{kind}{level}"


def _percent(probability: float) -> str:
    """A model never earns 0% or 100%."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"
