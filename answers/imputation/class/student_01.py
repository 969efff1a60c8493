import numpy as np


def seen(col):
    values = col[np.isfinite(col)]
    if values.size == 0:
        raise ValueError("nothing observed")
    return values


def mean_impute(table, discrete=()):
    out = table.copy()
    for j, col in enumerate(out.T):
        values = list(seen(col))
        col[np.isnan(col)] = max(values, key=values.count) if j in discrete else np.mean(values)
    return out


def random_impute(table, seed):
    rng = np.random.default_rng(seed)
    out = table.copy()
    for col in out.T:
        col[np.isnan(col)] = rng.choice(seen(col), np.isnan(col).sum())
    return out


def inputs(data, j, hole):
    X = data.copy()
    X[:, j] = 1
    if len({tuple(row) for row in X[~hole]}) < 2:
        raise ValueError("cannot fit")
    return X


def regression_impute(table, column, discrete=False):
    out, y = table.copy(), table[:, column]
    hole = np.isnan(y)
    if hole.any():
        X = inputs(table, column, hole)
        if discrete:
            for i in np.where(hole)[0]:
                out[i, column] = min(y[~hole], key=lambda c: sum((X[y == c].mean(0) - X[i]) ** 2))
        else:
            out[hole, column] = X[hole] @ np.linalg.pinv(X[~hole]) @ y[~hole]
    return out


def iterative_impute(table, tol=1e-9, max_rounds=40, start=None):
    mask = np.isnan(table)
    cur = np.where(mask, mean_impute(table) if start is None else start, table)
    log = []
    for _ in range(max_rounds):
        old, fits = cur.copy(), []
        for j in range(cur.shape[1]):
            hole = mask[:, j]
            if hole.any():
                X = inputs(cur, j, hole)
                w = np.linalg.pinv(X[~hole]) @ cur[~hole, j]
                cur[hole, j] = X[hole] @ w
                fit = {"column": j, "intercept": w[j], "slopes": np.delete(w, j)}
                fits.append(fit | {"rows": np.where(~hole)[0], "changed": np.where(hole)[0]})
        change = abs(cur - old).max()
        log.append({"max_change": change, "fits": fits})
        if change < tol or not fits:
            break
    return {"table": cur, "missing": mask, "converged": change < tol, "rounds": log}


print(mean_impute(np.array([[1.0], [np.nan], [3.0]])))
