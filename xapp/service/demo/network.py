"""The demo's cells, which report through the stand-in RIC on a clock that can run ahead of real time."""

import time
from collections.abc import Callable

from xapp.detect.engine import Engine
from xapp.service.hub import LiveHub
from xapp.sim.cell import SimulatedCell
from xapp.sim.ric.e2_node import E2Node
from xapp.sim.ric.platform import StandInRic
from xapp.sim.scenario import Jammer, Scenario, Trouble, Ue

POLL_S = 0.002
REPORT_WITHIN_S = 2.0

_MACHINES = tuple(Ue(distance_m=40 + 15 * number, dl_mbit_s=3, ul_mbit_s=0.6) for number in range(8))
_VEHICLES = tuple(Ue(distance_m=80 + 40 * number, speed_m_s=3) for number in range(5))

# Name, KPM stack and UEs. Only the first three take part in the short demo.
CELLS: tuple[tuple[str, str, int | tuple[Ue, ...]], ...] = (
    ("assembly-hall", "full", _MACHINES),
    ("warehouse", "full", 6),
    ("test-lab", "srsran", 2),
    ("yard", "full", _VEHICLES),
    ("offices", "standard", 10),
    ("loading-dock", "full", 4),
    ("paint-shop", "full", 3),
    ("gatehouse", "full", 0),
)
SHORT_DEMO_CELLS = 3


class StoryClock:
    """Starts in the past and is turned a second at a time, until it has caught up with the real time."""

    def __init__(self, behind_s: float) -> None:
        self.time = time.time() - behind_s

    def now(self) -> float:
        return self.time

    def problem(self) -> None:
        return None


class Network:
    def __init__(self, ric: StandInRic, clock: StoryClock, cell_count: int) -> None:
        self.elapsed_s = 0
        self.cells: dict[str, SimulatedCell] = {}
        self._ric, self._clock = ric, clock
        self._jammers: dict[str, Jammer] = {}
        for seed, (name, stack, ues) in enumerate(CELLS[:cell_count]):
            self.cells[name] = SimulatedCell(Scenario(seed=seed, cell=name, ues=ues))
            ric.connect(E2Node(name, stack))

    def add(self, cell: str, episode: Jammer | Trouble) -> None:
        self.cells[cell].add(episode)
        if isinstance(episode, Jammer):
            self._jammers[cell] = episode

    def is_jammed(self, cell: str) -> bool:
        jammer = self._jammers.get(cell)
        return jammer is not None and jammer.start_s <= self.elapsed_s < jammer.end_s

    def step(self, hub: LiveHub) -> None:
        """One second passes. Returns once the service has judged it, however slow the machine is."""
        time.sleep(min(max(self._clock.time + 1 - time.time(), 0), 1))
        self._clock.time += 1
        self.elapsed_s += 1
        now, awaited = self._clock.time, []
        for name, cell in self.cells.items():
            reports = cell.step(now)
            self._ric.report(name, reports)
            awaited += [name] * bool(reports.ue[0])

        def has_heard(engine: Engine) -> bool:
            return all(name in engine.cells() and engine.status(name).last_report_at == now for name in awaited)

        wait_for(lambda: hub.call(has_heard).result(), REPORT_WITHIN_S)


def wait_for(condition: Callable[[], object], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_S)
    return True
