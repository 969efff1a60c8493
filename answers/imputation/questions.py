"""The values that a student predicts by hand before running anything."""

from functools import partial
from itertools import islice

import numpy as np

from propgrade.authoring import lazy_sympy as sp
from propgrade.authoring.questions import question
from propgrade.authoring.terms import decimal_of, total, written

from . import exact
from .checks import fills_with_the_mean, first_round_matches
from .outputs import as_table, fits_of, rounds_of, table_of
from .two_gaps import NAMES, fills, on_the_line, points_on_a_line

TABLE = [[1, 4], [2, None], [None, 10], [4, 13], [5, 16]]
BLANKS = {"x": "the missing x", "y": "the missing y"}


def short_column(random):
    cells = [random.randint(1, 9) for _ in range(random.randint(5, 7))]
    cells.insert(random.randrange(len(cells)), None)
    return {"cells": cells}


def as_array(table):
    return np.array(table, dtype=float)


def figures(found, fits, max_change):
    lines = [[fit["intercept"], fit["slopes"]] for fit in fits]
    return {**found, "lines": lines, "max_change": max_change}


def returned_fills(result, table):
    return fills(as_table(table_of(result), as_array(table)).tolist(), table)


def after_round(number):
    def call(student, table):
        result = student.iterative_impute(as_array(table), max_rounds=number)
        last = rounds_of(result)[-1]
        return figures(returned_fills(result, table), fits_of(last), last["max_change"])

    return call


def at_the_end(student, table):
    result = student.iterative_impute(as_array(table))
    return {**returned_fills(result, table), "rounds": len(rounds_of(result))}


def filled_cell(student, cells):
    table = as_array([cells]).T
    return as_table(student.mean_impute(table), table)[cells.index(None), 0].item()


def stated(name, term):
    return f"${name} " + (r"\approx" if term.rounded else "=") + f" {term.latex}$"


def work_fit(board, before, after, fit, shown):
    column, rows, [gap], [slope] = fit["column"], fit["rows"], fit["changed"], fit["slopes"]
    t, s = NAMES[column], NAMES[1 - column]
    t_bar, s_bar = rf"\overline{{{t}}}", rf"\overline{{{s}}}"
    source, target = ([before[i][j] for i in rows] for j in (1 - column, column))
    source_mean, target_mean = shown(exact.mean(source)), shown(exact.mean(target))
    spread = exact.centred(source)
    b = board.step(
        f"Fit ${t} = a + b{s}$ on rows {', '.join(str(i + 1) for i in rows)}, where ${t}$ was "
        f"observed. There {stated(s_bar, source_mean)} and {stated(t_bar, target_mean)}.",
        rf"b = \frac{{\sum ({s} - {s_bar})({t} - {t_bar})}}{{\sum ({s} - {s_bar})^2}}",
        shown(exact.dot(spread, target)) / shown(exact.dot(spread, spread)),
        shown(slope),
    )
    a = board.step(
        "", f"a = {t_bar} - b{s_bar}", target_mean - b * source_mean, shown(fit["intercept"])
    )
    board.step(
        f"Refill row {gap + 1} at once.",
        t,
        a + b * shown(before[gap][1 - column]),
        shown(after[gap][column]),
    )


def work_round(board, opening, before, table, places=None):
    """Show the round that starts from `before`, in fractions or to so many decimal places."""
    shown = partial(written, places=places)
    after, fits = exact.one_round(before, exact.gaps_of(table))
    old, new = fills(before, table), fills(after, table)
    board.say(f"{opening} {' and '.join(stated(name, shown(old[name])) for name in NAMES)}.")
    work_fit(board, before, after, fits[0], shown)
    work_fit(board, after, after, fits[1], shown)
    change = max(abs(new[name] - old[name]) for name in NAMES)
    board.say(f"The largest change of a cell is about {written(change, 2).text}.")
    return figures(new, fits, change)


@question(
    part="mean_impute",
    points=0.25,
    after=fills_with_the_mean,
    given={"cells": [1, 5, 1, None, 6, 4, 3, 2]},
    vary=short_column,
    call=filled_cell,
    places=2,
    within=1e-6,
)
def mean_of_a_column(board, cells):
    """Mean filling of a short column"""
    listed = ", ".join("?" if cell is None else str(cell) for cell in cells)
    board.ask(f"A column reads {listed}. What does mean filling put in its gap?")
    seen = [sp.Integer(cell) for cell in cells if cell is not None]
    mean = board.step(
        "Average the observed cells alone.",
        r"\text{mean}",
        total(seen) / len(seen),
        written(sum(seen)) / len(seen),
        exact.mean(seen),
    )

    ranked = sorted(seen)
    board.slip(
        "counts_the_gap",
        "This counts the gap as a 0. Divide by the number of observed cells.",
        sum(seen) / len(cells),
    )
    board.slip(
        "median",
        "This is the median, not the mean.",
        (ranked[len(seen) // 2] + ranked[(len(seen) - 1) // 2]) / 2,
    )
    board.prefer(not mean.value.is_Integer)
    return mean


@question(
    part="iterative_impute",
    points=0.25,
    after=first_round_matches,
    given={"table": TABLE},
    vary=points_on_a_line,
    call=after_round(1),
    blanks=BLANKS,
    places=2,
    slack=0.004,
    within=1e-6,
)
def round_one(board, table):
    """The first round of iterative filling"""
    columns = zip(NAMES, zip(*table, strict=True), strict=True)
    board.ask(
        "Iterative filling starts from the column means. A round refills $x$, then $y$, each from "
        "a least-squares line on the other column as it then stands. The row being refilled is "
        "left out of the fit. What do the two gaps hold after round 1? "
        "Keep at least five decimal places as you work.",
        [["Row", *range(1, len(table) + 1)]]
        + [[f"${name}$", *("?" if x is None else x for x in cells)] for name, cells in columns],
    )
    start, gaps = exact.with_means(table), exact.gaps_of(table)
    found = work_round(board, "Start with the observed means in the gaps:", start, table)

    board.slip("means", "These are the starting means. Run one round.", fills(start, table))
    board.slip(
        "all_at_once",
        "The second fit used the starting mean of x. Refill x first, and fit on the new value.",
        {"x": found["x"], "y": fills(exact.refill(start, 1, gaps[1])[0], table)["y"]},
    )
    board.slip(
        "reverse_order",
        "This refills y before x. A round goes from left to right.",
        fills(exact.one_round(start, {1: gaps[1], 0: gaps[0]})[0], table),
    )
    everywhere = start
    for column, rows in gaps.items():
        everywhere, _ = exact.refill(everywhere, column, rows, list(range(len(table))))
    board.slip(
        "trains_on_fills",
        "These lines were fitted on every row. Leave out the row that is being refilled.",
        fills(everywhere, table),
    )
    return found


@question(
    part="iterative_impute",
    points=0.25,
    after=first_round_matches,
    given={"table": TABLE},
    vary=points_on_a_line,
    call=after_round(2),
    blanks=BLANKS,
    places=2,
    slack=0.004,
    within=1e-6,
)
def round_two(board, table):
    """The second round of iterative filling"""
    board.ask("Go on with the same table. What do the two gaps hold after round 2?")
    first, _ = next(exact.rounds(table))
    found = work_round(board, "Round 1 left", first, table, places=5)

    board.slip("round_one", "These are the values after round 1.", fills(first, table))
    board.slip("the_end", "The rounds end here, but round 2 does not.", on_the_line(table)[2])
    return found


@question(
    part="iterative_impute",
    points=0.25,
    after=first_round_matches,
    given={"table": TABLE},
    vary=points_on_a_line,
    call=at_the_end,
    blanks=BLANKS,
    places=2,
    within=1e-6,
)
def where_it_settles(board, table):
    """Where iterative filling settles"""
    board.ask(
        "On which values do the two gaps of that table settle? You need run no more rounds: "
        "look for values that a round would leave as they are."
    )
    intercept, slope, line = on_the_line(table)
    equation = stated("y", written(slope) * sp.Symbol("x") + intercept)
    x = board.step(
        f"The complete rows lie on {equation}. Put the other two on that line.",
        "x",
        line["x"],
        line["x"].value,
    )
    y = board.step("", "y", line["y"], line["y"].value)
    gaps = exact.gaps_of(table)
    settled = exact.with_means(table)
    settled[gaps[0][0]][0], settled[gaps[1][0]][1] = x.value, y.value
    board.claim(
        "Both fits then pass through every row, so a round changes nothing.",
        exact.one_round(settled, gaps)[0] == settled,
    )

    done = exact.until_settled(table)
    changes = [record["max_change"] for _, record in done]
    # The count of rounds must be the same for every right solver.
    board.prefer(len(done) <= 20 and changes[-1] < 0.9e-9 and min(changes[:-1], default=0) > 1.1e-9)
    board.prefer(abs(fills(done[-1][0], table)["x"] - decimal_of(x)) < 1e-8)
    board.say(
        f"The rounds approach these values. Round {len(done)} is the first to change no cell by "
        "$10^{-9}$, and so the last.",
        [["Round", "$x$", "$y$", "Largest change"]]
        + [
            [number, *(f"{cell:.9f}" for cell in fills(filled, table).values()), change]
            for number, (filled, record) in enumerate(done, 1)
            for change in [f"{float(record['max_change']):.3g}"]
        ],
    )

    for name, (filled, _) in zip(["one", "two"], islice(exact.rounds(table), 2), strict=True):
        message = f"These are the values after round {name}, and the rounds go on."
        board.slip(f"round_{name}", message, fills(filled, table))
    return {"x": x, "y": y, "rounds": len(done)}
