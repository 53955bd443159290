from dataclasses import replace

import numpy as np
import pytest

from tests.training.labelled import examples
from xapp.detect.incident import Incident
from xapp.errors import InputError
from xapp.kpi import Reports
from xapp.sim.scenario import Jammer, Scenario
from xapp.training.evaluation.attacks import judge_incidents
from xapp.training.evaluation.evaluate import split_by_run
from xapp.training.evaluation.poisoning import poisoned, poisoning
from xapp.training.evaluation.scores import auc, confusion, roc_by_type, type_confusion
from xapp.training.runs import LabelledRun, Replay
from xapp.training.simulated import simulated_run

NAN = np.nan


def run_of(labels, jammer="tone", name="run"):
    """One report a second, whose CQI is 3 if it is jammed and 12 if not."""
    jammed = np.array(labels, float)
    reports = Reports.of(np.arange(len(jammed)), "a", ["ue"] * len(jammed), {"cqi": np.where(jammed == 1, 3, 12)})
    return LabelledRun(name, reports, jammed, np.where(jammed == 1, jammer, "").astype(object))


def judged(labels, *spans, kind="jamming"):
    incidents = [
        Incident(
            id=str(opened), cell="a", kind=kind, onset_at=opened, opened_at=opened, closed_at=closed, explanation=None
        )
        for opened, closed in spans
    ]
    return judge_incidents([Replay(run_of(labels), {}, incidents, [], None, None)])


TWO_ATTACKS = [0] * 50 + [1] * 10 + [0] * 30 + [1] * 10 + [0] * 23


def test_an_attack_is_caught_with_its_delay_or_missed():
    assert judged(TWO_ATTACKS, (53, 70))["attacks"]["tone"] == {
        "count": 2,
        "caught": 1,
        "median_delay_s": 3,
        "p90_delay_s": 3,
    }
    assert judged(TWO_ATTACKS, (53, None))["attacks"]["tone"]["caught"] == 2
    assert judged(TWO_ATTACKS, (53, 70), kind="degradation")["attacks"]["tone"]["median_delay_s"] is None


def test_an_incident_that_opened_in_peace_is_false_and_catches_nothing():
    result = judged(TWO_ATTACKS, (20, None))
    assert result["attacks"]["tone"]["caught"] == 0
    assert result["false_incidents"] == 1
    assert result["false_incidents_per_day"] == pytest.approx(86_400 / 100)


def test_an_incident_in_the_unlabelled_seconds_before_an_attack_is_on_time():
    result = judged([0] * 20 + [NAN] * 5 + [1] * 10, (22, None))
    assert (result["false_incidents"], result["attacks"]["tone"]["median_delay_s"]) == (0, 0)


def test_abstaining_earns_nothing():
    jammed = np.array([False, False, True, True])
    assert auc(jammed, np.array([NAN, 0.5, 0.4, 0.6])) == 0.5
    assert auc(jammed, np.array([0, 0, NAN, 0.6])) == 0.5
    assert confusion(jammed, np.array([0.9, 0.1, NAN, 0.6])) == dict.fromkeys(
        ("true_positive", "false_negative", "false_positive", "true_negative", "abstained"), 1
    )


def test_each_type_is_set_against_the_clean_reports_only():
    types, scores = np.array(["", "", "loud", "faint"], object), np.array([0.2, 0.4, 0.9, 0.3])
    assert {name: row["auc"] for name, row in roc_by_type(types, scores).items()} == {
        "(any)": 0.75,
        "faint": 0.5,
        "loud": 1,
    }
    guesses = type_confusion(types, scores, {"faint": np.array([1, 1, 0.1, 1]), "loud": np.array([0, 0, 0.9, 0])})
    assert (guesses["labels"], guesses["matrix"]) == (["clean", "faint", "loud"], [[2, 0, 0], [1, 0, 0], [0, 0, 1]])


def test_the_split_is_by_run_and_has_every_type_on_both_sides():
    runs = [run_of([0, 1], jammer, f"{jammer}{number}") for jammer in "abc" for number in range(4)]
    training, test = split_by_run(runs, 0.25, np.random.default_rng(0))
    assert sorted(run.name for run in (*training, *test)) == [run.name for run in runs]
    assert [run.name[0] for run in test] == ["a", "b", "c"]


def test_with_one_run_of_each_type_an_unseen_type_is_tested():
    training, test = split_by_run([run_of([0, 1], jammer) for jammer in "abcd"], 0.25, np.random.default_rng(0))
    assert (len(training), len(test)) == (3, 1)


def test_one_run_is_never_split():
    with pytest.raises(InputError, match="cannot be split"):
        split_by_run([run_of(TWO_ATTACKS)], 0.25, np.random.default_rng(0))


def test_probabilities_are_calibrated_on_whole_runs_that_were_not_fitted():
    fitting, held = examples().split(np.random.default_rng(0))
    assert held.has_both_classes
    assert set(fitting.run).isdisjoint(held.run)
    assert len(replace(fitting, run=np.zeros(len(fitting), int)).split(np.random.default_rng(0))[1]) == 0


@pytest.mark.parametrize(("position", "rows"), [(0, [0, 1]), (0.5, [4, 5]), (1, [8, 9])])
def test_poison_takes_the_given_share_and_place(position, rows):
    runs = [run_of([0] * 5 + [1] * 3)] * 2
    cqi = Reports.join(poisoned(runs, runs, 0.2, position)).column("cqi")
    assert list(np.flatnonzero(cqi == 3)) == rows
    assert list(runs[0].reports.column("cqi")[:5]) == [12] * 5


def test_a_fifth_of_poison_costs_little_wherever_it_lies():
    site = Scenario(ues=2, duration_s=400, jammers=(Jammer(start_s=370),))
    test = site.but(duration_s=60, jammers=(Jammer(start_s=20, end_s=40),))
    clean, *doses = poisoning([simulated_run(site)], [simulated_run(test)])
    assert min(clean["auc"].values()) > 0.95
    for dose in (dose for dose in doses if dose["share"] == 0.2):
        assert dose["auc"] == pytest.approx(clean["auc"], abs=0.02)
