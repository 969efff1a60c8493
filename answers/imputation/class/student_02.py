import random
from statistics import mode

import numpy as np


def mean_impute(table, discrete=()):
    result = table
    for c in range(result.shape[1]):
        good = [x for x in result[:, c] if not np.isnan(x)]
        if len(good) == 0:
            raise ValueError("empty column")
        for r in range(result.shape[0]):
            if np.isnan(result[r, c]):
                result[r, c] = mode(good) if c in discrete else sum(good) / len(good)
    return result


def random_impute(table, seed):
    random.seed(seed)
    result = table[:]
    for c in range(result.shape[1]):
        good = [x for x in result[:, c] if not np.isnan(x)]
        if not good:
            raise ValueError("empty column")
        for r in np.where(np.isnan(result[:, c]))[0]:
            result[r, c] = random.choice(good)
    return result


def regression_impute(table, column, discrete=False):
    result = np.copy(table)
    todo = np.isnan(table[:, column])
    if todo.sum() == 0:
        return result
    rest = np.delete(table, column, 1)
    if (~todo).sum() < 2 or rest[~todo].std(axis=0).max() == 0:
        raise ValueError("too little data")
    ones = np.hstack((np.ones((len(rest), 1)), rest))
    beta, *_ = np.linalg.lstsq(ones[~todo], table[~todo, column], rcond=None)
    result[todo, column] = ones[todo].dot(beta)
    return result


def iterative_impute(table, tol=1e-9, max_rounds=40, start=None):
    raise NotImplementedError
