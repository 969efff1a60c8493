from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def mean_impute(table: Array, discrete: Sequence[int] = ()) -> Array:
    """Return a new table in which each gap (NaN) holds the mean of its column's observed cells.

    A column whose index is in `discrete` gets a most frequent observed value instead.
    Raise ValueError if a column has no observed cell.
    """
    raise NotImplementedError


def random_impute(table: Array, seed: int) -> Array:
    """Return a new table in which each gap (NaN) holds a random observed cell of its column.

    Draws are uniform over the cells and independent. The same seed gives the same table.
    Raise ValueError if a column has no observed cell.
    """
    raise NotImplementedError


def regression_impute(table: Array, column: int, discrete: bool = False) -> Array:
    """Return a new table with the gaps of `column` predicted from the other, complete columns.

    Fit least squares with an intercept on the rows where `column` is observed. With `discrete`,
    choose instead the class whose mean of the other columns is nearest (Euclidean).
    Raise ValueError if there are gaps to fill but fewer than two such rows, or if every other
    column is constant on them.
    """
    raise NotImplementedError


def iterative_impute(
    table: Array, tol: float = 1e-9, max_rounds: int = 40, start: Array | None = None
) -> dict[str, Any]:
    """Fill every gap by regressing the incomplete columns on the others, round after round.

    Start from the column means, or from the cells of `start` at the gaps. A round visits the
    incomplete columns left to right. It fits each on the current values of all other columns,
    using only rows where it was really observed, and refills its gaps at once. Stop after the
    first round whose largest absolute change is strictly below `tol`, or after `max_rounds`.
    A complete table has one round, with no fits and a change of 0.

    Raise ValueError as `regression_impute` does. Return

        {"table": filled, "missing": the original mask, "converged": bool,
         "rounds": [{"max_change": x,
                     "fits": [{"column": j, "rows": rows fitted on, "intercept": a,
                               "slopes": [b, ...], "changed": rows refilled}]}]}
    """
    raise NotImplementedError
