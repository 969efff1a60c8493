"""Known mistakes: each is the model solution with one definition replaced."""

import numpy as np

from propgrade import mistake, without_ties

from .checks import mean_fills, modes
from .solution import (
    first_guess,
    incomplete_columns,
    iterative_impute,
    least_squares,
    mean_impute,
    most_frequent,
    observed_cells,
    other_columns,
    random_impute,
    refill_column,
    regression_impute,
    run_round,
    training_set,
)

IN_PLACE = "This fills the caller's table in place. Begin with `table.copy()`, and fill the copy."


def fill_columns(table, fill):
    """A copy of `table` with `fill(column, number of gaps)` in the gaps of each column."""
    filled, missing = table.copy(), np.isnan(table)
    for column in incomplete_columns(missing):
        filled[missing[:, column], column] = fill(column, missing[:, column].sum())
    return filled


def fill_discrete(table, discrete, choose):
    """Mean filling, with `choose(all cells of the column)` in the discrete columns."""
    means = mean_impute(table)
    return fill_columns(
        table,
        lambda column, _: (
            choose(table[:, column])
            if column in discrete
            else means[np.isnan(table[:, column]), column]
        ),
    )


def round_record(before, filled, fits):
    return {"max_change": float(np.abs(filled - before).max()), "fits": fits}


# mean_impute


@mistake("mean_impute", IN_PLACE)
def mean_changes_its_argument(table, discrete=()):
    table[:] = mean_impute(table, discrete)
    return table


@mistake(
    "mean_impute",
    "The gaps come back unfilled. The usual cause is `== np.nan`, which is never true: "
    "NaN equals nothing, not even itself. Use `np.isnan`.",
)
def seeks_nan_with_equals(table, discrete=()):
    return table.copy()


@mistake(
    "mean_impute",
    "The fills lose their fractions, as they do through `int` or an integer array. Keep floats.",
)
def truncates_fills(table, discrete=()):
    return np.where(np.isnan(table), np.trunc(mean_impute(table, discrete)), table)


@mistake(
    "mean_impute",
    "This divides by the number of rows, so gaps count as zeros. Divide by the observed cells.",
)
def counts_gaps_as_zeros(table, discrete=()):
    shares = [
        1 if column in discrete else np.mean(~np.isnan(cells))
        for column, cells in enumerate(table.T)
    ]
    return np.where(np.isnan(table), mean_impute(table, discrete) * shares, table)


@mistake(
    "mean_impute",
    "This fills a discrete column with its mean, which may be no class at all. "
    "Use a most frequent observed value.",
)
def mean_for_a_discrete_column(table, discrete=()):
    return mean_impute(table)


@mistake(
    "mean_impute",
    "This counts NaN as a value, so it wins where gaps are common. Count observed cells only.",
)
def mode_counts_the_gaps(table, discrete=()):
    return fill_discrete(table, discrete, most_frequent)


@without_ties(mean_fills)
def gaps_tie_with_no_mode(case):
    table, discrete = case
    return not any(
        np.isnan(cells).sum() == np.sum(cells == mode)
        for cells in table.T[list(discrete)]
        for mode in modes(cells)
    )


@mistake(
    "mean_impute",
    "This averages values that tie for most frequent, which can invent a class. Pick one of them.",
    replaces="most_frequent",
)
def averages_tied_modes(cells):
    values, counts = np.unique(cells, return_counts=True)
    return float(values[counts == counts.max()].mean())


@mistake(
    "mean_impute",
    "This fills a column that has no observed cell with 0, a made-up value. Raise ValueError.",
)
def zero_for_an_empty_column(table, discrete=()):
    return mean_impute(np.where(np.isnan(table).all(axis=0), 0.0, table), discrete)


# random_impute


@mistake("random_impute", IN_PLACE)
def random_changes_its_argument(table, seed):
    table[:] = random_impute(table, seed)
    return table


@mistake(
    "random_impute",
    "This draws from the distinct values, so rare ones come up too often. Draw from the cells.",
)
def draws_distinct_values(table, seed):
    draw = np.random.default_rng(seed).choice
    return fill_columns(
        table, lambda column, gaps: draw(np.unique(observed_cells(table, column)), gaps)
    )


@mistake(
    "random_impute",
    "This draws once for a column and puts that value in all its gaps. Draw for each gap.",
)
def one_draw_for_a_column(table, seed):
    draw = np.random.default_rng(seed).choice
    return fill_columns(table, lambda column, _: draw(observed_cells(table, column)))


@mistake(
    "random_impute",
    "Different columns get the same draws, as when the generator is seeded anew for each. "
    "Seed it once, before the loop.",
)
def reseeds_for_each_column(table, seed):
    return np.hstack([random_impute(cells[:, np.newaxis], seed) for cells in table.T])


@mistake(
    "random_impute",
    "Every seed gives the same table. Seed the generator with `seed`, not with a fixed number.",
)
def fixed_seed(table, seed):
    return random_impute(table, 0)


# regression_impute


@mistake("regression_impute", IN_PLACE)
def regression_changes_its_argument(table, column, discrete=False):
    table[:] = regression_impute(table, column, discrete)
    return table


@mistake(
    "regression_impute",
    "This fits a line through the origin. Add a column of ones for the intercept.",
    replaces="least_squares",
)
def no_intercept(predictors, targets):
    return 0.0, np.linalg.lstsq(predictors, targets, rcond=None)[0]


@mistake(
    "regression_impute",
    "This fits a line to a discrete column, which gives values between the classes. "
    "Choose the class whose mean is nearest.",
)
def line_for_a_discrete_column(table, column, discrete=False):
    return regression_impute(table, column)


# iterative_impute


@mistake("iterative_impute", IN_PLACE, replaces="first_guess")
def iterative_changes_its_argument(table, start):
    table[:] = first_guess(table, start)
    return table


@mistake(
    "iterative_impute",
    "This fits on every row, so it learns from its own guesses. "
    "Fit only on rows where the column was really observed.",
    replaces="run_round",
)
def trains_on_its_own_fills(filled, missing):
    before, fits, every_row = filled.copy(), [], list(range(len(filled)))
    for column in incomplete_columns(missing):
        gaps = np.flatnonzero(missing[:, column])
        intercept, slopes = least_squares(*training_set(filled, column, every_row))
        filled[gaps, column] = intercept + other_columns(filled[gaps], column) @ slopes
        line = {"intercept": intercept, "slopes": slopes}
        fits.append({"column": column, "rows": every_row, **line, "changed": gaps})
    return round_record(before, filled, fits)


@mistake(
    "iterative_impute",
    "This stops after one round. New fills change the next fits, so repeat until they settle.",
)
def one_pass_only(table, tol=1e-9, max_rounds=40, start=None):
    missing, filled = np.isnan(table), first_guess(table, start)
    only = run_round(filled, missing)
    converged = only["max_change"] < tol
    return {"table": filled, "missing": missing, "converged": converged, "rounds": [only]}


@mistake(
    "iterative_impute",
    "This fits every column on the table as the round found it. "
    "Refill a column at once, so that the next fit sees its new values.",
    replaces="run_round",
)
def updates_all_columns_at_once(filled, missing):
    before, fits = filled.copy(), []
    for column in incomplete_columns(missing):
        scratch = before.copy()
        fits.append(refill_column(scratch, column, missing[:, column]))
        filled[:, column] = scratch[:, column]
    return round_record(before, filled, fits)


@mistake(
    "iterative_impute",
    "This visits the columns right to left. A round goes left to right.",
    replaces="run_round",
)
def reverse_order(filled, missing):
    before = filled.copy()
    fits = [
        refill_column(filled, column, missing[:, column])
        for column in reversed(incomplete_columns(missing))
    ]
    return round_record(before, filled, fits)


@mistake(
    "iterative_impute",
    "This starts the gaps at 0. Without `start`, they begin at the column means.",
    replaces="first_guess",
)
def starts_from_zero(table, start):
    return first_guess(table, np.zeros_like(table) if start is None else start)


@mistake(
    "iterative_impute",
    "This reports convergence when it only ran out of rounds. "
    "`converged` is true only if the last change is below `tol`.",
)
def converged_at_the_cap(table, tol=1e-9, max_rounds=40, start=None):
    return iterative_impute(table, tol, max_rounds, start) | {"converged": True}
