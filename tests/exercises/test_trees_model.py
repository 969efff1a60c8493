"""The model solution of `trees`, held against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from propgrade.course.course import Course
from propgrade.strategies import datasets, labels

model = Course.find(None).exercise("trees").module("solution")
seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
criteria = st.sampled_from(["gini", "entropy"])
pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")


def stump(X, y, criterion):
    return DecisionTreeClassifier(criterion=criterion, max_depth=1, random_state=0).fit(X, y).tree_


def gain_of(tree):
    if tree.node_count == 1:
        return 0
    return tree.impurity[0] - np.average(tree.impurity[1:], weights=tree.n_node_samples[1:])


@seeded
@given(labels(), criteria)
def test_impurity_agrees(y, criterion):
    expected = stump(np.zeros((len(y), 1)), y, criterion).impurity[0]
    assert getattr(model, criterion)(y) == pytest.approx(expected, abs=1e-12)


@seeded
@given(labels(size=(1, 15)), labels(size=(1, 15)), criteria)
def test_gain_agrees(left, right, criterion):
    side = np.repeat([[0], [1]], [len(left), len(right)], axis=0)
    expected = gain_of(stump(side, np.concatenate([left, right]), criterion))
    assert model.information_gain(left, right, criterion) == pytest.approx(expected, abs=1e-12)


@seeded
@given(datasets(), criteria)
def test_best_gain_agrees(data, criterion):
    cut = model.best_split(*data, criterion)
    gain = 0 if cut is None else cut[2]
    assert gain == pytest.approx(gain_of(stump(*data, criterion)), abs=1e-12)


def test_xor_stays_a_leaf_although_scikit_learn_cuts_it():
    X, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    assert DecisionTreeClassifier(max_depth=2).fit(X, y).score(X, y) == 1
    assert model.DecisionTree(max_depth=2).fit(X, y).as_dict().keys() == {"label"}
