"""Why the laws of the exercise hold. SymPy decides every line."""

import sympy as sp

from propgrade.authoring.proofs import proof
from propgrade.authoring.terms import written

from . import exact
from .questions import XOR, in_logs_of_primes

p, q = sp.symbols("p q", real=True)
HALF = sp.Rational(1, 2)
INSIDE = sp.Interval.open(0, 1)


def prove_the_shape(board, name, impurity, formula, slope, bend):
    """`formula`, `slope` and `bend` are `impurity` and its derivatives as one would write them."""
    board.step("Let the classes have shares $p$ and $1 - p$.", f"{name}(p)", formula)
    board.claim(
        "This tends to 0 as $p$ tends to 0 or to 1, where the node is pure.",
        sp.simplify(formula.value - impurity) == 0
        and sp.limit(impurity, p, 0, "+") == sp.limit(impurity, p, 1, "-") == 0,
    )
    board.step("Differentiate.", rf"\frac{{d{name}}}{{dp}}", slope)
    board.claim(
        f"Between the ends, this is 0 only at $p = {written(HALF).latex}$.",
        sp.simplify(slope.value - impurity.diff(p)) == 0
        and sp.solveset(sp.simplify(slope.value), p, INSIDE) == sp.FiniteSet(HALF),
    )
    board.step("Differentiate again.", rf"\frac{{d^2{name}}}{{dp^2}}", bend)
    board.claim(
        "This is negative between the ends, so the curve is strictly concave. That point is "
        f"its one peak, of height {written(impurity.subs(p, HALF))}.",
        sp.simplify(bend.value - impurity.diff(p, 2)) == 0
        and sp.solveset(bend.value < 0, p, INSIDE) == INSIDE,
    )


@proof
def gini_peaks_at_half(board):
    """With two classes, Gini impurity vanishes at the ends and peaks only at 1/2"""
    first, second = written(p), 1 - written(p)
    formula = 1 - (first**2 + second**2)
    prove_the_shape(board, "G", exact.gini([p, 1 - p]), formula, 2 - 4 * first, written(-4))


@proof
def entropy_peaks_at_half(board):
    """With two classes, entropy vanishes at the ends and peaks only at 1/2"""
    first, second = written(p), 1 - written(p)
    formula = -(first * first.log2() + second * second.log2())
    slope, bend = second.log2() - first.log2(), -(1 / (first * second * sp.log(2)))
    prove_the_shape(board, "H", exact.entropy([p, 1 - p]), formula, slope, bend)


@proof
def entropy_of_three_to_one(board):
    """The entropy of a 3:1 node rounds to 0.8113"""
    entropy = board.step("Its closed form is", "H", in_logs_of_primes([3, 1])).value
    board.claim(
        "This equals the sum in the definition.", sp.simplify(entropy - exact.entropy([3, 1])) == 0
    )
    board.claim(
        "It lies strictly between 0.81125 and 0.81135.",
        (sp.Rational("0.81125") < entropy) & (entropy < sp.Rational("0.81135")),
    )


@proof
def gini_gain_is_never_negative(board):
    """The Gini gain of a two-class cut is never negative"""
    m, n = sp.symbols("m n", positive=True)
    gain = exact.gain([m * p, m * (1 - p)], [n * q, n * (1 - q)])
    factored = sp.factor(gain)
    board.step(
        "Let the sides have $m$ and $n$ rows, with shares $p$ and $q$ of the first class. "
        "Write out the three impurities, and factorise.",
        r"\text{gain}",
        factored,
    )
    board.claim("No factor is negative.", factored.is_nonnegative)
    board.claim(
        "It is 0 only when $p = q$, that is, when both sides keep the node's shares.",
        sp.solve(gain, p) == [q],
    )


@proof
def no_cut_of_xor_gains(board):
    """Every cut of four-corner XOR gains exactly 0"""
    for feature, top, left, right in exact.cuts(**XOR):
        board.claim(
            f"The only cut of $x_{feature}$ falls above {top} and leaves class counts {left} and "
            f"{right}. Its gain is 0, by Gini impurity and by entropy.",
            exact.gain(left, right) == 0 and exact.gain(left, right, exact.entropy) == 0,
        )
