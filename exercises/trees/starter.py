from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.int64]
Table = NDArray[np.float64]
Cut = tuple[int, float, float]
Node = dict[str, Any]


def gini(labels: Labels) -> float:
    """Return the Gini impurity of a non-empty 1-D array of integer labels."""
    raise NotImplementedError


def entropy(labels: Labels) -> float:
    """Return the entropy, in bits, of a non-empty 1-D array of integer labels."""
    raise NotImplementedError


def information_gain(left: Labels, right: Labels, criterion: str = "gini") -> float:
    """Return the impurity of both sides together, less their impurities weighted by size.

    Neither side is empty. `criterion` is "gini" or "entropy".
    """
    raise NotImplementedError


def best_split(X: Table, y: Labels, criterion: str = "gini") -> Cut | None:
    """Return (feature, threshold, gain) of a cut with the greatest information gain.

    Rows with X[:, feature] <= threshold go left. Return None if no cut gains more than 1e-9.
    """
    raise NotImplementedError


class DecisionTree:
    """A classifier that cuts its training rows greedily, one best cut at a time."""

    def __init__(
        self, max_depth: int = 4, min_samples_split: int = 2, criterion: str = "gini"
    ) -> None:
        """Keep the limits and the criterion ("gini" or "entropy") for `fit`."""
        raise NotImplementedError

    def fit(self, X: Table, y: Labels) -> Self:
        """Grow a tree on these rows, replacing any earlier one.

        The root has depth 0. A node stays a leaf at `max_depth`, with fewer than
        `min_samples_split` rows, or with no cut. A leaf holds a most frequent class.
        """
        raise NotImplementedError

    def as_dict(self) -> Node:
        """Return the fitted tree as nested dicts.

        A leaf is {"label": c}. A cut is {"feature": j, "threshold": t, "left": ..., "right": ...}.
        """
        raise NotImplementedError

    def predict(self, X: Table) -> Labels:
        """Return, for each row of X, the label of the leaf that it reaches."""
        raise NotImplementedError
