"""The tables that the checks draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from propgrade.strategies import Table, labels, numbers, tables, with_gaps

Sizes = tuple[int, int]
Case = tuple[Table, int]
"""A table, and the one column of it that may have gaps."""

seeds = st.integers(0, 2**32 - 1)

# Thirds have no short form in binary or decimal, so any rounding of a cell shows.
_SCALES = st.sampled_from([1, 1, 1 / 4, 1 / 3, 1 / 16, 4])
_AWKWARD = st.sampled_from([0.0, -1.0, -999.0, 0.1, 1e-12]) | st.integers(-(10**7), 10**7).map(
    lambda sevenths: sevenths / 7
)

# Gaps in columns 1 and 8, which a Python set would visit in the wrong order.
WIDE = np.arange(1.0, 127).reshape(14, 9) ** 3 % 131 // 10
WIDE[[0, 1], [8, 1]] = np.nan

complete_tables = tables(rows=(1, 6), columns=(2, 4))


@st.composite
def gappy_tables(draw: st.DrawFn) -> Table:
    """Any table with a gap and no empty column: small, awkward in its values, or large."""
    kind = draw(st.sampled_from(["small", "small", "awkward", "large"]))
    if kind != "large":
        cells = _AWKWARD if kind == "awkward" else None
        return draw(with_gaps(tables(rows=(2, 10), cells=cells)))
    rng = np.random.default_rng(draw(seeds))
    shape = draw(st.integers(3, 60)), draw(st.integers(1, 14))
    table = rng.integers(-3, 6, shape) * draw(_SCALES) * 1.0
    missing = rng.random(shape) < rng.random(shape[1])
    for column in missing.T:
        column[rng.choice(len(column), 2, replace=False)] = True, False
    return np.where(missing, np.nan, table)


@st.composite
def symmetric_columns(draw: st.DrawFn) -> tuple[Table, int]:
    """One column with a gap, and the whole number about which its cells are symmetric."""
    centre = draw(st.integers(-9, 9))
    steps = draw(st.lists(st.integers(2, 30), min_size=5, max_size=5))
    cells = [np.nan] + [centre + sign * step for step in steps for sign in (-1, 1)]
    return np.array(draw(st.permutations(cells))).reshape(-1, 1), centre


@st.composite
def with_discrete(draw: st.DrawFn, source: st.SearchStrategy[Table]) -> tuple[Table, Sequence[int]]:
    """A table, and some of its columns in any order."""
    table = draw(source)
    columns = draw(st.lists(st.integers(0, table.shape[1] - 1), min_size=1, unique=True))
    return table, draw(st.sampled_from([list, tuple]))(columns)


def with_whole_classes(case: tuple[Table, Sequence[int]]) -> tuple[Table, Sequence[int]]:
    table, discrete = case
    return np.where(np.isin(range(table.shape[1]), discrete), np.floor(table), table), discrete


@st.composite
def with_empty_column(draw: st.DrawFn) -> Case:
    """A table with a column that is all gaps."""
    table = draw(with_gaps(tables(rows=(1, 5)), gaps=0))
    column = draw(st.integers(0, table.shape[1] - 1))
    table[:, column] = np.nan
    return table, column


@st.composite
def fit_tables(
    draw: st.DrawFn,
    *,
    columns: Sizes = (2, 5),
    incomplete: Sizes = (1, 5),
    spare_rows: Sizes = (1, 6),
) -> Table:
    """A table whose complete rows alone make every fit well conditioned, whatever the fills.

    Only there do all right solvers agree. Cells come from a seed, because Hypothesis repeats
    values so often that most of its own tables are short of full rank.
    """
    width = draw(st.integers(*columns))
    count = draw(st.integers(incomplete[0], min(incomplete[1], width)))
    whole, broken = width + draw(st.integers(*spare_rows)), draw(st.integers(1, 6))
    scales = np.array(draw(st.lists(_SCALES, min_size=width, max_size=width)), dtype=float)
    rng = np.random.default_rng(draw(seeds))
    targets = rng.choice(width, count, replace=False)
    missing = np.zeros((whole + broken, width), dtype=bool)
    for target in targets:
        missing[whole + rng.choice(broken, rng.integers(broken) + 1, replace=False), target] = True
    for _ in range(20):
        table = (
            rng.integers(-6, 7, missing.shape) + rng.integers(-3, 4, (len(missing), 1))
        ) * scales
        if all(condition(table[:whole], target) < 150 for target in targets):
            return rng.permutation(np.where(missing, np.nan, table))
    assume(False)


def condition(rows: Table, target: int) -> float:
    """How much a fit of `target` on these rows can magnify rounding errors."""
    return float(np.linalg.cond(np.where(np.arange(rows.shape[1]) == target, 1.0, rows)))


def wide_tables(incomplete: Sizes) -> st.SearchStrategy[Table]:
    return fit_tables(columns=(9, 13), incomplete=incomplete, spare_rows=(6, 30))


def with_its_column(table: Table) -> Case:
    return table, int(np.isnan(table).any(axis=0).argmax())


def regression_cases() -> st.SearchStrategy[Case]:
    return st.one_of(fit_tables(incomplete=(1, 1)), wide_tables((1, 1))).map(with_its_column)


@st.composite
def complete_cases(draw: st.DrawFn) -> Case:
    table = draw(complete_tables)
    return table, draw(st.integers(0, table.shape[1] - 1))


@st.composite
def proportional_columns(draw: st.DrawFn) -> tuple[Table, int, Table]:
    """Two columns in proportion with one cell hidden, its column, and the whole table."""
    first = np.array(draw(st.permutations(range(1, 9))), dtype=float) + draw(st.integers(0, 9))
    truth = np.outer(first, [1, draw(st.integers(2, 9))])
    table, column = truth.copy(), draw(st.integers(0, 1))
    table[draw(st.integers(0, 7)), column] = np.nan
    return table, column, truth


@st.composite
def linear_columns(draw: st.DrawFn) -> tuple[Table, int, Table]:
    """A table whose one incomplete column is linear in the others, that column, and the truth."""
    table, column = draw(regression_cases())
    gaps, truth = np.isnan(table), np.nan_to_num(table)
    weights = draw(st.lists(numbers(3), min_size=table.shape[1], max_size=table.shape[1]))
    truth[:, column] = 0
    truth[:, column] = truth @ weights + draw(numbers())
    return np.where(gaps, np.nan, truth), column, truth


@st.composite
def uncorrelated_columns(draw: st.DrawFn) -> tuple[Table, int, Table]:
    """A table whose one incomplete column is uncorrelated with the others, that column, and the
    table with its mean at the gaps."""
    table, column = with_its_column(draw(fit_tables(columns=(2, 3), incomplete=(1, 1))))
    centre = draw(numbers())
    # Each row comes twice, with targets that mirror each other about the centre.
    mirrored = table[~np.isnan(table[:, column])]
    mirrored[:, column] = 2 * centre - mirrored[:, column]
    table = np.vstack([table, mirrored])
    return table, column, np.nan_to_num(table, nan=centre)


@st.composite
def class_cases(draw: st.DrawFn, *, apart: bool = False) -> tuple[Table, int, Table]:
    """A table with gaps in a column of classes, that column, and the whole table.

    With `apart`, each class is a tight cluster far from the others.
    """
    known = draw(labels(classes=(1, 4), size=(2, 10))) * draw(st.sampled_from([1, 1, 0.5]))
    hidden = draw(st.lists(st.sampled_from(known.tolist()), min_size=1, max_size=6))
    classes = np.append(known, hidden)
    rng = np.random.default_rng(draw(seeds))
    width = draw(st.integers(1, 3) | st.integers(1, 10))
    others = rng.integers(0, rng.choice([1, 3, 3, 9, 9, 30], width), (len(classes), width)) * 1.0
    if apart:
        places = rng.permutation(4)[np.unique(classes, return_inverse=True)[1]]
        others += 200 * places[:, np.newaxis]
    # Keeps the predictors from being all constant on the observed rows.
    others[0, 0] += (others[0] == others[1]).all()
    column = draw(st.integers(0, width))
    truth = np.insert(others * draw(_SCALES), column, classes, axis=1)
    table = truth.copy()
    table[len(known) :, column] = np.nan
    order = rng.permutation(len(table))
    return table[order], column, truth[order]


@st.composite
def unfit_cases(draw: st.DrawFn) -> Case:
    """A column with under two observed cells, or with constant predictors where it has them.

    The predictors are whole numbers without gaps, so that rounding has no say.
    """
    observed, gaps = draw(st.integers(0, 4)), draw(st.integers(1, 3))
    table = draw(tables(rows=observed + gaps, columns=(2, 4), cells=st.integers(-9, 9)))
    column = draw(st.integers(0, table.shape[1] - 1))
    targets = table[:observed, column].copy()
    table[:observed] = table[0]
    table[:, column] = np.append(targets, [np.nan] * gaps)
    return table[draw(st.permutations(range(len(table))))], column


@st.composite
def with_start(draw: st.DrawFn, source: st.SearchStrategy[Table]) -> tuple[Table, Table]:
    """A table, and a start that differs from it in observed cells too."""
    table = draw(source)
    cells = np.random.default_rng(draw(seeds)).integers(-12, 13, table.shape)
    return table, cells * draw(st.sampled_from([1 / 4, 1 / 4, 1 / 3, 0.0])) + 0.0


# No change of these tables lands exactly on such a `tol`, where right solvers could part ways.
stopping_options: st.SearchStrategy[dict[str, Any]] = st.fixed_dictionaries(
    {},
    optional={
        "tol": st.sampled_from([0.0123457, 1.2345679e-5, 1.2345679, 1234.5679]),
        "max_rounds": st.integers(1, 8),
    },
)
