import io
import subprocess
import sys
from importlib import resources

import numpy as np
import pytest

from xapp.errors import InputError
from xapp.explain.network import Network
from xapp.explain.posterior import Posterior

NETWORK = Network.default()


def test_the_shipped_table_has_not_drifted_from_the_file():
    """If this fails, run `jamwatch network xapp/explain/network.yaml`."""
    shipped = np.load(io.BytesIO((resources.files("xapp.explain") / "network.npz").read_bytes()))
    fresh = np.load(io.BytesIO(Posterior.of(NETWORK.definition).to_bytes()))
    assert shipped["digest"] == fresh["digest"]
    np.testing.assert_allclose(shipped["joint"], fresh["joint"], atol=1e-14)


@pytest.mark.parametrize("share_observed", [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
def test_served_posteriors_equal_pgmpy_with_the_rest_summed_out(share_observed):
    rng = np.random.default_rng(round(share_observed * 10))
    nodes = [node for node in NETWORK.definition.observed if rng.random() < share_observed]
    evidence = {node.name: str(rng.choice(node.states)) for node in nodes}
    readings = NETWORK.posterior.readings_of(NETWORK.definition.state_indexes(evidence))

    expected = NETWORK.what_if(evidence, {})

    assert NETWORK.posterior.jamming_probability(readings) == pytest.approx(expected.jamming_probability, abs=1e-9)
    for name, shares in NETWORK.posterior.marginals(readings).items():
        if name not in evidence:
            assert shares == pytest.approx(list(expected.nodes[name].values()), abs=1e-9)


def test_serving_imports_no_pgmpy():
    program = """
import sys
from tests.explain.stories import STORIES, edited
from xapp.explain.network import Network
network = Network.from_files(edited("label: Congestion", "label: Busy hour"))
print(network.explain(STORIES["congestion"]).causes[0].label, {"pgmpy", "pandas", "torch"} & set(sys.modules))
"""
    root = resources.files("xapp") / ".."
    assert subprocess.check_output([sys.executable, "-c", program], text=True, cwd=root) == "Busy hour set()\n"


def test_seeing_interference_blames_a_jammer_but_forcing_it_does_not():
    prior = NETWORK.what_if({}, {})
    seen = NETWORK.what_if({"downlink_noise": "present"}, {})
    forced = NETWORK.what_if({}, {"downlink_noise": "present"})
    assert seen.jamming_probability > 0.8
    assert forced.jamming_probability == pytest.approx(prior.jamming_probability)
    assert forced.nodes["downlink_noise"] == {"absent": 0, "present": 1}
    assert forced.nodes["downlink_mcs"]["normal"] < 0.5 < prior.nodes["downlink_mcs"]["normal"]


@pytest.mark.parametrize(
    ("evidence", "interventions", "message"),
    [
        ({"wachdog": "jammed"}, {}, "did you mean `watchdog`"),
        ({}, {"watchdog": "1"}, "choose from clean, jammed"),
        ({"watchdog": "jammed"}, {"watchdog": "clean"}, "both as evidence and as an intervention"),
        ({"cause": "fade", "overload": "present"}, {}, "impossible together"),
        ({"weak_signal": "absent"}, {"cause": "fade"}, "impossible together"),
    ],
)
def test_a_bad_question_is_refused(evidence, interventions, message):
    with pytest.raises(InputError, match=message):
        NETWORK.what_if(evidence, interventions)
