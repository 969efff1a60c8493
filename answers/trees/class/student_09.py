import numpy as np


def gini(labels):
    total = 0
    for c in set(labels):
        p = np.sum(labels == c) / len(labels)
        total += p * p
    return 1 - total


def entropy(labels):
    total = 0
    for c in set(labels):
        p = np.sum(labels == c) / len(labels)
        total -= p * np.log2(p)
    return total


def information_gain(left, right, criterion="gini"):
    f = gini if criterion == "gini" else entropy
    parent = np.hstack((left, right))
    w = len(left) / len(parent)
    return f(parent) - (w * f(left) + (1 - w) * f(right))


def best_split(X, y, criterion="gini"):
    best = None
    best_gain = 1e-9
    for j in range(X.shape[1]):
        for t in np.unique(X[:, j])[:-1]:
            mask = X[:, j] <= t
            gain = information_gain(y[mask], y[~mask], criterion)
            if gain > best_gain:
                best_gain = gain
                best = (j, t, gain)
    return best


class DecisionTree:
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.criterion = criterion

    def fit(self, X, y):
        self.tree = self._build(X, y, 0)
        return self

    def _build(self, X, y, depth):
        leaf = {"label": max(set(y), key=list(y).count)}
        if depth >= self.max_depth or len(y) < self.min_samples_split or len(set(y)) == 1:
            return leaf
        split = best_split(X, y, self.criterion)
        if split is None:
            return leaf
        j, t, _ = split
        mask = X[:, j] <= t
        return {
            "feature": j,
            "threshold": t,
            "left": self._build(X[mask], y[mask], depth + 1),
            "right": self._build(X[~mask], y[~mask], depth + 1),
        }

    def as_dict(self):
        return self.tree

    def predict(self, X):
        out = []
        for x in X:
            node = child = self.tree
            while "label" not in node:
                side = "left" if x[node["feature"]] <= node["threshold"] else "right"
                child = node[side]
            out.append(child["label"])
        return np.array(out)
