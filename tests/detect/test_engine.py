from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.detect.stories import CELL, JAMMED, MODEL, Story, jamming, latest
from xapp.detect.calibration import calibrate
from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.errors import InputError
from xapp.kpi import KPIS, Reports
from xapp.sim.cell import simulate
from xapp.sim.scenario import Jammer, Radio, Scenario, Trouble, Ue


@pytest.fixture(scope="module")
def two_cells():
    scenario = Scenario(
        network="nsa",
        ues=(Ue(), Ue(), Ue(traffic="bursty"), Ue(speed_m_s=2)),
        radio=Radio(inactivity_s=5),
        duration_s=400,
        troubles=(Trouble(kind="blockage", start_s=100, end_s=130),),
        jammers=(Jammer(start_s=250, end_s=290, power_db=25),),
    )
    return simulate(scenario).reports


def in_batches(reports, cuts):
    edges = [0, *np.searchsorted(reports.time, reports.time[sorted(cuts)]), len(reports)]
    return [reports[start:stop] for start, stop in pairwise(edges)]


def test_batching_changes_nothing(two_cells):
    whole = Engine(MODEL).observe(two_cells)
    assert len(jamming(latest(whole.events))) == 2
    for count in (3, len(two_cells)):
        engine, cuts = Engine(MODEL), np.random.default_rng(count).integers(len(two_cells), size=count)
        parts = [engine.observe(batch) for batch in in_batches(two_cells, cuts)]
        told = [(e.type, e.at, e.incident.id, e.incident.causes[0].name) for part in parts for e in part.events]
        assert told == [(e.type, e.at, e.incident.id, e.incident.causes[0].name) for e in whole.events]
        np.testing.assert_allclose(np.concatenate([part.score for part in parts]), whole.score, atol=1e-5)


def test_a_restored_cell_carries_on_its_incident_with_no_relearning():
    story = Story(("a", "b")).report(200).report(10, JAMMED)
    before, blob = story.engine.status(CELL), story.engine.export_cell(CELL)
    story.engine = Engine(MODEL)
    story.engine.observe(Reports.heartbeat(0, "another"))
    assert story.engine.import_cell(blob) == CELL
    assert story.engine.status(CELL).kpis == before.kpis
    (incident,) = story.report(30, JAMMED).report(60).incidents
    assert incident.closed_at is not None
    assert story.state == "healthy"


@pytest.mark.parametrize("damage", [lambda blob: blob[:500], lambda blob: b"", lambda blob: blob[::-1]])
def test_a_damaged_snapshot_is_refused(damage):
    with pytest.raises(InputError, match="cannot be read"):
        Engine(MODEL).import_cell(damage(Story().report(5).engine.export_cell(CELL)))


def test_a_forgotten_cell_leaves_nothing_behind():
    story = Story().report(200).report(10, JAMMED)
    story.engine.forget_cell(CELL)
    assert (story.engine.cells(), story.engine.open_incidents()) == ([], [])
    assert story.report(20).state == "learning"


def test_a_calibrated_site_catches_a_jammer_that_was_on_from_the_start():
    runs = [simulate(Scenario(seed=seed, duration_s=100)).reports for seed in range(4)]
    model = Model(calibrate([run] for run in runs), MODEL.detectors)
    for jammers, expected in [((), 0), ((Jammer(start_s=0),), 1)]:
        reports = simulate(Scenario(seed=9, duration_s=60, jammers=jammers)).reports
        assert len(jamming(latest(Engine(model).observe(reports).events))) == expected


@given(st.integers(0, 2**32), st.sampled_from([0.0, 0.01, 1.0, 100.0]), st.floats(0, 1))
def test_any_reports_within_range_give_finite_scores(seed, period_s, missing):
    rng, count = np.random.default_rng(seed), 300
    kpis = {
        kpi.name: np.where(rng.random(count) < missing, np.nan, rng.choice([kpi.low, kpi.high, kpi.low + 1], count))
        for kpi in KPIS
    }
    times = np.cumsum(rng.exponential(period_s, count))
    engine = Engine(MODEL)
    outcome = engine.observe(Reports.of(times, CELL, rng.choice(["", "a", "b"], count).tolist(), kpis))
    assert ((outcome.score >= 0) & (outcome.score <= 1)).all()
    assert 0 <= engine.explain(CELL).jamming_probability <= 1
    assert all(band.value is None or np.isfinite(band.value) for band in engine.status(CELL).kpis.values())
