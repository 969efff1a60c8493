"""Why the worked table settles where it does, and its whole trace."""

import sympy as sp

from propgrade.authoring.proofs import attachment, proof
from propgrade.authoring.terms import written

from . import exact
from .questions import TABLE, as_array
from .two_gaps import fills

y = sp.Symbol("y", real=True)


def round_map():
    """The two fills after a round that starts with `y` in the gap of the second column."""
    gaps, start = exact.gaps_of(TABLE), exact.with_means(TABLE)
    start[gaps[1][0]][1] = y
    after = fills(exact.one_round(start, gaps)[0], TABLE)
    return sp.factor(after["x"]), sp.factor(after["y"])


@proof
def one_fixed_point(board):
    """In the worked table, y = 7 and x = 3 is the only real fixed point of a round"""
    new_x, new_y = round_map()
    board.step(
        "The first fit leaves out row 3, so a round depends only on the $y$ that fills row 2. "
        "It refills $x$ with",
        "f(y)",
        new_x,
    )
    board.step("and then $y$ with", "g(y)", new_y)
    board.claim(
        "Neither denominator has a real root, so a round is defined for every $y$.",
        not any(sp.real_roots(sp.denom(fill)) for fill in (new_x, new_y)),
    )
    numerator = sp.factor(sp.numer(sp.cancel(new_y - y)))
    board.step("At a fixed point, the numerator of $g(y) - y$ is 0. It is", "", numerator)
    board.claim("Its only real root is $y = 7$.", sp.real_roots(numerator) == [7])
    board.step("There,", "f(7)", new_x.subs(y, 7), 3)


@proof
def rate_of_convergence(board):
    """Near that point, each round divides the error by 14"""
    _, new_y = round_map()
    rate = board.step(
        "At the fixed point,", r"\frac{dg}{dy}", new_y.diff(y).subs(y, 7), written(1) / 14
    )
    change = exact.until_settled(TABLE)[1][1]["max_change"]
    ninth, tenth = (sp.Float(change) * rate.value**more for more in (7, 8))
    board.claim(
        f"Round 2 changes a cell by {float(change):.2f}. At this rate, the change first falls "
        "below $10^{-9}$ eight rounds later, in round 10.",
        (tenth < 1e-9) & (ninth > 1e-9),
    )


@attachment(call=lambda model: model.iterative_impute(as_array(TABLE)), within=1e-9)
def trace():
    done = exact.until_settled(TABLE)
    filled, last = done[-1]
    return {
        "table": filled,
        "missing": [[cell is None for cell in row] for row in TABLE],
        "converged": bool(last["max_change"] < 1e-9),
        "rounds": [record for _, record in done],
    }
