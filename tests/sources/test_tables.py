import gzip

import numpy as np
import pandas as pd
import pytest

from tests.sources.reading import assert_same, kpis, read, reports_of
from xapp.errors import InputError
from xapp.kpi import WHOLE_CELL, Rat, Reports
from xapp.sources import input_file
from xapp.sources.tidy import TidyWriter, tidy_csv

HEADER = "time,cell,ue,cqi,dl_bitrate,dl_retx_rate\n"
ROWS = ["1773482401.5,a,07,12,1234500.25,0.125\n", "1773482402,a,07,,5600,0\n", "1773482403.25,a,07,9,0,0.5\n"]
CLEAN = HEADER + "".join(ROWS)
EXPECTED = Reports.of(
    [1773482401.5, 1773482402, 1773482403.25],
    "a",
    ["07"] * 3,
    {"cqi": [12, np.nan, 9], "dl_bitrate": [1234500.25, 5600, 0], "dl_retx_rate": [0.125, 0, 0.5]},
)


def with_times(*times):
    return HEADER + "".join(f'"{time}",{row.partition(",")[2]}' for time, row in zip(times, ROWS, strict=True))


SAME = {
    "clean": CLEAN,
    "gzipped": gzip.compress(CLEAN.encode()),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace("1234500", "1.234.500")
    .replace("5600", "5.600"),
    "thousands commas": CLEAN.replace("5600", '"5,600"'),
    "tabs, BOM and CRLF": "\ufeff" + CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "case and padding": "Time, CELL ,UE,CQI,DL Bitrate,dl-retx-rate\n" + "".join(ROWS).replace(",", " , "),
    "title and empty rows": "Lab 3, day 2\n\n" + HEADER + ",,,,,\n\n  \n".join(ROWS),
    "out of order": HEADER + "".join(reversed(ROWS)),
    "joined with itself": CLEAN + CLEAN,
    "cut-off last line": CLEAN + "1773482404,a,0",
    "no last newline": CLEAN.rstrip(),
    "rows end in a comma": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "units in cells": CLEAN.replace("5600", "5.6kbps").replace("0.125", "12.5%").replace(",,", ",n/a,"),
    "unit in the header": CLEAN.replace("rate\n", "rate [%]\n").replace("0.125", "12.5").replace(",0.5", ",50"),
    "milliseconds": with_times(1773482401500, 1773482402000, 1773482403250),
    "ISO": with_times("2026-03-14T10:00:01.5", "2026-03-14T10:00:02", "2026-03-14T10:00:03.25"),
    "offsets": with_times("2026-03-14T11:00:01.5+01:00", "2026-03-14T10:00:02Z", "2026-03-14T05:00:03.25-05:00"),
    "German": with_times("14.03.2026 10:00:01,5", "14.03.2026 10:00:02", "14.03.2026 10:00:03,25"),
    "American": with_times("3/14/2026 10:00:01.5 AM", "3/14/2026 10:00:02 AM", "3/14/2026 10:00:03.25 AM"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_table_saved_another_way_reads_the_same(saved, content):
    assert_same(reports_of(saved(content)), EXPECTED)


@pytest.mark.parametrize("block_bytes", [90, 101, 128])
def test_rows_and_quoted_line_breaks_may_straddle_blocks(saved, monkeypatch, block_bytes):
    monkeypatch.setattr(input_file, "BLOCK_BYTES", block_bytes)
    content = HEADER.replace("\n", ",note\n") + "".join(row.replace("\n", ',"two\nlines"\n') for row in ROWS)
    assert_same(reports_of(saved(content)), EXPECTED)


REFUSED = {
    "dl_retx_rate must be a share": CLEAN.replace("0.125", "12.5").replace(",0.5", ",50"),
    "day or the month": with_times("03/04/2026 10:00:01", "03/04/2026 10:00:02", "03/04/2026 10:00:03"),
    "count of days": with_times(46095.41667, 46095.41668, 46095.41669),
    "with their seconds": with_times(*["2026-03-14 10:00"] * 3),
    "no Unix time": with_times(20260314100001, 20260314100002, 20260314100003),
    "decimals or for thousands": "time;dl_bitrate\n1;5.600\n2;12\n",
    "'twelve', which is not a number": CLEAN.replace(",12,", ",twelve,"),
    "unit 'dB' does not fit": CLEAN.replace("5600", "56dB"),
    "has 3 cells": HEADER + "1773482400,a,0\n" + "".join(ROWS),
    "row 2 has values but no time": CLEAN.replace("1773482402", ""),
    "row 2 names no cell": CLEAN.replace("2,a,", "2,,"),
    "two columns": "time,cqi,CQI\n1,2,3\n",
    "called `time`": CLEAN.replace("time", "when"),
    "named after a KPI": "time,speed\n1,2\n",
    "must be 0, 1 or empty": "time,cqi,jammed\n1,2,perhaps\n",
    "found no rows": HEADER,
    "is empty": "",
    "never closed in the row": 'time,cqi,note\n1,2,"open\n2,3,x\n',
    "holds 1773482402, which is no Unix time in ms": with_times(1773482401500, 1773482402, 1773482403250),
    "holds 0, which is no Unix time in s": with_times(0, 1773482402, 1773482403),
    "some name their offset": with_times("2026-03-14T10:00:01", "2026-03-14T10:00:02Z", "2026-03-14T10:00:03"),
    "not UTF-8": CLEAN.replace(",a,", ",Süd,").encode("latin-1"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Parquet file is cut off": b"PAR1 and no more",
    "quotation mark is never closed": CLEAN + '"' + "1,a,1,1,1,1\n" * 100_000,
}


@pytest.mark.parametrize(("cause", "content"), REFUSED.items(), ids=REFUSED)
def test_what_could_be_misread_is_refused_by_name(saved, cause, content):
    with pytest.raises(InputError, match=cause):
        read(saved(content))


def test_options_settle_what_is_ambiguous(saved):
    path = saved("time;dl_bitrate\n03/04/2026 12:00:00;5.600\n")
    reports = reports_of(path, time_format="%d/%m/%Y %H:%M:%S", timezone="Europe/Berlin", decimal=",")
    assert reports.time.tolist() == [pd.Timestamp("2026-04-03T10:00Z").timestamp()]
    assert kpis(reports, 0) == {"dl_bitrate": 5600}


def test_impossible_values_and_unknown_columns_are_told(saved):
    runs, notes = read(saved("time,cqi,mood\n1,1835,fine\n2,7,fine\n"))
    np.testing.assert_equal(runs[""].reports.column("cqi"), [np.nan, 7])
    assert "cqi dropped as impossible (outside 0 to 15): 1." in notes
    assert notes.count("'mood'") == 1


def test_a_cut_off_gzip_file_is_read_as_far_as_it_goes(saved):
    packed = gzip.compress(("time,cqi,dl_mcs\n" + "".join(f"{second},9,20\n" for second in range(5000))).encode())
    runs, notes = read(saved(packed[: len(packed) // 2]))
    assert runs[""].reports.time[:1000].tolist() == list(range(1000))
    assert "cut off" in notes


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
def test_what_is_written_reads_back_exactly(tmp_path, name):
    cell = '=HYPERLINK("x", 1)'
    reports = Reports.join([Reports.of(0.1 + 0.2, cell, ["-1"], {"cqi": 1 / 3}, Rat.NR), Reports.heartbeat(1.5, cell)])
    with TidyWriter(tmp_path / name, runs=True, labels=True) as writer:
        writer.write(reports, "first", [1, np.nan], ["tone", ""])
    chunk = read(tmp_path / name)[0]["first"]
    assert_same(chunk.reports, reports)
    assert (chunk.reports.rat.tolist(), chunk.reports.ue[1]) == ([Rat.NR, Rat.UNKNOWN], WHOLE_CELL)
    np.testing.assert_equal((chunk.jammed, chunk.jammer.tolist()), ([1, np.nan], ["tone", ""]))


def test_a_spreadsheet_cannot_take_a_name_for_a_formula():
    assert b",'=1+1,'@ue," in tidy_csv(Reports.of(1, "=1+1", ["@ue"], {"cqi": 3}))


def test_a_failed_write_leaves_the_old_file(saved):
    path = saved("old")
    with pytest.raises(KeyboardInterrupt), TidyWriter(path) as writer:
        writer.write(EXPECTED)
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_parquet_from_pandas_keeps_its_types(tmp_path):
    frame = pd.DataFrame({"time": pd.to_datetime([1773482401, 1773482402], unit="s"), "ue": [7, 7], "cqi": [3, 4]})
    frame.assign(cell=pd.Categorical(["a", "a"]), jammed=[True, False]).to_parquet(tmp_path / "x.parquet")
    chunk = read(tmp_path / "x.parquet")[0][""]
    assert_same(chunk.reports, Reports.of([1773482401, 1773482402], "a", ["7", "7"], {"cqi": [3, 4]}))
    assert chunk.jammed.tolist() == [1, 0]


MAP = """
time: {column: stamp, unit: ms}
cell: {value: 5}
ue: rnti
period: 0.5
missing: [none yet]
kpis:
  dl_bitrate: {column: rate, unit: Mbit/s}
  dl_packet_rate: {column: [ok, bad], unit: count}
  dl_retx_rate: {column: bad, of: [ok, bad]}
  dl_mcs: {column: mcs, when: [ok, bad]}
  pusch_snr: {column: snr, missing: 0}
"""


def test_a_column_map_converts_units_and_masks_idle_links(saved):
    table = saved("stamp,rnti,rate,ok,bad,mcs,snr\n500,x,1.5,9,1,20,none yet\n1000,x,0,0,0,0,0\n")
    reports = reports_of(table, column_map=saved(MAP, "map.yaml"))
    assert (reports.time.tolist(), reports.cell[0]) == ([0.5, 1.0], "5")
    assert kpis(reports, 0) == {"dl_bitrate": 1.5e6, "dl_packet_rate": 20, "dl_retx_rate": 0.1, "dl_mcs": 20}
    assert kpis(reports, 1) == {"dl_bitrate": 0, "dl_packet_rate": 0}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Mbit/s", "dB", "cannot be in 'dB'"),
        ("dl_mcs", "mcs", "'mcs' is not a KPI"),
        ("rnti", "imsi", "needs 'imsi'"),
        ("dl_mcs", "pusch_snr", "`pusch_snr` appears twice"),
        ("ue: rnti", "ue:", "ue.column"),
        (MAP, "", "expected the keys"),
        ("ue:", "#" * 300_000 + "\nue:", "256 KiB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_column_map_is_refused(saved, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(saved("stamp,rnti,rate,ok,bad,mcs,snr\n"), column_map=saved(MAP.replace(old, new), "map.yaml"))


def test_a_column_maps_names_stay_as_typed_and_its_numbers_are_numbers(saved):
    column_map = saved("time: t\ncell: {value: 010}\nue: no\nmissing: [-9]\nkpis: {pusch_snr: 1}", "map.yaml")
    reports = reports_of(saved("t,no,1\n1,a,-9.0\n2,a,4.5\n"), column_map=column_map)
    assert_same(reports, Reports.of([1, 2], "010", ["a", "a"], {"pusch_snr": [np.nan, 4.5]}))


def test_a_no_break_space_does_not_make_another_cell(saved):
    reports = reports_of(saved("time,cell,cqi\n1,big hall,9\n2,big\u00a0hall,9\n"))
    assert reports.cell.tolist() == ["big hall"] * 2


def test_times_from_the_start_that_may_be_milliseconds_are_pointed_out(saved):
    rows = "0,9\n250,9\n500,9\n"
    assert "a report every 250 s" in read(saved(f"time,cqi\n{rows}"))[1]
    runs, notes = read(saved(f"time [ms],cqi\n{rows}"))
    assert (runs[""].reports.time.tolist(), notes) == ([0, 0.25, 0.5], "")
