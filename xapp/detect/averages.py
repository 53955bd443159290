"""Compiled averages over a cell's UEs. With a few UEs, NumPy's overhead would be nearly all of their cost."""

import math

import numpy as np
from numpy.typing import NDArray

from xapp.detect.channels import KPI_COUNT, PRB_USE
from xapp.detect.compiled import entry

LEAST_JITTER = 0.5
RECENT, EXPECTED, SPREAD, DEVIATION, JITTER = range(5)


@entry
def kpi_means(ues: np.ndarray, usable: np.ndarray) -> NDArray[np.float64]:
    """A row for each of RECENT to JITTER, and a column for each KPI. `usable` is UEs x KPIs."""
    sums, counts = np.zeros((5, KPI_COUNT)), np.zeros((5, KPI_COUNT))
    for index in range(len(ues)):
        ue = ues[index]
        for kpi in range(KPI_COUNT):
            if not usable[index, kpi]:
                continue
            recent, expected, spread = (
                np.float64(ue.recent[kpi]),
                np.float64(ue.expected[kpi]),
                np.float64(ue.spread[kpi]),
            )
            jitter = (ue.jitter[kpi] + LEAST_JITTER) / (ue.usual_jitter[kpi] + LEAST_JITTER)
            for row, value in enumerate((recent, expected, spread, (expected - recent) / spread, jitter)):
                if not math.isnan(value):
                    sums[row, kpi] += value
                    counts[row, kpi] += 1
    for row in range(5):
        for kpi in range(KPI_COUNT):
            sums[row, kpi] /= counts[row, kpi]
    return sums


@entry
def column_means(values: np.ndarray) -> NDArray[np.float64]:
    """Of the values that are not NaN."""
    means = np.empty(values.shape[1])
    for column in range(len(means)):
        total, count = 0.0, 0.0
        for value in values[:, column]:
            if not math.isnan(value):
                total, count = total + value, count + 1
        means[column] = total / count
    return means


@entry
def cell_load(ues: np.ndarray, usable: np.ndarray) -> float:
    """The share of resource blocks in use on the busier link, by the UEs or the cell itself; NaN if unknown."""
    load = -1.0
    for kpi in PRB_USE:
        total = 0.0
        for index in range(len(ues)):
            if usable[index, kpi]:
                total += 0.0 if ues[index].whole_cell else ues[index].pooled[kpi]
                load = max(load, total, ues[index].pooled[kpi])
    return min(load, 1.0) if load >= 0 else np.nan
