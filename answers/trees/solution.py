"""Decision trees from scratch: impurity, information gain and greedy search."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.int64]
Table = NDArray[np.float64]
Cut = tuple[int, float, float]
Node = dict[str, Any]

MIN_GAIN = 1e-9  # Rounding can turn a gain of exactly 0 into 1e-16.


def class_shares(labels: Labels) -> NDArray[np.float64]:
    """Return the share of each class that is present."""
    _, counts = np.unique(labels, return_counts=True)
    return counts / len(labels)


def gini(labels: Labels) -> float:
    """Return the Gini impurity of a non-empty 1-D array of integer labels."""
    shares = class_shares(labels)
    return float(1 - (shares**2).sum())


def entropy(labels: Labels) -> float:
    """Return the entropy, in bits, of a non-empty 1-D array of integer labels."""
    shares = class_shares(labels)
    return float(-(shares * np.log2(shares)).sum())


def impurity(labels: Labels, criterion: str) -> float:
    """Return the impurity that `criterion` names."""
    return gini(labels) if criterion == "gini" else entropy(labels)


def information_gain(left: Labels, right: Labels, criterion: str = "gini") -> float:
    """Return the impurity of both sides together, less their impurities weighted by size.

    Neither side is empty. `criterion` is "gini" or "entropy".
    """
    parent = np.concatenate([left, right])
    remaining = len(left) * impurity(left, criterion) + len(right) * impurity(right, criterion)
    return impurity(parent, criterion) - remaining / len(parent)


def thresholds(column: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return one threshold for each way to cut a column: midway between neighbouring values."""
    values = np.unique(column)
    return (values[:-1] + values[1:]) / 2


def candidate_cuts(X: Table, y: Labels, criterion: str) -> Iterator[Cut]:
    """Yield (feature, threshold, gain) for every cut that leaves rows on both sides."""
    for feature, column in enumerate(X.T):
        for threshold in thresholds(column):
            left = column <= threshold
            yield feature, float(threshold), information_gain(y[left], y[~left], criterion)


def best_split(X: Table, y: Labels, criterion: str = "gini") -> Cut | None:
    """Return (feature, threshold, gain) of a cut with the greatest information gain.

    Rows with X[:, feature] <= threshold go left. Return None if no cut gains more than 1e-9.
    """
    useful = [cut for cut in candidate_cuts(X, y, criterion) if cut[2] > MIN_GAIN]
    return max(useful, key=lambda cut: cut[2], default=None)


def majority(labels: Labels) -> int:
    """Return a most frequent class."""
    classes, counts = np.unique(labels, return_counts=True)
    return int(classes[counts.argmax()])


def grow(X: Table, y: Labels, levels: int, min_samples_split: int, criterion: str) -> Node:
    """Return the greedy tree of these rows, with at most `levels` cuts from root to leaf."""
    may_split = levels > 0 and len(y) >= min_samples_split
    cut = best_split(X, y, criterion) if may_split else None
    if cut is None:
        return {"label": majority(y)}
    feature, threshold, _ = cut
    left = X[:, feature] <= threshold
    return {
        "feature": feature,
        "threshold": threshold,
        "left": grow(X[left], y[left], levels - 1, min_samples_split, criterion),
        "right": grow(X[~left], y[~left], levels - 1, min_samples_split, criterion),
    }


def classify(node: Node, row: NDArray[np.float64]) -> int:
    """Return the label of the leaf that a row reaches."""
    while "label" not in node:
        node = node["left"] if row[node["feature"]] <= node["threshold"] else node["right"]
    return int(node["label"])


class DecisionTree:
    """A classifier that cuts its training rows greedily, one best cut at a time."""

    def __init__(
        self, max_depth: int = 4, min_samples_split: int = 2, criterion: str = "gini"
    ) -> None:
        """Keep the limits and the criterion ("gini" or "entropy") for `fit`."""
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.criterion = criterion

    def fit(self, X: Table, y: Labels) -> Self:
        """Grow a tree on these rows, replacing any earlier one.

        The root has depth 0. A node stays a leaf at `max_depth`, with fewer than
        `min_samples_split` rows, or with no cut. A leaf holds a most frequent class.
        """
        self.root = grow(X, y, self.max_depth, self.min_samples_split, self.criterion)
        return self

    def as_dict(self) -> Node:
        """Return the fitted tree as nested dicts.

        A leaf is {"label": c}. A cut is {"feature": j, "threshold": t, "left": ..., "right": ...}.
        """
        return self.root

    def predict(self, X: Table) -> Labels:
        """Return, for each row of X, the label of the leaf that it reaches."""
        return np.array([classify(self.root, row) for row in X])
