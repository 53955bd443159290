import json

import pytest

from xapp.e2.actions import ACTION
from xapp.e2.function import KpmFunction, decode_function
from xapp.errors import InputError
from xapp.sim.ric.stacks import STACKS
from xapp.sources.kpm_plan import MAX_ACTION_BYTES, plan_for
from xapp.sources.kpm_profile import load_profiles, recognise

PROFILES = load_profiles()


def plan(function, period_ms=1000, slices=(b"\x01",), profiles=PROFILES):
    offered = {name for names in function.styles.values() for name in names}
    return plan_for(function, recognise(profiles, offered, is_whole_offer=True), period_ms, slices)


def names(action):
    return {column.name for column in action.columns}


@pytest.mark.parametrize("stack", STACKS)
def test_bug_reports_3_7_and_13_we_ask_only_for_what_the_style_offers_in_a_form_that_is_safe(stack):
    function = STACKS[stack].function
    planned = plan(function)
    assert planned.profile.name == STACKS[stack].profile
    for action in planned.actions:
        definition = ACTION.decode(action.definition())
        assert definition["ric-Style-Type"] in (1, 4)
        assert names(action) <= set(function.styles[definition["ric-Style-Type"]])
        assert "cellGlobalID" not in str(definition)
        assert "ueID" not in str(definition)
        assert len(action.definition()) <= MAX_ACTION_BYTES


def test_bug_report_2_real_srsran_builds_are_never_asked_for_their_dummies(shared_data):
    vectors = {vector["id"]: vector for vector in json.loads((shared_data / "e2" / "kpm_vectors.json").read_text())}
    for name in ("srs-live-rfd-older", "srs2024-setup-rfd", "srs-live-rfd-du", "ocudu-rfd"):
        planned = plan(decode_function(bytes.fromhex(vectors[name]["hex"])))
        assert planned.profile.name == "srsran"
        assert [action.per_ue for action in planned.actions] == [True, False]
        assert all(names(action).isdisjoint({"CQI", "RSRP", "RSRQ"}) for action in planned.actions)


def test_srsran_gets_one_slice_and_no_period_that_would_repeat_values():
    srsran, oai = (plan(STACKS[stack].function, 100, [b"\x01", b"\x02"]) for stack in ("srsran", "oai-2025"))
    assert [(action.slice_id, action.period_ms) for action in srsran.actions] == [(b"\x01", 1000), (None, 1000)]
    assert [(action.slice_id, action.period_ms) for action in oai.actions] == [(b"\x01", 100), (b"\x02", 100)]


def test_an_oai_du_gets_a_heartbeat_and_its_distributions_are_split_to_fit_submgr():
    du = KpmFunction("1", {1: ("CARR.PDSCHMCSDist", "CARR.PUSCHMCSDist"), 4: ("DRB.UEThpDl",)})
    assert [len(action.columns) for action in plan(du).actions] == [1, 1]
    _, *parts = plan_for(du, PROFILES["oai-mcs"], 1000, [b"\x01"]).actions
    assert sum(len(part.columns) for part in parts) == 6 * 29
    assert max(len(part.definition()) for part in parts) <= MAX_ACTION_BYTES


def test_bug_report_10_resource_blocks_are_asked_for_beside_throughput():
    assert {"dl_prb_use", "ul_prb_use", "dl_rlc_delay"} <= plan(STACKS["srsran"].function).kpis


@pytest.mark.parametrize("styles", [{4: ("DRB.PdcpSduVolumeDL",), 1: ("RRC.ConnMean",)}, {3: ("DRB.UEThpDl",)}, {}])
def test_a_node_with_nothing_of_use_is_not_subscribed_to(styles):
    with pytest.raises(InputError, match="no measurement of the radio link"):
        plan(KpmFunction("1", styles))


def test_a_users_profile_is_tried_first_and_inherits_the_rest(tmp_path):
    (tmp_path / "acme.yml").write_text(
        "format: 1\nextends: standard\nrecognised_by: [Acme.*]\nkpis: {pusch_snr: [{measurement: Acme.Snr}]}"
    )
    (tmp_path / "srsran.yaml").write_text("extends: srsran\nshortest_period_ms: 100")
    profiles = load_profiles(tmp_path)
    assert plan(KpmFunction("1", {4: ("Acme.Snr", "DRB.UEThpDl", "CQI")}), profiles=profiles).kpis == {
        "pusch_snr",
        "dl_bitrate",
    }
    faster = plan(STACKS["srsran"].function, 100, profiles=profiles)
    assert (faster.profile.name, faster.actions[0].period_ms) == ("srsran", 100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format: 2", "format"),
        ("format: 1\nkpis: {snr: []}", "'snr' is not a KPI"),
        ("format: 1\nkpis: {cqi: [{measurement: X, scael: 2}]}", "scael"),
        ("format: 1\nkpis: {cqi: [{measurement: X, bins: {value: z, x: [0, 3]}}]}", "axis z"),
        ("format: 1\nkpis: {cqi: [{measurement: X, bins: {value: x, x: [0, 9999]}}]}", "1 to 1024 bins"),
        ("format: 1\nkpis: {cqi: [{measurement: X, over: Y, per_second: true}]}", "only one of"),
        ("format: 1\nkpis:\n  cqi: [{measurement: X}]\n  cqi: []", "line 4: `cqi` appears twice"),
        ("extends: mine", "extends 'mine'"),
        ("- a list", "is a mapping"),
        ("kpis: {", "mine.yaml"),
    ],
)
def test_a_faulty_profile_names_its_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause) as error:
        load_profiles(tmp_path)
    assert "mine.yaml" in str(error.value)
