"""The arithmetic of the Kitsune-style ensemble (Mirsky et al., arXiv:1802.09089), one report at a time.

Each cluster of correlated KPIs has a small autoencoder with tied weights. One more reconstructs their errors, and
its own error, through tanh, is the score. Inputs are deviations from baseline with improvements cut to zero, so a
better link never scores, and a missing KPI takes no part in either the error or the gradient.
"""

import math

import numpy as np

from xapp.detect.channels import CONTEXT, KPI_COUNT, ROLE
from xapp.detect.compiled import as_int, kernel
from xapp.kpi import COLUMN

_STRENGTH = [COLUMN[name] for name in ("power_headroom", "ul_path_loss", "epre", "pusch_rsrp", "dl_rsrp")]
INPUTS = np.union1d(np.flatnonzero(ROLE[:KPI_COUNT] != CONTEXT), _STRENGTH)
"""The KPIs that it reads. Offered traffic is left out: it may do anything."""

INPUT_COUNT = len(INPUTS)
WIDTH = 6  # the most inputs of one autoencoder, and the most clusters
HIDDEN = 3
OUTPUT = WIDTH  # the index of the output autoencoder
CLUSTER_AFTER = 80  # reports
READY_AFTER = 160
FULL_SCALE = 6.0  # the deviation that maps to 1, the most that a sigmoid can reconstruct
LEARNING_RATE = 0.1
MEMORY = 20_000  # reports behind the usual error
LEAST_USUAL_ERROR = 0.03
USUAL_SCORE = 0.15

FIELDS = [
    ("ae_reports", "i8"),
    ("ae_sums", "f8", (INPUT_COUNT,)),
    ("ae_products", "f8", (INPUT_COUNT, INPUT_COUNT)),
    ("ae_clusters", "i4"),
    ("ae_sizes", "i4", (WIDTH,)),
    ("ae_members", "i4", (WIDTH, WIDTH)),
    ("ae_weights", "f8", (WIDTH + 1, WIDTH, HIDDEN)),
    ("ae_hidden_bias", "f8", (WIDTH + 1, HIDDEN)),
    ("ae_output_bias", "f8", (WIDTH + 1, WIDTH)),
    ("ae_usual_error", "f8"),
]
SCRATCH_SHAPE = (4, WIDTH)
_VISIBLE, _ERRORS, _CODE, _DELTA = range(4)


@kernel
def _input(deviations: np.ndarray, index: int) -> float:
    deviation = deviations[INPUTS[index]]
    return np.nan if math.isnan(deviation) else max(deviation, 0.0) / FULL_SCALE


@kernel
def _reconstruct(cell: np.record, unit: int, row: int, size: int, rate: float, scratch: np.ndarray) -> float:
    """Root mean square error of one autoencoder on `scratch[row]`, then a step of gradient descent."""
    hidden, present, squares = min(HIDDEN, (size + 1) // 2), 0, 0.0
    for j in range(hidden):
        total = cell.ae_hidden_bias[unit, j]
        for i in range(size):
            if not math.isnan(scratch[row, i]):
                total += scratch[row, i] * cell.ae_weights[unit, i, j]
        scratch[_CODE, j] = 1 / (1 + math.exp(-total))
    for i in range(size):
        scratch[_DELTA, i] = 0.0
        if not math.isnan(scratch[row, i]):
            total = cell.ae_output_bias[unit, i]
            for j in range(hidden):
                total += scratch[_CODE, j] * cell.ae_weights[unit, i, j]
            error = scratch[row, i] - 1 / (1 + math.exp(-total))
            scratch[_DELTA, i] = error
            squares += max(error, 0.0) ** 2  # better than reconstructed is no anomaly
            present += 1
    if present == 0:
        return np.nan
    if rate > 0:
        for j in range(hidden):
            code, back = scratch[_CODE, j], 0.0
            for i in range(size):
                back += scratch[_DELTA, i] * cell.ae_weights[unit, i, j] * code * (1 - code)
            cell.ae_hidden_bias[unit, j] += rate * back
            for i in range(size):
                if not math.isnan(scratch[row, i]):
                    cell.ae_weights[unit, i, j] += rate * (back * scratch[row, i] + scratch[_DELTA, i] * code)
        for i in range(size):
            cell.ae_output_bias[unit, i] += rate * scratch[_DELTA, i]
    return math.sqrt(squares / present)


@kernel
def score(cell: np.record, deviations: np.ndarray, learn: bool, scratch: np.ndarray) -> float:
    """0 to 1, or NaN while the ensemble is still learning or the report has none of its KPIs."""
    if cell.ae_clusters == 0:
        if learn:
            _note_correlations(cell, deviations)
        return np.nan
    rate = LEARNING_RATE if learn else 0.0
    for cluster in range(cell.ae_clusters):
        size = as_int(cell.ae_sizes[cluster])
        for i in range(size):
            scratch[_VISIBLE, i] = _input(deviations, cell.ae_members[cluster, i])
        scratch[_ERRORS, cluster] = _reconstruct(cell, cluster, as_int(_VISIBLE), size, rate, scratch)
    error = _reconstruct(cell, as_int(OUTPUT), as_int(_ERRORS), as_int(cell.ae_clusters), rate, scratch)
    if math.isnan(error):
        return np.nan
    ready, usual = cell.ae_reports >= READY_AFTER, max(cell.ae_usual_error, LEAST_USUAL_ERROR)
    if learn:
        cell.ae_reports += 1
        cell.ae_usual_error += (error - cell.ae_usual_error) / min(max(cell.ae_reports - CLUSTER_AFTER, 1), MEMORY)
    return math.tanh(USUAL_SCORE * error / usual) if ready else np.nan


@kernel
def _note_correlations(cell: np.record, deviations: np.ndarray) -> None:
    seen = False
    for i in range(INPUT_COUNT):
        first = _input(deviations, i)
        if not math.isnan(first):
            seen = True
            cell.ae_sums[i] += first
            for j in range(INPUT_COUNT):
                second = _input(deviations, j)
                if not math.isnan(second):
                    cell.ae_products[i, j] += first * second
    cell.ae_reports += seen
