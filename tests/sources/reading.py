from pathlib import Path

import numpy as np

from xapp.kpi import KPI_NAMES, Reports
from xapp.sources.dataset import open_dataset
from xapp.sources.options import ReadOptions

SAMPLES = Path(__file__).with_name("samples")


def read(*paths, **options):
    """The chunk of each run, and the notes."""
    with open_dataset(paths, ReadOptions(**options)) as data:
        runs = {run.name: run.whole() for run in data.runs()}
        return runs, " ".join(data.notes)


def reports_of(*paths, **options):
    return Reports.join([chunk.reports for chunk in read(*paths, **options)[0].values()])


def kpis(reports, row):
    return {name: value for name, value in zip(KPI_NAMES, reports.values[row], strict=True) if not np.isnan(value)}


def assert_same(actual, expected):
    np.testing.assert_allclose(actual.time, expected.time, rtol=0, atol=1e-6)
    np.testing.assert_allclose(actual.values, expected.values, rtol=1e-12)
    assert (actual.cell.tolist(), actual.ue.tolist()) == (expected.cell.tolist(), expected.ue.tolist())
