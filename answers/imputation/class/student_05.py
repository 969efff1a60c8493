import numpy as np

survey = np.loadtxt("survey.csv", delimiter=",")


def mean_impute(table, discrete=()):
    t = table + 0
    for i in range(len(t[0])):
        ok = ~np.isnan(t[:, i])
        if ok.sum() < 1:
            raise ValueError(i)
        u, n = np.unique(t[ok, i], return_counts=True)
        t[~ok, i] = u[n.argmax()] if i in discrete else u @ n / n.sum()
    return t


def random_impute(table, seed):
    g = np.random.default_rng(seed)
    t = table + 0
    for i in range(len(t[0])):
        ok = ~np.isnan(t[:, i])
        if ok.sum() < 1:
            raise ValueError(i)
        t[~ok, i] = t[ok, i][g.integers(ok.sum(), size=len(t) - ok.sum())]
    return t


def prepare(t, i, ok):
    x = np.delete(t, i, 1)
    if ok.sum() < 2 or not np.diff(x[ok], axis=0).any():
        raise ValueError(i)
    return x


def fit(t, i, ok):
    x = prepare(t, i, ok)
    c = np.atleast_2d(np.cov(x[ok].T, t[ok, i]))
    b = np.linalg.solve(c[:-1, :-1], c[:-1, -1])
    a = t[ok, i].mean() - x[ok].mean(0) @ b
    t[~ok, i] = a + x[~ok] @ b
    n = np.arange(len(t))
    return {"column": i, "rows": n[ok], "intercept": a, "slopes": b, "changed": n[~ok]}


def regression_impute(table, column, discrete=False):
    t = table + 0
    ok = ~np.isnan(t[:, column])
    if not ok.all() and discrete:
        x, u = prepare(t, column, ok), np.unique(t[ok, column])
        m = np.stack([x[t[:, column] == k].mean(0) for k in u])
        t[~ok, column] = u[((x[~ok, None] - m) ** 2).sum(2).argmin(1)]
    elif not ok.all():
        fit(t, column, ok)
    return t


def iterative_impute(table, tol=1e-9, max_rounds=40, start=None):
    m, r = np.isnan(table), []
    t = np.where(m, start, table) if start is not None else mean_impute(table)
    for _ in range(max_rounds if m.any() else 1):
        t0 = t + 0
        f = [fit(t, i, ~m[:, i]) for i in range(len(t[0])) if m[:, i].any()]
        r.append({"max_change": np.abs(t - t0).max(), "fits": f})
        if r[-1]["max_change"] < tol:
            return {"table": t, "missing": m, "converged": True, "rounds": r}
    return {"table": t, "missing": m, "converged": False, "rounds": r}
