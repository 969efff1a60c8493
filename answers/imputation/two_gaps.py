"""Tables like the worked one: points on a line, less one x and one y."""

from functools import cache
from itertools import combinations, permutations

from propgrade.authoring import lazy_sympy as sp
from propgrade.authoring.terms import written

from . import exact

NAMES = "xy"


def fills(filled, table):
    """The cells of `filled` at the two gaps of `table`."""
    return {NAMES[j]: filled[row][j] for j, [row] in exact.gaps_of(table).items()}


def on_the_line(table):
    """The line through the complete rows, and the fills that lie on it."""
    complete = [list(map(sp.Rational, row)) for row in table if None not in row]
    xs, ys = zip(*complete, strict=True)
    intercept, [slope] = exact.least_squares([xs], ys)
    gaps = exact.gaps_of(table)
    x = (written(table[gaps[0][0]][1]) - intercept) / slope
    y = written(slope) * table[gaps[1][0]][0] + intercept
    return intercept, slope, {"x": x, "y": y}


def points_on_a_line(random):
    """Five points with whole coordinates, less one x and one y."""
    layout, slope = random.choice(layouts()), random.randint(2, 4)
    if not suits(*layout, slope):
        return None
    return {"table": on_a_line(*layout, slope, intercept=random.randint(1, 9))}


@cache
def layouts():
    """Values of x, and the rows that lack x and y, such that both column means are whole."""
    return [
        (xs, *gaps)
        for xs in combinations(range(13), 5)
        for gaps in permutations([i for i in range(5) if (sum(xs) - xs[i]) % 4 == 0], 2)
    ]


def on_a_line(xs, no_x, no_y, slope, intercept):
    return [
        [None if i == no_x else x, None if i == no_y else slope * x + intercept]
        for i, x in enumerate(xs)
    ]


@cache
def suits(xs, no_x, no_y, slope):
    """Whether two rounds make good hand work. A whole intercept changes none of this."""
    table = on_a_line(xs, no_x, no_y, slope, 0)
    rounds = (fills(filled, table) for filled, _ in exact.rounds(table))
    first = next(rounds)
    if first["x"].q > 60:
        return False
    second = next(rounds)
    # Round 2 must visibly fall short of the line, and yet make good progress.
    before, after = (abs(found["x"] - xs[no_x]) for found in (first, second))
    return 1 < 40 * after < 12 * before
