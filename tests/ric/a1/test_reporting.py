import csv
import io
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ric.a1.samples import DEFAULT, incident
from xapp.ric.a1.history import Revision, Watch
from xapp.ric.a1.report import PolicyReport
from xapp.ric.a1.report_csv import to_csv
from xapp.ric.a1.reporting import Facts, build_report
from xapp.ric.a1.spans import difference, intersection, length, union

HOUR, DAY, WEEK = 3600, 86_400, 604_800
T = datetime.fromisoformat("2027-03-27T00:00Z").timestamp()
NOW = T + WEEK


def report(policy_id="default", *, policies=(), period=(T, NOW), zone="UTC", max_listed=100, **facts):
    usual = {
        "now": NOW,
        "retention_days": 30,
        "revisions": [Revision("default", DEFAULT.body(), T - DAY), *policies],
        "watches": {"a": Watch("n1", "0", T - DAY), "b": Watch("n2", "0", T - DAY)},
        "uptime": {"0": [(T - DAY, NOW)]},
        "incidents": [],
        "suppressed_for": {},
    }
    return build_report(policy_id, Facts(**usual | facts), period, zone, max_listed)


def by_cell(result, name):
    return {tally.cell: getattr(tally, name) for tally in result.cells}


def test_time_jammed_is_cut_to_the_period_and_an_open_incident_counts_until_now():
    incidents = [incident("b", NOW - 100), incident("a", T - 50, T + 10), incident("a", T + 99, T + 199, "outage")]
    result = report(incidents=incidents)
    assert (by_cell(result, "jammed_s"), by_cell(result, "outage_s")) == ({"b": 100, "a": 10}, {"b": 0, "a": 100})
    assert [tally.cell for tally in result.cells] == ["b", "a"]
    assert (result.kinds, result.causes) == ({"jamming": 2, "outage": 1}, {"uplink_jamming": 2})
    assert result.totals.covered_s == 2 * WEEK


def test_time_jammed_ends_with_the_last_bad_report():
    incidents = [incident("a", T + 5, T + 60, last_bad_at=T + 20), incident("b", NOW - 30, last_bad_at=NOW - 28)]
    assert by_cell(report(incidents=incidents), "jammed_s") == {"a": 15, "b": 2}


def test_our_downtime_is_blind_once_and_never_jammed():
    result = report(
        uptime={"0": [(T, T + 100), (T + 400, NOW)]},
        incidents=[incident("a", T + 100, T + 450, "no_data"), incident("b", T + 50, T + 500)],
    )
    assert by_cell(result, "blind_s") == {"a": 350, "b": 300}
    assert (result.totals.downtime_s, result.totals.jammed_s) == (600, 150)


def test_each_cell_has_the_downtime_of_its_own_shard_and_only_while_it_was_watched():
    watches = {"a": Watch(None, "0", T), "b": Watch(None, "1", T + DAY, T + 2 * DAY)}
    result = report(watches=watches, uptime={"0": [(T, NOW)], "1": []})
    assert (by_cell(result, "covered_s"), by_cell(result, "blind_s")) == ({"a": WEEK, "b": DAY}, {"a": 0, "b": DAY})


def test_an_edited_and_deleted_policy_reports_what_was_enforced_when_and_where():
    first, second = {"scope": {"nodes": ["n1"]}, "min_duration_s": 5}, {"min_duration_s": 9}
    policies = [
        Revision("p", first, T + HOUR, T + 2 * HOUR),
        Revision("p", second, T + 2 * HOUR, T + 4 * HOUR),
        Revision("q", {"scope": {"cells": ["b"]}, "min_duration_s": 1}, T + 3 * HOUR),
        Revision("unrelated", {"freeze_learning": True}, T + 1.5 * HOUR),
    ]
    incidents = [incident("a", T + 5 * HOUR), incident("b", T + HOUR, T + 2 * HOUR + 7)]
    result = report("p", policies=policies, incidents=incidents)

    assert not result.in_force
    assert [(it.start.hour, it.end.hour, it.policy, it.cells) for it in result.enforcement] == [
        (1, 2, first, ["a"]),
        (2, 3, second, ["a", "b"]),
        (3, 4, second, ["a", "b"]),
    ]
    assert [dict(it) for it in result.enforcement[2].overridden] == [
        {"term": "min_duration_s", "by": "q", "cells": ["b"]}
    ]
    assert [(it.cell, it.duration_s) for it in result.incidents] == [("b", 7)]


def test_only_its_own_suppressions_count_for_a_policy():
    incidents = [
        incident("a", T + 9, T + 9, id="ours", suppressed_by="p"),
        incident("b", T + 1, T + 2, id="theirs", suppressed_by="q"),
    ]
    reasons = {"ours": "maintenance", "theirs": "min_duration"}
    result = report("p", policies=[Revision("p", {}, T)], incidents=incidents, suppressed_for=reasons)
    assert (result.totals.suppressed, result.suppressions) == (1, {"maintenance": 1})
    assert [it.suppressed_for for it in result.incidents] == ["maintenance", "min_duration"]


def test_incidents_marked_false_are_set_against_the_budget_and_are_not_time_jammed():
    incidents = [incident("a", T + at, T + at + 5, verdict="false") for at in (10, 20)]
    relaxed = report(incidents=incidents)
    assert (relaxed.totals.marked_false, relaxed.totals.jammed_s, relaxed.within_budget) == (2, 0, True)
    assert relaxed.totals.false_alarm_budget == pytest.approx(2)

    strict = report(incidents=incidents, policies=[Revision("p", {"site_false_alarms_per_week": 1}, T + WEEK / 2)])
    assert (strict.totals.false_alarm_budget, strict.within_budget) == (pytest.approx(1.5), False)


def test_days_are_local_days():
    result = report(zone="Europe/Paris", period=(T, T + 2 * DAY), incidents=[incident("a", T + 22 * HOUR, T + DAY)])
    days = [(str(day.day), day.covered_s / 2 / HOUR, day.jammed_s / HOUR, day.incidents) for day in result.days]
    assert days == [("2027-03-27", 23, 1, 1), ("2027-03-28", 23, 1, 0), ("2027-03-29", 2, 0, 0)]
    assert result.end.isoformat() == "2027-03-29T02:00:00+02:00"


def test_a_named_cell_that_never_reports_is_blind_and_noted():
    result = report("p", policies=[Revision("p", {"scope": {"cells": ["typo"], "nodes": ["n9"]}}, NOW - 60)])
    assert by_cell(result, "blind_s") == {"typo": 60}
    assert [note.split()[-1] for note in result.notes] == ["typo.", "n9."]


def test_the_report_says_what_it_leaves_out():
    incidents = [incident("a", NOW - at, NOW - at + 1) for at in (10, 20, 30)]
    result = report(period=(0, NOW + WEEK), retention_days=2, incidents=incidents, max_listed=2)
    assert (result.start.timestamp(), result.end.timestamp()) == (NOW - 2 * DAY, NOW)
    assert (len(result.incidents), result.totals.incidents, result.totals.jammed_s) == (2, 3, 3)
    assert "kept for 2 days" in result.notes[0]
    assert "newest 2" in result.notes[1]
    for period in [(NOW + 1, NOW + 2), (0, 1)]:
        assert report(period=period).totals.covered_s == 0
    with pytest.raises(KeyError):
        report("nobody")


def test_json_reads_back_and_csv_keeps_text_as_text():
    cell = '=HYPERLINK("x"),\n'
    result = report(watches={cell: Watch(None, "0", T)}, incidents=[incident(cell, T + 1, T + 4)])
    assert PolicyReport.model_validate_json(result.model_dump_json()) == result

    rows = list(csv.DictReader(io.StringIO(to_csv(result))))
    assert [row["record"] for row in rows] == ["total", "enforcement", "cell", *["day"] * 7, "incident"]
    assert (float(rows[0]["jammed_s"]), rows[-1]["cause"], rows[-1]["cell"]) == (3, "uplink_jamming", f"'{cell}")


spans = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)))


@given(spans, spans)
def test_span_arithmetic_matches_sets_of_seconds(left, right):
    def seconds(them):
        return {second for start, end in them for second in range(start, end)}

    a, b = union(left), union(right)
    assert length(a) == len(seconds(left))
    assert seconds(intersection(a, b)) == seconds(left) & seconds(right)
    assert seconds(difference(a, b)) == seconds(left) - seconds(right)
