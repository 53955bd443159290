import numpy as np
import pytest
from pydantic import ValidationError

from xapp.errors import InputError
from xapp.kpi import KPI_NAMES, WHOLE_CELL, Rat, Reports
from xapp.sim.cell import SimulatedCell, simulate
from xapp.sim.draw import CAUSES, JAMMING_CAUSES, TABLE_I, draw_scenario, table_i_scenario
from xapp.sim.scenario import Jammer, Radio, Scenario, Trouble, Ue
from xapp.sim.stacks import STACKS

ONSET_S = 40
SITE = Scenario(ues=(Ue(distance_m=120, dl_mbit_s=12, ul_mbit_s=1), Ue(distance_m=90)), duration_s=100)


class Response:
    """The first UE's KPIs before an episode, and once it has settled."""

    def __init__(self, episode, site=SITE):
        cell = SimulatedCell(site)
        cell.add(episode)
        reports = cell.advance(site.periods).reports
        own, second = reports.ue == reports.ue[0], reports.time - site.start_time
        self.before, self.after = reports[own & (second <= ONSET_S)], reports[own & (second > ONSET_S + 15)]

    def change(self, kpi):
        return np.nanmean(self.after.column(kpi)) - np.nanmean(self.before.column(kpi))

    def jitter(self, kpi):
        return np.nanstd(self.after.column(kpi)) / np.nanstd(self.before.column(kpi))


@pytest.mark.parametrize("cause", CAUSES)
def test_stepping_gives_the_same_reports_as_one_run(cause):
    scenario = draw_scenario(cause, 1, clean_s=5, episode_s=10, network="nsa")
    cell, whole = SimulatedCell(scenario), simulate(scenario).reports
    stepped = Reports.join([cell.step() for _ in range(scenario.periods)])
    np.testing.assert_array_equal(stepped.values, whole.values)
    assert list(stepped.ue) == list(whole.ue)
    assert (np.diff(whole.time) >= 0).all()


def test_another_seed_gives_other_reports():
    assert not np.array_equal(simulate(SITE).reports.values, simulate(SITE.but(seed=1)).reports.values, equal_nan=True)


@pytest.mark.parametrize("target", [0.01, 0.05])
def test_the_outer_loop_holds_the_error_target_and_traffic_gets_through(target):
    reports = simulate(SITE.but(radio=Radio(bler_target=target))).reports
    first = reports[reports.ue == reports.ue[0]]
    assert first.column("dl_retx_rate").mean() == pytest.approx(target, rel=0.1)
    assert first.column("dl_bitrate").mean() == pytest.approx(12e6, rel=0.02)


def test_an_uplink_jammer_lowers_snr_by_its_power_while_strength_holds():
    response = Response(Jammer(start_s=ONSET_S, link="uplink", power_db=15))
    assert response.change("pusch_snr") == pytest.approx(-14.2, abs=1)
    assert response.change("ul_mcs") < -10
    assert abs(response.change("pusch_rsrp")) < 0.5
    assert abs(response.change("cqi")) < 0.5


def test_closed_loop_power_control_spends_headroom_against_a_jammer():
    site = SITE.but(radio=Radio(closed_loop_db=6, pusch_target_db=12, neighbour_load=0))
    response = Response(Jammer(start_s=ONSET_S, link="uplink", power_db=6), site)
    assert response.change("power_headroom") < -3
    assert response.change("epre") > 3


def test_control_jamming_scatters_the_mcs_and_data_jamming_spares_the_cqi():
    control = Response(Jammer(start_s=ONSET_S, link="downlink", channel="control"))
    data = Response(Jammer(start_s=ONSET_S, link="downlink", channel="data"))
    assert control.change("cqi") < -3
    assert control.jitter("dl_mcs") > 3
    assert abs(data.change("cqi")) < 0.5
    assert data.change("dl_mcs") < -8
    assert data.jitter("dl_mcs") < 2


def test_a_fade_lowers_strength_with_quality():
    response = Response(Trouble(kind="blockage", start_s=ONSET_S, depth_db=12))
    assert response.change("dl_rsrp") == pytest.approx(-12, abs=1)
    assert response.change("dl_sinr") == pytest.approx(-12, abs=1.5)
    assert response.change("power_headroom") < -8


def test_congestion_costs_throughput_and_delay_but_no_quality():
    response = Response(Trouble(kind="congestion", start_s=ONSET_S))
    assert response.change("dl_bitrate") < -4e6
    assert response.change("dl_rlc_delay") > 100
    assert abs(response.change("cqi")) < 0.5
    reports = simulate(SITE.but(troubles=[Trouble(kind="congestion", start_s=0)])).reports
    assert reports.column("dl_prb_use")[reports.time == reports.time[-1]].sum() == pytest.approx(1, abs=0.01)


def test_patterns_shape_the_power_over_time():
    def snr(**pattern):
        jammer = Jammer(start_s=0, link="uplink", **pattern)
        return simulate(SITE.but(ues=SITE.ues[:1], jammers=[jammer])).reports.column("pusch_snr")

    constant, ramp, slow = snr(), snr(pattern="ramping", ramp_s=50), snr(pattern="pulsed", cycle_s=10, duty=0.5)
    assert ramp[2] > ramp[30] + 3 > ramp[70] + 6
    assert ramp[60:].mean() == pytest.approx(constant.mean(), abs=1)
    assert slow[15:20].min() > slow[10:15].max() + 10
    assert constant.mean() + 5 < snr(pattern="pulsed", duty=0.3).mean() < ramp[2] - 2


def test_a_reactive_jammer_leaves_an_idle_cell_alone():
    idle = SITE.but(ues=(Ue(traffic="idle"),))
    assert abs(Response(Jammer(start_s=ONSET_S, pattern="reactive"), idle).change("cqi")) < 0.5
    assert Response(Jammer(start_s=ONSET_S), idle).change("cqi") < -3


def test_a_strong_jammer_leaves_heartbeats_and_ues_return_under_new_names():
    reports = simulate(SITE.but(jammers=[Jammer(start_s=30, end_s=60, power_db=50)])).reports
    second = reports.time - SITE.start_time
    silent = reports[(second > 35) & (second <= 60)]
    assert list(silent.ue) == [WHOLE_CELL] * 25
    assert np.isnan(silent.values).all()
    before, after = set(reports.ue[second < 30]), set(reports.ue[second > 70])
    assert len(before) == len(after) == 2
    assert before.isdisjoint(after)


def test_an_idle_ue_has_no_mcs_rather_than_zero():
    reports = simulate(SITE.but(ues=(Ue(traffic="idle"),))).reports
    assert (reports.column("dl_bitrate") == 0).all()
    assert np.isnan(reports.column("dl_mcs")).all()
    assert np.isnan(reports.column("pusch_snr")).all()
    assert (reports.column("cqi") > 10).all()


@pytest.mark.parametrize(("kind", "left"), [("end_of_shift", 0), ("handover", 1), ("traffic_end", 2)])
def test_who_is_left_after_a_departure(kind, left):
    reports = simulate(SITE.but(troubles=[Trouble(kind=kind, start_s=30, end_s=60)])).reports
    assert len(set(reports.ue[reports.time == reports.time[-1]]) - {WHOLE_CELL}) == left


@pytest.mark.parametrize("stack", STACKS)
def test_a_stack_sends_its_kpis_and_no_other(stack):
    sent = ~np.isnan(simulate(SITE.but(kpis=stack)).reports.values).all(axis=0)
    assert set(np.array(KPI_NAMES)[sent]) == set(STACKS[stack])


@pytest.mark.parametrize(("mhz", "dbm"), TABLE_I)
def test_table_i_jams_one_nsa_leg_and_drops_no_call(mhz, dbm):
    recording = simulate(table_i_scenario(mhz, dbm, seed=3, clean_s=5))
    reports = recording.reports
    assert len(set(reports.ue)) == 1
    assert (reports.rat == Rat.LTE).sum() == (reports.rat == Rat.NR).sum()
    assert set(reports.rat[recording.jammed]) == {Rat.NR if mhz == 3490 else Rat.LTE}


@pytest.mark.parametrize("cause", CAUSES)
def test_drawn_scenarios_carry_their_cause(cause):
    recording = simulate(draw_scenario(cause, 0, clean_s=5))
    assert set(recording.cause) == {"", cause.replace("handover", "fade")} - {"none"}
    assert recording.jammed.any() == (cause in JAMMING_CAUSES)


def test_a_live_cell_takes_a_jammer_and_loses_it():
    cell = SimulatedCell(SITE)
    cell.add(Jammer(start_s=cell.elapsed_s))
    assert cell.advance(3).jammed.all()
    cell.calm()
    assert not cell.advance(3).jammed.any()
    assert cell.step().time.dtype == np.float64
    assert set(cell.step(time=5.5).time) == {5.5}


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"kpis": "nokia"}, "unknown stack"),
        ({"kpis": ["cqi", "snr"]}, "name one or more of"),
        ({"jammers": [{"start_s": 9, "end_s": 3}]}, "later than start_s"),
        ({"jammers": [{"start_s": 0, "rat": "lte"}]}, "nr_tdd does not have"),
        ({"troubles": [{"kind": "blockage", "start_s": 0, "ues": [4]}]}, "numbered from 0"),
        ({"period_s": float("nan")}, "finite"),
    ],
)
def test_a_bad_scenario_is_refused(fields, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Scenario(**fields)


def test_an_unknown_cause_is_refused():
    with pytest.raises(InputError, match="choose from"):
        draw_scenario("rain", 0)
