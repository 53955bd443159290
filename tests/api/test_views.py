import re
from datetime import UTC
from itertools import combinations
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.api.scene import NOW, UPLINK_JAMMING, history, incident, waterfall
from xapp.api import report
from xapp.api.states import MEANING
from xapp.api.views import graph, overview, words
from xapp.api.views.charts import LINE_BUCKETS, kpi_charts, score_charts, time_axis
from xapp.api.views.incident import incident_view
from xapp.api.views.spectra import on_one_scale
from xapp.kpi import KPI_NAMES
from xapp.store.history import CellHistory


def snr_chart(time, snr, until=None):
    band = np.column_stack(np.broadcast_arrays(np.asarray(snr, float), 20, 17, 23))
    axis = time_axis(time[0], until or time[-1], UTC)
    [chart] = kpi_charts(CellHistory(np.asarray(time, float), {"pusch_snr": band}), axis, ["pusch_snr", "cqi"])
    return chart


def test_thinning_keeps_a_single_pulse():
    snr = np.full(20_000, 20.0)
    snr[12_345] = -5
    chart = snr_chart(NOW + np.arange(len(snr)), snr)
    heights = [int(y) for y in re.findall(r" (\d+)", chart.lines["PUSCH SNR"])]
    assert len(heights) <= 2 * (LINE_BUCKETS + 1)
    assert chart.high - max(heights) / 1000 * (chart.high - chart.low) == pytest.approx(-5, abs=0.1)


def test_silence_is_not_drawn_as_data():
    assert snr_chart(NOW + np.r_[0:10, 60:70], [20] * 20).lines["PUSCH SNR"].count("M") == 2
    assert snr_chart(NOW + np.r_[0:10, 60, 120:130], [20] * 21).lines["PUSCH SNR"].count("M") == 3
    assert snr_chart(NOW + np.arange(5), [20, 20, np.nan, 20, 20]).lines["PUSCH SNR"].count("M") == 2
    assert snr_chart(NOW + np.arange(10), [20] * 10).figure == "20.0 dB"
    assert snr_chart(NOW + np.arange(10), [20] * 10, until=NOW + 60).figure == words.MISSING


@given(
    st.sampled_from(KPI_NAMES),
    arrays(np.float32, st.tuples(st.integers(1, 12), st.just(4))),
    st.sampled_from([0, 1e-3, 1, 1e7]),
    st.sampled_from([-5, 0, NOW, NOW * 1000]),
)
def test_any_series_stays_inside_its_box(name, band, period_s, start):
    time = start + period_s * np.arange(len(band), dtype=float)
    for chart in kpi_charts(CellHistory(time, {name: band}), time_axis(time[0], time[-1], UTC), [name]):
        drawn = "".join([chart.band, chart.baseline, *chart.lines.values()])
        assert all(0 <= int(number) <= 1000 for number in re.findall(r"-?\d+", drawn))
        assert chart.ticks


def test_the_wide_band_of_a_learning_cell_does_not_flatten_its_chart():
    bitrate = np.array([[3e6, 3e6, 0, 1e11], [2e6, 3e6, 2.5e6, 4e6]])
    learning = CellHistory(NOW + np.arange(2.0), {"dl_bitrate": bitrate})
    [chart] = kpi_charts(learning, time_axis(NOW, NOW + 1, UTC), ["dl_bitrate"])
    assert (chart.unit, chart.high) == ("Mbit/s", 4.5)


def test_an_incident_quotes_its_worst_value_and_not_the_recovery():
    past = history()
    past.kpis["pusch_snr"][-20:, 0] = 22
    closed = incident("a", "hall", lasted=60)
    [snr] = [chart for chart in incident_view(closed, UPLINK_JAMMING, past, UTC).charts if chart.title == "PUSCH SNR"]
    assert snr.unusual and float(snr.figure.split()[0]) < 6


def test_only_a_change_for_the_worse_is_highlighted():
    assert [snr_chart([NOW], [snr]).unusual for snr in (10, 20, 30)] == [True, False, False]


def test_a_cell_with_no_history_still_has_its_frames():
    assert [chart.figure for chart in score_charts(CellHistory(), time_axis(NOW, NOW, UTC))] == [words.MISSING] * 2


def test_ticks_fall_on_round_local_times_and_incidents_are_shaded():
    axis = time_axis(NOW, NOW + 14_400, ZoneInfo("Asia/Kolkata"), [incident("a", "hall", onset=NOW + 3600)])
    assert [tick.label for tick in axis.ticks] == ["18:00", "19:00", "20:00", "21:00"]
    assert [(shade.label, shade.percent, shade.width) for shade in axis.shades] == [("jamming", 25, 75)]
    ended = incident("a", "hall", onset=NOW + 10, lasted=55, last_bad_at=NOW + 25)
    shades = time_axis(NOW, NOW + 100, UTC, [ended]).shades
    assert [(shade.label, shade.width) for shade in shades] == [("jamming", 15), ("jamming lingering", 40)]


@pytest.mark.parametrize("nodes", [UPLINK_JAMMING.graph, graph.at_work(UPLINK_JAMMING)])
def test_the_graph_runs_left_to_right_and_no_boxes_overlap(nodes):
    picture = graph.draw(nodes, UPLINK_JAMMING.chain)
    place = {box.node.name: box.x for box in picture.boxes}
    assert all(place[parent] < place[node.name] for node in nodes for parent in node.parents if parent in place)
    for one, other in combinations(picture.boxes, 2):
        assert one.x != other.x or abs(one.y - other.y) >= (one.height + other.height) / 2
    assert sum(arrow.emphasis == 2 for arrow in picture.arrows) == len(UPLINK_JAMMING.chain) - 1


@pytest.mark.parametrize(
    ("counts", "colour", "sentence"),
    [
        ({}, "no_data", "No cell has reported yet"),
        ({"healthy": 2, "idle": 1}, "healthy", "No jamming seen in 3 cells, 1 idle"),
        ({"healthy": 2, "limited": 1}, "limited", "No jamming seen in 3 cells, 1 with too few KPIs to tell"),
        ({"healthy": 499, "no_data": 1}, "no_data", "1 of 500 cells silent"),
        ({"degradation": 2, "jamming": 1}, "jamming", "1 of 3 cells jammed, 2 degraded"),
    ],
)
def test_the_wall_is_green_only_when_no_cell_is_blind(counts, colour, sentence):
    assert overview.headline(dict.fromkeys(MEANING, 0) | counts) == (colour, sentence)


def test_tiles_drop_only_whole_shared_words():
    assert overview.shared_prefix(["gnb_001_0a", "gnb_001_0b"]) == "gnb_001_"
    assert overview.shared_prefix(["hall", "hangar"]) == overview.shared_prefix(["a-", "a-1"]) == ""


def test_spectrograms_before_and_during_share_their_colours():
    before, during = on_one_scale([("before", waterfall(-60)), ("during", waterfall(-30))])
    assert before.scale_db == during.scale_db and before.scale_db[0] < -60 < -30 < before.scale_db[1]


def test_words():
    assert [words.duration(s) for s in (0, 0.01, 2.5, 59.6, 3700, 90_000)] == [
        *("0 s", "10 ms", "2.5 s", "1 min", "1 h 1 min", "1 d 1 h")
    ]
    assert [words.percent(p) for p in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [words.quantity(*given) for given in ((2.5e7, "bit/s"), (0.4, "share"), (-0.01, "dB"), (None, "dB"))] == [
        *("25.0 Mbit/s", "40.0%", "0.0 dB", words.MISSING)
    ]
    assert [words.moment(time) for time in (NOW, 12.5)] == ["2026-01-01 12:00:00", "12.5 s"]


def test_a_report_lists_every_incident_and_shows_the_worst_in_full(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_FULL_VIEWS", 1)
    incidents = [incident("quiet", "dock", "no_data", lasted=5), incident("loud", "hall")]
    report.write_report(
        tmp_path / "r.html", incidents, title="day.csv", histories={"loud": history()}, notes=["A note"]
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert re.findall(r'<article class="incident (\w+)', page) == ["jamming"]
    assert all(text in page for text in ("dock", "A note", "day.csv", 'aria-label="PUSCH SNR over time"'))


def test_a_report_of_nothing_says_so(tmp_path):
    report.write_report(tmp_path / "r.html", [], title="clean.csv")
    assert "No incident was found" in (tmp_path / "r.html").read_text(encoding="utf-8")
