import pytest

from tests.explain.stories import STORIES, edited
from xapp.errors import InputError
from xapp.explain.network import Network
from xapp.explain.symptoms import KpiChange, Symptoms

BAD_EDITS = [
    ("format: 1", "format: 2", "reads format 1"),
    ("    label: Uplink jamming", "\tlabel: Uplink jamming", r"line \d+: not valid YAML"),
    ("    label: Uplink jamming", "    label: Uplink jamming\n    label: Again", "`label` appears twice"),
    ("    jams: uplink", "    jam: uplink", "causes.uplink_jamming.jam: unknown key"),
    ("prior: 0.8", "prior: 0.5", "priors add up to 0.7, not 1"),
    ("prior: 0.8", "prior: 0,8", "causes.healthy.prior: .*valid number"),
    ("prior: 0.8", "prior: nan", "causes.healthy.prior: .*finite"),
    ("  not_sure:\n", "  unsure:\n", "`not_sure` must be there"),
    ("  overload:\n", "  fade:\n", "nodes.fade: that name belongs to the causes"),
    ("fade: [0, 1]", "fade: [0.2, 1]", "nodes.weak_signal: .*row `fade` add up to 1.2"),
    ("fade: [0, 1]", "fade: [-1, 2]", "weak_signal.table.fade.0: .*greater than or equal to 0"),
    ("fade: [0, 1]", "fade: [0, 1, 0]", "3 probabilities for 2 states"),
    ("fade: [0, 1]", "faed: [0, 1]", "did you mean `fade`"),
    ("fade: [0, 1]", "fade, absent: [0, 1]", "one state for each of cause"),
    ("fade: [0, 1]", "[fade]: [0, 1]", "without brackets"),
    ("fade: [0, 1]", "any: [1, 0]\n      fade: [0, 1]", "row `fade` is never used"),
    ("fade: [0, 1]", "fade: &row [0, 1]\n      healthy: *row", "aliases are not supported"),
    ("fade: [0, 1]", "fade: " + "[" * 5000, "nested too deeply"),
    ("[0, 1]\n      otherwise: [1, 0]", "[0, 1]", "no row for `healthy`"),
    ("parents: [weak_signal]", "parents: [weak_singal]", "did you mean `weak_signal`"),
    ("parents: [weak_signal]", "parents: [watchdog]", "parent watchdog reads a measurement"),
    ("[cause, inaccurate_cqi]", "[cause, mcs_variance]", "loop: mcs_variance -> mcs_variance"),
    ("[cause, inaccurate_cqi]", "[cause, cause]", "`parents` names one twice"),
    ("reads: jitter", "reads: jiter", "did you mean `jitter`"),
    ("kpis: [cqi]", "kpis: [rsrq]", "'rsrq' is not a KPI"),
    ("    kpis: [cqi]\n", "", "needs `kpis`"),
    ("edges: [0.4, 1]", "edges: [1, 0.4]", "2 `edges`, in rising order"),
    ("states: [clean, jammed]", "states: [clean, odd, jammed]", "takes 2 states"),
    ("otherwise: [0.998, 0.002]", "otherwise: [1, 0]", "rule a cause out"),
    ("otherwise: [0.998, 0.002]", "otherwise: [0.5, 0.5]", "check `.*` fails, with jamming at"),
    ("given: {watchdog: jammed}", "given: {watchdog: loud}", "check `.*`: 'loud' is not a state of watchdog"),
    ("given: {watchdog: jammed}", "given: {overload: present}", "overload is never observed"),
    ("format: 1", "format: 1\n#" + "x" * 300_000, "larger than the limit"),
]


@pytest.mark.parametrize(("old", "new", "message"), BAD_EDITS, ids=[edit[2] for edit in BAD_EDITS])
def test_a_bad_edit_names_its_place_and_its_fault(old, new, message):
    with pytest.raises(InputError, match=f"^network.yaml: .*{message}"):
        Network.from_files(edited(old, new))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "missing"),
        ({"network.yaml": b""}, "expected the sections"),
        ({"network.yaml": "format: 1".encode("utf-16")}, "save it as UTF-8"),
        ({"network.yaml": b"format: \x00"}, "not valid YAML"),
    ],
)
def test_what_is_no_network_file_is_refused(files, message):
    with pytest.raises(InputError, match=message):
        Network.from_files(files)


def test_too_many_hidden_nodes_are_refused_before_any_table_is_built():
    node = "{label: x, role: direct, states: [a, b], parents: [cause], table: {otherwise: [0.5, 0.5]}}"
    extra = "".join(f"  extra{number}: {node}\n" for number in range(25))
    with pytest.raises(InputError, match="the limit is 100,000"):
        Network.from_files(edited("\nnodes:\n", f"\nnodes:\n{extra}"))


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-40], lambda data: data[:500] + data[501:]])
def test_a_damaged_table_says_how_to_recover(damage):
    files = Network.default().to_files()
    with pytest.raises(InputError, match="`jamwatch network` on the YAML file"):
        Network.from_files(files | {"network.npz": damage(files["network.npz"])})


def test_a_file_saved_on_windows_is_the_same_network():
    files = Network.default().to_files()
    files["network.yaml"] = b"\xef\xbb\xbf" + files["network.yaml"].replace(b"\n", b"\r\n")
    assert Network.from_files(files).explain(STORIES["fade"]) == Network.default().explain(STORIES["fade"])


def test_an_edited_hidden_table_counts_although_the_stored_table_is_stale():
    network = Network.from_files(edited("congestion: [0, 1]", "congestion: [1, 0]\n      not_sure: [0, 1]"))
    assert network.explain(STORIES["congestion"]).causes[0].name == "not_sure"


def test_an_engineer_can_add_a_node_with_states_called_no_and_yes():
    node = """
nodes:
  cell_full:
    label: Cell full
    role: effect
    reads: value
    kpis: [ul_prb_use]
    edges: [0.95]
    states: [no, yes]
    parents: [cause]
    table:
      congestion: [0.01, 0.99]
      otherwise: [0.999, 1e-3]
"""
    network = Network.from_files(edited("\nnodes:\n", node))
    full = Symptoms({"ul_prb_use": KpiChange(0.9, 0.99, 0.5, 1)})
    assert network.evidence(full)["cell_full"] == "yes"
    assert network.explain(full).causes[0].name == "congestion"
