"""Telling the inputs on which the way of breaking ties cannot show."""

from itertools import pairwise

import numpy as np

from .solution import MIN_GAIN, candidate_cuts

NEARLY_TIED = 1e-6


def gains_all_differ(X, y, criterion):
    gains = sorted(gain for _, _, gain in candidate_cuts(X, y, criterion))
    return all(high - low > NEARLY_TIED for low, high in pairwise(gains))


def has_one_tree(X, y, max_depth=4, min_samples_split=2, criterion="gini", reuse_features=True):
    """Whether every greedy tree of this data groups the rows into the same leaves."""

    def groupings(rows, features, depth):
        unsplit = {frozenset([tuple(rows)])}
        if depth >= max_depth or len(rows) < min_samples_split or len(set(y[rows])) == 1:
            return unsplit
        cuts = [cut for cut in candidate_cuts(X[rows], y[rows], criterion) if cut[0] in features]
        most = max((gain for _, _, gain in cuts), default=0)
        # A cut that gains nothing ties with not cutting: flawed trees go either way.
        found = set() if most > MIN_GAIN else unsplit
        for feature, threshold, gain in cuts:
            if gain > most - NEARLY_TIED and len(found) < 2:
                left = X[rows, feature] <= threshold
                rest = features if reuse_features else features - {feature}
                lefts, rights = (groupings(rows[side], rest, depth + 1) for side in (left, ~left))
                found |= {first | second for first in lefts for second in rights}
        return found

    return len(groupings(np.arange(len(y)), set(range(X.shape[1])), 0)) == 1
