import json
import math

import numpy as np
import pytest

from xapp.e2.actions import Action
from xapp.e2.columns import Column
from xapp.e2.encoder import encode_cell_message, encode_ue_message
from xapp.e2.envelope import Envelope, encode_envelope
from xapp.e2.errors import DecodeError
from xapp.e2.header import encode_header
from xapp.kpi import KPI_NAMES, WHOLE_CELL, Rat, Reports
from xapp.sim.ric.e2_node import E2Node, indication_of, through_kpm
from xapp.sim.ric.stacks import STACKS
from xapp.sources.kpm import REPORTS_BEFORE_ADVICE, KpmNode
from xapp.sources.kpm_plan import plan_for
from xapp.sources.kpm_profile import load_profiles

PROFILES = load_profiles()
TRUTH = {
    "dl_bitrate": [2.5e6, 8e6],
    "ul_bitrate": [1e5, 3e5],
    "dl_packet_rate": [400, 1000],
    "dl_retx_rate": [0.1, 0.05],
    "cqi": [0.25, 14.5],
    "dl_mcs": [10, 20],
    "ul_mcs": [0, 7],
    "pusch_snr": [-3.5, 22],
    "power_headroom": [-4, 12.25],
    "dl_prb_use": [0.25, 0.5],
    "dl_rlc_delay": [1.5, 40],
    "dl_rlc_drop_rate": [0, 0.25],
}
CELL = Reports.of(0, "cell", ["1", "2"], TRUTH)
EMPTY = Reports.heartbeat(0, "cell")
TRAFFIC = {"dl_bitrate", "ul_bitrate", "dl_prb_use", "dl_rlc_delay"}


def indication(values, ues=None, period_ms=1000, header=b"\0", instance_id=1):
    columns = tuple(name if isinstance(name, Column) else Column(name) for name in values)
    if ues:
        message = encode_ue_message(columns, ues, np.column_stack(list(values.values())), period_ms)
    else:
        message = encode_cell_message(columns, values.values(), period_ms)
    return encode_envelope(Envelope(header, message, instance_id=instance_id))


def kpis(reports, row=0):
    return {name: value for name, value in zip(KPI_NAMES, reports.values[row], strict=True) if not math.isnan(value)}


class Link:
    """A simulated node, subscribed as planned, and its reader."""

    def __init__(self, stack, profile_name=None):
        profile = PROFILES[profile_name or STACKS[stack].profile]
        self.actions = plan_for(STACKS[stack].function, profile, 1000, [b"\x01"]).actions
        self.node, self.reader, self.now = E2Node("gnb", stack), KpmNode("gnb", profile, self.actions), 0
        for number, action in reversed(list(enumerate(self.actions))):
            self.node.subscribe(number, 2, action.trigger(), action.definition())

    def period(self, cell, losing_ues=False):
        self.now += 1
        sent = [(pdu, self.actions[number]) for number, pdu in self.node.indications(cell).items()]
        read = [self.reader.read(pdu, self.now, action) for pdu, action in sent if not (losing_ues and action.per_ue)]
        return [reports for reports in read if reports is not None]


@pytest.mark.parametrize(
    ("stack", "arriving"),
    [
        ("full", set(TRUTH)),
        ("standard", set(TRUTH) - {"pusch_snr"}),
        ("srsran", TRAFFIC | {"dl_rlc_drop_rate"}),
        ("oai", TRAFFIC),
    ],
)
def test_each_stack_gives_back_what_the_cell_did(stack, arriving):
    link = Link(stack)
    link.period(CELL)
    (reports,) = link.period(CELL)
    assert (list(reports.ue), set(reports.cell), set(reports.time), set(reports.rat)) == (
        ["1", "2"],
        {"gnb"},
        {2},
        {Rat.NR},
    )
    assert link.reader.kpis >= arriving
    for row in range(2):
        assert kpis(reports, row) == pytest.approx({kpi: TRUTH[kpi][row] for kpi in arriving})
    np.testing.assert_allclose(through_kpm(CELL, stack).values, reports.values)


def test_oai_first_report_is_dropped_and_its_mcs_totals_become_the_mean_of_the_period():
    link = Link("oai", "oai-mcs")
    assert link.period(CELL) == []
    for _ in range(3):
        link.period(CELL)
    lower = Reports.of(0, "cell", ["1", "2"], TRUTH | {"dl_mcs": [2, 5], "ul_mcs": [1, 1], "ul_prb_use": [0.1, 0.2]})
    link.period(lower)
    (reports,) = link.period(lower)
    assert list(reports.ue) == ["1", "2", WHOLE_CELL]
    assert kpis(reports, 2) == {"dl_mcs": 4, "ul_mcs": 1}


def test_totals_that_restart_give_no_value():
    node, low, high = (
        KpmNode("gnb", PROFILES["oai-mcs"]),
        *(Column("CARR.PDSCHMCSDist", (("distBinZ", z),)) for z in (4, 8)),
    )
    read = [
        kpis(node.read(indication({low: a, high: b}), now)) for now, (a, b) in enumerate([(90, 90), (91, 93), (1, 99)])
    ]
    assert read == [{}, {"dl_mcs": 7}, {}]


def test_a_heartbeat_comes_only_once_the_ues_are_overdue():
    link = Link("srsran")
    assert [list(reports.ue) for reports in link.period(CELL)] == [["1", "2"]]
    assert link.period(EMPTY) == []
    (heartbeat,) = link.period(EMPTY)
    assert (list(heartbeat.ue), kpis(heartbeat)) == ([WHOLE_CELL], {})


def test_a_faster_cell_stream_gives_no_heartbeat_between_reports_of_ues():
    node = KpmNode("gnb", PROFILES)
    node.read(indication({"DRB.UEThpDl": [0]}, ues=[1]), 0)
    assert not any(node.read(indication({"DRB.UEThpDl": 0}, period_ms=100), tenths / 10) for tenths in range(12))


def test_a_broken_ue_stream_is_not_passed_off_as_an_empty_cell():
    link = Link("srsran")
    link.period(CELL)
    assert not any(link.period(CELL, losing_ues=True) for _ in range(5))
    assert link.reader.ues_unreported
    link.reader.ues_subscribed = False
    assert not any(link.period(EMPTY) for _ in range(5))


def test_a_node_with_only_cell_measurements_is_judged_as_a_whole():
    reports = KpmNode("enb_1", PROFILES).read(indication({"DRB.UEThpUl": 5, "RRU.PrbTotUl": 50}), 7)
    assert (list(reports.ue), reports.rat[0]) == ([WHOLE_CELL], Rat.LTE)
    assert kpis(reports) == {"ul_bitrate": 5000, "ul_prb_use": 0.5}


def test_counts_become_rates_and_no_blocks_give_no_error_rate():
    pdu = indication({"TB.TotNbrDl": [50, 0], "TB.TotNbrDlInitial": [40, 0]}, ues=[1, 2], period_ms=100)
    reports = KpmNode("gnb", PROFILES).read(pdu, 0)
    assert kpis(reports, 0) == pytest.approx({"dl_packet_rate": 500, "dl_retx_rate": 0.2})
    assert kpis(reports, 1) == {"dl_packet_rate": 0}


def test_without_a_subscription_the_stack_is_recognised_by_its_names():
    node = KpmNode("gnb", PROFILES)
    reports = node.read(indication({"DRB.UECqiDl": [9], "Viavi.UE.RsSinr": [-2.5]}, ues=[1]), 0)
    assert (node.profile.name, kpis(reports)) == ("viavi", {"cqi": 9, "dl_sinr": -2.5})


def test_values_without_names_take_those_of_the_subscription():
    pdu, node = encode_envelope(Envelope(b"\0", bytes.fromhex("000000000200070008"))), KpmNode("gnb", PROFILES)
    asked = Action((Column("TB.TotNbrDl"), Column("DRB.UEThpDl")), 500)
    assert kpis(node.read(pdu, 0, asked)) == {"dl_packet_rate": 14, "dl_bitrate": 8000}
    for action in (None, Action(asked.columns[:1], 500)):
        with pytest.raises(DecodeError, match="without names"):
            node.read(pdu, 0, action)


def test_before_its_notification_only_an_indication_that_answers_our_request_counts():
    node, asked = KpmNode("gnb", PROFILES), [Action((Column("DRB.UEThpDl"),), 1000, b"\x01")]
    assert node.read(indication({"DRB.UEThpDl": [1]}, ues=[1], period_ms=100), 0, None, asked) is None
    assert node.read(indication({"DRB.UEThpUl": [1]}, ues=[1]), 0, None, asked) is None
    assert kpis(node.read(indication({"DRB.UEThpDl": [1]}, ues=[1]), 0, None, asked)) == {"dl_bitrate": 1000}


def test_several_periods_in_one_message_are_spread_over_time(shared_data):
    listed = json.loads((shared_data / "e2" / "kpm_vectors.json").read_text())
    pdu = next(bytes.fromhex(vector["hex"]) for vector in listed if vector["id"] == "ocudu-style4-ind")
    node = KpmNode("gnb", PROFILES)
    assert node.read(pdu, 10).time.tolist() == pytest.approx(np.repeat([9.6, 9.7, 9.8, 9.9, 10], 3))
    assert node.read(pdu, 10.2).time.min() > 10


@pytest.mark.parametrize("header", [bytes.fromhex("00e6b0f4b7"), encode_header(0), b"\xff\xff"])
def test_bug_reports_1_and_9_the_header_never_matters(header):
    reports = KpmNode("gnb", PROFILES).read(indication({"DRB.UEThpDl": [4]}, ues=[1], header=header), 1234.5)
    assert (reports.time[0], kpis(reports)) == (1234.5, {"dl_bitrate": 4000})


def test_bug_report_2_stale_and_impossible_values_are_not_used():
    node = KpmNode("gnb", PROFILES)
    reports = node.read(indication({"CQI": [15, 7], "RSRP": [20, -33.9], "RRU.PrbTotDl": [40, 1835]}, ues=[1, 2]), 0)
    assert (kpis(reports, 0), kpis(reports, 1), node.impossible_values) == ({"dl_prb_use": 0.4}, {}, 1)


def test_bug_report_5_throughput_that_was_never_above_0_names_the_setting():
    node = KpmNode("gnb", PROFILES["srsran"])
    for now in range(REPORTS_BEFORE_ADVICE):
        assert node.advice() is None
        node.read(indication({"DRB.UEThpDl": 0, "RRU.PrbTotDl": 60}), now)
    assert "metrics.layers.enable_rlc" in node.advice()
    node.read(indication({"DRB.UEThpDl": 900, "RRU.PrbTotDl": 60}), 20)
    assert node.advice() is None


def test_bug_report_11_a_message_cut_at_the_senders_buffer_is_refused_and_the_next_is_read():
    crowd = indication_of(Reports.of(0, "cell", [str(ue) for ue in range(300)], dict.fromkeys(KPI_NAMES[:14], 1)))
    node = KpmNode("gnb", PROFILES)
    with pytest.raises(DecodeError, match="cut off"):
        node.read(crowd[:10_000], 0)
    assert len(node.read(crowd, 1)) == 300
