"""Ties broken at random, thresholds anywhere in the gap, node objects, float predictions, and
NumPy's warnings about the logarithm of 0."""

import random
from dataclasses import dataclass

import numpy as np


def gini(y):
    return np.mean(y[:, None] != y[None, :])


def entropy(y):
    classes = np.unique(y, return_inverse=True)[1]
    p = np.bincount(classes, minlength=3) / y.size
    return -np.nansum(p * np.log2(p))


def information_gain(a, b, criterion="gini"):
    measure = entropy if criterion == "entropy" else gini
    after = np.average([measure(a), measure(b)], weights=[a.size, b.size])
    return max(0.0, measure(np.append(a, b)) - after)


def best_split(data, target, criterion="gini"):
    options = []
    for feature in range(data.shape[1]):
        order = np.argsort(data[:, feature])
        x, y = data[order, feature], target[order]
        for i in np.flatnonzero(np.diff(x)) + 1:
            threshold = x[i - 1] + random.uniform(0, 0.99) * (x[i] - x[i - 1])
            options.append((feature, threshold, information_gain(y[:i], y[i:], criterion)))
    top = max([gain for _, _, gain in options] + [0])
    if top > 1e-9:
        return random.choice([option for option in options if option[2] > top - 1e-12])


@dataclass
class Leaf:
    label: int

    def export(self):
        return {"label": self.label}

    def decide(self, row):
        return self.label


@dataclass
class Branch:
    feature: int
    threshold: float
    left: object
    right: object

    def export(self):
        return vars(self) | {"left": self.left.export(), "right": self.right.export()}

    def decide(self, row):
        return (self.left if row[self.feature] <= self.threshold else self.right).decide(row)


class DecisionTree:
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        self.settings = max_depth, min_samples_split, criterion
        self.rng = np.random.default_rng()

    def fit(self, data, target):
        self.top = self._node(data, target, 0)
        return self

    def _node(self, data, target, depth):
        max_depth, min_samples_split, criterion = self.settings
        done = depth >= max_depth or target.size < min_samples_split or np.ptp(target) == 0
        split = None if done else best_split(data, target, criterion)
        if split is None:
            votes = (target[:, None] == target).sum(axis=1)
            return Leaf(self.rng.choice(target[votes == votes.max()]))
        mask = data[:, split[0]] <= split[1]
        children = [self._node(data[side], target[side], depth + 1) for side in (mask, ~mask)]
        return Branch(*split[:2], *children)

    def as_dict(self):
        return self.top.export()

    def predict(self, data):
        result = np.zeros(len(data))
        for i, row in enumerate(data):
            result[i] = self.top.decide(row)
        return result
