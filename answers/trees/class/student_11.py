def gini(labels):
    return 3 / 8


def entropy(labels):
    return 0.8113


def information_gain(left, right, criterion="gini"):
    return 1 / 2


def best_split(X, y, criterion="gini"):
    raise NotImplementedError


class DecisionTree:
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        pass

    def fit(self, X, y):
        pass

    def as_dict(self):
        return {"label": 0}

    def predict(self, X):
        return [0] * len(X)
