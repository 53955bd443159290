import pytest

from xapp.service.placement import Placement, rendezvous
from xapp.sources.settings import FeedSettings

FEEDS = [
    FeedSettings(name="east", stack="srsran", url="udp://127.0.0.1:55555"),
    FeedSettings(name="lab", stack="srsran", url="udp://127.0.0.1:55556"),
    FeedSettings(name="west", stack="srsran", url="ws://127.0.0.1:8001"),
]
CELLS = {"hall": ["gnb-1", "east/1"], "yard": ["west/1", "gnb-2"], "gate": ["gnb-3", "west/2"]}


def test_adding_a_shard_moves_only_the_nodes_that_it_takes():
    nodes = [f"gnb_001_001_{number:08x}" for number in range(600)]
    moved = [node for node in nodes if rendezvous(node, 2) != rendezvous(node, 3)]
    assert {rendezvous(node, 3) for node in moved} == {2} and 150 < len(moved) < 250


@pytest.mark.parametrize("shards", [2, 3, 7, 16])
def test_what_is_joined_stays_together_and_what_listens_stays_on_the_first_shard(shards):
    owner = Placement(0, shards, FEEDS, CELLS).owner
    assert {owner(name) for name in ("east", "east/9", "gnb-1", "hall", "lab", "lab/1")} == {0}
    assert len({owner(name) for name in ("west", "west/9", "gnb-2", "gnb-3", "yard", "gate")}) == 1
    assert Placement(0, shards, FEEDS[::-1], dict(reversed(CELLS.items()))).owner("west") == owner("west")
    assert owner("gnb-9") == rendezvous("gnb-9", shards)
    assert sum(Placement(shard, shards, FEEDS, CELLS).owns("yard") for shard in range(shards)) == 1
