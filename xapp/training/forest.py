"""Fitting the forests with scikit-learn, and flattening them for serving."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from xapp.detect.forest import VOTE_FLOOR, Forest, ForestManifest
from xapp.detect.trees import NODE, Trees
from xapp.training.examples import Examples
from xapp.training.probability import platt_scaling

PRESENCE = {"n_estimators": 64, "max_depth": 12, "min_samples_leaf": 8, "max_leaf_nodes": 400}
TYPES = {"n_estimators": 32, "max_depth": 12, "min_samples_leaf": 4, "max_leaf_nodes": 200, "max_features": 0.3}
ROWS_PER_TREE = 20_000
MAX_TYPES = 64  # rarer labels are left out: a column of free text must not become a class per row


def fit_forest(fitting: Examples, held: Examples, typed: Examples, seed: int = 0) -> Forest:
    """`held` calibrates the probabilities, and `typed` teaches the jammer types."""
    manifest = ForestManifest(**fitting.inputs())
    presence = flatten(fit_classifier(fitting.table(manifest.columns), fitting.jammed, PRESENCE, seed), [1])
    votes = presence.vote(held.features.rows, manifest.columns, manifest.needed_columns)[:, 0]
    slope, intercept = platt_scaling(np.log((votes + VOTE_FLOOR) / (1 - votes + VOTE_FLOOR)), held.jammed)

    counts = Counter(typed.jammer[typed.jammed & (typed.jammer != "")])
    names = sorted(name for name, _ in counts.most_common(MAX_TYPES))
    typed, types = typed[typed.jammed & np.isin(typed.jammer, names)], None
    if names:
        types = flatten(fit_classifier(typed.table(manifest.columns), typed.jammer, TYPES, seed), range(len(names)))
    fitted = ForestManifest(**fitting.inputs(), slope=slope, intercept=intercept, jammer_types=tuple(names))
    return Forest(fitted, presence, types)


def fit_classifier(table: NDArray[np.float32], labels: NDArray, shape: dict, seed: int) -> RandomForestClassifier:
    rows = ROWS_PER_TREE if len(table) > ROWS_PER_TREE else None
    return RandomForestClassifier(**shape, max_samples=rows, random_state=seed).fit(table, labels)


def flatten(forest: RandomForestClassifier, classes: Sequence[int]) -> Trees:
    """Renumber each tree breadth first, which puts siblings side by side."""
    nodes, votes, roots, root = [], [], [], 0
    for estimator in forest.estimators_:
        tree = estimator.tree_
        left, right = tree.children_left, tree.children_right
        order = [0]
        for node in order:
            if left[node] >= 0:
                order += [left[node], right[node]]
        place, leaf = np.argsort(order), left[order] < 0
        flat = np.zeros(len(order), NODE)
        flat["threshold"] = np.where(leaf, np.inf, _rounded_down(tree.threshold[order]))
        flat["input"] = np.where(leaf, 0, 2 * tree.feature[order] + (tree.missing_go_to_left[order] == 0))
        flat["left"] = root + np.where(leaf, np.arange(len(order)), place[left[order]])
        nodes.append(flat)
        votes.append(tree.value[order, 0][:, classes] * leaf[:, None])
        roots.append(root)
        root += len(order)
    depth = max(estimator.tree_.max_depth for estimator in forest.estimators_)
    return Trees(np.concatenate(nodes), np.array(roots, np.uint32), np.concatenate(votes, dtype=np.float32), depth)


def _rounded_down(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """A float32 passes this threshold exactly when it passes the float64 one. Infinity, which splits off the missing
    values, becomes the largest finite number."""
    nearest = np.minimum(thresholds, np.finfo(np.float32).max).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
