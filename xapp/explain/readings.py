"""How symptoms become the states of the network's observed nodes.

A node of the network file names one of `MEASURES` under `reads`. A measure gives a number, which the node's
`edges` cut into states, or else the index of a state. None is "not observed", and that node is summed out.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from xapp.explain.symptoms import KpiChange, Symptoms

ISOLATED_UES = 2  # up to this many UEs are on their own, if they are also no more than ISOLATED_SHARE of the cell
ISOLATED_SHARE = 1 / 3
NOTABLE_SIGNAL_LOSS_DB = 4.0  # less is ordinary shadowing
NOTABLE_QUALITY_LOSS_DB = 2.0
EXPLAINED_SHARE = 0.8  # of the loss in quality, above which the loss of signal explains all of it
DB_PER_ERROR_RATE = 18.0  # a block error rate of a third takes about 6 dB that link adaptation did not see
QUALITY_KPIS = {  # for each link's error rate, its quality KPIs and the dB that one unit of each is worth
    "dl_retx_rate": {"dl_sinr": 1.0, "cqi": 2.0, "dl_mcs": 1.0},
    "ul_retx_rate": {"pusch_snr": 1.0, "ul_mcs": 1.0},
}


class Signal(IntEnum):
    STEADY, EXPLAINS_PART, EXPLAINS_ALL = range(3)


class Hit(IntEnum):
    NONE, ISOLATED, SOME, MOST, ONLY_UE = range(5)


class Lost(IntEnum):
    NONE, FEW, MOST, WITHOUT_WARNING = range(4)


class Reader(Protocol):
    """What a measure may ask of the node that uses it."""

    @property
    def name(self) -> str: ...

    @property
    def kpis(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Measure:
    read: Callable[[Symptoms, Reader], float | None]
    state_count: int | None = None  # None for a number that `edges` cut
    needs_kpis: bool = False


def _largest(values: Iterable[float]) -> float | None:
    return max((value for value in values if not math.isnan(value)), default=None)


def _of_kpis(field: str) -> Measure:
    def read(symptoms: Symptoms, node: Reader) -> float | None:
        changes = symptoms.changes
        return _largest([getattr(changes[kpi], field) for kpi in node.kpis if kpi in changes])

    return Measure(read, needs_kpis=True)


def _quality_loss_db(changes: Mapping[str, KpiChange]) -> float | None:
    """Roughly in dB of SINR, on the worse link: its largest fall of quality, plus what went into block errors."""
    losses = []
    for errors, db_per_unit in QUALITY_KPIS.items():
        falls = [(changes[kpi].baseline - changes[kpi].value) * db for kpi, db in db_per_unit.items() if kpi in changes]
        if (fall := _largest(falls)) is not None:
            rise = changes[errors].value - changes[errors].baseline if errors in changes else 0.0
            losses.append(fall + (DB_PER_ERROR_RATE * rise if rise > 0 else 0.0))
    return _largest(losses)


def _signal_loss(symptoms: Symptoms, _: Reader) -> int | None:
    loss_db = symptoms.signal_loss_db
    if loss_db is None or not math.isfinite(loss_db):
        return None
    if loss_db < NOTABLE_SIGNAL_LOSS_DB:
        return Signal.STEADY
    quality_db = _quality_loss_db(symptoms.changes)
    if quality_db is None:
        return Signal.EXPLAINS_ALL
    if quality_db < NOTABLE_QUALITY_LOSS_DB:  # a strong link shrugs it off, so there is nothing to explain
        return Signal.STEADY
    return Signal.EXPLAINS_ALL if loss_db >= EXPLAINED_SHARE * quality_db else Signal.EXPLAINS_PART


def _interference(field: str) -> Measure:
    """The engine's sum lags the present. Once the signal explains the whole loss, nothing is left unexplained."""

    def read(symptoms: Symptoms, node: Reader) -> float | None:
        evidence: float | None = getattr(symptoms, field)
        return 0.0 if evidence and _signal_loss(symptoms, node) == Signal.EXPLAINS_ALL else evidence

    return Measure(read)


def _ues_hit(symptoms: Symptoms, _: Reader) -> int | None:
    hit = max(symptoms.ues_hit, symptoms.ues_lost)
    active = max(symptoms.ues_active, hit)
    if not active:
        return None
    if not hit:
        return Hit.NONE
    if active == 1:
        return Hit.ONLY_UE
    if hit <= ISOLATED_UES and hit <= ISOLATED_SHARE * active:
        return Hit.ISOLATED
    return Hit.MOST if 2 * hit > active else Hit.SOME


def _ues_lost(symptoms: Symptoms, _: Reader) -> int | None:
    if not symptoms.ues_lost:
        return Lost.NONE if symptoms.ues_active else None
    return Lost.MOST if 2 * symptoms.ues_lost >= symptoms.ues_active else Lost.FEW


def _reattachments(symptoms: Symptoms, _: Reader) -> int | None:
    return symptoms.reattachments if symptoms.ues_active or symptoms.reattachments else None


MEASURES = {
    "deviation": _of_kpis("deviation"),
    "jitter": _of_kpis("jitter"),
    "value": _of_kpis("value"),
    "downlink_interference": _interference("downlink_interference"),
    "uplink_interference": _interference("uplink_interference"),
    "signal_loss": Measure(_signal_loss, state_count=len(Signal)),
    "ues_hit": Measure(_ues_hit, state_count=len(Hit)),
    "ues_lost": Measure(_ues_lost, state_count=len(Lost)),
    "reattachments": Measure(_reattachments),
    "cell_load": Measure(lambda symptoms, _: symptoms.cell_load),
    "detector": Measure(lambda symptoms, node: symptoms.detectors.get(node.name)),
    "spectrum": Measure(lambda symptoms, _: symptoms.spectrum.jammed if symptoms.spectrum else None, state_count=2),
}
