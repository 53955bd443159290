import numpy as np
import pytest

from tests.training.labelled import examples, features_of, with_gaps
from xapp.detect.lstm import BLOCK_ROWS, LstmManifest

torch = pytest.importorskip("torch")
from xapp.training.lstm import export, fit_lstm, fit_network  # noqa: E402


@pytest.fixture(scope="module")
def fitted():
    manifest = LstmManifest(**examples().inputs(), window=3)
    network = fit_network(*examples().split(np.random.default_rng(0)), manifest, seed=0)
    return network, export(network, manifest)


def test_it_has_the_papers_shape(fitted):
    network, _ = fitted
    assert (network.lstm.hidden_size, network.dense.out_features, network.output.out_features) == (100, 100, 2)


def test_served_scores_equal_torchs_even_with_missing_values(fitted):
    network, lstm = fitted
    windows = with_gaps(examples().windows)
    served = lstm.score(features_of(windows))
    expected = network(torch.from_numpy(lstm.manifest.encode(windows)))[:, 1].numpy()
    scored = ~np.isnan(served)
    assert scored.sum() > 2 * BLOCK_ROWS
    np.testing.assert_allclose(served[scored], expected[scored], atol=1e-5)


def test_it_reads_exactly_its_last_k_reports(fitted):
    _, lstm = fitted
    windows = examples().windows
    scores = lstm.score(features_of(windows))
    longer = np.concatenate([np.full_like(windows, 9), windows], axis=1)
    np.testing.assert_array_equal(lstm.score(features_of(longer)), scores)
    assert np.nanmax(abs(lstm.score(features_of(windows[:, -1:])) - scores)) > 0.05


def test_the_same_seed_gives_the_same_file():
    few = examples()[::20]
    first, again, other = (fit_lstm(few, few[:0], seed=seed).to_files() for seed in (1, 1, 2))
    assert first == again != other
