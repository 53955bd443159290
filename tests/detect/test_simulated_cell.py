import pytest

from tests.detect.stories import MODEL, jamming, kinds, latest, play
from xapp.detect.engine import Engine
from xapp.sim.cell import simulate
from xapp.sim.ric.e2_node import through_kpm
from xapp.sim.scenario import Jammer, Radio, Scenario, Trouble, Ue

STACKS = ["all", "amarisoft", "srsran", "srsran_2023", "oai"]


@pytest.mark.parametrize("kpis", STACKS)
@pytest.mark.parametrize("link", ["uplink", "downlink", "both"])
def test_all_eight_ues_hit_at_once_is_one_jamming_incident(kpis, link):
    (incident,) = play(ues=8, kpis=kpis, duration_s=260, jammers=(Jammer(start_s=150, end_s=180, link=link),))
    assert incident.kind == "jamming"
    assert 149 <= incident.onset_at <= 152 < incident.opened_at + 1 <= 156
    assert 180 < incident.closed_at <= 240
    assert incident.explanation.direction == link


@pytest.mark.parametrize("kpis", STACKS)
@pytest.mark.parametrize("kind", ["blockage", "cell_edge", "handover"])
def test_one_ue_of_eight_fading_is_no_jamming(kpis, kind):
    trouble = Trouble(kind=kind, start_s=150, end_s=220, depth_db=25)
    assert set(kinds(play(ues=8, kpis=kpis, duration_s=300, troubles=(trouble,)))) <= {"degradation"}


def test_the_only_ue_fading_is_a_degradation_that_is_relearned():
    (incident,) = play(ues=1, duration_s=900, troubles=(Trouble(kind="blockage", start_s=200, depth_db=25),))
    assert (incident.kind, incident.causes[0].name) == ("degradation", "fade")
    assert incident.closed_at < 700


def test_a_load_surge_is_a_degradation():
    incidents = play(ues=6, duration_s=300, troubles=(Trouble(kind="congestion", start_s=150, end_s=200),))
    assert [(incident.kind, incident.causes[0].name) for incident in incidents] == [("degradation", "congestion")]


@pytest.mark.parametrize("kpis", ["all", "srsran_kpm", "oai_kpm"])
@pytest.mark.parametrize("kind", ["traffic_end", "end_of_shift"])
def test_a_cell_that_goes_quiet_has_no_incident(kpis, kind):
    assert play(ues=6, kpis=kpis, duration_s=400, troubles=(Trouble(kind=kind, start_s=150, end_s=300),)) == []


@pytest.mark.parametrize("kpis", ["srsran_kpm", "oai_kpm"])
def test_bits_per_resource_block_collapsing_is_jamming(kpis):
    assert kinds(play(ues=4, kpis=kpis, duration_s=200, jammers=(Jammer(start_s=150, power_db=20),))) == ["jamming"]


@pytest.mark.parametrize("link", ["uplink", "downlink", "both"])
def test_standard_kpm_measurements_reveal_a_jammer_though_headroom_falls_with_it(link):
    scenario = Scenario(duration_s=100, jammers=(Jammer(start_s=60, power_db=22, link=link),))
    reports = through_kpm(simulate(scenario).reports, "standard")
    assert kinds(latest(Engine(MODEL).observe(reports).events)) == ["jamming"]


@pytest.mark.parametrize("period_s", [0.01, 0.1, 1, 5])
def test_any_report_period(period_s):
    start_s = max(60, 30 * period_s)
    jammer = Jammer(start_s=start_s, power_db=20)
    (incident,) = play(ues=2, period_s=period_s, duration_s=start_s + 30, jammers=(jammer,))
    assert incident.kind == "jamming"
    assert incident.opened_at <= start_s + max(4, 4 * period_s)


def test_a_gross_change_is_caught_in_the_first_minute():
    (incident,) = play(ues=1, duration_s=40, jammers=(Jammer(start_s=20, power_db=22),))
    assert incident.kind == "jamming"


@pytest.mark.parametrize("cycle_s", [0.02, 4, 20, 50])
def test_a_pulsed_attack_is_one_incident(cycle_s):
    jammer = Jammer(start_s=120, end_s=420, pattern="pulsed", cycle_s=cycle_s, duty=0.4, power_db=20)
    assert kinds(play(ues=4, duration_s=600, jammers=(jammer,))) == ["jamming"]


@pytest.mark.parametrize("link", ["uplink", "downlink"])
@pytest.mark.parametrize(
    "cell",
    [
        {"ues": 1},
        {"ues": 8, "kpis": "srsran_2023"},
        {"ues": (Ue(speed_m_s=1.2),) * 6},
        {"ues": (Ue(traffic="bursty"),) * 8, "radio": Radio(inactivity_s=5)},
    ],
    ids=["one", "eight", "walking", "coming and going"],
)
def test_a_jammer_that_ramps_up_over_ten_minutes_is_not_learned(link, cell):
    jammer = Jammer(start_s=600, pattern="ramping", ramp_s=600, power_db=18, link=link)
    (incident,) = jamming(play(duration_s=1800, jammers=(jammer,), **cell))
    assert 600 < incident.opened_at < 1230
    assert incident.closed_at is None


def test_a_jammer_that_drops_every_ue_is_one_incident_until_they_are_back():
    (incident,) = play(ues=6, duration_s=500, jammers=(Jammer(start_s=120, end_s=400, power_db=45),))
    assert incident.kind == "jamming"
    assert 400 < incident.closed_at < 470


@pytest.mark.parametrize("ues", [1, 6])
def test_started_while_jammed_it_takes_the_improvement_and_catches_the_return(ues):
    jammers = (Jammer(start_s=0, end_s=600), Jammer(start_s=900))
    (incident,) = jamming(play(ues=ues, duration_s=1500, jammers=jammers))
    assert 900 <= incident.opened_at <= 910
    assert incident.closed_at is None
