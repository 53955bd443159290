"""How symptoms become the states of the network's observed nodes.

A node of the network file names one of `MEASURES` under `reads`. A measure gives a number, which the node's
`edges` cut into states, or else the index of a state. None is "not observed", and that node is summed out.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from xapp.explain.symptoms import Symptoms

ISOLATED_UES = 2  # up to this many UEs are on their own, if they are also no more than ISOLATED_SHARE of the cell
ISOLATED_SHARE = 1 / 3
NOTABLE_SIGNAL_LOSS_DB = 4.0  # less is ordinary shadowing
NOTABLE_QUALITY_LOSS_DB = 2.0
EXPLAINED_SHARE = 0.7  # of the loss in quality, above which the loss of signal explains all of it
DB_PER_UNIT = {"dl_sinr": 1.0, "pusch_snr": 1.0, "cqi": 2.0, "dl_mcs": 1.0, "ul_mcs": 1.0}
LOST_WITHOUT_WARNING = 3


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


def _quality_loss_db(symptoms: Symptoms) -> float | None:
    """The largest fall of any quality KPI, roughly in dB of SINR."""
    changes = symptoms.changes
    falls = [(changes[kpi].baseline - changes[kpi].value) * db for kpi, db in DB_PER_UNIT.items() if kpi in changes]
    return _largest(falls)


def _signal_loss(symptoms: Symptoms, _: Reader) -> int | None:
    loss_db = symptoms.signal_loss_db
    if loss_db is None or math.isnan(loss_db):
        return None
    if loss_db < NOTABLE_SIGNAL_LOSS_DB:
        return 0
    quality_db = _quality_loss_db(symptoms)
    if quality_db is None:
        return 2
    if quality_db < NOTABLE_QUALITY_LOSS_DB:  # a strong link shrugs it off, so there is nothing to explain
        return 0
    return 2 if loss_db >= EXPLAINED_SHARE * quality_db else 1


def _ues_hit(symptoms: Symptoms, _: Reader) -> int | None:
    hit = max(symptoms.ues_hit, symptoms.ues_lost)
    active = max(symptoms.ues_active, hit)
    if not active:
        return None
    if not hit:
        return 0
    if active == 1:
        return 4
    if hit <= ISOLATED_UES and hit <= ISOLATED_SHARE * active:
        return 1
    return 3 if 2 * hit > active else 2


def _ues_lost(symptoms: Symptoms, _: Reader) -> int | None:
    if not symptoms.ues_lost:
        return 0 if symptoms.ues_active else None
    return 2 if 2 * symptoms.ues_lost >= symptoms.ues_active else 1


def _reattachments(symptoms: Symptoms, _: Reader) -> int | None:
    return symptoms.reattachments if symptoms.ues_active or symptoms.reattachments else None


MEASURES = {
    "deviation": _of_kpis("deviation"),
    "jitter": _of_kpis("jitter"),
    "value": _of_kpis("value"),
    "downlink_interference": Measure(lambda symptoms, _: symptoms.downlink_interference),
    "uplink_interference": Measure(lambda symptoms, _: symptoms.uplink_interference),
    "signal_loss": Measure(_signal_loss, state_count=3),
    "ues_hit": Measure(_ues_hit, state_count=5),
    "ues_lost": Measure(_ues_lost, state_count=4),
    "reattachments": Measure(_reattachments),
    "cell_load": Measure(lambda symptoms, _: symptoms.cell_load),
    "detector": Measure(lambda symptoms, node: symptoms.detectors.get(node.name)),
    "spectrum": Measure(lambda symptoms, _: symptoms.spectrum.jammed if symptoms.spectrum else None, state_count=2),
}
