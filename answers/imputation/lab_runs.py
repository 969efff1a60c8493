"""What the model solution makes of a table: fit by fit, and by each method."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import msgspec
import numpy as np

from .solution import (
    Array,
    first_guess,
    iterative_impute,
    mean_impute,
    random_impute,
    refill_column,
    regression_impute,
)

TOLERANCE: float = signature(iterative_impute).parameters["tol"].default
TRACE_FORMAT = 1


@dataclass(frozen=True)
class Step:
    """One fit. Step 0 has none: it only puts the means in."""

    round: int
    fit: dict[str, Any] | None
    before: Array
    after: Array


@dataclass(frozen=True)
class Run:
    table: Array
    trace: dict[str, Any]
    steps: list[Step]

    @property
    def trace_file(self) -> bytes:
        arrays = {name: self.trace[name].tolist() for name in ("table", "missing")}
        whole = {"format": TRACE_FORMAT, "given": self.table.tolist(), **self.trace, **arrays}
        return msgspec.json.format(msgspec.json.encode(whole))  # which writes NaN as null


def run_on(table: Array) -> Run:
    """The trace holds no table but the last, so the model makes its fits again for the others."""
    trace = iterative_impute(table)
    start = first_guess(table, None)
    steps = [Step(0, None, start, start)]
    for number, record in enumerate(trace["rounds"], 1):
        for fit in record["fits"]:
            filled = steps[-1].after.copy()
            refill_column(filled, fit["column"], trace["missing"][:, fit["column"]])
            steps.append(Step(number, fit, steps[-1].after, filled))
    return Run(table, trace, steps)


def by_regression(table: Array) -> Array:
    """Each column from the rows where the other was observed. A row of two gaps stays empty."""
    mean_impute(table)  # for its refusal of an empty column, which would leave no rows here
    filled = table.copy()
    for column in (0, 1):
        rows = ~np.isnan(table[:, 1 - column])
        filled[rows, column] = regression_impute(table[rows], column)[:, column]
    return filled


def by_each_method(table: Array, seed: int) -> dict[str, Array | str]:
    """The filled table, or the model's reason for refusing."""
    methods: dict[str, Callable[[], Array]] = {
        "Mean": lambda: mean_impute(table),
        "Random": lambda: random_impute(table, seed),
        "Regression": lambda: by_regression(table),
        "Iterative": lambda: iterative_impute(table)["table"],
    }
    results: dict[str, Array | str] = {}
    for name, method in methods.items():
        try:
            results[name] = method()
        except ValueError as error:
            results[name] = str(error)
    return results
