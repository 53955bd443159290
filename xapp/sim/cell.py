"""A seeded cell that plays a scenario, one period at a time or all at once. Both give the same reports."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xapp.kpi import COLUMN, KPI_NAMES, WHOLE_CELL, Rat, Reports, drop_impossible
from xapp.sim import link
from xapp.sim.carrier import LTE_FDD, NR_TDD
from xapp.sim.conditions import CONDITIONS, CROWD, add_jammer, add_trouble, during, roam, walkers
from xapp.sim.scenario import Jammer, Scenario, Trouble, Ue

FIRST_RNTI = 0x4601
CELL_LOAD_MBIT_S = 16.0  # shared by UEs that are given only as a count
_RATS = {"lte_fdd": (Rat.LTE,), "nr_tdd": (Rat.NR,), "nsa": (Rat.LTE, Rat.NR)}
_INDEXES = [COLUMN[name] for name in ("cqi", "dl_mcs", "ul_mcs")]


@dataclass(frozen=True, slots=True)
class Recording:
    """Reports and the truth about each."""

    reports: Reports
    jammer: NDArray[np.object_]  # the label of the jammer that is on in this cell; "" if none is
    cause: NDArray[np.object_]  # the `cause` of that jammer, or else of the cell's trouble; "" if all is well
    power_db: NDArray[np.float64]  # the jammer over the noise on this UE's worst channel; -inf between its pulses

    @property
    def jammed(self) -> NDArray[np.bool_]:
        return np.asarray(self.jammer != "")


class SimulatedCell:
    """A period with no UE attached gives a heartbeat. UEs are named by RNTI, which changes when they attach again."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._periods = 0
        placing, self._roaming, *self._radio_rngs = np.random.default_rng(scenario.seed).spawn(4)
        ues = (*_residents(scenario, placing), *CROWD)
        self._walkers = walkers(ues)
        self._nearness = placing.standard_normal(len(ues))
        self._rats = _RATS[scenario.network]
        nsa = scenario.network == "nsa"
        self.cells = [f"{scenario.cell}-{rat.name.lower()}" if nsa else scenario.cell for rat in self._rats]
        self._ues = np.zeros((len(self._rats), len(ues)), link.UE)
        self._flows = np.zeros((len(self._rats), 2, len(ues)), link.FLOW)
        tuning = {"period_s": scenario.period_s, **dict(scenario.radio)}
        self._tuning = link.Tuning(*(float(tuning[name]) for name in link.Tuning._fields))
        self._unsent = [COLUMN[name] for name in KPI_NAMES if name not in scenario.kpi_names]

    @property
    def elapsed_s(self) -> float:
        return self._periods * self.scenario.period_s

    def add(self, episode: Jammer | Trouble) -> None:
        field = "jammers" if isinstance(episode, Jammer) else "troubles"
        self.scenario = self.scenario.but(**{field: (*getattr(self.scenario, field), episode)})

    def calm(self) -> None:
        """End every jammer and trouble."""
        self.scenario = self.scenario.but(jammers=(), troubles=())

    def step(self, time: float | None = None) -> Reports:
        """The next period, stamped with `time` if that is given. It goes on past the scenario's duration."""
        reports = self.advance(1).reports
        if time is not None:
            reports.time[:] = time
        return reports

    def advance(self, periods: int) -> Recording:
        period_s = self.scenario.period_s
        seconds = (self._periods + np.arange(periods) + 0.5) * period_s
        times = self.scenario.start_time + (self._periods + 1 + np.arange(periods)) * period_s
        self._periods += periods
        conditions = self._conditions(seconds)
        shape = (periods, len(self._rats), conditions.shape[1] + 1)  # the last place of each cell is its heartbeat
        values, sessions = np.full((*shape, len(KPI_NAMES)), np.nan), np.zeros(shape, np.int64)
        power = np.zeros(shape)
        for leg in range(len(self._rats)):
            if leg:  # NSA adds the NR leg to a UE that its LTE anchor holds
                conditions["present"] &= sessions[:, 0, :-1] > 0
            values[:, leg, :-1], sessions[:, leg, :-1], power[:, leg, :-1] = self._play(leg, conditions.copy(), seconds)

        sent = sessions > 0
        sent[..., -1] = ~sent.any(axis=-1)
        period, legs, place = np.nonzero(sent)
        rntis = FIRST_RNTI + (sessions[period, 0, place] - 1) * shape[2] + place
        names = np.where(place == shape[2] - 1, WHOLE_CELL, rntis.astype(str)).astype(object)
        rats = np.array(self._rats, np.int8)[legs]
        reports = Reports(times[period], np.array(self.cells, object)[legs], names, rats, self._as_sent(values[sent]))
        jammer, cause = self._labels(seconds)
        with np.errstate(divide="ignore"):
            return Recording(reports, jammer[period, legs], cause[period, legs], 10 * np.log10(power[sent]))

    def _conditions(self, seconds: NDArray[np.float64]) -> NDArray[np.void]:
        conditions = np.zeros((len(seconds), len(self._walkers)), CONDITIONS)
        conditions["present"][:, : -len(CROWD)] = True
        draws = self._roaming.random((*conditions.shape, 5))
        roam(self._walkers, self._tuning.period_s, float(self.scenario.radio.shadowing_db), draws, conditions)
        for trouble in self.scenario.troubles:
            add_trouble(conditions, trouble, seconds)
        return conditions

    def _play(
        self, leg: int, conditions: NDArray[np.void], seconds: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64]]:
        for jammer in self._jammers_of(leg):
            add_jammer(conditions, jammer, seconds, self.scenario.period_s, self._nearness)
        values, sessions = np.full((*conditions.shape, len(KPI_NAMES)), np.nan), np.zeros(conditions.shape, np.int64)
        carrier = LTE_FDD if self._rats[leg] == Rat.LTE else NR_TDD
        reports, rng = values.view(link.REPORT)[..., 0], self._radio_rngs[leg]
        link.play(self._ues[leg], self._flows[leg], conditions, carrier, self._tuning, rng, reports, sessions)
        power = np.max([conditions[name] for name in ("dl_data", "dl_control", "ul_data", "ul_control")], axis=0)
        return values, sessions, power

    def _jammers_of(self, leg: int) -> Iterator[Jammer]:
        return (jammer for jammer in self.scenario.jammers if jammer.rat in (None, self._rats[leg].name.lower()))

    def _as_sent(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        values[:, self._unsent] = np.nan
        if self.scenario.radio.whole_indexes:
            values[:, _INDEXES] = values[:, _INDEXES].round()
        drop_impossible(values)
        return values

    def _labels(self, seconds: NDArray[np.float64]) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
        names, causes = np.full((2, len(seconds), len(self._rats)), "", object)
        for trouble in self.scenario.troubles:
            causes[during(trouble, seconds)] = trouble.cause
        for leg in range(len(self._rats)):
            for jammer in self._jammers_of(leg):
                names[during(jammer, seconds), leg] = jammer.label
                causes[during(jammer, seconds), leg] = jammer.cause
        return names, causes


def simulate(scenario: Scenario) -> Recording:
    return SimulatedCell(scenario).advance(scenario.periods)


def _residents(scenario: Scenario, rng: np.random.Generator) -> tuple[Ue, ...]:
    if not isinstance(scenario.ues, int):
        return scenario.ues
    rate = CELL_LOAD_MBIT_S / max(scenario.ues, 1)
    distances = rng.uniform(70, 160, scenario.ues)
    return tuple(Ue(distance_m=distance, dl_mbit_s=rate, ul_mbit_s=rate / 8) for distance in distances)
