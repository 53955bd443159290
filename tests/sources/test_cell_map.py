import pytest
from pydantic import TypeAdapter, ValidationError

from xapp.kpi import Reports
from xapp.sources.cell_map import CellMap
from xapp.sources.settings import Cells, Feeds

KEYS = {"kpm": "gnb_7", "lab": "lab/1"}


def send(cell_map, source, now, key=None):
    return cell_map.route(source, Reports.of(now, key or KEYS[source], [source], {"cqi": 9}), now)


def test_the_feed_speaks_while_it_lives_and_kpm_stands_in():
    cell_map, speakers, switches = CellMap({"hall": ["gnb_7", "lab/1"]}), {}, []
    for second in range(30):
        for source, now in [("lab", second), ("kpm", second + 0.4)][10 <= second < 20 :]:
            routed = send(cell_map, source, now)
            speakers.setdefault(second, []).extend(zip(routed.reports.cell, routed.reports.ue, strict=True))
            switches += [now] * len(routed.switched)
    assert switches == [12.4, 22]
    feed, kpm = [("hall", "lab")], [("hall", "kpm")]
    assert list(speakers.values()) == [feed] * 10 + [[]] * 2 + [kpm] * 10 + [feed] * 8
    assert {item["key"]: item["state"] for item in cell_map.status(30)} == {"lab/1": "in use", "gnb_7": "standby"}


def test_a_slow_feed_is_not_taken_for_a_dead_one():
    cell_map = CellMap({"hall": ["gnb_7", "lab/1"]})
    heard = []
    for second in range(100):
        if second % 5 == 0:
            send(cell_map, "lab", second)
        heard.append(len(send(cell_map, "kpm", second + 0.5).reports))
    assert not any(heard[25:])


def test_unlisted_cells_keep_their_keys_and_may_be_ambiguous():
    cell_map = CellMap({"roof": ["typo/1"]})
    assert send(cell_map, "lab", 0).reports.cell.tolist() == ["lab/1"]
    assert cell_map.ambiguity() is None
    assert send(cell_map, "kpm", 0).reports.cell.tolist() == ["gnb_7"]
    assert "[lab/1, gnb_7]" in cell_map.ambiguity()
    assert {"cell": "roof", "key": "typo/1", "source": None, "state": "never heard"} in cell_map.status(0)


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        (Cells, {"a": ["lab/1"], "b": ["lab/1"]}, "listed twice"),
        (Feeds, [{"name": "a", "stack": "oai", "path": "x"}] * 2, "two feeds"),
        (Feeds, [{"name": "a", "stack": "oai", "url": "ws://gnb:1"}], "give `path`"),
        (Feeds, [{"name": "a", "stack": "amarisoft", "url": "udp://gnb:1"}], "ws://HOST:PORT"),
        (Feeds, [{"name": "a", "stack": "srsran", "url": "ws://gnb"}], "HOST:PORT"),
        (Feeds, [{"name": "kpm", "stack": "srsran", "url": "ws://gnb:1"}], "taken"),
    ],
)
def test_settings_that_cannot_work_are_refused(kind, value, cause):
    with pytest.raises(ValidationError, match=cause):
        TypeAdapter(kind).validate_python(value)
