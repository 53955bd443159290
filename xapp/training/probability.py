"""Turning a classifier's log odds into probabilities that held-out runs bear out."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

UNCHANGED = (1.0, 0.0)
LEAST_SLOPE = 0.1  # calibration may flatten the scores, but never reverse or erase their order


def platt_scaling(log_odds: NDArray[np.floating], jammed: NDArray[np.bool_]) -> tuple[float, float]:
    """Slope and intercept. Platt's softened targets keep them finite where the classes separate perfectly."""
    known = ~np.isnan(log_odds)
    log_odds, jammed = log_odds[known], jammed[known]
    positives, negatives = jammed.sum(), (~jammed).sum()
    if not positives or not negatives:
        return UNCHANGED
    target = np.where(jammed, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    fitted = LogisticRegression().fit(
        np.tile(log_odds, 2)[:, None], np.repeat([1, 0], len(jammed)), np.concatenate([target, 1 - target])
    )
    return max(float(fitted.coef_[0, 0]), LEAST_SLOPE), float(fitted.intercept_[0])
