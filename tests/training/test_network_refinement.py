from dataclasses import replace

import numpy as np
import pytest

from tests.explain.stories import HEALTHY, STORIES, edited, story
from xapp.errors import InputError
from xapp.explain.network import Network
from xapp.training.network import JAMMING, NOT_JAMMING, PrecisionGain, precision_gain, refine

NETWORK = Network.default()


def probability_of(network, symptoms, cause):
    return next(found.probability for found in network.explain(symptoms).causes if found.name == cause)


@pytest.fixture(scope="module")
def refined():
    """At this site, congestion shows in the queues alone."""
    return refine(NETWORK, [(story({"dl_rlc_delay": (12, 2)}), "congestion")] * 200 + [(HEALTHY, "healthy")] * 200)


def test_a_site_teaches_what_its_congestion_looks_like(refined):
    mild = story({"dl_rlc_delay": (12, 2)})
    assert probability_of(NETWORK, mild, "congestion") < 0.2
    assert probability_of(refined, mild, "congestion") > 0.5


def test_the_refined_file_keeps_its_comments_and_fixed_tables_and_loads_again(refined):
    def comments(network):
        return [line.partition("#")[2] for line in network.definition.text.splitlines()]

    assert comments(refined) == comments(NETWORK)
    for name, node in NETWORK.definition.nodes.items():
        if node.fixed:
            np.testing.assert_allclose(refined.definition.nodes[name].rows, node.rows, rtol=1e-3)
    assert Network.from_files(refined.to_files()).explain(HEALTHY) == refined.explain(HEALTHY)


def test_untyped_labels_shift_the_odds_between_jammers_but_not_of_jamming():
    network = refine(NETWORK, [(STORIES["uplink_jamming"], JAMMING)] * 500 + [(HEALTHY, NOT_JAMMING)] * 5)
    before, after = NETWORK.definition.causes, network.definition.causes
    assert after["uplink_jamming"].prior > 1.5 * before["uplink_jamming"].prior
    assert after["healthy"].prior == before["healthy"].prior


def test_swapped_labels_cannot_break_the_checks():
    swapped = [(STORIES["uplink_jamming"], NOT_JAMMING), (HEALTHY, JAMMING), (STORIES["fade"], "uplink_jamming")]
    assert refine(NETWORK, swapped * 1000).broken_checks() == []


def test_an_edit_survives_refinement():
    network = Network.from_files(edited("label: Congestion", "label: Busy hour"))
    assert refine(network, [(HEALTHY, "healthy")]).definition.causes["congestion"].label == "Busy hour"


def test_no_examples_change_nothing_and_an_unknown_label_is_refused():
    assert refine(NETWORK, []) is NETWORK
    with pytest.raises(InputError, match="did you mean `fade`"):
        refine(NETWORK, [(HEALTHY, "fades")])


def test_the_network_clears_a_detector_s_false_alarms_in_fades():
    jammed, faded = (replace(STORIES[name], detectors={"lstm": 0.9}) for name in ("downlink_control_jamming", "fade"))
    gain = precision_gain(NETWORK, [(jammed, True), (faded, False), (HEALTHY, False)])
    assert gain == PrecisionGain(2, 0.5, 1, 1, 1)
    assert precision_gain(NETWORK, []) == PrecisionGain(0, None, None, None, None)
