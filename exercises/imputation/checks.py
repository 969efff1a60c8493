"""The public laws of the exercise, and the observers by which mistakes are named.

Each part opens with an easy check that only real work passes. The others come after it, so a law
that holds trivially pays nothing by itself and one slip does not cost the whole part.
"""

from collections import Counter

import numpy as np
from hypothesis import strategies as st

from propgrade import check, close, observe, raises, watch
from propgrade.strategies import numbers, tables, with_gaps

from . import inputs
from .chance import above_gaps, many_seeds, plausible
from .inputs import fit_tables, gappy_tables, seeds
from .outputs import (
    as_filled,
    as_intact,
    as_record,
    as_table,
    assert_fills,
    assert_new,
    assert_same_rounds,
    assert_stops_in_time,
    converged_of,
    fits_of,
    rounds_of,
    table_of,
)

nan = np.nan
TWO_TARGETS = np.array([[1, 3], [2, 5], [4, nan]])
# Each change is over half the last, so one of them comes close to `tol` on either side.
SLOW_TO_SETTLE = np.array([[5, 7], [8, 9], [6, 6], [nan, 2], [1, nan]])
ONE_ROW = np.array([[1.0, 2.0]])
CONSTANT = np.full((3, 2), 0.1)
two_values = st.lists(numbers(), min_size=2, max_size=2, unique=True)
interlocked_tables = fit_tables(incomplete=(2, 4))


def modes(cells):
    counts = Counter(cells[~np.isnan(cells)].tolist())
    return [value for value in counts if counts[value] == max(counts.values())]


# mean_impute


@check(part="mean_impute", points=0.5, case=inputs.symmetric_columns(), cases=20)
def fills_near_the_centre(student, case):
    """A gap among cells that are symmetric about a number is filled to within 1 of it."""
    table, centre = case
    filled = as_table(student.mean_impute(table), table)
    assert filled == close(np.nan_to_num(table, nan=centre), within=1)


@check(
    part="mean_impute",
    points=1.25,
    after=fills_near_the_centre,
    table=gappy_tables(),
    examples=[
        {"table": np.array([[0, 1 / 3], [-1, nan], [-999, 1e6 / 7], [nan, 1e-12]])},
        {"table": inputs.WIDE},
    ],
    cases=60,
)
def fills_with_the_mean(student, model, table):
    """Each gap gets the mean of its column's observed cells, so the column keeps its mean."""
    assert_fills(student.mean_impute(table), table, model.mean_impute(table))


@check(
    part="mean_impute",
    points=1.25,
    after=fills_near_the_centre,
    case=inputs.with_discrete(gappy_tables()),
    examples=[
        {"case": (np.array([[1], [4], [nan]]), [0])},
        {"case": (np.array([[-2.5], [7], [-2.5], [nan], [nan], [nan]]), (0,))},
        {"case": (np.array([[1, 1], [1, 1], [4, 4], [nan, nan]]), [])},
        {"case": (inputs.WIDE, [8])},
    ],
    cases=60,
)
def fills_discrete_with_a_mode(student, model, case):
    """A column listed in `discrete` gets a most frequent observed value; the rest get the mean."""
    table, discrete = case
    result, means = student.mean_impute(table, discrete=discrete), model.mean_impute(table)
    filled = as_filled(result, table)
    for column in discrete:
        allowed = modes(table[:, column])
        for fill in set(filled[np.isnan(table[:, column]), column].tolist()):
            assert fill in allowed, f"Column {column} is discrete: it needs a most frequent value."
    listed = np.isin(np.arange(table.shape[1]), discrete)
    assert_fills(filled, table, np.where(listed, filled, means))


@check(
    part="mean_impute",
    points=0.5,
    after=fills_near_the_centre,
    case=inputs.with_discrete(gappy_tables() | inputs.complete_tables),
    examples=[{"case": (ONE_ROW, [0])}],
    cases=20,
)
def mean_returns_a_new_table(student, case):
    """The arguments are left alone, and a complete table comes back as a copy."""
    table, discrete = case
    for call in watch(student.mean_impute, table), watch(student.mean_impute, table, discrete):
        assert_new(call)
        as_intact(call.value, table)


@check(
    part="mean_impute",
    points=0.5,
    after=fills_near_the_centre,
    case=inputs.with_empty_column(),
    discrete=st.booleans(),
    cases=20,
)
def mean_refuses_an_empty_column(student, case, discrete):
    """A column with no observed cell makes your code raise ValueError, discrete or not."""
    table, column = case
    with raises(ValueError, deliberate=True):
        student.mean_impute(table, [column] if discrete else [])


@observe(
    part="mean_impute",
    case=inputs.with_discrete(with_gaps(tables(rows=(3, 9), columns=(2, 3)))).map(
        inputs.with_whole_classes
    ),
    examples=[
        {"case": (np.array([[1, 1], [4, 2], [nan, 6], [7, nan], [1, 2], [4, 0]]), [0])},
        {"case": (np.array([[2, -1], [nan, -4], [nan, nan]]), [0])},
    ],
)
def mean_fills(student, case):
    table, discrete = case
    call = watch(student.mean_impute, table, discrete)
    columns = as_table(call.value, table).T.tolist()
    for column in discrete:
        allowed = modes(table[:, column])
        columns[column] = ["a mode" if cell in allowed else cell for cell in columns[column]]
    return columns, call.changed


@observe(part="mean_impute", examples=[{"table": np.array([[1, nan], [2, nan]])}])
def invents_zeros(student, table):
    # Only zeros count, so that a missing error does not keep another mistake from being named.
    try:
        return student.mean_impute(table) == close(np.nan_to_num(table))
    except Exception:
        return False


# random_impute


@check(part="random_impute", points=0.5, cells=two_values, seed=seeds, cases=6)
def every_value_turns_up(student, cells, seed):
    """Over many seeds, the fills are the observed values of the column: all, and no others."""
    table = above_gaps(cells, gaps=8)
    results = [student.random_impute(table, each) for each in many_seeds(seed, 40)]
    fills = {fill for result in results for fill in as_table(result, table)[2:, 0].tolist()}
    assert fills == set(cells), "These are the values that filled the gaps, over 40 seeds."


@check(
    part="random_impute",
    points=0.5,
    after=every_value_turns_up,
    cells=two_values,
    seed=seeds,
    bit=st.integers(0, 31),
    examples=[
        {"cells": [1, 2], "seed": 0, "bit": 0},
        {"cells": [1, 2], "seed": 2**32 - 1, "bit": 31},
    ],
    cases=10,
)
def the_seed_decides(student, cells, seed, bit):
    """The same seed gives the same table, and another seed draws afresh."""
    table = above_gaps(cells, gaps=48)
    results = [student.random_impute(table, seed=each) for each in (seed, seed ^ 1 << bit, seed)]
    first, other, again = (as_table(result, table).ravel().tolist() for result in results)
    assert again == first, "Two calls with the same seed gave different tables."
    assert other != first, "Two different seeds gave the same 48 fills."


@check(
    part="random_impute",
    points=0.75,
    after=every_value_turns_up,
    cells=st.lists(st.integers(-2, 2) | numbers(), min_size=2, max_size=12),
    seed=seeds,
    examples=[
        {"cells": [1, 1, 1, 5], "seed": 1},
        {"cells": [cell / 3 for cell in range(40)], "seed": 2},
    ],
    cases=12,
)
def draws_cells_uniformly(student, cells, seed):
    """Every observed cell is equally likely, so a value seen twice is drawn twice as often."""
    draws, shares = 100 * len(cells) + 200, Counter(cells)
    table = above_gaps(cells, gaps=draws)
    fills = as_filled(student.random_impute(table, seed), table)[len(cells) :, 0]
    for value, times in shares.items():
        count = int(np.count_nonzero(fills == value))
        assert plausible(count, draws, times / len(cells)), (
            f"{value} is in {times} of {len(cells)} observed cells, but {count} of {draws} fills."
        )


@check(
    part="random_impute",
    points=0.5,
    after=every_value_turns_up,
    table=gappy_tables() | inputs.complete_tables,
    seed=seeds,
    examples=[{"table": ONE_ROW, "seed": 0}, {"table": inputs.WIDE, "seed": 0}],
    cases=50,
)
def random_returns_a_new_table(student, table, seed):
    """The result is a new table, with each gap filled from the observed cells of its own column."""
    call = watch(student.random_impute, table, seed)
    assert_new(call)
    filled = as_filled(call.value, table)
    for column, (after, before) in enumerate(zip(filled.T.tolist(), table.T.tolist(), strict=True)):
        assert set(after) <= set(before), f"A fill of column {column} was never observed in it."


@check(
    part="random_impute",
    points=0.25,
    after=every_value_turns_up,
    case=inputs.with_empty_column(),
    seed=seeds,
    cases=12,
)
def random_refuses_an_empty_column(student, case, seed):
    """A column with no observed cell makes your code raise ValueError."""
    with raises(ValueError, deliberate=True):
        student.random_impute(case[0], seed)


@observe(part="random_impute", cells=two_values, seed=seeds, cases=3)
def habits_of_drawing(student, cells, seed):
    table = above_gaps([cells[0]] * 7 + [cells[1]], gaps=600, columns=2)
    pair = above_gaps(cells, gaps=8)
    call, again = watch(student.random_impute, table, seed), student.random_impute(table, seed)
    others = [student.random_impute(pair, each) for each in many_seeds(seed, 40)]
    fills = as_filled(call.value, table)[8:]
    rare = np.count_nonzero(fills == cells[1], axis=0).tolist()
    one_value = bool((fills == fills[0]).all())
    repeats = bool((as_table(again, table)[8:] == fills).all())
    return {
        "changes its argument": call.changed,
        "fills are observed": bool(np.isin(fills, cells).all()),
        "varies": len({as_table(other, pair).tobytes() for other in others}) > 1,
        "one value a column": one_value,
        "repeats": repeats,
        "by cell": all(plausible(count, 600, 1 / 8) for count in rare),
        "by value": all(plausible(count, 600, 1 / 2) for count in rare),
        "columns alike": not one_value and bool((fills[:, 0] == fills[:, 1]).all()),
    }


# regression_impute


@check(part="regression_impute", points=0.5, case=inputs.proportional_columns(), cases=12)
def follows_a_proportion(student, case):
    """When one column is a multiple of the other, its gap is filled in proportion."""
    table, column, truth = case
    assert as_table(student.regression_impute(table, column), table) == close(truth, within=0.01)


@check(
    part="regression_impute",
    points=0.5,
    after=follows_a_proportion,
    case=inputs.linear_columns() | inputs.uncorrelated_columns(),
    cases=30,
)
def finds_a_line_or_the_mean(student, case):
    """A column that is linear in the others is recovered. An uncorrelated one gets its mean."""
    table, column, truth = case
    assert_fills(student.regression_impute(table, column), table, truth)


@check(
    part="regression_impute",
    points=1.25,
    after=follows_a_proportion,
    case=inputs.regression_cases(),
    examples=[
        {"case": (TWO_TARGETS, 1)},
        {"case": (np.array([[1, 4], [2, 4], [3, nan]]), 1)},
        {"case": (np.delete(inputs.WIDE, 1, axis=0), 8)},
    ],
    cases=50,
)
def fills_by_least_squares(student, model, case):
    """Gaps are predicted by least squares with an intercept, fitted on the observed rows."""
    table, column = case
    result = student.regression_impute(table, column=column, discrete=False)
    assert_fills(result, table, model.regression_impute(table, column))


@check(
    part="regression_impute",
    points=0.5,
    after=follows_a_proportion,
    case=inputs.class_cases(apart=True),
    cases=24,
)
def recognises_distant_classes(student, case):
    """With `discrete`, a row that lies in the cluster of one class is given that class."""
    table, column, truth = case
    result = student.regression_impute(table, column, discrete=True)
    assert as_filled(result, table).tolist() == truth.tolist(), "A gap has the wrong class."


@check(
    part="regression_impute",
    points=0.5,
    after=follows_a_proportion,
    case=inputs.regression_cases() | inputs.complete_cases(),
    discrete=st.booleans(),
    examples=[
        {"case": (table, 1), "discrete": discrete}
        for table in (ONE_ROW, CONSTANT, TWO_TARGETS)
        for discrete in (False, True)
    ],
    cases=16,
)
def regression_returns_a_new_table(student, case, discrete):
    """The argument is left alone. A complete table comes back as a copy, with nothing fitted."""
    table, column = case
    call = watch(student.regression_impute, table, column, discrete)
    assert_new(call)
    as_intact(call.value, table)


@check(
    part="regression_impute",
    points=0.5,
    after=follows_a_proportion,
    case=inputs.unfit_cases(),
    discrete=st.booleans(),
    examples=[
        {"case": (np.array(rows), 1), "discrete": discrete}
        for rows in ([[1, nan], [2, nan]], [[1, 5], [2, nan]], [[1, 5, 7], [1, 6, 7], [2, nan, 8]])
        for discrete in (False, True)
    ],
    cases=30,
)
def regression_refuses_a_hopeless_fit(student, case, discrete):
    """Your code raises ValueError when the column has under two observed cells, or when all other
    columns are constant on those rows, discrete or not."""
    table, column = case
    with raises(ValueError, deliberate=True):
        student.regression_impute(table, column, discrete)


@observe(part="regression_impute", table=fit_tables(incomplete=(1, 1)), cases=12)
def regression_fills(student, table):
    call = watch(student.regression_impute, *inputs.with_its_column(table))
    return as_table(call.value, table), call.changed


@observe(part="regression_impute", table=fit_tables(incomplete=(1, 1)), cases=12)
def class_fills(student, table):
    table, column = inputs.with_its_column(table)
    table = np.where(np.arange(table.shape[1]) == column, np.sign(table), table)
    return as_table(student.regression_impute(table, column, True), table)


# iterative_impute


@check(part="iterative_impute", points=0.5, case=inputs.proportional_columns(), cases=12)
def settles_on_a_proportion(student, case):
    """When one column is a multiple of the other, its one gap ends up filled in proportion."""
    table, _, truth = case
    assert as_table(table_of(student.iterative_impute(table)), table) == close(truth, within=0.01)


@check(
    part="iterative_impute",
    points=1.25,
    after=settles_on_a_proportion,
    table=fit_tables() | interlocked_tables | inputs.wide_tables((2, 4)),
    examples=[{"table": TWO_TARGETS}, {"table": inputs.WIDE}],
    cases=50,
)
def first_round_matches(student, model, table):
    """The first round starts from the column means and visits the incomplete columns left to
    right, fitting each on its observed rows and refilling it at once."""
    result = student.iterative_impute(table, max_rounds=1)
    assert_same_rounds(result, model.iterative_impute(table, max_rounds=1), table)


@check(
    part="iterative_impute",
    points=0.75,
    after=settles_on_a_proportion,
    table=fit_tables() | inputs.complete_tables,
    max_rounds=st.integers(1, 6),
    examples=[{"table": ONE_ROW, "max_rounds": 3}, {"table": CONSTANT, "max_rounds": 1}],
    cases=30,
)
def keeps_to_the_original_mask(student, table, max_rounds):
    """In every round, each incomplete column is fitted where it was really observed and refilled
    where it was not. Observed cells never change, and `missing` is the original mask."""
    result, missing = student.iterative_impute(table, max_rounds=max_rounds), np.isnan(table)
    as_filled(table_of(result), table)
    assert as_record(result, "The result", "missing")["missing"] == close(missing, within=0)
    due = [
        (column, np.flatnonzero(~gaps).tolist(), np.flatnonzero(gaps).tolist())
        for column, gaps in enumerate(missing.T)
        if gaps.any()
    ]
    for entry in rounds_of(result):
        fits = sorted((fit["column"], fit["rows"], fit["changed"]) for fit in fits_of(entry))
        assert fits == due, "Each fit is shown as its (column, rows, changed)."


@check(
    part="iterative_impute",
    points=1,
    after=settles_on_a_proportion,
    table=fit_tables(columns=(2, 3)),
    options=inputs.stopping_options,
    examples=[
        # The second round of a table with one incomplete column changes nothing at all.
        {"table": TWO_TARGETS, "options": {"max_rounds": 1}},
        {"table": TWO_TARGETS, "options": {"max_rounds": 2}},
        {"table": TWO_TARGETS, "options": {"tol": 0, "max_rounds": 3}},
        {"table": TWO_TARGETS, "options": {"tol": 0}},
        {"table": TWO_TARGETS, "options": {"tol": 0, "max_rounds": 120}},
        {"table": SLOW_TO_SETTLE, "options": {"max_rounds": 120}},
    ],
    cases=40,
)
def stops_by_the_rule(student, table, options):
    """It stops after the first round whose change is strictly below `tol`, or at `max_rounds`.
    `converged` is true exactly when the last change is below `tol`."""
    assert_stops_in_time(student.iterative_impute(table, **options), **options)


@check(
    part="iterative_impute",
    points=0.75,
    after=settles_on_a_proportion,
    case=inputs.with_start(interlocked_tables | fit_tables()),
    max_rounds=st.integers(1, 2),
    cases=24,
)
def begins_at_start(student, model, case, max_rounds):
    """With `start`, the gaps begin at its cells. Its other cells play no part."""
    table, start = case
    result = student.iterative_impute(table, 1e-9, max_rounds, start)
    assert_same_rounds(result, model.iterative_impute(table, 1e-9, max_rounds, start), table)


@check(
    part="iterative_impute",
    points=0.5,
    after=settles_on_a_proportion,
    case=inputs.with_start(fit_tables() | inputs.complete_tables),
    examples=[{"case": (table, np.ones_like(table))} for table in (ONE_ROW, CONSTANT, TWO_TARGETS)],
    cases=16,
)
def iterative_returns_a_new_table(student, case):
    """`table` and `start` are left alone. A complete table comes back as a copy, after one round
    with no fits and a change of 0."""
    table, start = case
    plain = watch(student.iterative_impute, table, max_rounds=2)
    started = watch(student.iterative_impute, table, max_rounds=2, start=start)
    for call in plain, started:
        assert_new(call)
        as_intact(table_of(call.value), table)
        if not np.isnan(table).any():
            rounds = [(fits_of(entry), entry["max_change"]) for entry in rounds_of(call.value)]
            assert rounds == [([], 0)], "Each round is shown as its (fits, max_change)."
            assert converged_of(call.value), "A change of 0 is below tol, so it has converged."


@check(
    part="iterative_impute",
    points=0.5,
    after=settles_on_a_proportion,
    table=inputs.unfit_cases().map(lambda case: case[0]),
    started=st.booleans(),
    examples=[
        {"table": np.array(rows), "started": started}
        # Here it is the second incomplete column that cannot be fitted.
        for rows in (
            [[1, 2], [1, 5], [nan, nan], [3, nan]],
            [[1, 2], [2, nan], [nan, nan], [4, nan]],
            [[1, nan], [2, nan], [nan, nan], [4, nan]],
        )
        for started in (False, True)
    ],
    cases=30,
)
def iterative_refuses_a_hopeless_fit(student, table, started):
    """Your code raises ValueError when an incomplete column has under two observed cells, or when
    all other columns are constant on those rows, with or without `start`."""
    start = np.arange(table.size, dtype=float).reshape(table.shape) if started else None
    with raises(ValueError, deliberate=True):
        student.iterative_impute(table, start=start)


@observe(part="iterative_impute", table=interlocked_tables, cases=16)
def three_rounds(student, table):
    call = watch(student.iterative_impute, table, max_rounds=3)
    count = len(rounds_of(call.value))
    # Programs that quit early differ in what they claim, so the claim counts only at the cap.
    claim = converged_of(call.value) if count == 3 else None
    return as_table(table_of(call.value), table), count, claim, call.changed
