"""Known mistakes in the decision-tree exercise.

An idea that is commonly written in several ways, with different outputs, has an entry for each.
"""

import numpy as np

from propgrade import mistake, without_ties

from .checks import grown_tree, rows_sent_left
from .solution import (
    DecisionTree,
    best_split,
    candidate_cuts,
    class_shares,
    entropy,
    gini,
    impurity,
    information_gain,
    majority,
)
from .ties import gains_all_differ, has_one_tree

HARD_CODED = "This returns a worked value whatever it is given. Compute it from the arguments."
TWO_CLASSES = (
    "This handles two classes only. A node can have more, under any integer names: "
    "sum over all the classes that are present."
)
AS_INDICES = (
    "This uses labels as array positions, as np.bincount does, so a negative label breaks it. "
    "Labels are only names: count the distinct ones."
)


def shares_of_one_and_rest(labels):
    share = np.mean(labels == 1)
    return np.array([share, 1 - share])


def shares_of_zero_and_one(labels):
    return np.array([np.mean(labels == 0), np.mean(labels == 1)])


def shares_of_lowest_and_rest(labels):
    share = class_shares(labels)[0]
    return np.array([share, 1 - share])


def shares_by_position(labels):
    return np.bincount(labels) / len(labels)


def gini_of(shares):
    return float(1 - (shares**2).sum())


def entropy_of(shares):
    present = shares[shares > 0]
    return float(-(present * np.log2(present)).sum())


# gini


@mistake("gini", HARD_CODED)
def hard_coded_gini(labels):
    return 0.375


@mistake("gini", "This is the sum of the squared shares. Gini impurity is 1 minus that sum.")
def purity_for_impurity(labels):
    return 1 - gini(labels)


@mistake("gini", "This is 1 minus the largest share. Gini impurity uses every share, squared.")
def error_rate_for_gini(labels):
    return float(1 - class_shares(labels).max())


@mistake("gini", TWO_CLASSES)
def gini_of_one_against_rest(labels):
    return gini_of(shares_of_one_and_rest(labels))


@mistake("gini", TWO_CLASSES)
def gini_of_zero_and_one(labels):
    return gini_of(shares_of_zero_and_one(labels))


@mistake("gini", TWO_CLASSES)
def gini_of_lowest_against_rest(labels):
    return gini_of(shares_of_lowest_and_rest(labels))


@mistake("gini", AS_INDICES)
def gini_indexes_by_label(labels):
    return gini_of(shares_by_position(labels))


# entropy


@mistake("entropy", HARD_CODED)
def hard_coded_entropy(labels):
    return 0.8113


@mistake("entropy", "This uses the natural logarithm. Entropy is measured in bits: use log2.")
def natural_log(labels):
    return entropy(labels) * float(np.log(2))


@mistake("entropy", "The minus sign is missing. The logarithm of a share is never positive.")
def missing_minus(labels):
    return -entropy(labels)


@mistake(
    "entropy",
    "This takes the logarithm of 0 for a class that is absent, which gives NaN. "
    "Sum over the classes that are present; their names can be negative too.",
)
def log_of_zero(labels):
    shares = shares_by_position(labels)
    with np.errstate(all="ignore"):
        return float(-(shares * np.log2(shares)).sum())


@mistake("entropy", TWO_CLASSES)
def entropy_of_one_against_rest(labels):
    return entropy_of(shares_of_one_and_rest(labels))


@mistake("entropy", TWO_CLASSES)
def entropy_of_zero_and_one(labels):
    return entropy_of(shares_of_zero_and_one(labels))


@mistake("entropy", AS_INDICES)
def entropy_indexes_by_label(labels):
    return entropy_of(shares_by_position(labels))


# information_gain


def impurities(left, right, criterion):
    """Those of the parent, the left side and the right side."""
    return [impurity(y, criterion) for y in (np.concatenate([left, right]), left, right)]


@mistake("information_gain", HARD_CODED)
def hard_coded_gain(left, right, criterion="gini"):
    return 0.5


@mistake("information_gain", "The two sides count equally here. Weight each by its share of rows.")
def unweighted_gain(left, right, criterion="gini"):
    parent, first, second = impurities(left, right, criterion)
    return parent - (first + second) / 2


@mistake("information_gain", "The sides' impurities are just added. Weight each by its size.")
def summed_sides(left, right, criterion="gini"):
    parent, first, second = impurities(left, right, criterion)
    return parent - first - second


@mistake("information_gain", "The weights are swapped: each side has the other side's size.")
def swapped_weights(left, right, criterion="gini"):
    parent, first, second = impurities(left, right, criterion)
    return parent - (len(right) * first + len(left) * second) / (len(left) + len(right))


@mistake(
    "information_gain",
    "The parent's impurity is always Gini here. Measure it by the same criterion as the sides.",
)
def parent_always_gini(left, right, criterion="gini"):
    parent = np.concatenate([left, right])
    error = impurity(parent, "gini") - impurity(parent, criterion)
    return information_gain(left, right, criterion) + error


@mistake(
    "information_gain",
    "This is the impurity that remains after the cut. The gain is the parent's impurity less that.",
)
def parent_left_out(left, right, criterion="gini"):
    return impurities(left, right, criterion)[0] - information_gain(left, right, criterion)


@mistake("information_gain", 'This uses Gini impurity even when `criterion` is "entropy".')
def gain_ignores_criterion(left, right, criterion="gini"):
    return information_gain(left, right)


# best_split


@mistake(
    "best_split",
    "This tries one threshold a feature, the mean. Try one between every two neighbouring values.",
    replaces="thresholds",
)
def cuts_at_the_mean(column):
    return [column.mean()] if column.min() < column.max() else []


@mistake(
    "best_split",
    "This tries midpoints between neighbouring rows, which misses cuts. Sort the values first.",
    replaces="thresholds",
)
def unsorted_midpoints(column):
    midpoints = np.unique(column[:-1] + column[1:]) / 2
    return midpoints[midpoints < column.max()]


@mistake("best_split", "This searches the first feature only. Compare the cuts of every feature.")
def first_feature_only(X, y, criterion="gini"):
    return best_split(X[:, :1], y, criterion)


@mistake("best_split", "This returns a cut even when it gains nothing. Return None in that case.")
def takes_gainless_cuts(X, y, criterion="gini"):
    return max(candidate_cuts(X, y, criterion), key=lambda cut: cut[2], default=None)


@mistake(
    "best_split",
    "The search compares with <. A row whose value equals the threshold goes left: use <=.",
)
def searches_with_less_than(X, y, criterion="gini"):
    if (cut := best_split(X, y, criterion)) is None:
        return None
    feature, threshold, gain = cut
    return feature, float(X[X[:, feature] > threshold, feature].min()), gain


@without_ties(rows_sent_left)
def has_no_tied_cuts(data):
    return gains_all_differ(*data, "gini")


# DecisionTree


def branch(X, y, cut, subtree):
    """The node for `cut`, with each side grown by `subtree(X, y)`."""
    feature, threshold, _ = cut
    left = X[:, feature] <= threshold
    sides = {"left": subtree(X[left], y[left]), "right": subtree(X[~left], y[~left])}
    return {"feature": feature, "threshold": threshold, **sides}


@mistake("DecisionTree", "The tree grows one level too deep. A node at `max_depth` is a leaf.")
class one_level_too_deep(DecisionTree):
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        super().__init__(max_depth + 1, min_samples_split, criterion)


@mistake("DecisionTree", "The tree stops one level early. The root has depth 0, not 1.")
class one_level_too_shallow(DecisionTree):
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        super().__init__(max_depth - 1, min_samples_split, criterion)


@mistake(
    "DecisionTree",
    "A node with exactly `min_samples_split` rows stays a leaf here. Only fewer rows stop it.",
)
class min_samples_off_by_one(DecisionTree):
    def __init__(self, max_depth=4, min_samples_split=2, criterion="gini"):
        super().__init__(max_depth, min_samples_split + 1, criterion)


@mistake(
    "DecisionTree",
    "A feature is dropped once it has been cut. A numeric feature can be cut again further down.",
    replaces="grow",
)
def feature_used_once(X, y, levels, min_samples_split, criterion):
    def subtree(X, y, levels):
        may_split = levels > 0 and len(y) >= min_samples_split
        if not may_split or (cut := best_split(X, y, criterion)) is None:
            return {"label": majority(y)}
        others = np.arange(X.shape[1]) != cut[0]
        return branch(X, y, cut, lambda X, y: subtree(X * others, y, levels - 1))

    return subtree(X, y, levels)


@mistake(
    "DecisionTree",
    "This crashes on a mixed node with no cut, such as equal rows with different labels. "
    "When `best_split` returns None, make a leaf.",
    replaces="grow",
)
def crashes_without_a_cut(X, y, levels, min_samples_split, criterion):
    def subtree(X, y, levels):
        if levels == 0 or len(y) < min_samples_split or len(set(y)) == 1:
            return {"label": majority(y)}
        return branch(X, y, best_split(X, y, criterion), lambda X, y: subtree(X, y, levels - 1))

    return subtree(X, y, levels)


@mistake(
    "DecisionTree",
    "This recurses without end on a mixed node with no cut, such as equal rows with different "
    "labels. When `best_split` returns None, make a leaf.",
    replaces="grow",
)
def recurses_without_a_cut(X, y, levels, min_samples_split, criterion):
    def subtree(X, y, levels):
        if levels == 0 or len(y) < min_samples_split or len(set(y)) == 1:
            return {"label": majority(y)}
        if (cut := best_split(X, y, criterion)) is None:
            return subtree(X, y, levels)
        return branch(X, y, cut, lambda X, y: subtree(X, y, levels - 1))

    return subtree(X, y, levels)


@mistake(
    "DecisionTree",
    "A leaf holds the label of its first row. It should hold a most frequent one.",
    replaces="majority",
)
def leaf_takes_first_label(labels):
    return int(labels[0])


@mistake(
    "DecisionTree",
    "A leaf holds the position of the largest count. Look up the class at that position.",
    replaces="majority",
)
def leaf_takes_position(labels):
    return int(class_shares(labels).argmax())


@mistake("DecisionTree", AS_INDICES, replaces="majority")
def leaf_indexes_by_label(labels):
    return int(shares_by_position(labels).argmax())


@mistake(
    "DecisionTree",
    "`predict` sends a value equal to the threshold right. It goes left: use <=.",
    replaces="classify",
)
def predicts_with_less_than(node, row):
    while "label" not in node:
        node = node["left"] if row[node["feature"]] < node["threshold"] else node["right"]
    return node["label"]


@without_ties(grown_tree)
def no_mistaken_tree_meets_a_tie(data, settings):
    depth, rows = settings["max_depth"], settings["min_samples_split"]
    variants = [
        {},
        {"max_depth": depth + 1},
        {"max_depth": depth - 1},
        {"min_samples_split": rows + 1},
        {"reuse_features": False},
    ]
    return all(has_one_tree(*data, **settings | variant) for variant in variants)
