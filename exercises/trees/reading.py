"""Reading what a submission returns, with a plain message when it has the wrong form."""

from decimal import Decimal
from numbers import Real
from reprlib import repr as brief
from typing import NamedTuple

import numpy as np


class Node(NamedTuple):
    """A node of a returned tree, with the numbers of the rows that reach it."""

    name: str
    depth: int
    rows: np.ndarray
    label: float | None = None
    feature: int | None = None
    threshold: float | None = None
    goes_left: np.ndarray | None = None

    @property
    def is_leaf(self):
        return self.feature is None


def number(value, name="The result"):
    value = _unwrapped(value)
    is_number = isinstance(value, float | int | Real | Decimal) and value == value
    assert is_number, f"{name} should be a number, not {brief(value)}."
    assert abs(value) < 1e300, f"{name} is far too large."
    return value if isinstance(value, int) else float(value)


def column(value, X, name="The feature"):
    value, last = _unwrapped(value), X.shape[1] - 1
    is_column = type(value) is int and 0 <= value <= last
    assert is_column, f"{name} should be an integer from 0 to {last}, not {brief(value)}."
    return value


def cut_of(result, X):
    """The `(feature, threshold, gain)` of a result that must not be None."""
    assert result is not None, "None came back, but some cut here gains more than 1e-9."
    result = _unwrapped(result)
    is_triple = isinstance(result, tuple | list) and len(result) == 3
    assert is_triple, f"A cut should be (feature, threshold, gain), not {brief(result)}."
    feature, threshold, gain = result
    return column(feature, X), number(threshold, "The threshold"), number(gain, "The gain")


def assert_divides(goes_left, name="The cut"):
    has_two_sides = 0 < np.count_nonzero(goes_left) < len(goes_left)
    assert has_two_sides, f"{name} leaves a side empty. Rows with value <= threshold go left."


def assert_unchanged(call, name):
    changed = call.changed
    assert not changed, f"`{name}` changed an array that it was given. Work on a copy."


def nodes_of(tree, X):
    """Every node of an `as_dict()` result, parents first."""
    found, waiting = [], [(tree, "root", 0, np.arange(len(X)))]
    for entry, name, depth, rows in waiting:
        if isinstance(entry, dict) and entry.get("feature") is None and "label" in entry:
            found.append(Node(name, depth, rows, number(entry["label"], f"The label of {name}")))
            continue
        is_cut = isinstance(entry, dict) and entry.keys() >= _CUT_KEYS
        assert is_cut, (
            f'In as_dict(), {name} should be a dict with "label", or with "feature", '
            f'"threshold", "left" and "right". It is {brief(entry)}.'
        )
        feature = column(entry["feature"], X, f"The feature of {name}")
        threshold = number(entry["threshold"], f"The threshold of {name}")
        goes_left = X[rows, feature] <= threshold
        found.append(Node(name, depth, rows, None, feature, threshold, goes_left))
        waiting.append((entry["left"], f"{name}.left", depth + 1, rows[goes_left]))
        waiting.append((entry["right"], f"{name}.right", depth + 1, rows[~goes_left]))
    return found


def leaves_of(tree, X, y):
    """Each leaf's rows, and how many of them have its label: the same however ties are named."""
    return sorted(
        (leaf.rows.tolist(), int(np.count_nonzero(y[leaf.rows] == leaf.label)))
        for leaf in nodes_of(tree, X)
        if leaf.is_leaf
    )


def misjudged(predicted, tree, X):
    """Each row that is not given its leaf's label, with the prediction and that label."""
    predicted = predictions(predicted, X)
    expected = np.empty(len(X), dtype=object)
    for leaf in nodes_of(tree, X):
        expected[leaf.rows] = leaf.label  # Leaves come after their parents, and overwrite them.
    if predicted == expected.tolist():
        return []
    return [row for row in zip(X.tolist(), predicted, expected, strict=True) if row[1] != row[2]]


def predictions(result, X):
    """The result of `predict(X)` as a list."""
    found = _unwrapped(result)
    is_flat = isinstance(found, list | tuple) and len(found) == len(X)
    assert is_flat, f"`predict` should return {len(X)} label(s), not {brief(found)}."
    return [label if type(label) is int else number(label, "Each prediction") for label in found]


_CUT_KEYS = {"feature", "threshold", "left", "right"}


def _unwrapped(value):
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
