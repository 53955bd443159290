import dataclasses
import json
import math
import random
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.store.incidents import EXPLANATION, incident
from xapp.errors import InputError
from xapp.kpi import Rat, Reports
from xapp.store import IncidentQuery, Store
from xapp.store.evidence import Evidence, load_evidence, save_evidence
from xapp.store.history import CellHistory
from xapp.store.opening import open_store
from xapp.store.settings import RedisSettings, StoreSettings
from xapp.store.uptime import UptimeLog, last_heartbeat, uptime

DAY = 86_400
KINDS = ["jamming", "degradation", "no_data"]


def ids(store, **filters):
    return [record.id for record in store.each_incident(IncidentQuery(**filters))]


def test_everything_is_there_after_reopening(tmp_path):
    store = Store(tmp_path / "s")
    store.save_incident(incident("a"), "group-1")
    store.mark("a", 150.0, acknowledged=True, verdict="true", note="seen on the analyser")
    store.suppress("a", "night")
    store.put_attachment("a", "before/1", b"\x00\xff")
    store.put("policies", "p/1", {"cells": ["<b>"], 7: None})
    store.close()

    store = Store(tmp_path / "s")
    record = store.incident("a")
    assert (record.group, record.acknowledged_at, record.verdict) == ("group-1", 150.0, "true")
    assert (record.suppressed_by, record.summary) == ("night", EXPLANATION.summary)
    assert store.full_incident("a") == incident("a")
    assert store.attachments("a") == {"before/1": b"\x00\xff"}
    assert store.items("policies") == {"p/1": {"cells": ["<b>"], 7: None}}
    assert store.incident("b") is store.explanation("b") is store.get("policies", "p") is None


def test_marks_and_group_survive_the_engines_next_revision():
    store = Store(None)
    store.save_incident(incident("a", lasted=None), "group-1")
    store.mark("a", 101.0, acknowledged=True)
    store.mark("a", 102.0, verdict="false")
    store.save_incident(dataclasses.replace(incident("a"), strength=np.float32(2.5)))
    record = store.incident("a")
    assert (record.closed_at, record.strength, record.group) == (110.0, 2.5, "group-1")
    assert (record.acknowledged_at, record.verdict) == (101.0, "false")
    assert store.mark("a", 103.0, acknowledged=False, verdict=None) == dataclasses.replace(
        record, acknowledged_at=None, verdict=None
    )
    with pytest.raises(KeyError):
        store.mark("b", 0.0, note="")


def test_a_transaction_that_fails_writes_nothing():
    store, done = Store(None), []
    with pytest.raises(RuntimeError), store.transaction():
        store.save_incident(incident("a"))
        store.after_commit(lambda: done.append(True))
        raise RuntimeError
    assert not ids(store) and not done


@pytest.fixture(scope="module")
def filled():
    store, chance = Store(None), random.Random(1)
    with store.transaction():
        for number in range(2000):
            lasted = None if number % 300 == 299 else chance.choice([1, 10, 200])
            cell, kind, delay = f"cell-{number % 7}", chance.choice(KINDS), chance.choice([0, 3, 50])
            store.save_incident(incident(f"i{number}", number // 2 * 10.0, lasted, cell=cell, kind=kind, delay=delay))
    for number in range(0, 2000, 190):
        store.mark(f"i{number}", 1.0, acknowledged=number % 3 == 0, verdict=chance.choice(["true", "false", None]))
    return store, [store.incident(f"i{number}") for number in range(2000)]


QUERIES = st.builds(
    IncidentQuery,
    cell=st.sampled_from([None, "cell-1", "x' OR 1=1 --"]),
    kind=st.sampled_from([None, *KINDS]),
    open=st.sampled_from([None, None, True, False]),
    verdict=st.sampled_from([None, None, "true", "unmarked"]),
    acknowledged=st.sampled_from([None, None, True, False]),
    since=st.none() | st.integers(0, 10_000),
    until=st.none() | st.integers(0, 10_000),
)


@given(query=QUERIES)
def test_pages_hold_what_a_plain_filter_finds(filled, query):
    store, records = filled
    expected = [
        record
        for record in sorted(records, key=lambda record: (record.opened_at, record.id), reverse=True)
        if query.cell in (None, record.cell)
        and query.kind in (None, record.kind)
        and query.open in (None, record.closed_at is None)
        and query.verdict in (None, record.verdict or "unmarked")
        and query.acknowledged in (None, record.acknowledged_at is not None)
        and (query.since is None or (record.closed_at or math.inf) >= query.since)
        and (query.until is None or record.onset_at < query.until)
    ]
    assert list(store.each_incident(query)) == expected


@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"cell": "cell-9"},
        {"kind": "outage"},
        {"open": True, "kind": "jamming"},
        {"verdict": "true"},
        {"acknowledged": True, "open": False},
        {"group": "i5"},
        {"until": 100.0},
        {"since": 9990.0},
        {"since": 1000.0, "until": 1010.0},
    ],
)
def test_a_page_does_not_scan_the_table(filled, filters):
    store, _ = filled
    steps = []
    store.local.disk._reader.set_progress_handler(lambda: steps.append(1), 100)
    store.incidents(IncidentQuery(limit=10, **filters))
    store.local.disk._reader.set_progress_handler(None, 0)
    assert len(steps) * 100 < 2000


def test_a_pages_json_is_its_records(filled):
    page = filled[0].incidents(IncidentQuery(limit=3))
    assert json.loads(page.json) == {
        "items": list(map(dataclasses.asdict, page.items)),
        "next_cursor": page.next_cursor,
    }


@pytest.mark.parametrize("cursor", ["zz", "00", b"nan a".hex(), "ff20ff"])
def test_a_made_up_cursor_is_refused(cursor):
    with pytest.raises(InputError, match="cursor"):
        Store(None).incidents(IncidentQuery(cursor=cursor))


def test_retention_takes_old_history_and_leaves_what_is_open():
    store = Store(None, StoreSettings(retention_days=10))
    for name, opened_at, lasted in [("old", 0, 10), ("open", 0, None), ("new", 15 * DAY, 10)]:
        store.save_incident(incident(name, opened_at, lasted))
        store.put_attachment(name, "picture", b"1")
    store.put("policies", "p", 1)
    store.prune(20 * DAY)
    assert ids(store) == ["new", "open"]
    assert store.explanation("old") is None and not store.attachments("old")
    assert store.explanation("open") and store.attachments("new") and store.get("policies", "p")


def test_the_file_stops_growing_and_evidence_does_not_crowd_out_incidents(tmp_path):
    store, sizes = Store(tmp_path / "s", StoreSettings(max_mb=0.4)), []
    for week in range(6):
        with store.transaction():
            for number in range(200 * week, 200 * week + 200):
                store.save_incident(incident(f"i{number}", number))
                store.put("evidence", f"i{number}", bytes(5000), number)
        store.prune(0)
        sizes.append(store.local.disk._reader.execute("PRAGMA page_count").fetchone()[0])
    assert sizes[-1] < 1.05 * sizes[2]
    assert ids(store)[0] == "i1199" and 100 < len(ids(store)) < 300
    assert 10 < len(store.items("evidence")) < 20


def test_on_a_full_disk_writes_stay_readable_and_are_saved_later(tmp_path):
    store = Store(tmp_path / "s")
    store.save_incident(incident("early", 50.0, None))
    store.mark("early", 51.0, verdict="true")
    store.put("outbox", "1", "sent")
    store.local.disk._writer.execute("PRAGMA max_page_count = 1")

    store.put("evidence", "big", bytes(100_000), 1.0)
    store.save_incident(incident("early", 50.0))
    store.save_incident(incident("late", lasted=None))
    store.delete("outbox", "1")
    store.local.recover()

    def check(store):
        assert ids(store) == ["late", "early"] and ids(store, open=True) == ["late"]
        assert store.incident("early").verdict == "true"
        assert store.items("outbox") == {} and store.get("outbox", "1") is None

    check(store)
    assert "full" in store.problems()[0]
    store.local.disk._writer.execute("PRAGMA max_page_count = 100000")
    store.local.recover()
    assert not store.problems()
    check(Store(tmp_path / "s"))


def test_the_store_opens_on_a_disk_that_is_already_full(tmp_path):
    store = Store(tmp_path / "s")
    store.save_incident(incident("a"))
    store.close()
    script = f"""
import pathlib, resource
from xapp.store import Store
resource.setrlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
store = Store(pathlib.Path({str(tmp_path / "s")!r}))
store.mark("a", 1.0, note="read and written")
print(store.incident("a").note, len(store.problems()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "read and written 1\n"


@pytest.mark.parametrize(
    ("spoil", "message"), [("PRAGMA user_version = 2", "store format 2"), ("PRAGMA application_id = 5", "another")]
)
def test_a_database_that_is_not_ours_is_left_alone(tmp_path, spoil, message):
    Store(tmp_path / "s").close()
    with sqlite3.connect(tmp_path / "s") as connection:
        connection.execute(spoil)
    with pytest.raises(InputError, match=message):
        Store(tmp_path / "s")


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "s").write_bytes(b"time,cell\n" * 100)
    with pytest.raises(InputError, match="not a database"):
        Store(tmp_path / "s")


def test_two_processes_cannot_share_a_file(tmp_path):
    settings = StoreSettings(folder=tmp_path, redis=RedisSettings(enabled=False))
    with open_store(settings), open_store(settings, "1"):  # noqa: SIM117
        with pytest.raises(InputError, match="another jamwatch"), open_store(settings):
            pass


def test_downtime_is_the_gaps_between_heartbeats():
    store = Store(None)
    first = UptimeLog(store, "0", 0.0)
    for now in range(0, 3 * DAY + 1, 3600):
        first.beat(now)
    UptimeLog(store, "0", 4 * DAY).beat(4 * DAY + 5)
    assert uptime(store, 100, 5 * DAY) == [(100, 3 * DAY), (4 * DAY, 4 * DAY + 5)]
    assert uptime(store, DAY, DAY + 1) == [(DAY, DAY + 1)]
    assert uptime(store, 3.2 * DAY, 3.8 * DAY) == uptime(store, 0, DAY, "1") == []
    assert last_heartbeat(store, "0") == 4 * DAY + 5


def test_evidence_comes_back_as_it_was_saved():
    store = Store(None)
    reports = Reports.of([1.75e9 + 0.125, 1.75e9 + 1], "c", ["7", ""], {"cqi": [12.5, np.nan]}, Rat.NR)
    history = CellHistory(reports.time, {"cqi": np.ones((2, 4), np.float32)}, {"score": np.zeros(2)}, np.ones(2))
    save_evidence(store, Evidence("a", "v1", reports, history, b"state"), 1.0)
    loaded = load_evidence(store, "a")
    assert (loaded.model, loaded.cell_state) == ("v1", b"state")
    np.testing.assert_equal(dataclasses.asdict(loaded.history), dataclasses.asdict(history))
    for name in ("time", "cell", "ue", "rat", "values"):
        np.testing.assert_array_equal(getattr(loaded.reports, name), getattr(reports, name))
