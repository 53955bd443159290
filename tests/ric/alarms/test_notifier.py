from dataclasses import replace

from tests.ric.a1.samples import book, incident
from xapp.ric.alarms.notice import Alarm
from xapp.ric.alarms.notifier import Notifier
from xapp.ric.alarms.settings import AlarmSettings

SETTINGS = AlarmSettings(no_data_after_s=30, gather_s=2)
FIRST_MINUTE = {"start": "1970-01-01T00:00Z", "end": "1970-01-01T00:01Z"}


class Site:
    """A notifier on a hand-set clock, with what it has told and what it would have stored."""

    def __init__(self, cells="a", **policies):
        self.cells, self.book, self.now = list(cells), book(**policies), 0
        self.records, self.notices, self.suppressions, self.saved = {}, [], {}, {}
        self.restart()

    def restart(self):
        raised = [Alarm.model_validate(fields) for fields in self.saved.values() if fields]
        self.notifier = Notifier(SETTINGS, lambda cell: self.book.rules(cell), self.now, raised)
        for record in self.records.values():
            self.notifier.observe(record)
        return self.wait(0)

    def open(self, cells, kind="jamming", **fields):
        for cell in cells:
            self.records[cell] = incident(cell, self.now, kind=kind, **fields)
            self.notifier.observe(self.records[cell], "opened")
        return self.wait(0)

    def change(self, cells, event, **fields):
        for cell in cells:
            self.records[cell] = replace(self.records[cell], **fields)
            self.notifier.observe(self.records[cell], event)
        return self.wait(0)

    def close(self, cells):
        return self.change(cells, "closed", closed_at=self.now)

    def wait(self, seconds):
        for self.now in range(self.now, self.now + seconds + 1):  # noqa: B020
            decisions = self.notifier.step(self.now, self.cells)
            self.notices += decisions.notices
            self.suppressions |= decisions.suppressions
            self.saved |= {key: alarm and alarm.model_dump(mode="json") for key, alarm in decisions.alarms.items()}
        return self

    @property
    def told(self):
        return [(notice["at"], notice["type"], notice["kind"], "".join(notice["cells"])) for notice in self.notices]


def test_a_lone_cell_is_told_at_once_and_cleared_once():
    site = Site().open("a").wait(100).close("a").close("a").wait(100)
    assert site.told == [(0, "raised", "jamming", "a"), (100, "cleared", "jamming", "a")]
    assert (site.notices[0]["severity"], site.notices[0]["summary"]) == ("CRITICAL", "Jamming on a. Trouble on a.")
    assert site.notices[1]["incidents"][0]["closed_at"] == 100


def test_cells_hit_together_share_one_notification_worst_first_until_the_last_recovers():
    site = Site("abcd").open("a", strength=2).wait(1).open("b", strength=9).open("c", strength=5).wait(9)
    site.close("b").wait(100).close("ac")
    assert site.told == [(2, "raised", "jamming", "bca"), (110, "cleared", "jamming", "bca")]


def test_each_kind_and_each_group_has_its_own_alarm_and_degradation_has_none():
    site = Site("abcde").open("a").open("b", "outage").open("c", group="h").open("d", "degradation").wait(5)
    assert [(it["alarm"], it["severity"]) for it in site.notices] == [
        ("jamming:g", "CRITICAL"),
        ("outage:g", "MAJOR"),
        ("jamming:h", "CRITICAL"),
    ]
    assert site.suppressions == {}


def test_a_cell_that_joins_soon_is_a_quiet_update_and_one_that_joins_late_or_worsens_is_announced():
    site = Site("abc").open("a").wait(5).open("b").wait(205).open("c", strength=3).wait(3)
    site.change("a", "worsened", strength=8).wait(200)
    updates = [(it["at"], "".join(it["cells"]), it["announce_again"]) for it in site.notices[1:]]
    assert updates == [(12, "ab", False), (210, "cab", True), (220, "acb", True)]
    assert len({notice["id"] for notice in site.notices}) == 4


def test_an_incident_that_ends_while_others_are_awaited_is_still_told():
    assert Site("ab").open("a").wait(1).close("a").wait(5).told == [
        (2, "raised", "jamming", "a"),
        (2, "cleared", "jamming", "a"),
    ]


def test_an_outage_that_turns_out_to_be_jamming_swaps_its_alarm():
    site = Site().open("a", "outage").wait(5).change("a", "reclassified", kind="jamming")
    assert site.told[1:] == [(5, "raised", "jamming", "a"), (5, "cleared", "outage", "a")]
    assert "classed otherwise" in site.notices[-1]["summary"]


def test_minimum_duration_suppresses_the_brief_and_delays_the_lasting():
    site = Site(patient={"min_duration_s": 20}).open("a").wait(19).close("a").wait(81).open("a").wait(50)
    assert site.told == [(120, "raised", "jamming", "a")]
    assert site.suppressions == {"a@0": ("patient", "min_duration"), "a@100": None}


def test_maintenance_suppresses_what_ends_inside_it_but_not_what_outlasts_it():
    site = Site(works={"maintenance_windows": [FIRST_MINUTE]}).open("a").wait(10).close("a").open("a").wait(100)
    assert site.told == [(60, "raised", "jamming", "a")]
    assert site.suppressions == {"a@0": ("works", "maintenance"), "a@10": None}


def test_a_window_that_opens_later_leaves_a_raised_alarm_alone_even_over_a_restart():
    site = Site().open("a")
    site.book = book(works={"maintenance_windows": [FIRST_MINUTE]})
    assert site.wait(10).restart().wait(10).told == [(0, "raised", "jamming", "a")]


def test_a_change_of_severity_reaches_a_raised_alarm():
    site = Site().open("a")
    for severity in ("MINOR", "NONE", "MAJOR"):
        site.book = book(p={"severity": {"jamming": severity}})
        site.wait(1)
    steps = [(it["type"], it["severity"]) for it in site.notices[1:]]
    assert steps == [("updated", "MINOR"), ("cleared", "MINOR"), ("raised", "MAJOR")]


def test_a_policy_can_ask_for_degradation_alarms():
    assert Site(p={"severity": {"degradation": "WARNING"}}).open("a", "degradation").notices[0]["severity"] == "WARNING"


def test_only_lasting_silence_is_told():
    site = Site("ab").open("a", "no_data").wait(29).close("a").wait(71).open("a", "no_data").wait(50)
    assert (site.told, site.suppressions) == ([(132, "raised", "no_data", "a")], {})


def test_losing_the_platform_is_one_alarm_even_if_cells_go_and_return_one_by_one():
    site = Site("abc").open("a", "no_data").wait(5).open("bc", "no_data").wait(95)
    site.close("a").wait(15).close("bc").wait(100)
    assert site.told == [(35, "raised", "platform", "abc"), (100, "cleared", "platform", "abc")]
    assert site.notices[0]["severity"] == "MAJOR"


def test_a_dead_cell_keeps_its_alarm_through_a_brief_loss_and_regains_it_after_a_long_one():
    site = Site("ab").open("a", "no_data").wait(100).open("b", "no_data").wait(10).close("b")
    site.wait(90).open("b", "no_data").wait(100).close("b").wait(100)
    assert [step[:3] for step in site.told] == [
        (32, "raised", "no_data"),
        (230, "raised", "platform"),
        (230, "cleared", "no_data"),
        (300, "cleared", "platform"),
        (332, "raised", "no_data"),
    ]


def test_a_restart_repeats_nothing_and_makes_up_for_what_it_missed():
    site = Site("abc").open("a").open("b", "outage").wait(10).restart().wait(100)
    assert len(site.told) == 2
    site.records["b"] = replace(site.records["b"], closed_at=110)
    site.records["c"] = incident("c", 110, kind="outage", group="h")
    assert site.restart().wait(5).told[2:] == [(110, "cleared", "outage", "b"), (112, "raised", "outage", "c")]


def test_a_platform_alarm_carries_on_over_a_restart():
    site = Site("ab").open("ab", "no_data").wait(50).restart().wait(50)
    assert site.told == [(30, "raised", "platform", "ab")]


def test_our_own_downtime_raises_no_alarm():
    site = Site("ab")
    site.records = {cell: incident(cell, 0, kind="no_data") for cell in "ab"}
    site.now = 1000
    assert site.restart().wait(10).close("ab").wait(100).told == []


def test_a_notification_stays_small_with_many_cells():
    cells = [f"cell-{number}" for number in range(500)]
    (notice,) = Site([*cells, "quiet"]).open(cells).wait(5).notices
    assert (len(notice["cells"]), len(notice["incidents"])) == (500, 10)
    assert "and 495 more" in notice["summary"]


def test_a_suppression_from_before_a_restart_is_lifted_when_the_incident_is_told():
    site = Site()
    site.records["a"] = incident("a", 0, suppressed_by="since deleted")
    assert (len(site.restart().told), site.suppressions) == (1, {"a@0": None})


def test_the_quiet_time_before_an_incident_closes_does_not_make_it_last_longer():
    brief = Site(patient={"min_duration_s": 10}).open("a", last_bad_at=2).wait(42).close("a")
    in_window = Site(works={"maintenance_windows": [FIRST_MINUTE]}).open("a", last_bad_at=59).wait(99).close("a")
    assert brief.told == in_window.told == []
    pulsed = Site(patient={"min_duration_s": 10}).open("a", last_bad_at=2).wait(30)
    assert pulsed.change("a", "updated", last_bad_at=30).told == [(30, "raised", "jamming", "a")]
