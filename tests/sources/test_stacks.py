import json

import numpy as np
import pytest
from pytest import approx

from tests.sources.reading import SAMPLES, assert_same, kpis, read, reports_of
from xapp.errors import InputError
from xapp.kpi import WHOLE_CELL, Rat
from xapp.sources.json_stream import JsonStream
from xapp.sources.notes import Notes
from xapp.sources.stacks import oai

IDLE = {"dl_bitrate": 0, "ul_bitrate": 0, "dl_packet_rate": 0, "ul_packet_rate": 0}


def link(prefix, bitrate, blocks, errors, mcs):
    values = {"bitrate": bitrate, "packet_rate": blocks, "retx_rate": errors, "mcs": mcs}
    return {f"{prefix}_{name}": value for name, value in values.items() if value is not None}


def both(down, up, **others):
    return link("dl", *down) | link("ul", *up) | others


AMARISOFT = {"cqi": 12, "power_headroom": 30}
ROWS = [
    (
        "srsran_2025.txt",
        0,
        (0, "7", "4601"),
        both((12e6, 1000, 0.1, 25), (3.5e6, 200, 0.05, 22), cqi=14, pusch_snr=24.5, pusch_rsrp=-19, power_headroom=17),
    ),
    ("srsran_2025.txt", 1, (0, "7", "460a"), IDLE),
    (
        "srsran_2025.txt",
        2,
        (1, "7", "4601"),
        both((5600, 8, 0, 24), (20e3, 5, 0, 27), cqi=13, pusch_snr=31, power_headroom=0),
    ),
    ("srsran_2023.txt", 0, (0, "1", "4602"), both((44e3, 40, 0.25, 21), (90e3, 40, 0.1, 17), cqi=12, pusch_snr=18.5)),
    (
        "srsenb.txt",
        0,
        (0, "3", "4b"),
        both((2.5e6, 400, 0, 19), (120e3, 50, 0.1, 15), cqi=13, pusch_snr=21.5, power_headroom=33),
    ),
    (
        "srsue.txt",
        0,
        (0, "2", "ue"),
        both((4e6, None, 0.05, 22), (2e5, None, 0, 14), dl_rsrp=-81, dl_sinr=19, ul_path_loss=81),
    ),
    ("srsran.json", 0, (1773482401.25, "1", "4601"), IDLE | {"cqi": 15}),
    ("srsran.json", 2, (1773482402.25, "1", "4601"), both((2.4e6, 200, 0.05, 25), (6e4, 40, 0.05, 23), pusch_snr=21.5)),
    (
        "amarisoft.txt",
        0,
        (0, "2", "4"),
        both((1.2e6, 100, 0.1, 18.5), (60.5e3, 50, 0.1, 11), pusch_snr=14.5, ul_path_loss=81, decoder_iterations=2.5)
        | AMARISOFT,
    ),
    ("amarisoft.txt", 1, (0, "2", "5"), IDLE),
    ("amarisoft.txt", 2, (1, "2", "4"), IDLE | {"cqi": 11}),
    (
        "amarisoft.csv",
        0,
        (1773482401, "2", "4"),
        both(
            (9e4, 40, 0.25, 18.5),
            (7e3, 20, 0.1, 11.5),
            pusch_snr=12.5,
            epre=-101.5,
            ul_path_loss=81.5,
            decoder_iterations=2.25,
        )
        | AMARISOFT,
    ),
    ("amarisoft.csv", 1, (1773482402, "2", "4"), IDLE | link("dl", 3000, 2, 0, 25) | {"cqi": 14}),
    (
        "flexric.csv",
        0,
        (1773482401, "gNB:9", "1"),
        {"dl_bitrate": 4200.5e3, "ul_bitrate": 1e4, "dl_prb_use": 0.13, "dl_rlc_delay": 1.5, "dl_pdcp_bitrate": 4e6},
    ),
    ("oai.log", 0, (0, "0", "1a2b"), {"cqi": 13, "power_headroom": 31, "dl_rsrp": -79}),
    (
        "oai.log",
        1,
        (1, "0", "1a2b"),
        both((1e6, 100, 0.1, 19), (1e5, 50, 0.2, 13), cqi=12, pusch_snr=-2.5, power_headroom=30, dl_rsrp=-80),
    ),
]


@pytest.mark.parametrize(("name", "row", "key", "expected"), ROWS, ids=[f"{row[0]}:{row[1]}" for row in ROWS])
def test_each_stacks_file_is_recognised_and_read(name, row, key, expected):
    reports = reports_of(SAMPLES / name)
    assert (reports.time[row], reports.cell[row], reports.ue[row]) == key
    assert kpis(reports, row) == approx(expected)


def test_a_trace_says_which_period_it_assumed():
    assert "every 1 s" in read(SAMPLES / "srsran_2023.txt")[1]
    runs, notes = read(SAMPLES / "srsran_2023.txt", period_s=0.25)
    assert (runs[""].reports.time.tolist(), runs[""].reports.column("dl_packet_rate")[0], notes) == ([0, 0.25], 160, "")


TRACE = (SAMPLES / "srsran_2025.txt").read_text()


@pytest.mark.parametrize(
    "captured",
    [
        TRACE.replace("\n", "\x1b[0m\x1b[K\r\n").replace("     ", "\x1b[5C"),
        "".join(f"gnb-1  | 2026-03-14T10:00:00Z {line}" for line in TRACE.splitlines(keepends=True)),
        TRACE + "\x1b[H\x1b[J" + TRACE,
        TRACE + TRACE.splitlines()[6][:-1],
    ],
    ids=["escapes", "collector's prefix", "drawn again", "cut off in the last number"],
)
def test_a_trace_captured_another_way_reads_the_same(saved, captured):
    assert_same(reports_of(saved(captured)), reports_of(SAMPLES / "srsran_2025.txt"))


def test_a_garbled_line_of_a_trace_is_counted(saved):
    runs, notes = read(saved(TRACE.replace("5.6k    8", "5.6kLate: 1;   8")))
    assert len(runs[""].reports) == 3
    assert "trace skipped: 1." in notes


MESSAGES = [json.loads(line) for line in (SAMPLES / "srsran.json").read_text().splitlines()]


def as_websocket_frame(message):
    time = np.datetime64(round(message["timestamp"] * 1000), "ms")
    ues = [entry["ue_container"] for entry in message["ue_list"]]
    return {"cells": [{"cell_metrics": {"pci": 1}, "ue_list": ues}], "timestamp": str(time)}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(MESSAGES),
        json.dumps(MESSAGES, indent=2),
        "".join(map(json.dumps, MESSAGES)) + '{"timestamp": 17734',
        '_list": []}\n{"timestamp": 1, "ue_l\n' + "\n".join(map(json.dumps, MESSAGES)),
        "\n".join(json.dumps(as_websocket_frame(each)) + '\n{"du": {"cells": []}}' for each in MESSAGES),
    ],
    ids=["array", "indented", "cut-off end", "damaged start", "WebSocket layout"],
)
def test_srsran_json_reads_the_same_in_any_wrapping(saved, text):
    assert_same(reports_of(saved(text)), reports_of(SAMPLES / "srsran.json"))


@pytest.mark.parametrize("size", [1, 7, 100])
def test_json_may_arrive_in_pieces_of_any_size(size):
    text, stream = json.dumps(MESSAGES, indent=1), JsonStream(Notes())
    assert [message for at in range(0, len(text), size) for message in stream.feed(text[at : at + size])] == MESSAGES


def test_a_cell_without_ues_still_reports_and_a_lost_message_does_not_halve_rates(saved):
    times = [1, 2, 3, 4, 6]
    messages = [MESSAGES[1] | {"timestamp": time} for time in times] + [{"timestamp": t, "ue_list": []} for t in (8, 9)]
    reports = reports_of(saved(json.dumps(messages)))
    assert reports.column("dl_packet_rate")[1:5].tolist() == [100] * 4
    assert (reports.time[5:].tolist(), set(reports.ue[5:]), set(reports.cell)) == ([8, 9], {WHOLE_CELL}, {"1"})


def test_a_cell_that_the_node_no_longer_has_gets_no_heartbeats(saved):
    messages = [{"timestamp": time, "cells": [{"cell_metrics": {"pci": 1 + (time > 2)}}]} for time in range(1, 6)]
    messages[0]["cells"][0]["ue_list"] = [{"rnti": 70, "cqi": 9}]
    assert reports_of(saved(json.dumps(messages))).cell.tolist() == ["1", "1", "2", "2", "2"]


def test_srsran4g_zeros_are_no_measurement_and_errors_are_percent(saved):
    ue = {"ue_rnti": 70, "dl_cqi": 0.1, "dl_bitrate": 0, "dl_bler": 0, "dl_mcs": 0}
    ue |= {"ul_bitrate": 8000, "ul_bler": 25, "ul_mcs": 7.5, "ul_snr": 9, "ul_phr": 20}
    cells = [{"cell_container": {"pci": 3, "ue_list": [{"ue_container": ue}]}}]
    events = json.dumps({"type": "event", "timestamp": 4.5, "event_name": "rrc_log"}, indent=2)
    reports = reports_of(saved(events + json.dumps({"type": "metrics", "timestamp": 5, "cell_list": cells}, indent=2)))
    assert (reports.cell[0], reports.ue[0], reports.rat[0]) == ("3", "46", Rat.LTE)
    assert kpis(reports, 0) == link("ul", 8000, None, 0.25, 7.5) | {
        "dl_bitrate": 0,
        "pusch_snr": 9,
        "power_headroom": 20,
    }


def test_amarisoft_replies_without_times_follow_the_period(saved):
    reply = {"ue_list": [{"enb_ue_id": 2, "cells": [{"cell_id": 1, "dl_tx": 6, "dl_retx": 2, "cqi": "n/a"}]}]}
    reports = reports_of(saved(json.dumps([reply, reply])), period_s=2)
    assert (reports.time.tolist(), reports.rat[0]) == ([0, 2], Rat.LTE)
    assert kpis(reports, 1) == {"dl_packet_rate": 4, "dl_retx_rate": 0.25}


def oai_ue(rnti, rounds):
    return (
        f"UE RNTI {rnti} CU-UE-ID 2 in-sync PH 28 dB PCMAX 24 dBm, average SINR 31.5 (32 meas)\n"
        f"UE {rnti}: CSI [CQI 11 RI 2 PMI (3,1)]\n"
        f"UE {rnti}: dlsch_rounds {rounds}/0, dlsch_errors 0, pucch0_DTX 1 (SNR 5.0+0.2) RSSI -60.0, MCS (1) 23\n"
        f"UE {rnti}: ulsch_rounds {rounds}/0, ulsch_errors 0, MCS (1) 9 (Qm 8 deltaMCS 0) SNR 18.0 (-1.0) RSSI -40.5\n"
        f"UE {rnti}: LCID 1,2,4, goodput DL   20.50 UL    1.25 Mbps\n"
    )


def test_oai_console_is_timed_by_frames_and_survives_a_reset(saved):
    steps = [(896, 100), (0, 228), (128, 5)]
    reports = reports_of(saved("".join(f"[NR_MAC] Frame.Slot {frame}.0\n{oai_ue('aa01', n)}\n" for frame, n in steps)))
    levels = {"cqi": 11, "power_headroom": 28, "dl_sinr": 31.5}
    assert reports.time.tolist() == [0, 1.28, 2.56]
    assert kpis(reports, 1) == approx(
        both((20.5e6, 100, 0, 23), (1.25e6, 100, 0, 9), pusch_snr=18, pusch_rsrp=-40.5) | levels
    )
    assert kpis(reports, 2) == levels


def test_oai_leftovers_after_the_blank_line_are_no_ue():
    assert list(oai.current_snapshot(oai_ue("aa01", 1) + "\n" + oai_ue("bb02", 1))["0"]) == ["aa01"]
    cells = oai.current_snapshot(f"=== Cell 0 ===\n\ntiming: 3 us\n=== Cell 1 ===\n{oai_ue('bb02', 1)}\n")
    assert {cell: list(ues) for cell, ues in cells.items()} == {"0": [], "1": ["bb02"]}


def test_flexric_cell_histograms_give_the_mean_mcs_of_each_period(saved):
    totals = [[50, 0, 0], [50, 10, 30], [1, 0, 0]]
    rows = (f'{1773482401000 + 1000 * n},gNB:9,"{[[counts + [0] * 29]]}"\n' for n, counts in enumerate(totals))
    reports = reports_of(saved("Time (UNIX ms),E2 Node ID,CARR.PDSCHMCSDist (PDSCH_RBs)\n" + "".join(rows)))
    np.testing.assert_equal(reports.column("dl_mcs"), [np.nan, 1.75, np.nan])


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("time;nof_ue;dl_brate;ul_brate\n1;1;5;5\n", {}, "report_json_enable"),
        ("hello\n", {}, "not recognised"),
        (TRACE, {"format": "amarisoft-csv"}, "this is not Amarisoft"),
        (TRACE, {"format": "nokia"}, "unknown format"),
        ('{"timestamp": 1, "ue_list": [{"ue_container": 5}]}', {}, "not laid out as expected"),
    ],
)
def test_files_that_cannot_serve_say_why(saved, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(content), **options)
