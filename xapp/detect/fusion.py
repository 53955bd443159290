"""One score per report from the supervised detectors and the physical evidence.

They are added as log odds, because a mean of probabilities loses the order among reports that one of them is sure of.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

WEIGHTS = {"lstm": 0.85, "forest": 0.15}  # the forest sees one report only, and carries over worse to another day
PROBABILITY_FLOOR = 1e-7
EVEN_SURPRISE = 3.0  # standard deviations
SURPRISE_WEIGHT = 0.3
MOST_SURPRISE = 9.0


def fuse(surprise: NDArray[np.float32], detectors: Mapping[str, NDArray[np.float32]]) -> NDArray[np.float32]:
    """0 to 1. Where the detectors abstain, the physical evidence stands alone."""
    log_odds, say = np.zeros(len(surprise)), np.zeros(len(surprise))
    for name in WEIGHTS.keys() & detectors.keys():
        probability = detectors[name].astype(np.float64)
        odds = (probability + PROBABILITY_FLOOR) / (1 - probability + PROBABILITY_FLOOR)
        log_odds += WEIGHTS[name] * np.nan_to_num(np.log(odds))
        say += WEIGHTS[name] * ~np.isnan(probability)
    np.divide(log_odds, say, out=log_odds, where=say > 0)
    log_odds += SURPRISE_WEIGHT * (np.minimum(surprise, MOST_SURPRISE) - EVEN_SURPRISE)
    return np.where(say > 0, 1 / (1 + np.exp(-log_odds)), surprise / (surprise + EVEN_SURPRISE)).astype(np.float32)
