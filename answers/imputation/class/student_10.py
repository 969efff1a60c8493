import numpy as np


def mean_impute(table, discrete=()):
    grid = table.copy()
    for col in range(grid.shape[1]):
        numbers = [cell for cell in table[:, col] if np.isfinite(cell)]
        if numbers == []:
            raise ValueError("column has no numbers")
        value = sum(numbers) / len(numbers)
        if col in discrete:
            value = sorted(numbers, key=numbers.count)[-1]
        grid[np.isnan(grid[:, col]), col] = int(value)
    return grid


def iterative_impute(table, tol=1e-9, max_rounds=40, start=None):
    holes = np.isnan(table)
    first = np.where(holes, np.nanmean(table, axis=0) if start is None else start, table)
    grid, fits = first.copy(), []
    for col in range(grid.shape[1]):
        (use,), (fix,) = np.where(~holes[:, col]), np.where(holes[:, col])
        if len(fix) == 0:
            continue
        side = np.delete(grid, col, axis=1)
        if len(use) < 2 or (side[use] == side[use[0]]).all():
            raise ValueError("column cannot be fitted")
        middle = side[use].mean(axis=0)
        b = np.linalg.pinv(side[use] - middle) @ grid[use, col]
        a = grid[use, col].mean() - middle @ b
        grid[fix, col] = side[fix] @ b + a
        fits.append({"column": col, "rows": use, "intercept": a, "slopes": b, "changed": fix})
    moved = np.abs(grid - first).max()
    rounds = [{"max_change": moved, "fits": fits}]
    return {"table": grid, "missing": holes, "converged": moved < tol, "rounds": rounds}
