"""The paper's other classifiers, and its t-SNE view, on the same features as ours."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from xapp.detect.supervised import FEATURE_LIMIT
from xapp.training.examples import Examples

MOST_FITTED = 8000  # k-neighbours compares every test report with every one of these
NEIGHBOURS = 15
EMBEDDED = 1000
PERPLEXITY = 30


def other_classifiers(fitting: Examples, rows: NDArray[np.float32], rng: Generator) -> dict[str, NDArray[np.floating]]:
    """Each one's probability of jamming for `rows`."""
    fitting = fitting[_evenly(fitting.jammed, MOST_FITTED, rng)]
    known = ~np.isnan(fitting.rows).all(axis=0)
    classifiers = {
        "logistic regression": LogisticRegression(max_iter=500),
        "naive Bayes": GaussianNB(var_smoothing=1e-3),
        "k-neighbours": KNeighborsClassifier(min(NEIGHBOURS, len(fitting))),
        "decision tree": DecisionTreeClassifier(min_samples_leaf=8, random_state=0),
    }
    table, asked = _dense(fitting.rows[:, known]), _dense(rows[:, known])
    return {name: model.fit(table, fitting.jammed).predict_proba(asked)[:, 1] for name, model in classifiers.items()}


def embedding(rows: NDArray[np.float32], types: NDArray[np.object_], rng: Generator) -> dict[str, Any] | None:
    informed = np.flatnonzero(np.nan_to_num(rows).any(axis=1))
    chosen = informed[_evenly(types[informed], EMBEDDED, rng)]
    if len(chosen) <= PERPLEXITY:
        return None
    tsne = TSNE(perplexity=PERPLEXITY, max_iter=400, init="random", random_state=0)
    x, y = tsne.fit_transform(_dense(rows[chosen])).astype(float).round(2).T.tolist()
    return {"x": x, "y": y, "type": [name or "clean" for name in types[chosen]]}


def _dense(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """These methods take no gaps, so a missing KPI stands at its baseline. arcsinh tames the large deviations."""
    return np.asarray(np.arcsinh(np.nan_to_num(np.clip(rows, -FEATURE_LIMIT, FEATURE_LIMIT))))


def _evenly(labels: NDArray[Any], most: int, rng: Generator) -> NDArray[np.intp]:
    names = list(dict.fromkeys(labels.tolist()))
    parts = [rng.permutation(np.flatnonzero(labels == name))[: max(most // len(names), 1)] for name in names]
    return np.concatenate([np.zeros(0, np.intp), *parts])
