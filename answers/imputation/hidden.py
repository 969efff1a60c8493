"""The laws that would give the solution away, or that are best kept from practice."""

from collections import Counter
from itertools import product

import numpy as np

from propgrade import check, close

from . import inputs
from .chance import above_gaps, many_seeds, plausible
from .checks import (
    TWO_TARGETS,
    every_value_turns_up,
    follows_a_proportion,
    interlocked_tables,
    settles_on_a_proportion,
    two_values,
)
from .outputs import (
    WITHIN,
    as_filled,
    as_table,
    assert_fills,
    assert_same_rounds,
    fits_of,
    rounds_of,
    table_of,
)
from .replay import apply_fit, scattered_tables
from .solution import class_distances, other_columns, training_set

nan = np.nan


@check(
    part="random_impute",
    points=0.5,
    after=every_value_turns_up,
    cells=two_values,
    seed=inputs.seeds,
    cases=2,
)
def draws_independently(student, cells, seed):
    """Each gap is drawn on its own, whatever the other gaps of its row or column received."""
    small, tall = above_gaps(cells, gaps=2), above_gaps(cells, gaps=2000, columns=2)
    results = [student.random_impute(small, each) for each in many_seeds(seed, 120)]
    fills = as_table(student.random_impute(tall, seed), tall)[2:]
    groups = {
        "The two gaps of a column, over many seeds,": [as_table(r, small)[2:, 0] for r in results],
        "Blocks of two rows by two columns": fills.reshape(-1, 4),
    }
    for what, draws in groups.items():
        counts = Counter(map(tuple, np.asarray(draws).tolist()))
        for pattern in product(cells, repeat=len(draws[0])):
            assert plausible(counts[pattern], len(draws), 0.5 ** len(pattern)), (
                f"{what} were filled with {pattern} in {counts[pattern]} of {len(draws)} tries. "
                f"All {2 ** len(pattern)} patterns should be equally likely."
            )


@check(
    part="regression_impute",
    points=0.75,
    after=follows_a_proportion,
    case=inputs.class_cases().map(lambda case: case[:2]),
    examples=[
        {"case": (TWO_TARGETS, 1)},
        {"case": (np.array([[0, 3], [2, 8], [1, nan]]), 1)},
        {"case": (np.array([[5, 0, 3], [5, 4, 8], [5, 3, nan]]), 2)},
        # Euclidean distance differs here from the sum of the differences, and from the largest.
        {"case": (np.array([[3, 3, 1], [5, 0, 2], [0, 0, nan]]), 2)},
        {"case": (np.array([[4, 4, 1], [5, 0, 2], [0, 0, nan]]), 2)},
    ],
    cases=60,
)
def picks_the_nearest_class(student, case):
    """With `discrete`, a gap gets a class whose mean of the other columns is nearest to its row."""
    table, column = case
    filled = as_filled(student.regression_impute(table, column, discrete=True), table)
    gaps = np.isnan(table[:, column])
    predictors, targets = training_set(table, column, ~gaps)
    distances = class_distances(predictors, targets, other_columns(table[gaps], column))
    classes, tied = np.unique(targets), distances <= distances.min(axis=1, keepdims=True) + WITHIN
    for row, nearest in zip(np.flatnonzero(gaps), tied, strict=True):
        assert float(filled[row, column]) in classes[nearest].tolist(), f"Row {row} is wrong."


@check(
    part="iterative_impute",
    points=1.5,
    after=settles_on_a_proportion,
    table=interlocked_tables | scattered_tables() | inputs.wide_tables((2, 4)),
    cases=40,
)
def every_round_matches(student, model, table):
    """Each round goes on from the last, and the table returned is that of the last round."""
    assert_same_rounds(student.iterative_impute(table), model.iterative_impute(table), table)


@check(
    part="iterative_impute",
    points=0.75,
    after=settles_on_a_proportion,
    table=inputs.fit_tables() | interlocked_tables,
    options=inputs.stopping_options.map(lambda options: {"max_rounds": 4} | options),
    cases=24,
)
def trace_replays_to_the_table(student, model, table, options):
    """Starting from the means, the recorded fits lead to the recorded changes and to the table."""
    result, filled = student.iterative_impute(table, **options), model.mean_impute(table).copy()
    width = table.shape[1]
    for number, entry in enumerate(rounds_of(result), start=1):
        before = filled.copy()
        for fit in fits_of(entry):
            assert fit["column"] in range(width), "A fit names a column that does not exist."
            assert len(fit["slopes"]) == width - 1, "A fit has one slope for each other column."
            apply_fit(filled, np.isnan(table[:, int(fit["column"])]), fit)
        assert entry["max_change"] == close(np.abs(filled - before).max(), within=WITHIN), (
            f"The fits of round {number} make another largest change than its 'max_change'."
        )
    assert_fills(table_of(result), table, filled)
