"""Incidents against the labels: which attacks were caught, how late, and what was announced in peace."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xapp.training.evaluation.scores import ANY_JAMMER
from xapp.training.runs import Replay, rows_by_cell

GRACE_S = 5.0  # evidence takes a moment to add up, so an incident this soon after an attack belongs to it
LONGEST_GAP_PERIODS = 3  # a longer gap between clean reports is not time under observation
DAY_S = 86_400


@dataclass(frozen=True)
class _Attack:
    type: str
    earliest: float  # the last clean report before it; unlabelled reports may hide its true start
    start: float
    latest: float


def judge_incidents(replays: Iterable[Replay]) -> dict[str, Any]:
    delays: defaultdict[str, list[float]] = defaultdict(list)  # NaN for an attack that was missed
    false_incidents, clean_s = 0, 0.0
    for replay in replays:
        run, types = replay.run, replay.run.types
        for rows in rows_by_cell(run.reports, ~np.isnan(run.jammed)):
            cell, times = run.reports.cell[rows[0]], run.reports.time[rows]
            moments, type_at = (
                np.unique(times),
                {time: name for time, name in zip(times, types[rows], strict=True) if name},
            )
            jammed = np.isin(moments, list(type_at))
            attacks = list(_attacks(moments, jammed, type_at))
            announced = [item for item in replay.incidents if item.kind == "jamming" and item.cell == cell]
            true = [item for item in announced if any(a.earliest < item.opened_at <= a.latest for a in attacks)]
            for attack in attacks:
                overlapping = (
                    item.opened_at
                    for item in true
                    if item.opened_at <= attack.latest and (item.closed_at is None or item.closed_at > attack.start)
                )
                delay = np.maximum(min(overlapping, default=np.nan) - attack.start, 0)
                delays[ANY_JAMMER].append(delay)
                delays[attack.type].append(delay)
            false_incidents += sum(
                moments[0] <= item.opened_at <= moments[-1] for item in announced if item not in true
            )
            clean_s += _clean_seconds(moments, jammed)
    return {
        "attacks": {name: _summary(np.array(delays[name])) for name in sorted(delays)},
        "false_incidents": int(false_incidents),
        "clean_hours": clean_s / 3600,
        "false_incidents_per_day": false_incidents * DAY_S / clean_s if clean_s else None,
    }


def _attacks(moments: NDArray[np.float64], jammed: NDArray[np.bool_], type_at: dict[float, str]) -> Iterator[_Attack]:
    edges = np.flatnonzero(np.diff(jammed, prepend=False, append=False))
    padded = np.concatenate([[-np.inf], moments, [np.inf]])
    for first, after in edges.reshape(-1, 2):
        latest = max(padded[after + 1], moments[after - 1] + GRACE_S)
        yield _Attack(type_at[moments[first]], padded[first], moments[first], latest)


def _clean_seconds(moments: NDArray[np.float64], jammed: NDArray[np.bool_]) -> float:
    gaps = np.diff(moments)[~jammed[1:] & ~jammed[:-1]]
    return float(np.minimum(gaps, LONGEST_GAP_PERIODS * max(np.median(gaps), 1)).sum()) if len(gaps) else 0.0


def _summary(delays: NDArray[np.float64]) -> dict[str, Any]:
    caught = delays[~np.isnan(delays)]
    median, slowest = np.quantile(caught, [0.5, 0.9]).tolist() if len(caught) else (None, None)
    return {"count": len(delays), "caught": len(caught), "median_delay_s": median, "p90_delay_s": slowest}
