"""What every detector must do."""

import numpy as np
import pytest

from tests.training.labelled import columns_of, examples, features_of, with_gaps
from xapp.detect.detector import FEATURE_NAMES
from xapp.detect.ensemble import Ensemble
from xapp.detect.fusion import fuse
from xapp.errors import InputError
from xapp.kpi import KPI_NAMES
from xapp.store.model_dir import load_model

QUALITY = columns_of("cqi", "dl_mcs", "ul_mcs", "pusch_snr", "dl_sinr", "dl_retx_rate", "ul_retx_rate")
EVIDENCE = columns_of("downlink", "uplink", "downlink_recent", "uplink_recent")


def calm(count=600):
    return np.random.default_rng(0).normal(0, 0.7, (count, 3, len(FEATURE_NAMES))).astype(np.float32)


@pytest.fixture(scope="module", params=["forest", "lstm", "ensemble"])
def detector(request):
    shipped = {detector.name: detector for detector in load_model(None).detectors}
    return shipped.get(request.param) or Ensemble.fit(features_of(calm()))


def test_jammed_reports_score_above_calm_ones(detector):
    jammed = calm(100)
    jammed[..., QUALITY + EVIDENCE] += 9
    assert np.median(detector.score(features_of(calm(100)))) < 0.5 < np.median(detector.score(features_of(jammed)))


@pytest.mark.parametrize("share", [0, 0.5, 0.9])
def test_scores_lie_between_0_and_1_whatever_is_missing(detector, share):
    scores = detector.score(features_of(with_gaps(examples().windows, share)))
    assert scores.dtype == np.float32
    assert scores.shape == (len(examples()),)
    assert 0 <= np.nanmin(scores) < np.nanmax(scores) <= 1


@pytest.mark.parametrize("value", [0, 3e38, -3e38])
def test_constant_and_extreme_features_still_get_a_score(detector, value):
    assert 0 <= detector.score(features_of(np.full_like(calm(1), value)))[0] <= 1


def test_it_abstains_and_says_why_without_its_kpis(detector):
    windows = np.full_like(calm(2), np.nan)
    windows[1][..., columns_of("dl_bitrate")] = 5
    assert np.isnan(detector.score(features_of(windows))).all()
    assert detector.abstains({"dl_bitrate"})
    assert detector.abstains({"cqi"}) is None
    assert detector.abstains(set(KPI_NAMES)) is None


def test_no_report_affects_another_and_scoring_changes_nothing(detector):
    windows = examples().windows[::10].copy()
    together = detector.score(features_of(windows))
    alone = np.concatenate([detector.score(features_of(window[None])) for window in windows[::-1]])[::-1]
    np.testing.assert_allclose(alone, together, atol=1e-6)
    np.testing.assert_array_equal(windows, examples().windows[::10])


def test_an_empty_batch_gives_no_scores(detector):
    assert detector.score(features_of(calm(0))).shape == (0,)


def test_its_files_bring_it_back_exactly(detector):
    files = detector.to_files()
    assert all(name.startswith(f"{detector.name}.") and name.endswith((".json", ".npz", ".onnx")) for name in files)
    restored = type(detector).from_files(files)
    np.testing.assert_array_equal(restored.score(examples().features), detector.score(examples().features))
    assert restored.to_files() == files


def test_a_missing_empty_or_cut_file_is_refused(detector):
    files = detector.to_files()
    for name, content in files.items():
        others = {other: files[other] for other in files if other != name}
        for damaged in (others, others | {name: b""}, others | {name: content[: len(content) // 2]}):
            with pytest.raises(InputError, match=detector.name):
                type(detector).from_files(damaged)


def test_fusion_keeps_the_order_of_sure_scores_and_survives_abstention():
    def fused(surprise, forest, lstm):
        return fuse(np.float32([surprise]), {"forest": np.float32([forest]), "lstm": np.float32([lstm])})[0]

    assert fused(3, 0.9, 0.9999) > fused(3, 0.95, 0.999)
    assert fused(6, 0.5, 0.5) > fused(3, 0.5, 0.5) == pytest.approx(0.5)
    assert fused(3, 0.8, np.nan) == pytest.approx(0.8)
    assert fused(20, np.nan, np.nan) > fused(10, np.nan, np.nan) > fused(0, np.nan, np.nan) == 0
