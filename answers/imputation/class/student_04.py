import sys

import numpy as np


def mean_impute(table, discrete=()):
    columns = []
    for index, values in enumerate(table.T):
        if all(np.isnan(values)):
            raise ValueError("no values")
        if index in discrete:
            levels, counts = np.unique(values, return_counts=True)
            best = levels[np.argmax(counts)]
        else:
            best = np.nanmean(values)
        columns.append([best if np.isnan(v) else v for v in values])
    return np.transpose(columns)


def random_impute(table, seed):
    print("not finished")
    sys.exit(1)


def iterative_impute(table, tol=1e-9, max_rounds=40, start=None):
    missing = np.isnan(table)
    data = mean_impute(table) if start is None else np.where(missing, start, table)
    out = {"table": data, "missing": missing, "converged": False, "rounds": []}
    while len(out["rounds"]) < max_rounds and not out["converged"]:
        step = {"max_change": 0.0, "fits": []}
        for index in np.unique(np.nonzero(missing)[1]):
            gaps = np.flatnonzero(missing[:, index])
            A = np.insert(np.delete(data, index, axis=1), 0, 1.0, axis=1)
            theta = np.linalg.lstsq(A, data[:, index], rcond=None)[0]
            guess = (A @ theta)[gaps]
            step["max_change"] = max(step["max_change"], *abs(guess - data[gaps, index]))
            data[gaps, index] = guess
            step["fits"].append(
                {
                    "column": index,
                    "rows": list(range(len(A))),
                    "intercept": theta[0],
                    "slopes": theta[1:],
                    "changed": gaps,
                }
            )
        out["rounds"].append(step)
        out["converged"] = step["max_change"] < tol
    return out
