"""A week of churn on the engine's clock."""

import numpy as np

from tests.detect.stories import jamming, latest
from xapp.detect.engine import Engine
from xapp.detect.model import Model
from xapp.sim.cell import SimulatedCell
from xapp.sim.scenario import Radio, Scenario, Ue

HOUR_S = 3600
CROWD = (Ue(traffic="bursty", speed_m_s=1.2), Ue(traffic="bursty"), Ue(traffic="bursty", speed_m_s=8), Ue())


def test_memory_stays_flat_and_false_incidents_within_the_budget():
    engine, events, sizes = Engine(Model()), [], []
    lasting = SimulatedCell(Scenario(ues=CROWD, period_s=5, radio=Radio(inactivity_s=10), start_time=0))
    for hour in range(7 * 24):
        visitor = Scenario(seed=hour, cell=f"visitor-{hour}", ues=CROWD, start_time=hour * HOUR_S)
        events += engine.observe(SimulatedCell(visitor).advance(120).reports).events
        events += engine.observe(lasting.advance(HOUR_S // 5).reports).events
        engine.forget_cell(visitor.cell)
        sizes.append((len(engine.export_cell("cell-1")), engine._roster.ues.nbytes + engine._roster.cells.nbytes))
    assert len(jamming(latest(events))) <= 1
    first_day, last_day = np.max(sizes[:24], axis=0), np.max(sizes[-24:], axis=0)
    assert (last_day <= 2 * first_day).all()
