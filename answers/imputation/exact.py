"""Filling by the mean and by regression in exact arithmetic, sharing no code with the model.

A table is a list of rows with None for a gap. Cells may be fractions, symbols or long decimals.
"""

from decimal import localcontext

from propgrade.authoring import lazy_sympy as sp
from propgrade.authoring.terms import DIGITS, decimal_of


def mean(values):
    return sum(values) / len(values)


def centred(values):
    middle = mean(values)
    return [value - middle for value in values]


def dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))


def least_squares(predictors, target):
    """The intercept and slopes, from the normal equations of the centred columns."""
    columns = [centred(column) for column in predictors]
    spreads = [[dot(first, second) for second in columns] for first in columns]
    covariances = [dot(column, target) for column in columns]
    if len(columns) == 1:
        slopes = [covariances[0] / spreads[0][0]]
    else:
        slopes = list(sp.Matrix(spreads).solve(sp.Matrix(covariances)))
    return mean(target) - dot(slopes, map(mean, predictors)), slopes


def gaps_of(table):
    """The rows that have a gap, for each incomplete column."""
    rows = [[i for i, x in enumerate(column) if x is None] for column in zip(*table, strict=True)]
    return {column: gaps for column, gaps in enumerate(rows) if gaps}


def with_means(table):
    columns = zip(*table, strict=True)
    means = [mean([sp.Rational(x) for x in column if x is not None]) for column in columns]
    return [[means[j] if x is None else sp.Rational(x) for j, x in enumerate(row)] for row in table]


def refill(filled, column, gaps, rows=None):
    """A table with the gaps of one column refilled, and the fit, by default on all other rows."""
    rows = rows or [i for i in range(len(filled)) if i not in gaps]
    others = [row[:column] + row[column + 1 :] for row in filled]
    predictors = list(zip(*(others[i] for i in rows), strict=True))
    intercept, slopes = least_squares(predictors, [filled[i][column] for i in rows])
    refilled = [list(row) for row in filled]
    for i in gaps:
        refilled[i][column] = intercept + dot(slopes, others[i])
    fit = {"column": column, "rows": rows, "intercept": intercept, "slopes": slopes}
    return refilled, {**fit, "changed": gaps}


def one_round(filled, gaps):
    """The table after a round, and the round's fits."""
    fits = []
    for column, rows in gaps.items():
        filled, fit = refill(filled, column, rows)
        fits.append(fit)
    return filled, fits


def rounds(table, number=lambda cell: cell):
    """Yield the table after each round, with the round's record, without end.

    Fractions grow fourfold in length each round, so `number` can turn them into long decimals.
    """
    gaps = gaps_of(table)
    before = [[number(cell) for cell in row] for row in with_means(table)]
    while True:
        after, fits = one_round(before, gaps)
        changes = [abs(after[i][j] - before[i][j]) for j in gaps for i in gaps[j]]
        yield after, {"max_change": max(changes, default=0), "fits": fits}
        before = after


def until_settled(table, tol=1e-9, max_rounds=40):
    """The rounds up to the first that changes no cell by `tol`, to 40 significant digits."""
    done = []
    with localcontext(DIGITS):
        for filled, record in rounds(table, decimal_of):
            done.append((filled, record))
            if record["max_change"] < tol or len(done) == max_rounds:
                return done
