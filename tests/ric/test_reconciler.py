"""Each fault of the RIC or a node, second by second."""

import pytest

from tests.ric.rig import NODE, Rig
from xapp.kpi import Reports
from xapp.sim.ric.platform import StandInRic
from xapp.sim.ric.stacks import STACKS
from xapp.sim.scenario import Jammer, Scenario, Trouble

RECOVERY_S = 15


@pytest.fixture
def rig():
    with StandInRic(oran_sc_ric=True) as ric:
        rig = Rig(ric)
        yield rig
        rig.close()


class EmptyCell:
    def step(self):
        return Reports.heartbeat(0, "cell")


def requests_per_ue(rig):
    return sum(
        request.SubscriptionDetails[0].ActionToBeSetupList[0].ActionDefinition[2] == 4
        for request in rig.ric.submgr.requests
    )


@pytest.mark.parametrize("stack", STACKS)
def test_every_stack_is_subscribed_once_and_unharmed(rig, stack):
    rig.connect(stack=stack, function_id=0)
    rig.run(20)
    assert (rig.node().state(rig.time), rig.node().problem(rig.time), rig.heard[NODE]) == ("reporting", None, rig.time)
    assert len(rig.ric.submgr.requests) == len(rig.ric.submgr.subscriptions) == len(rig.node().subscriptions)
    assert rig.ric.faults == []


def test_fifty_nodes_are_subscribed_in_one_pass(rig):
    nodes = [rig.connect(f"gnb_{number}") for number in range(50)]
    rig.run(1)
    assert all(len(node.reports) == 2 for node in nodes)
    assert len(rig.heard) == 50


def node_disconnects(rig):
    rig.ric.disconnect(NODE)
    rig.run(20)
    rig.connect()


def node_resets(rig):
    rig.ric.disconnect(NODE, "UNDER_RESET")
    rig.run(10)
    rig.connect()


def node_reconnects_between_two_passes(rig):
    rig.connect()


def node_forgets_its_subscriptions(rig):
    rig.ric.stall(NODE)


def node_ends_the_ue_subscription(rig):
    rig.ric.submgr.end(rig.node().subscriptions[0].instance_id)


def node_forgets_the_ue_subscription(rig):
    del rig.ric.e2mgr.nodes[NODE].reports[rig.node().subscriptions[0].instance_id]


def submgr_restarts(rig):
    rig.ric.submgr.restart()


def submgr_restarts_empty(rig):
    rig.ric.submgr.restart(remembers=False)


def submgr_is_away_while_the_node_reconnects(rig):
    rig.ric.submgr.stop()
    rig.connect()
    rig.run(60)
    assert "submgr at" in rig.reconciler.problem
    rig.ric.submgr.start()


def e2mgr_is_away_while_the_node_reconnects(rig):
    rig.ric.e2mgr.stop()
    rig.connect()
    rig.run(30)
    rig.ric.e2mgr.start()


def bug_report_12_submgr_answers_503(rig):
    rig.ric.submgr.unseen_nodes.add(NODE)
    rig.connect()
    rig.run(60)
    assert "503" in rig.node().problem(rig.time)
    rig.ric.submgr.unseen_nodes.clear()


def notifications_are_lost(rig):
    rig.ric.submgr.notifications_to_lose = 4
    rig.connect()


def notifications_come_first(rig):
    rig.ric.submgr.notifies_first = True
    rig.connect()


def we_crash(rig):
    ids = rig.reconciler.rest_ids()
    rig.start(ids)
    rig.run(10, reconciling=False)


def we_crash_and_lose_our_store(rig):
    rig.start()
    rig.run(10, reconciling=False)


@pytest.mark.parametrize(
    ("fault", "leaves_a_gap"),
    [
        (node_disconnects, True),
        (node_resets, True),
        (node_reconnects_between_two_passes, False),
        (node_forgets_its_subscriptions, None),
        (node_ends_the_ue_subscription, False),
        (node_forgets_the_ue_subscription, None),
        (submgr_restarts, False),
        (submgr_restarts_empty, False),
        (submgr_is_away_while_the_node_reconnects, True),
        (e2mgr_is_away_while_the_node_reconnects, True),
        (bug_report_12_submgr_answers_503, True),
        (notifications_are_lost, False),
        (notifications_come_first, False),
        (we_crash, True),
        (we_crash_and_lose_our_store, True),
    ],
)
def test_data_flows_again_and_the_gap_is_only_no_data(rig, fault, leaves_a_gap):
    rig.connect()
    rig.run(20)
    fault(rig)
    if leaves_a_gap:
        assert rig.engine.state(NODE) == "no_data"
    seconds = rig.seconds_until_ues_report(limit=RECOVERY_S)
    print(f"{fault.__name__}: {seconds} s")
    assert seconds
    rig.run(15)
    assert rig.kinds() <= (set() if leaves_a_gap is False else {"no_data"})
    assert rig.engine.open_incidents() == []
    assert (rig.node().state(rig.time), rig.node().problem(rig.time), rig.reconciler.problem) == (
        "reporting",
        None,
        None,
    )
    assert len(rig.ric.submgr.subscriptions) == len(rig.ric.submgr.records) == 2
    assert rig.ric.faults == []


def test_what_an_earlier_run_subscribed_under_other_settings_is_deleted(rig):
    node = rig.connect()
    rig.run(2)
    rig.start(rig.reconciler.rest_ids(), period_ms=500)
    rig.run(2)
    assert [report.action.period_ms for report in node.reports.values()] == [500, 500]


def test_a_quiet_cell_keeps_its_subscription_while_e2mgr_is_away(rig):
    rig.connect(stack="oai-2025")
    rig.run(3)
    busy, rig.cells[NODE] = rig.cells[NODE], EmptyCell()
    rig.ric.e2mgr.stop()
    rig.run(30)
    rig.cells[NODE] = busy
    assert rig.seconds_until_ues_report() == 1


def test_a_node_that_comes_back_as_another_stack_is_not_sent_the_old_request(rig):
    rig.connect(stack="srsran")
    rig.run(15)
    rig.connect(stack="oai")
    assert rig.seconds_until_ues_report()
    assert (rig.node().reader.profile.name, rig.ric.faults) == ("oai", [])


def test_only_the_chosen_nodes_are_subscribed(rig):
    rig.start(nodes=["gnb_a*"])
    wanted, other = rig.connect("gnb_a1"), rig.connect("gnb_b1")
    rig.run(1)
    assert (len(wanted.reports), len(other.reports)) == (2, 0)


def test_a_refusal_is_named_and_repeated_ever_more_rarely(rig):
    rig.connect(refuses=True)
    rig.run(120)
    assert "the node rejected" in rig.node().problem(rig.time)
    assert 4 < requests_per_ue(rig) < 10
    rig.ric.disconnect(NODE)
    rig.run(1)
    rig.connect()
    assert rig.seconds_until_ues_report() == 1


def test_bug_report_7_a_node_that_crashes_on_subscription_is_left_in_peace_ever_longer(rig):
    for _ in range(200):
        if not rig.ric.e2mgr.connected(NODE):
            rig.connect(crashes=True)
        rig.run(1)
        rig.run(1 if not rig.ric.e2mgr.connected(NODE) else 0)
    assert 4 < len(rig.ric.faults) < 9
    assert "went away after each" in rig.node().problem(rig.time)


def test_bug_report_7_also_when_it_is_back_before_we_look(rig):
    for _ in range(200):
        if not rig.ric.e2mgr.connected(NODE):
            rig.connect(crashes=True)
        rig.run(1)
    assert len(rig.ric.faults) < 12


def test_bug_report_6_never_reported_is_told_from_stopped(rig):
    rig.connect("gnb_empty", "oai-2025"), rig.connect("gnb_emptied", "oai-2025")
    rig.cells["gnb_empty"] = EmptyCell()
    rig.run(5)
    rig.cells["gnb_emptied"] = EmptyCell()
    rig.run(200)
    assert [rig.node(name).state(rig.time) for name in rig.cells] == ["never_reported", "stopped"]
    assert "never reported" in rig.node("gnb_empty").problem(rig.time)
    assert requests_per_ue(rig) < 16


def test_bug_report_6_an_empty_cell_with_a_heartbeat_is_idle_and_left_alone(rig):
    rig.connect(stack="srsran")
    rig.cells[NODE] = EmptyCell()
    rig.run(60)
    assert (rig.engine.state(NODE), rig.node().problem(rig.time), requests_per_ue(rig)) == ("idle", None, 1)


def test_ues_in_another_slice_name_the_setting(rig):
    rig.connect(stack="oai", slice_id=b"\x01\x00\x00\x7b")
    rig.run(20)
    assert "ric.slices" in rig.intake.problem_of(rig.node().reader)
    rig.start(rig.reconciler.rest_ids(), slices=["1-00007b"])
    assert rig.seconds_until_ues_report()


@pytest.mark.parametrize(("stack", "feed"), [("srsran", "JSON metrics"), ("oai", "nrMAC_stats.log")])
def test_bug_report_4_a_stock_stack_is_limited_names_its_feed_and_ending_traffic_is_no_alarm(rig, stack, feed):
    rig.connect(stack=stack, scenario=Scenario(seed=3, ues=4, troubles=(Trouble(kind="traffic_end", start_s=130),)))
    rig.run(125)
    facts = rig.intake.describe(rig.node().reader)
    assert rig.engine.state(NODE) == "limited"
    assert "cqi" not in facts["kpis"]
    assert facts["blind_spots"]
    assert feed in facts["enable"]
    rig.run(40)
    assert rig.kinds() == set()


@pytest.mark.parametrize("stack", ["standard", "srsran", "oai"])
def test_a_jammer_is_found_through_each_stack(rig, stack):
    rig.connect(stack=stack, scenario=Scenario(seed=3, ues=4, jammers=(Jammer(start_s=120, power_db=18),)))
    rig.run(119)
    assert rig.kinds() == set()
    rig.run(30)
    assert "jamming" in rig.kinds()
