"""Following a trace fit by fit, and drawing tables by what their traces hold."""

from collections.abc import Iterator

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from propgrade.strategies import Table

from .inputs import condition, seeds
from .outputs import Record
from .solution import first_guess, iterative_impute, other_columns


def apply_fit(filled: Table, gaps: np.ndarray, fit: Record) -> None:
    column = int(fit["column"])
    filled[gaps, column] = fit["intercept"] + other_columns(filled[gaps], column) @ fit["slopes"]


def conditions(table: Table, start: Table | None = None) -> Iterator[float]:
    """The condition number of every fit that the model makes."""
    filled = first_guess(table, start)
    for entry in iterative_impute(table, start=start)["rounds"]:
        for fit in entry["fits"]:
            yield condition(filled[fit["rows"]], fit["column"])
            apply_fit(filled, np.isnan(table[:, fit["column"]]), fit)


@st.composite
def scattered_tables(draw: st.DrawFn) -> Table:
    """A table with a gap in every row, which often takes more rounds than are allowed."""
    width = draw(st.integers(3, 5))
    height = 2 * width + draw(st.integers(2, 8))
    rng = np.random.default_rng(draw(seeds))
    table = rng.integers(-36, 37, (height, width)) / 4
    table[rng.permutation(height), np.arange(height) % width] = np.nan
    assume(max(conditions(table)) < 300)
    return table
