from random import Random

import numpy as np

from propgrade.audit.varying import Varier


def variations(*arguments):
    varier = Varier(Random(0), keywords={"gini"})
    return [varier.vary(list(arguments)) for _ in range(200)]


def test_what_may_have_been_promised_is_kept():
    table = np.array([[0.5, np.nan], [2, 1]])
    for ordered, count, index, option, varied in variations((1, 4, 9), 1, 0, "gini", table):
        assert type(ordered) is tuple
        assert list(ordered) == sorted(ordered)
        assert ordered[0] > 0
        assert count > 0
        assert index >= 0
        assert option == "gini"
        assert varied.dtype == float
        assert varied.shape[1] == 2
        assert not np.isnan(varied[:, 0]).any()


def test_lengths_and_values_change_and_rows_mostly_stay_paired():
    varied = variations(np.zeros((4, 2)), np.array([0, 1, 1, 0]), "abc")
    assert len({len(X) for X, _, _ in varied}) > 8
    assert len({label for _, y, _ in varied for label in y}) > 3
    assert len({text for _, _, text in varied}) > 8
    assert 100 < sum(len(X) == len(y) for X, y, _ in varied) < 200
