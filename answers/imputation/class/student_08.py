import numpy as np


def mean_impute(table, discrete=()):
    copy = table.astype(float)
    for n, series in enumerate(table.T):
        data = series[~np.isnan(series)]
        if not len(data):
            raise ValueError("no data")
        tally = {value: np.sum(data == value) for value in data}
        winners = [value for value in tally if tally[value] == max(tally.values())]
        copy[np.isnan(series), n] = np.mean(winners if n in discrete else data)
    return copy


def iterative_impute(table, tol=1e-9, max_rounds=40, start=None):
    blanks = np.isnan(table)
    work = mean_impute(table)
    if start is not None:
        work[blanks] = start[blanks]
    rounds = []
    for _ in range(max_rounds):
        moves, fits = [0], []
        for n in np.flatnonzero(blanks.sum(axis=0)):
            train, fill = np.flatnonzero(blanks[:, n] == 0), np.flatnonzero(blanks[:, n])
            X = np.delete(work, n, axis=1)
            if train.size < 2 or np.ptp(X[train], axis=0).sum() == 0:
                raise ValueError("bad fit")
            X = np.c_[np.ones(len(X)), X]
            a, *b = w = np.linalg.solve(X[train].T @ X[train], X[train].T @ work[train, n])
            moves.extend(abs(X[fill] @ w - work[fill, n]))
            work[fill, n] = X[fill] @ w
            fits.append({"column": n, "rows": train, "intercept": a, "slopes": b, "changed": fill})
        rounds.append({"max_change": max(moves), "fits": fits})
        if max(moves) < tol or not blanks.any():
            break
    return {"table": work, "missing": blanks, "converged": True, "rounds": rounds}
