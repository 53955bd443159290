import dataclasses
import json
import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.explain.stories import HEALTHY, HEARD, NOT_HEARD, STORIES
from xapp.explain.network import Network
from xapp.explain.symptoms import KpiChange, Symptoms
from xapp.kpi import KPI_NAMES

NETWORK = Network.default()
DETECTORS = ("forest", "lstm", "ensemble")
LINKS = ("downlink_interference", "uplink_interference")


def log_odds(symptoms):
    probability = NETWORK.jamming_probability(symptoms)
    return math.log(probability / (1 - probability))


@pytest.mark.parametrize("cause", STORIES)
def test_each_story_gets_its_cause(cause):
    explanation = NETWORK.explain(STORIES[cause])
    shares = [found.probability for found in explanation.causes]
    assert explanation.causes[0].name == cause
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    assert "not_sure" in [found.name for found in explanation.causes]
    assert explanation.jamming_probability == pytest.approx(NETWORK.jamming_probability(STORIES[cause]))
    assert (explanation.jamming_probability >= 0.5) == cause.endswith("jamming")


@pytest.mark.parametrize(
    ("cause", "direction"),
    [
        ("uplink_jamming", "uplink"),
        ("downlink_data_jamming", "downlink"),
        ("uplink_and_downlink_jamming", "both"),
        ("fade", None),
    ],
)
def test_the_jammed_link_is_named(cause, direction):
    assert NETWORK.explain(STORIES[cause]).direction == direction


@pytest.mark.parametrize("cause", [cause for cause in STORIES if cause != "healthy"])
def test_the_chain_follows_arrows_from_the_root_to_an_effect_that_was_seen(cause):
    explanation = NETWORK.explain(STORIES[cause])
    nodes = {node.name: node for node in explanation.graph}
    chain = [nodes[name] for name in explanation.chain]
    assert (chain[0].name, chain[1].role, chain[-1].role, chain[-1].observed) == (cause, "direct", "effect", True)
    assert all(chain[step].name in node.parents for step, node in enumerate(chain[1:]))
    assert all(parent in nodes for node in explanation.graph for parent in node.parents)


def test_control_jamming_takes_the_chain_of_the_paper():
    chain = NETWORK.explain(STORIES["downlink_control_jamming"]).chain
    assert chain[:3] == ["downlink_control_jamming", "inaccurate_cqi", "mcs_variance"]


def test_the_chain_ends_at_the_weightiest_effect():
    jammed = STORIES["uplink_jamming"]
    queued = replace(jammed, changes=jammed.changes | {"dl_rlc_delay": KpiChange(5, 50, 2, 1)})
    assert NETWORK.explain(queued).chain[-1] == "uplink_snr"


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(("active", "hit"), [(1, 1), (8, 5)])
@pytest.mark.parametrize("changes", [{}, HEALTHY.changes])
@pytest.mark.parametrize("signal_loss_db", [None, 0])
def test_enough_interference_is_jamming_against_every_witness(link, active, hit, changes, signal_loss_db):
    symptoms = replace(HEALTHY, changes=changes, ues_active=active, ues_hit=hit, signal_loss_db=signal_loss_db)
    symptoms = replace(symptoms, detectors=dict.fromkeys(DETECTORS, 0.0), spectrum=NOT_HEARD, **{link: 1})
    assert NETWORK.jamming_probability(symptoms) >= 0.5


@pytest.mark.parametrize("cause", [cause for cause in STORIES if cause.endswith("jamming")])
@pytest.mark.parametrize("excuse", [{"ues_hit": 1}, {"signal_loss_db": 20}])
def test_one_ue_of_eight_or_a_weaker_signal_is_not_jamming(cause, excuse):
    symptoms = replace(STORIES[cause], detectors=dict.fromkeys(DETECTORS, 1.0), **excuse)
    assert NETWORK.jamming_probability(symptoms) < 0.5


def test_a_small_fade_does_not_excuse_a_large_loss_of_quality():
    assert NETWORK.jamming_probability(replace(STORIES["uplink_jamming"], signal_loss_db=5)) > 0.9


def test_three_detectors_are_not_three_witnesses():
    doubt = Symptoms(ues_active=1, ues_hit=1)
    moves = [log_odds(replace(doubt, detectors={name: 1.0})) - log_odds(doubt) for name in DETECTORS]
    together = log_odds(replace(doubt, detectors=dict.fromkeys(DETECTORS, 1.0))) - log_odds(doubt)
    assert max(moves) < together < 0.55 * sum(moves)


def test_detectors_alone_do_not_make_a_healthy_cell_jammed():
    assert NETWORK.jamming_probability(replace(HEALTHY, detectors=dict.fromkeys(DETECTORS, 1.0))) < 0.05


def test_a_missing_watchdog_is_unknown_not_clean():
    doubt = Symptoms(ues_active=1, ues_hit=1)
    assert log_odds(replace(doubt, spectrum=NOT_HEARD)) < log_odds(doubt) < log_odds(replace(doubt, spectrum=HEARD))
    assert "Spectrum watchdog" in NETWORK.explain(doubt).unobserved
    assert "Spectrum watchdog" not in NETWORK.explain(replace(doubt, spectrum=NOT_HEARD)).unobserved


def test_the_watchdog_alone_finds_jamming_but_cannot_name_the_link():
    explanation = NETWORK.explain(Symptoms(spectrum=HEARD), "jamming")
    assert explanation.jamming_probability > 0.9
    assert explanation.direction is None
    assert "the watchdog hears a jammer (partial band) 12 dB over the floor" in explanation.summary


def test_an_outage_is_jamming_only_with_the_watchdog():
    alone = NETWORK.explain(HEALTHY, "outage")
    assert alone.causes[0].name == "not_sure"
    assert alone.summary.startswith("The active UEs vanished together")
    assert NETWORK.explain(replace(HEALTHY, spectrum=HEARD), "outage").jamming_probability > 0.9


def test_silence_is_not_explained_with_stale_kpis():
    explanation = NETWORK.explain(STORIES["uplink_jamming"], "no_data")
    assert (explanation.causes[0].name, explanation.kpis, explanation.chain) == ("not_sure", [], [])
    assert "stopped reporting" in explanation.summary
    assert "jamwatch doctor" in explanation.next_check


def test_healthy_needs_data_and_no_incident():
    assert NETWORK.explain(HEALTHY).summary.startswith("The cell looks healthy")
    assert NETWORK.explain(HEALTHY, "degradation").causes[0].name == "not_sure"
    for unseen in (Symptoms(), Symptoms(spectrum=NOT_HEARD)):
        assert NETWORK.explain(unseen).causes[0].name == "not_sure"
        assert NETWORK.explain(unseen).summary.startswith("There is nothing to judge")


def test_a_lull_in_an_open_incident_is_called_a_lull():
    assert NETWORK.explain(HEALTHY, "jamming").summary.startswith("The KPIs are near their baselines at present")


def test_the_summary_gives_the_kpis_that_moved_the_verdict():
    explanation = NETWORK.explain(STORIES["uplink_jamming"])
    assert explanation.summary.endswith(
        "PUSCH SNR fell from 25 dB to 8 dB and uplink MCS fell from 24 to 9 on all 8 UEs; signal strength held."
    )
    first = explanation.kpis[0]
    assert (first.kpi, first.baseline, first.value) == ("pusch_snr", 25, 8)
    assert first.weight > 1


def test_a_weaker_signal_weighs_against_jamming():
    assert {kpi.kpi: kpi.weight for kpi in NETWORK.explain(STORIES["fade"]).kpis}["dl_rsrp"] < -2


numbers = st.floats(-1e12, 1e12) | st.sampled_from([math.nan, math.inf, -math.inf])
any_symptoms = st.builds(
    Symptoms,
    st.dictionaries(st.sampled_from(KPI_NAMES), st.builds(KpiChange, numbers, numbers, numbers, numbers)),
    *[st.integers(0, 9)] * 4,
    *[st.none() | numbers] * 3,
    st.dictionaries(st.sampled_from([*DETECTORS, "other"]), numbers),
    st.sampled_from([None, HEARD, NOT_HEARD]),
)


@given(any_symptoms, st.sampled_from([None, "jamming", "degradation", "outage", "no_data"]))
def test_any_symptoms_give_strict_json_and_whole_sentences(symptoms, kind):
    explanation = NETWORK.explain(symptoms, kind)
    json.dumps(dataclasses.asdict(explanation), allow_nan=False)
    assert 0 <= explanation.jamming_probability <= 1
    assert explanation.summary.endswith(".")
    assert not {"nan", "inf", "None"} & set(explanation.summary.split())
