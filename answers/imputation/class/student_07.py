from collections import Counter

import numpy as np


def summary(values, categorical):
    values = [v for v in values if v == v]
    if not values:
        return 0.0
    return Counter(values).most_common()[0][0] if categorical else np.average(values)


def mean_impute(table, discrete=()):
    fills = [summary(table[:, j], j in discrete) for j in range(table.shape[1])]
    return np.where(table == table, table, fills)


def model_for(current, target, observed):
    others = np.delete(current, target, axis=1)
    if len(np.unique(others[observed], axis=0)) <= 1:
        raise ValueError("not enough to fit on")
    design = np.column_stack((others, np.ones(len(others))))
    coef = np.linalg.lstsq(design[observed], current[observed, target], rcond=None)[0]
    record = {
        "column": target,
        "rows": [i for i, known in enumerate(observed) if known],
        "intercept": coef[-1],
        "slopes": list(coef[:-1]),
        "changed": [i for i, known in enumerate(observed) if not known],
    }
    return design @ coef, record


def iterative_impute(table, tol=1e-9, max_rounds=40, start=None):
    observed = table == table
    current = np.where(observed, table, mean_impute(table) if start is None else start)
    trace = []
    for _ in range(1 if observed.all() else max_rounds):
        predictions, records = current.copy(), []
        for target in range(table.shape[1]):
            if not observed[:, target].all():
                predictions[:, target], record = model_for(current, target, observed[:, target])
                records.append(record)
        updated = np.where(observed, table, predictions)
        delta, current = np.max(np.abs(updated - current)), updated
        trace.append({"max_change": delta, "fits": records})
        if delta < tol:
            break
    return {"table": current, "missing": ~observed, "converged": delta < tol, "rounds": trace}
