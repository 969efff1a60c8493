import numpy as np


def mean_impute(table, discrete=()):
    if np.any(np.all(np.isnan(table), axis=0)):
        raise ValueError("all missing")
    new = np.array(table)
    rows, cols = np.nonzero(np.isnan(new))
    new[rows, cols] = np.take(np.nanmean(table, axis=0), cols)
    return new


def random_impute(table, seed):
    gen = np.random.RandomState(seed)
    new = np.array(table)
    for k in range(new.shape[1]):
        nans = np.isnan(new[:, k])
        options = sorted(set(new[~nans, k]))
        if options == []:
            raise ValueError("all missing")
        new[nans, k] = gen.choice(options, size=int(nans.sum()))
    return new


def regression_impute(table, column, discrete=False):
    new = np.array(table)
    test = np.isnan(new[:, column])
    if not np.any(test):
        return new
    features = new[:, [k for k in range(new.shape[1]) if k != column]]
    X, y = features[~test], new[~test, column]
    if len(y) < 2 or np.all(X[:1] == X):
        raise ValueError("cannot fit")
    if discrete:
        labels = np.unique(y)
        d = [np.linalg.norm(features[test] - X[y == label].mean(0), axis=1) for label in labels]
        new[test, column] = labels[np.argmin(d, axis=0)]
    else:
        new[test, column] = features[test] @ np.linalg.solve(X.T @ X, X.T @ y)
    return new
