"""Small verbs for telling the engine what happened."""

import numpy as np

from xapp.detect.engine import Engine
from xapp.kpi import Reports
from xapp.sim.cell import simulate
from xapp.sim.scenario import Scenario
from xapp.store.model_dir import load_model

MODEL = load_model(None)
CELL = "cell-1"
GOOD = {
    "cqi": 13, "dl_mcs": 24, "ul_mcs": 24, "pusch_snr": 28, "dl_rsrp": -85, "dl_retx_rate": 0.02, "ul_retx_rate": 0.02,
    "dl_packet_rate": 800, "ul_packet_rate": 200, "dl_bitrate": 2e7, "ul_bitrate": 2e6,
}  # fmt: skip
JAMMED = {"cqi": 5, "dl_mcs": 7, "ul_mcs": 8, "pusch_snr": 10, "dl_retx_rate": 0.3, "ul_retx_rate": 0.3}
WOBBLE = {"cqi": 0.3, "dl_mcs": 0.5, "ul_mcs": 0.5, "pusch_snr": 0.7, "dl_rsrp": 0.5}


def latest(events):
    return list({event.incident.id: event.incident for event in events}.values())


def kinds(incidents):
    return [incident.kind for incident in incidents]


def play(model=MODEL, **scenario):
    """The incidents of a simulated cell whose clock starts at zero."""
    return latest(Engine(model).observe(simulate(Scenario(start_time=0, **scenario)).reports).events)


def jamming(incidents):
    return [incident for incident in incidents if incident.kind == "jamming"]


class Story:
    """A cell that reports once a second on a hand-set clock."""

    def __init__(self, ues=("a",), model=MODEL, settings=None):
        self.engine, self.ues, self.now, self.events = Engine(model, settings), ues, 0.0, []
        self._rng = np.random.default_rng(0)

    def report(self, seconds, changes=None, ues=None):
        ues = self.ues if ues is None else ues
        batches = []
        for _ in range(seconds):
            self.now += 1
            kpis = GOOD | (changes or {})
            kpis |= {name: kpis[name] + self._rng.normal(0, spread, len(ues)) for name, spread in WOBBLE.items()}
            batches.append(Reports.of(self.now, CELL, ues, kpis) if ues else Reports.heartbeat(self.now, CELL))
        self.events += self.engine.observe(Reports.join(batches)).events
        return self

    def fall_silent(self, seconds):
        self.now += seconds
        self.events += self.engine.tick(self.now)
        return self

    @property
    def incidents(self):
        return latest(self.events)

    @property
    def state(self):
        return self.engine.state(CELL)
