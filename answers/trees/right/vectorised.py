"""Running class counts score all of a feature's cuts at once. An epsilon in the logarithm, NumPy
scalars, a named tuple, and a tree kept in flat lists."""

from collections import namedtuple

import numpy as np

Split = namedtuple("Split", ["feature", "threshold", "gain"])


def _one_hot(labels):
    return np.equal.outer(labels, np.unique(labels)).astype(float)


def _impurity(counts, criterion):
    p = counts / counts.sum(axis=-1, keepdims=True)
    if criterion == "entropy":
        return -np.sum(p * np.log2(p + 1e-9), axis=-1)
    return np.sum(p * (1 - p), axis=-1)


def _gain(left, right, criterion):
    weight = left.sum(axis=-1) / (left + right).sum(axis=-1)
    after = weight * _impurity(left, criterion) + (1 - weight) * _impurity(right, criterion)
    return _impurity(left + right, criterion) - after


def gini(labels):
    return _impurity(_one_hot(labels).sum(axis=0), "gini")


def entropy(labels):
    return _impurity(_one_hot(labels).sum(axis=0), "entropy")


def information_gain(left, right, criterion="gini"):
    table = _one_hot(np.r_[left, right])
    return _gain(table[: len(left)].sum(axis=0), table[len(left) :].sum(axis=0), criterion)


def best_split(X, y, criterion="gini"):
    if len(y) < 2:
        return None
    order = np.argsort(X, axis=0)
    values = np.take_along_axis(X, order, axis=0)
    running = _one_hot(y)[order].cumsum(axis=0)
    gains = _gain(running[:-1], running[-1] - running[:-1], criterion)
    gains[values[:-1] == values[1:]] = -np.inf
    row, feature = np.unravel_index(gains.argmax(), gains.shape)
    if gains[row, feature] <= 1e-9:
        return None
    return Split(feature, values[row : row + 2, feature].mean(), gains[row, feature])


class DecisionTree:
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.criterion = criterion

    def fit(self, X, y):
        self.labels, self.splits, self.first_child = [], [], []
        queue = [(np.ones(len(y), dtype=bool), 0)]
        for inside, depth in queue:
            self.labels.append(np.unique(y)[_one_hot(y)[inside].sum(axis=0).argmax()])
            split = None
            if depth < self.max_depth and inside.sum() >= self.min_samples_split:
                split = best_split(X[inside], y[inside], self.criterion)
            self.splits.append(split)
            self.first_child.append(len(queue))
            if split is not None:
                below = X[:, split.feature] <= split.threshold
                queue += [(inside & below, depth + 1), (inside & ~below, depth + 1)]
        return self

    def as_dict(self, at=0):
        split = self.splits[at]
        if split is None:
            return {"label": self.labels[at]}
        left = self.first_child[at]
        return split._asdict() | {"left": self.as_dict(left), "right": self.as_dict(left + 1)}

    def predict(self, X):
        at = np.zeros(len(X), dtype=int)
        for index, split in enumerate(self.splits):
            if split is not None:
                here = at == index
                at[here] = self.first_child[index] + (X[here, split.feature] > split.threshold)
        return np.array(self.labels)[at]
