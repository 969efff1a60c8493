import math
from collections import Counter


def probabilities(labels):
    return [n / len(labels) for n in Counter(labels).values()]


def gini(labels):
    return 1.0 - sum(p**2 for p in probabilities(labels))


def entropy(labels):
    return sum(-p * math.log2(p) for p in probabilities(labels))


def information_gain(left, right, criterion="gini"):
    score = entropy if criterion == "entropy" else gini
    everything = list(left) + list(right)
    children = len(left) * score(left) + len(right) * score(right)
    return score(everything) - children / len(everything)
