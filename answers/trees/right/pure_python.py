"""No NumPy. Thresholds at data values, the last of tied cuts and classes, lists for results."""

import math
from collections import Counter


def gini(labels):
    n = len(labels)
    return sum(count * (n - count) for count in Counter(map(int, labels)).values()) / n**2


def entropy(labels):
    n = len(labels)
    return -sum(count / n * math.log(count / n, 2) for count in Counter(map(int, labels)).values())


def information_gain(left, right, criterion="gini"):
    measure = {"gini": gini, "entropy": entropy}[criterion]
    both = list(left) + list(right)
    gain = measure(both)
    for side in (left, right):
        gain -= len(side) / len(both) * measure(side)
    return gain


def best_split(X, y, criterion="gini"):
    best = None
    for j in range(len(X[0])):
        pairs = [(float(row[j]), int(label)) for row, label in zip(X, y, strict=True)]
        for value in sorted({value for value, _ in pairs})[:-1]:
            left = [label for x, label in pairs if x <= value]
            right = [label for x, label in pairs if x > value]
            gain = information_gain(left, right, criterion)
            if gain > 1e-9 and (best is None or gain >= best[2] - 1e-13):
                best = [j, value, gain]
    return best


class DecisionTree:
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.criterion = criterion
        self.tree = None

    def fit(self, X, y):
        self.tree = self.build(list(zip(map(list, X), map(int, y), strict=True)), 0)

    def build(self, examples, depth):
        rows, labels = zip(*examples, strict=True)
        if depth != self.max_depth and len(examples) >= self.min_samples_split:
            split = best_split(rows, labels, self.criterion)
            if split:
                j, value, _ = split
                return {
                    "feature": j,
                    "threshold": value,
                    "left": self.build([e for e in examples if e[0][j] <= value], depth + 1),
                    "right": self.build([e for e in examples if e[0][j] > value], depth + 1),
                }
        return {"label": max(labels, key=lambda label: (labels.count(label), label))}

    def as_dict(self):
        return self.tree

    def predict(self, X):
        return [self.descend(self.tree, row) for row in X]

    def descend(self, node, row):
        if "label" in node:
            return node["label"]
        side = "right" if row[node["feature"]] > node["threshold"] else "left"
        return self.descend(node[side], row)
