"""Gini in exact fractions, entropy from counts, the first of tied cuts from the last feature, a
tree grown with a stack, and tuples for results."""

from fractions import Fraction
from itertools import groupby, pairwise
from math import log2
from statistics import mode


def counts(labels):
    return [len(list(run)) for _, run in groupby(sorted(labels))]


def gini(labels):
    return 1 - Fraction(sum(count**2 for count in counts(labels)), len(labels) ** 2)


def entropy(labels):
    return log2(len(labels)) - sum(count * log2(count) for count in counts(labels)) / len(labels)


def information_gain(left, right, criterion="gini"):
    def total(labels):
        return len(labels) * (gini(labels) if criterion == "gini" else entropy(labels))

    return (total([*left, *right]) - total(left) - total(right)) / (len(left) + len(right))


def best_split(X, y, criterion="gini"):
    winner, record = None, 1e-9
    for feature in reversed(range(X.shape[1])):
        values, labels = zip(
            *sorted(zip(X[:, feature].tolist(), y.tolist(), strict=True)), strict=True
        )
        for size, (low, high) in enumerate(pairwise(values), start=1):
            if low < high:
                gain = information_gain(labels[:size], labels[size:], criterion)
                if gain > record:
                    winner, record = (feature, high - 1e-6, gain), gain
    return winner


class DecisionTree:
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.criterion = criterion

    def fit(self, X, y):
        self.root = {}
        stack = [(self.root, X, y, 0)]
        while stack:
            node, X, y, depth = stack.pop()
            split = best_split(X, y, self.criterion)
            if split is None or depth == self.max_depth or len(y) < self.min_samples_split:
                node["label"] = mode(y.tolist())
                continue
            node.update(feature=split[0], threshold=split[1], left={}, right={})
            low = X[:, split[0]] <= split[1]
            stack.append((node["left"], X[low], y[low], depth + 1))
            stack.append((node["right"], X[~low], y[~low], depth + 1))
        print("fitted", self.root)

    def as_dict(self):
        return self.root

    def predict(self, X):
        def walk(node, row):
            while "feature" in node:
                node = node["left" if row[node["feature"]] <= node["threshold"] else "right"]
            return node["label"]

        return tuple(walk(self.root, row) for row in X.tolist())
