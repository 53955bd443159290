"""Figures of merit for per-report scores.

Abstaining earns nothing: a jammed report with no score counts as missed, and a clean one is left out.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score, roc_curve

ANY_JAMMER = "(any)"
ALARM = 0.5
FALSE_RATE = 0.01
FALSE_RATE_GRID = np.concatenate([[0], np.geomspace(1e-3, 1, 40)])
RELIABILITY_BINS = 10


def auc(jammed: NDArray[np.bool_], scores: NDArray[np.floating]) -> float | None:
    jammed, scores = _judged(jammed, scores)
    return float(roc_auc_score(jammed, scores)) if 0 < jammed.sum() < len(jammed) else None


def _judged(jammed: NDArray[np.bool_], scores: NDArray[np.floating]) -> tuple[NDArray[np.bool_], NDArray[np.floating]]:
    counted = jammed | ~np.isnan(scores)
    return jammed[counted], np.nan_to_num(scores[counted], nan=-1)


def roc_by_type(types: NDArray[np.object_], scores: NDArray[np.floating]) -> dict[str, dict[str, Any]]:
    """Each jammer type against the clean reports, which have the type ""."""
    clean = types == ""
    chosen = {ANY_JAMMER: ~clean} | {name: types == name for name in sorted(set(types) - {""})}
    return {name: _roc(jammed[jammed | clean], scores[jammed | clean]) for name, jammed in chosen.items()}


def _roc(jammed: NDArray[np.bool_], scores: NDArray[np.floating]) -> dict[str, Any]:
    false_rate, recall, _ = roc_curve(*_judged(jammed, scores))
    return {
        "auc": auc(jammed, scores),
        "recall_at_1_percent": float(np.interp(FALSE_RATE, false_rate, recall)),
        "jammed_reports": int(jammed.sum()),
        "recall": np.interp(FALSE_RATE_GRID, false_rate, recall).round(4).tolist(),
    }


def confusion(jammed: NDArray[np.bool_], scores: NDArray[np.floating]) -> dict[str, int]:
    flagged = scores >= ALARM
    cells = {
        "true_positive": flagged & jammed,
        "false_negative": ~flagged & jammed,
        "false_positive": flagged & ~jammed,
        "true_negative": ~flagged & ~jammed,
        "abstained": np.isnan(scores),
    }
    return {name: int(rows.sum()) for name, rows in cells.items()}


def reliability(jammed: NDArray[np.bool_], probabilities: NDArray[np.floating]) -> list[dict[str, float]]:
    """Stated probability against observed frequency, in equal bins."""
    bins = np.minimum(np.floor(probabilities * RELIABILITY_BINS), RELIABILITY_BINS - 1)
    return [
        {
            "stated": float(probabilities[rows].mean()),
            "observed": float(jammed[rows].mean()),
            "reports": int(rows.sum()),
        }
        for rows in (bins == index for index in range(RELIABILITY_BINS))
        if rows.any()
    ]


def type_confusion(
    types: NDArray[np.object_], presence: NDArray[np.floating], given_jammed: Mapping[str, NDArray[np.floating]]
) -> dict[str, Any]:
    """The forest's guess of the type, and the paper's measure of it: each type against everything else."""
    names = sorted(set(types) | set(given_jammed) | {""})
    likeliest = np.array(list(given_jammed), object)[np.nan_to_num(list(given_jammed.values())).argmax(axis=0)]
    guess = np.where(presence >= ALARM, likeliest, "")
    return {
        "labels": [name or "clean" for name in names],
        "matrix": [[int(((types == truth) & (guess == name)).sum()) for name in names] for truth in names],
        "auc_against_rest": {name: auc(types == name, presence * share) for name, share in given_jammed.items()},
    }
