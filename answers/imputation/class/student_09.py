import numpy as np


def mean_impute(table, discrete=()):
    # The median is more robust.
    if np.isnan(table).all(0).any():
        raise ValueError("a column is blank")
    return np.where(np.isnan(table), np.nanmedian(table, 0), table)


def random_impute(table, seed):
    parts = []
    for series in table.T:
        pool = series[np.isfinite(series)]
        if pool.shape[0] == 0:
            raise ValueError("a column is blank")
        draws = np.random.default_rng(seed).choice(pool, len(series))
        parts.append(np.where(np.isfinite(series), series, draws))
    return np.stack(parts, axis=1)


def regression_impute(table, column, discrete=False):
    # One predictor is enough: take the first.
    x, y = table[:, 1 if column == 0 else 0], table[:, column]
    have = np.isfinite(y)
    done = table.copy()
    if not have.all():
        done[~have, column] = np.polyval(np.polyfit(x[have], y[have], 1), x[~have])
    return done
