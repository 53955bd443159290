"""Simulated scenarios as labelled runs."""

import numpy as np

from xapp.sim.cell import simulate
from xapp.sim.scenario import Scenario
from xapp.training.runs import LabelledRun


def simulated_run(scenario: Scenario, name: str = "", *, weakest_db: float = -np.inf) -> LabelledRun:
    """Reports on which the jammer is under `weakest_db`, as at the foot of a ramp, are left unlabelled."""
    recording = simulate(scenario)
    jammed = np.where(recording.jammed & (recording.power_db < weakest_db), np.nan, recording.jammed)
    return LabelledRun(name or f"seed-{scenario.seed}", recording.reports, jammed, recording.jammer)
