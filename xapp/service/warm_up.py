"""A trial run of a model, so that neither compilation nor a fault in it first meets live reports."""

import numpy as np

from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.errors import InputError
from xapp.kpi import KPIS, Reports

CELL = "trial"
PERIODS = 40


def warm_up(model: Model) -> None:
    """Raises InputError if the model fails on plain reports."""
    middle = {kpi.name: (kpi.low + kpi.high) / 2 * np.linspace(0.9, 1.1, PERIODS) for kpi in KPIS}
    try:
        engine = Engine(model)
        engine.observe(Reports.of(np.arange(float(PERIODS)), CELL, ["1"] * PERIODS, middle))
        engine.explain(CELL)
        engine.status(CELL)
        engine.tick(10.0 * PERIODS)
        engine.import_cell(engine.export_cell(CELL))
    except Exception as error:
        raise InputError(f"the model fails on trial reports: {error!r}") from error
