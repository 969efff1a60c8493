"""Impurity, gain and the search for a cut in exact arithmetic, sharing no code with the model.

A node is given by its class counts, which may be symbols.
"""

from collections import Counter

from propgrade.authoring import lazy_sympy as sp


def shares(counts):
    return [sp.S(count) / sum(counts) for count in counts if count != 0]


def gini(counts):
    """The chance that two rows, drawn with replacement, differ in class."""
    return sum(share * (1 - share) for share in shares(counts))


def entropy(counts):
    return sum(-share * sp.log(share) / sp.log(2) for share in shares(counts))


def together(left, right):
    return [on_left + on_right for on_left, on_right in zip(left, right, strict=True)]


def gain(left, right, impurity=gini):
    left_weight, right_weight = shares([sum(left), sum(right)])
    remaining = left_weight * impurity(left) + right_weight * impurity(right)
    return impurity(together(left, right)) - remaining


def cuts(rows, labels):
    """Every cut as (feature, greatest value on the left, left counts, right counts)."""
    classes = sorted(set(labels))
    for feature, column in enumerate(zip(*rows, strict=True)):
        for value in sorted(set(column))[:-1]:
            tally = Counter((x <= value, label) for x, label in zip(column, labels, strict=True))
            left, right = ([tally[side, name] for name in classes] for side in (True, False))
            yield feature, value, left, right
