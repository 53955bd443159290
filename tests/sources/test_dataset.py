from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sources.reading import read
from xapp.errors import InputError
from xapp.sources.sorter import Sorter


@given(st.lists(st.lists(st.tuples(st.integers(0, 2), st.integers(-3, 20)), max_size=30), max_size=8))
def test_sorting_on_disk_is_stable_and_keeps_equal_keys_together(batches):
    keys = [key for batch in batches for key in batch]
    with closing(Sorter(4, block_records=16)) as sorter:
        places = iter(range(len(keys)))
        for batch in batches:
            sorter.add(np.array([(*key, np.nan, next(places)) for key in batch]).reshape(-1, 4))
        for _ in range(2):
            pieces = list(sorter.sorted())
            assert [row[3] for piece in pieces for row in piece] == sorted(range(len(keys)), key=keys.__getitem__)
            assert sum(len({tuple(row[:2]) for row in piece}) for piece in pieces) == len(set(keys))


def test_runs_come_one_by_one_in_time_order_and_remember_their_rows(saved):
    runs, _ = read(saved("run,time,cell,ue,cqi\nb,2,y,1,1\na,9,x,1,2\nb,1,y,1,3\nb,1,x,2,4\nb,1,x,1,5\n"))
    assert list(runs) == ["b", "a"]
    assert runs["b"].reports.column("cqi").tolist() == [5, 4, 3, 1]
    assert runs["b"].input_rows.tolist() == [4, 3, 2, 0]


def test_files_are_separate_runs_unless_joined(saved):
    first, second = saved("time,cqi\n1,1\n", "a.csv"), saved("time,cqi\n0,2\n", "b.csv")
    assert list(read(first, second)[0]) == [str(first), str(second)]
    assert read(first, second, join=True)[0][""].reports.time.tolist() == [0, 1]


def test_runs_of_one_name_in_two_files_stay_apart(saved):
    first, second = (saved("run,time,cqi\n0,1,1\n", name) for name in ("a.csv", "b.csv"))
    assert list(read(first, second)[0]) == ["0", f"{second}:0"]


def test_reports_that_share_a_whole_second_are_spread_over_it(saved):
    runs, notes = read(saved("time,ue,cqi\n5,a,1\n5,a,2\n5,a,2\n5,b,3\n6,a,4\n6,b,5\n"))
    chunk = runs[""]
    assert chunk.reports.time.tolist() == [5, 5, 5.5, 6, 6]
    cqi_of_row = dict(zip(chunk.input_rows, chunk.reports.column("cqi")[chunk.report_of_row], strict=True))
    assert cqi_of_row == dict(enumerate([1, 2, 2, 3, 4, 5]))
    assert "spread" in notes


def test_of_reports_that_share_a_finer_time_the_first_counts(saved):
    runs, notes = read(saved("time,cqi\n5.5,1\n5.5,2\n6.5,3\n"))
    assert runs[""].reports.column("cqi").tolist() == [1, 3]
    assert "repeat a UE's time: 1." in notes


TABLE = "time,cell,cqi\n" + "".join(f"{1773482400 + second},{cell},9\n" for second in range(4) for cell in "ab")


def test_intervals_label_the_rows_within_them(saved):
    labels = saved("Start;End;Cell;Jammer\n2026-03-14 10:00:01;2026-03-14 10:00:03;a;tone\n", "labels.csv")
    chunk = read(saved(TABLE), labels=labels)[0][""]
    assert chunk.jammed.tolist() == [0, 0, 1, 0, 1, 0, 0, 0]
    assert chunk.jammer[2] == "tone"


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("start,end\n2026-03-14 11:00:01,2026-03-14 11:00:03\n", "time zone"),
        ("start,end\n1773482403,1773482401\n", "later end"),
        ("start,end\n1773482401,1773482403\n17734", "cut off"),
        ("from,to\n1,2\n", "`start` and `end`"),
    ],
)
def test_intervals_that_cannot_be_meant_are_refused(saved, labels, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(TABLE), labels=saved(labels, "labels.csv"))
