import json

import pytest

from tests.sources.reading import assert_same
from xapp.errors import InputError
from xapp.kpi import Reports
from xapp.sources.notes import Notes
from xapp.sources.posted import MAX_ROWS, Restamper, read_rows

NOW = 1_800_000_000.0
ROWS = [{"time": 5, "cell": "a", "ue": 1, "cqi": 9}, {"time": 5, "cell": "a", "ue": 2, "cqi": None, "dl_mcs": 3.5}]
BODIES = [
    "time,cell,ue,cqi,dl_mcs\n5,a,1,9,\n5,a,2,,3.5",
    json.dumps(ROWS),
    json.dumps({"rows": ROWS}, indent=2),
    "\r\n".join(map(json.dumps, ROWS)),
]


@pytest.mark.parametrize("body", BODIES)
def test_csv_and_json_give_the_same_reports(body):
    expected = Reports.of(5, "a", ["1", "2"], {"cqi": [9, float("nan")], "dl_mcs": [float("nan"), 3.5]})
    assert_same(read_rows(body.encode(), Notes()), expected)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("[1, 2]", "list of rows"),
        ("[" * 100_000, "not valid JSON"),
        ('{"cqi": 3}', "called `time`"),
        ('{"time": 1, "cqi": [3]}', "not a number"),
        ('{"time": 1, "dl_retx_rate": 40}', "looks like percent"),
        ("time,cqi\n" + "1,1\n" * (MAX_ROWS + 1), "rows at once"),
        ("time,cqi\n", "no rows"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_bodies_are_refused(body, cause):
    with pytest.raises(InputError, match=cause):
        read_rows(body.encode(), Notes())


def stamps(restamper, times, now, notes=None):
    reports = Reports.of(times, "a", ["1"] * len(times), {"cqi": 9})
    return (restamper.restamp(reports, now, notes or Notes()).time - NOW).tolist()


def test_a_wrong_client_clock_is_corrected_and_a_retry_counts_once():
    restamper, notes = Restamper(), Notes()
    assert stamps(restamper, [100, 101], NOW) == [-1, 0]
    assert stamps(restamper, [101, 102], NOW + 1, notes) == [1]
    assert "Rows skipped" in notes.lines()[0]
    assert stamps(restamper, [-5000], NOW + 2) == [2]


def test_a_backfill_keeps_its_own_times():
    restamper = Restamper()
    assert stamps(restamper, [NOW - 300, NOW - 299], NOW) == [-300, -299]
    assert stamps(restamper, [NOW - 298, NOW - 297], NOW) == [-298, -297]


def test_a_recording_poured_in_at_full_speed_is_refused():
    restamper = Restamper()
    stamps(restamper, list(range(100)), NOW)
    with pytest.raises(InputError, match="faster than real time"):
        stamps(restamper, list(range(100, 200)), NOW + 0.1)
