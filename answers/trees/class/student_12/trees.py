from collections import Counter

from measures import entropy, gini, information_gain

__all__ = ["DecisionTree", "best_split", "entropy", "gini", "information_gain"]


def best_split(X, y, criterion="gini"):
    results = []
    for col in range(len(X[0])):
        vals = sorted(set(X[:, col]))
        for i in range(1, len(vals)):
            mid = (vals[i - 1] + vals[i]) / 2
            ig = information_gain(y[X[:, col] <= mid], y[X[:, col] > mid], criterion)
            results.append((ig, col, mid))
    if not results or max(results)[0] <= 1e-9:
        return None
    ig, col, mid = max(results)
    return col, mid, ig


class Node:
    def __init__(self, value):
        self.value = value
        self.col = self.cutoff = self.yes = self.no = None


class DecisionTree:
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.criterion = criterion
        self.root = None

    def fit(self, X, y):
        self.root = self.expand(X, y)

    def expand(self, X, y, level=0):
        node = Node(Counter(y).most_common(1)[0][0])
        if level < self.max_depth and len(y) >= self.min_samples_split:
            found = best_split(X, y, self.criterion)
            if found is not None:
                node.col, node.cutoff = found[0], found[1]
                yes = X[:, node.col] <= node.cutoff
                node.yes = self.expand(X[yes], y[yes], level + 1)
                node.no = self.expand(X[~yes], y[~yes], level + 1)
        return node

    def as_dict(self):
        def convert(node):
            if node.col is None:
                return {"label": node.value}
            return {
                "feature": node.col,
                "threshold": node.cutoff,
                "left": convert(node.yes),
                "right": convert(node.no),
            }

        return convert(self.root)

    def predict_one(self, row):
        node = self.root
        while node.col is not None:
            node = node.yes if row[node.col] <= node.cutoff else node.no
        return node.value

    def predict(self, X):
        return [self.predict_one(row) for row in X]
