from contextlib import closing

import pytest

from xapp.ric.a1 import mediator
from xapp.sim.ric.a1_mediator import A1Mediator
from xapp.sim.ric.rtmgr import RouteManager


@pytest.fixture
def stand_in():
    rtmgr = RouteManager()
    stand_in = A1Mediator(rtmgr)
    rtmgr.start()
    stand_in.start()
    yield stand_in
    stand_in.stop()
    rtmgr.stop()


def test_each_comparison_lists_every_policy_but_reads_only_a_few_in_turn(stand_in, monkeypatch):
    monkeypatch.setattr(mediator, "MOST_NEW_READ", 3)
    monkeypatch.setattr(mediator, "MOST_KNOWN_READ", 2)
    with closing(mediator.Mediator(stand_in.url)) as client:
        assert client.policies(known=()) == {}
        for policy_id in "abcdewxyz":
            stand_in.put_policy(policy_id, {})
        rounds = [client.policies(known=set("abcde")) for _ in range(3)]
    assert [sorted(listed) for listed in rounds] == [list("abcdewxyz")] * 3
    read = ["".join(policy_id for policy_id, entry in listed.items() if entry) for listed in rounds]
    assert read == ["abwxy", "cdwxz", "aewyz"]
