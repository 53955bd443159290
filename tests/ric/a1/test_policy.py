import json
from datetime import datetime
from pathlib import Path

import jsonschema
import pytest

from tests.ric.a1.samples import book
from xapp.errors import InputError
from xapp.ric.a1.messages import PolicyRequest, read_policy, read_request
from xapp.ric.a1.period import parse_period
from xapp.ric.a1.policy import Terms, policy_type
from xapp.ric.a1.precedence import PolicyBook, default_policy
from xapp.ric.a1.windows import SingleWindow, WeeklyWindow

ROOT = Path(__file__).parents[3]
SCHEMA = jsonschema.Draft7Validator(policy_type()["create_schema"])
SINGLE = {"start": "2027-03-01T02:00:00+01:00", "end": "2027-03-01T03:00Z"}
WEEKLY = {"days": ["sat"], "start": "23:00", "end": "04:00", "timezone": "Europe/Paris"}


def at(text):
    return datetime.fromisoformat(text).timestamp()


def read(body, policy_id="p"):
    return read_policy(PolicyRequest(policy_id, False, body))


def test_the_descriptor_matches_the_model():
    shipped = (ROOT / "descriptors" / "policy-type.json").read_text()
    assert json.loads(shipped) == policy_type(), "python -m xapp.ric.a1.policy > descriptors/policy-type.json"
    jsonschema.Draft7Validator.check_schema(policy_type()["create_schema"])
    assert "`" not in shipped  # the mediator cannot read such a type back


def test_the_manuals_example_is_a_valid_policy():
    page = (ROOT / "docs" / "a1-and-alarms.md").read_text()
    body = json.loads(page.partition("-d '")[2].partition("'")[0])
    assert SCHEMA.is_valid(body)
    assert read(body).body() == body


@pytest.mark.parametrize(
    ("body", "valid"),
    [
        ({}, True),
        ({"scope": {"cells": ["a"], "nodes": ["n"]}, "priority": -3, "false_alarms_per_week": 2}, True),
        ({"severity": {"jamming": "NONE"}, "freeze_learning": False, "min_duration_s": 0}, True),
        ({"maintenance_windows": [SINGLE, WEEKLY], "site_false_alarms_per_week": 0.5}, True),
        ({"threshold": 3}, False),
        ({"scope": {"cells": []}}, False),
        ({"scope": {"cell": "a"}}, False),
        ({"false_alarms_per_week": 0}, False),
        ({"false_alarms_per_week": "2"}, False),
        ({"false_alarms_per_week": True}, False),
        ({"freeze_learning": "no"}, False),
        ({"min_duration_s": -1}, False),
        ({"severity": {"jamming": "LOUD"}}, False),
        ({"maintenance_windows": [SINGLE | {"start": "2027-03-01T02:00:00"}]}, False),
        ({"maintenance_windows": [WEEKLY | {"end": "24:00"}]}, False),
        ([], False),
        (None, False),
    ],
)
def test_the_mediators_schema_and_ours_agree(body, valid):
    assert SCHEMA.is_valid(body) is valid
    if valid:
        assert read(body).body() == body
    else:
        with pytest.raises(InputError):
            read(body)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"maintenance_windows": [WEEKLY | {"timezone": "Mars/Olympus"}]}, "not an IANA name"),
        ({"maintenance_windows": [WEEKLY | {"timezone": "Europe"}]}, "not an IANA name"),
        ({"maintenance_windows": [SINGLE | {"end": "2027-03-01T01:00Z"}]}, "must end after it starts"),
        ({"maintenance_windows": [SINGLE | {"end": "2027-02-30T01:00Z"}]}, "day"),
        ({"min_duration_s": float("nan")}, "min_duration_s"),
    ],
)
def test_what_a_schema_cannot_catch_is_refused_by_name(body, cause):
    with pytest.raises(InputError, match=cause):
        read(body)


@pytest.mark.parametrize("policy_id", ["default", "", "x" * 257, "a\nb", "\ud800"])
def test_an_id_that_cannot_name_a_report_is_refused(policy_id):
    with pytest.raises(InputError, match="id"):
        read({}, policy_id)


def test_requests_of_the_go_and_the_older_python_mediator_read_alike():
    go = {"operation": "CREATE", "policy_type_id": "20100", "policy_instance_id": "7", "payload": '{"priority": 1}'}
    python = {"operation": "UPDATE", "policy_type_id": 20100, "policy_instance_id": 7, "payload": {"priority": 1}}
    for fields in (go, python):
        assert read_request(json.dumps(fields).encode() + b"\0") == ("7", False, {"priority": 1})


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"\xff",
        b"[" * 100_000,
        b" " * (2 << 20),
        b'{"operation": "CREATE", "policy_type_id": "20101", "policy_instance_id": "p"}',
        b'{"operation": "PATCH", "policy_type_id": "20100", "policy_instance_id": "p"}',
        b'{"operation": "DELETE", "policy_type_id": "20100", "policy_instance_id": null}',
    ],
    ids=["empty", "binary", "deep", "huge", "other type", "operation", "no id"],
)
def test_a_malformed_request_is_refused(payload):
    with pytest.raises(InputError):
        read_request(payload)


def test_priority_then_narrower_scope_then_id_decide():
    bodies = {
        "a_site": {"min_duration_s": 1},
        "b_site": {"min_duration_s": 2},
        "node": {"scope": {"nodes": ["n"]}, "min_duration_s": 3},
        "z_cell": {"scope": {"cells": ["c"]}, "min_duration_s": 4},
    }
    places = [("c", "n"), ("d", "n"), ("e", None)]
    assert [book(**bodies).rules(*place).min_duration for place in places] == [
        (4, "z_cell"),
        (3, "node"),
        (1, "a_site"),
    ]
    assert book(**bodies, boss={"priority": 1, "min_duration_s": 0}).rules("c", "n").min_duration == (0, "boss")
    assert book(low={"priority": -9, "min_duration_s": 5}).rules("c").min_duration == (5, "low")


def test_a_term_left_out_comes_from_the_next_policy_and_windows_add_up():
    policies = book(
        site={"freeze_learning": True, "severity": {"outage": "MINOR"}, "maintenance_windows": [SINGLE]},
        cell={"scope": {"cells": ["c"]}, "severity": {"jamming": "MAJOR"}, "maintenance_windows": [WEEKLY]},
    )
    rules = policies.rules("c")
    assert rules.learning_frozen
    kinds = ("jamming", "outage", "no_data")
    assert [rules.severity(kind) for kind in kinds] == [("MAJOR", "cell"), ("MINOR", "site"), ("MINOR", "default")]
    times = ("2027-03-01T02:30Z", "2027-03-06T23:00Z", "2027-03-03T12:00Z")
    assert [rules.maintenance(at(time)) for time in times] == ["site", "cell", None]


def test_a_sites_budget_is_shared_by_the_cells_that_it_governs():
    cells = dict.fromkeys("abcde")
    policies = book(site={"site_false_alarms_per_week": 2}, own={"scope": {"cells": ["e"]}, "false_alarms_per_week": 3})
    assert policies.budgets(cells) == {"a": 0.5, "b": 0.5, "c": 0.5, "d": 0.5, "e": 3}
    capped = book(site={"site_false_alarms_per_week": 10, "false_alarms_per_week": 1})
    assert set(capped.budgets(cells).values()) == {1}
    from_settings = PolicyBook({"default": default_policy(Terms(site_false_alarms_per_week=10), 1)})
    assert set(from_settings.budgets(cells).values()) == {2}


def test_windows_include_their_start_and_follow_the_local_clock_through_a_change_of_offset():
    single, weekly = SingleWindow(**SINGLE), WeeklyWindow(**WEEKLY)
    assert [single.covers(at(f"2027-03-01T{time}Z")) for time in ("00:59", "01:00", "03:00")] == [False, True, False]
    night = ("27T21:59", "27T22:00", "28T01:59", "28T02:00", "28T22:00")  # Paris springs forward on Sunday the 28th
    assert [weekly.covers(at(f"2027-03-{time}Z")) for time in night] == [False, True, True, False, False]
    whole_day = WeeklyWindow(days=["mon"], start="00:00", end="00:00", timezone="UTC")
    assert [whole_day.covers(at(time)) for time in ("2027-03-01T23:59Z", "2027-03-02T00:00Z")] == [True, False]


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("2027-03-28", "2027-03-28", ("2027-03-27T23:00Z", "2027-03-28T22:00Z")),
        ("20270328", "2027-03-28 12:00", ("2027-03-27T23:00Z", "2027-03-28T10:00Z")),
        ("2027-03-01T10:00 05:00", "2027-03-01T10:00Z", ("2027-03-01T05:00Z", "2027-03-01T10:00Z")),
        ("1798761600", None, ("2027-01-01T00:00Z", "2027-04-08T00:00Z")),
        (None, None, ("2027-04-01T00:00Z", "2027-04-08T00:00Z")),
    ],
)
def test_a_period_is_read_in_its_zone(start, end, expected):
    assert parse_period(start, end, "Europe/Paris", at("2027-04-08T00:00Z")) == tuple(map(at, expected))


@pytest.mark.parametrize(
    ("start", "end", "zone", "cause"),
    [
        ("01/02/2027", None, "UTC", "start: '01/02/2027'"),
        ("2027", None, "UTC", "start: '2027'"),
        ("nan", None, "UTC", "start"),
        (None, "9999-12-31", "UTC", "end"),
        (None, "1798761600000", "UTC", "in seconds"),
        ("2027-03-02", "2027-03-01", "UTC", "end after it starts"),
        (None, None, "../passwd", "timezone"),
        (None, None, "a\0b", "timezone"),
    ],
)
def test_a_bad_period_is_named(start, end, zone, cause):
    with pytest.raises(InputError, match=cause):
        parse_period(start, end, zone, 1.8e9)
