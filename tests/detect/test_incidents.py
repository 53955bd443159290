import numpy as np
import pytest

from tests.detect.stories import CELL, GOOD, JAMMED, MODEL, Story, kinds
from xapp.detect.engine import Engine
from xapp.detect.settings import DetectSettings
from xapp.kpi import Reports, SpectrumVerdict

CROWD = tuple("abcdef")
MILD = {"cqi": 10, "dl_mcs": 18, "dl_retx_rate": 0.1}


def test_a_cell_shows_its_progress_and_then_its_health():
    story = Story().report(60)
    assert story.state == "learning"
    assert story.engine.status(CELL).learned == pytest.approx(0.5, abs=0.05)
    status = story.report(80).engine.status(CELL)
    assert (status.state, status.ues, status.period_s, status.blind_spots) == ("healthy", 1, 1, [])
    assert status.kpis["pusch_snr"].low < GOOD["pusch_snr"] < status.kpis["pusch_snr"].high
    assert status.kpis["dl_retx_rate"].baseline == pytest.approx(GOOD["dl_retx_rate"])


def test_two_bitrates_are_limited_never_healthy():
    engine = Engine(MODEL)
    engine.observe(Reports.of(np.arange(600), CELL, ["a"] * 600, {"dl_bitrate": 2e7, "ul_bitrate": 1e6}))
    status = engine.status(CELL)
    assert status.state == "limited"
    assert "ensemble" in status.abstaining
    assert any("downlink" in spot for spot in status.blind_spots)


def test_three_gross_reports_open_an_incident_and_two_do_not():
    assert Story().report(200).report(2, JAMMED).report(100).incidents == []
    (incident,) = Story().report(200).report(3, JAMMED).incidents
    assert (incident.kind, incident.onset_at, incident.opened_at) == ("jamming", 201, 203)


@pytest.mark.parametrize(("learned", "seconds"), [(900, 20), (900, 60), (200, 60)])
def test_an_improvement_and_its_end_are_no_attack(learned, seconds):
    better = {"cqi": 15, "dl_mcs": 28, "ul_mcs": 28, "pusch_snr": 38, "dl_retx_rate": 0}
    assert Story().report(learned).report(seconds, better).report(200).incidents == []


def test_one_step_of_a_kpi_that_was_constant_is_no_attack():
    engine, cqi = Engine(MODEL), np.where(np.arange(4000) < 3000, 15, 14)
    assert engine.observe(Reports.of(np.arange(4000), CELL, ["a"] * 4000, {"cqi": cqi})).events == []


def test_an_mcs_and_an_error_rate_from_three_packets_are_no_evidence():
    trickle = {"dl_packet_rate": 3, "dl_mcs": 2, "dl_retx_rate": 0.33, "dl_bitrate": 3e3}
    assert Story().report(200).report(200, trickle).incidents == []


def test_slow_benign_drift_is_followed():
    story = Story()
    for minute in range(12 * 60):
        story.report(60, {"pusch_snr": 28 - minute / 90, "ul_mcs": 24 - minute / 90})
    assert story.incidents == []
    assert story.engine.status(CELL).kpis["pusch_snr"].baseline == pytest.approx(20, abs=1)


def test_a_jammer_that_is_on_when_a_ue_attaches_is_caught():
    story = (
        Story(CROWD)
        .report(200)
        .report(300, {"dl_bitrate": 0, "ul_bitrate": 0, "dl_packet_rate": 0, "ul_packet_rate": 0})
    )
    story.report(300, ues=()).report(600, JAMMED, ues=["new"])
    assert [(incident.kind, incident.closed_at) for incident in story.incidents] == [("jamming", None)]


def test_a_phone_that_keeps_coming_back_under_new_identities_is_one_attack():
    story = Story().report(200).report(2, JAMMED)
    for attempt in range(30):
        story.report(2, ues=()).report(3, JAMMED, ues=[f"try-{attempt}"])
    (incident,) = story.incidents
    assert (incident.kind, incident.closed_at) == ("jamming", None)
    assert story.engine.symptoms(CELL).reattachments >= 5


def test_ues_lost_while_quality_collapses_are_jamming():
    story = Story(CROWD).report(200).report(1, JAMMED).report(600, ues=())
    assert [(incident.kind, incident.closed_at) for incident in story.incidents] == [("jamming", None)]


def test_busy_ues_that_vanish_together_are_an_outage_until_they_are_back():
    story = Story(CROWD).report(200).report(60, ues=())
    assert story.state == "outage"
    (incident,) = story.report(10, ues=list("uvwxyz")).incidents
    assert (incident.kind, incident.onset_at) == ("outage", 200)
    assert 260 < incident.closed_at <= 266


def test_ues_that_vanish_because_we_dropped_their_reports_are_no_outage():
    story = Story(CROWD).report(200)
    story.engine.excuse(CELL, story.now)
    assert story.report(6, ues=()).report(20).incidents == []


def test_the_last_ue_leaving_with_good_quality_is_idle():
    story = Story().report(200).report(60, ues=())
    assert (story.incidents, story.state) == ([], "idle")


def test_a_last_report_of_nothing_but_errors_is_a_detach():
    assert Story().report(200).report(1, {"dl_retx_rate": 1}).report(60, ues=()).incidents == []


def test_a_restart_is_only_no_data():
    story = Story(CROWD).report(200).fall_silent(30)
    assert story.state == "no_data"
    (incident,) = story.report(8, ues=()).report(100, ues=list("uvwxyz")).incidents
    assert (incident.kind, incident.onset_at, incident.opened_at, incident.closed_at) == ("no_data", 200, 205, 231)


def test_a_gap_in_a_recording_gives_the_incident_that_the_timer_gave():
    live, recorded = Story().report(50).fall_silent(30).report(5), Story().report(50)
    recorded.now += 30
    assert recorded.report(5).incidents == live.incidents != []


def test_jamming_outlasts_days_of_silence_and_closes_on_fresh_good_data():
    story = Story().report(200).report(10, JAMMED).fall_silent(3 * 86400)
    assert story.state == "jamming"
    (incident,) = story.report(10).incidents
    assert incident.closed_at > 3 * 86400
    assert "Reports stopped." in [entry.note for entry in incident.history]


def test_an_incident_knows_when_the_attack_ended():
    (incident,) = Story().report(200).report(20, JAMMED).report(100).incidents
    assert (incident.last_bad_at, incident.closed_at) == (220, pytest.approx(262, abs=2))


def test_a_jammer_is_never_learned():
    (incident,) = Story().report(200).report(6 * 3600, MILD).incidents
    assert (incident.kind, incident.closed_at) == ("jamming", None)


def test_jamming_is_announced_again_when_it_worsens():
    story = Story().report(200).report(60, MILD).report(30, JAMMED)
    assert [event.type for event in story.events if event.type != "updated"] == ["opened", "worsened"]


def test_the_operator_can_close_an_incident_or_accept_the_change():
    story = Story().report(200).report(20, JAMMED)
    story.events += story.engine.close_incident(CELL, story.now, "Found it.")
    assert story.incidents[0].history[-1].note == "Found it."
    assert kinds(story.report(10, JAMMED).incidents) == ["jamming", "jamming"]
    story.events += story.engine.accept_baseline(CELL, story.now)
    assert story.report(600, JAMMED).state == "healthy"
    assert len(story.incidents) == 2


def test_a_smaller_budget_asks_for_more_evidence():
    def opened_at(budget):
        story = Story(settings=DetectSettings(false_alarms_per_week=budget)).report(300)
        return story.report(60, {"dl_mcs": 21.5}).incidents[0].opened_at

    assert opened_at(100) < opened_at(1) < opened_at(0.001)


def test_frozen_learning_keeps_the_baseline():
    story = Story().report(200)
    story.engine.tune(CELL, learning_frozen=True)
    status = story.report(900, {"pusch_snr": 35}).engine.status(CELL)
    assert status.kpis["pusch_snr"].baseline == pytest.approx(GOOD["pusch_snr"], abs=0.5)


def watch(story, seconds, jammed, ues=()):
    for _ in range(seconds):
        story.report(1, ues=ues)
        story.events += story.engine.observe_spectrum(CELL, SpectrumVerdict(story.now, "roof", jammed, 9.0 * jammed))
    return story


def test_a_watchdog_opens_an_incident_with_no_ue_and_only_a_clean_verdict_closes_it():
    story = watch(Story(), 3, jammed=True)
    assert story.state == "jamming"
    assert story.report(600, ues=()).state == "jamming"
    assert story.engine.symptoms(CELL).spectrum is None
    assert watch(story, 2, jammed=False).state == "idle"
    assert kinds(story.incidents) == ["jamming"]


def test_a_watchdog_turns_an_outage_into_jamming():
    (incident,) = watch(Story(CROWD).report(200).report(10, ues=()), 2, jammed=True).incidents
    assert [entry.kind for entry in incident.history] == ["outage", "jamming"]
    assert (incident.onset_at, incident.opened_at) == (200, 211)
