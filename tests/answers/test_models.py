"""Each NumPy model against the exact derivations, on generated cases."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from propgrade import close
from propgrade.authoring.questions import as_floats
from propgrade.strategies import datasets, labels, tables, with_gaps

seeded = settings(derandomize=True, max_examples=40, deadline=None)
criteria = st.sampled_from(["gini", "entropy"])


def counts(y, classes):
    return [int((y == name).sum()) for name in classes]


def with_none(table):
    return [[None if np.isnan(cell) else cell for cell in row] for row in table.tolist()]


@seeded
@given(left=labels(), right=labels(), criterion=criteria)
def test_impurity_and_gain(trees, left, right, criterion):
    model, exact = trees.module("solution"), trees.module("exact")
    classes, impurity = np.union1d(left, right), getattr(exact, criterion)
    sides = counts(left, classes), counts(right, classes)
    assert getattr(model, criterion)(left) == close(as_floats(impurity(sides[0])), 1e-12)
    gain = as_floats(exact.gain(*sides, impurity).expand())
    assert model.information_gain(left, right, criterion) == close(gain, 1e-12)


@seeded
@given(data=datasets(rows=(1, 10), features=(1, 3)), criterion=criteria)
def test_the_best_split_is_a_best_of_all_cuts(trees, data, criterion):
    (X, y), exact = data, trees.module("exact")
    gains = {
        (feature, top): as_floats(exact.gain(left, right, getattr(exact, criterion)))
        for feature, top, left, right in exact.cuts(X.tolist(), y.tolist())
    }
    best = max(gains.values(), default=0)
    cut = trees.module("solution").best_split(X, y, criterion)
    assert (cut is None) == (best < 1e-30)
    if cut:
        feature, threshold, gain = cut
        top = X[X[:, feature] <= threshold, feature].max()
        assert [gain, gains[feature, top]] == close([best, best], 1e-12)


@seeded
@given(table=with_gaps(tables()))
def test_mean_filling(imputation, table):
    exact = as_floats(imputation.module("exact").with_means(with_none(table)))
    assert imputation.module("solution").mean_impute(table) == close(exact, 1e-12)


def scattered(seed, columns):
    """Twelve rows in general position, with up to three gaps in each of `columns`."""
    generator = np.random.default_rng(seed)
    table = generator.integers(-40, 40, (12, generator.integers(2, 5))) / 4
    for column in range(table.shape[1])[columns]:
        table[generator.integers(0, 12, 3), column] = np.nan
    return table


@pytest.mark.parametrize("seed", range(15))
def test_regression_filling(imputation, seed):
    table = scattered(seed, slice(1, 2))
    filled, _ = next(imputation.module("exact").rounds(with_none(table)))
    assert imputation.module("solution").regression_impute(table, 1) == close(
        as_floats(filled), 1e-9
    )


@pytest.mark.parametrize("seed", range(15))
def test_two_rounds_of_iterative_filling(imputation, seed):
    table = scattered(seed, slice(0, 2) if seed % 2 else slice(-2, None))
    done = list(islice(imputation.module("exact").rounds(with_none(table)), 2))
    result = imputation.module("solution").iterative_impute(table, tol=0, max_rounds=2)
    assert result["rounds"] == close(as_floats([record for _, record in done]), 1e-9)
    assert result["table"] == close(as_floats(done[-1][0]), 1e-9)
