import io
from dataclasses import replace

import numpy as np
import pytest

from tests.training.labelled import examples, features_of, with_gaps
from xapp.detect.detector import FEATURE_NAMES
from xapp.detect.forest import Forest
from xapp.errors import InputError
from xapp.training.forest import fit_classifier, fit_forest, flatten
from xapp.training.probability import platt_scaling

EVERY_COLUMN = np.arange(len(FEATURE_NAMES))
SMALL = {"n_estimators": 8}


@pytest.fixture(scope="module")
def forest():
    fitting, held = examples().split(np.random.default_rng(0))
    return fit_forest(fitting, held, examples())


@pytest.mark.parametrize("fitted_with_gaps", [True, False])
@pytest.mark.parametrize("labels", ["jammed", "jammer"])
def test_served_votes_equal_scikit_learns_even_with_missing_values(labels, fitted_with_gaps):
    rows = examples().rows
    library = fit_classifier(rows if fitted_with_gaps else np.nan_to_num(rows), getattr(examples(), labels), SMALL, 0)
    asked = np.concatenate([rows, with_gaps(rows), rows * np.float32(1.7)])
    served = flatten(library, range(len(library.classes_))).vote(asked, EVERY_COLUMN, EVERY_COLUMN)
    np.testing.assert_allclose(served, library.predict_proba(asked), atol=1e-6)


def test_values_on_either_side_of_a_threshold_go_the_librarys_way():
    rows = np.random.default_rng(0).normal(0, 50, (200, 1)).astype(np.float32)
    library = fit_classifier(rows, np.arange(200) % 2, SMALL, 0)
    edges = np.concatenate([tree.tree_.threshold for tree in library.estimators_]).astype(np.float32)
    asked = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])[:, None]
    served = flatten(library, [1]).vote(asked, EVERY_COLUMN[:1], EVERY_COLUMN[:1])
    np.testing.assert_allclose(served[:, 0], library.predict_proba(asked)[:, 1], atol=1e-6)


@pytest.mark.parametrize("jammer", ["uplink", "downlink_data", "downlink_control"])
def test_it_names_the_jammer(forest, jammer):
    assert forest.jammer_type(examples()[examples().jammer == jammer].features) == jammer


def test_it_names_no_jammer_without_kpis_or_without_types(forest):
    assert forest.jammer_type(features_of(np.full((2, 1, len(FEATURE_NAMES)), np.nan))) is None
    few = examples()[::5]
    untyped = fit_forest(few, few[:0], replace(few, jammer=np.full(len(few), "", object)))
    assert Forest.from_files(untyped.to_files()).jammer_type(few.features) is None


@pytest.mark.parametrize(("field", "value"), [("left", 10**6), ("input", 10**4)])
def test_trees_that_point_outside_their_arrays_are_refused(forest, field, value):
    files, damaged = forest.to_files(), io.BytesIO()
    arrays = dict(np.load(io.BytesIO(files["forest.presence.npz"])))
    arrays["nodes"][field][3] = value
    np.savez(damaged, **arrays)
    with pytest.raises(InputError, match="trees are damaged"):
        Forest.from_files(files | {"forest.presence.npz": damaged.getvalue()})


def test_a_feature_of_another_version_is_named(forest):
    files = forest.to_files()
    with pytest.raises(InputError, match=r"does not compute rank\.deviation"):
        Forest.from_files(files | {"forest.json": files["forest.json"].replace(b"cqi.deviation", b"rank.deviation")})


def test_platt_scaling_recovers_a_known_distortion():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 3, 20_000)
    jammed = rng.random(20_000) < 1 / (1 + np.exp(-(0.5 * log_odds - 1)))
    assert platt_scaling(log_odds, jammed) == pytest.approx((0.5, -1), abs=0.05)
    assert platt_scaling(log_odds, ~jammed)[0] > 0
    assert platt_scaling(log_odds, np.zeros(20_000, bool)) == (1, 0)
