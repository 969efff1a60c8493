import operator

import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from propgrade.answers.key import prove
from propgrade.answers.typed import read_typed
from propgrade.answers.versions import draw_numbers
from propgrade.answers.worked import work
from propgrade.authoring.board import Board
from propgrade.authoring.proofs import proof
from propgrade.authoring.questions import question
from propgrade.authoring.terms import decimal_of, written
from propgrade.errors import AuthorError

x = sp.Symbol("x", real=True)


def combined(terms):
    def apply(operation, left, right):
        assume(operation is not operator.truediv or right.value != 0)
        return operation(left, right)

    operations = st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv])
    return (
        st.builds(apply, operations, terms, terms)
        | terms.map(operator.neg)
        | terms.map(lambda term: term**2)
    )


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.recursive(st.fractions(-9, 9, max_denominator=9).map(written), combined, max_leaves=5))
def test_what_a_term_shows_has_the_value_that_it_holds(term):
    [shown] = read_typed(term.text)
    assert float(shown) == pytest.approx(float(decimal_of(term)))


@pytest.mark.parametrize(
    ("value", "places", "text", "rounded"),
    [
        (sp.Rational(1, 2), 3, "0.5", False),
        (sp.Rational(1, 8), 2, "0.13", True),
        (sp.Rational(-1, 8), 2, "-0.13", True),
        (sp.Rational(-1, 1000), 2, "0.00", True),
        (sp.Rational(9999, 1000), 2, "10.00", True),
        (100, 2, "100", False),
    ],
)
def test_decimals_round_as_at_school(value, places, text, rounded):
    term = written(value, places)
    assert (term.text, term.rounded) == (text, rounded)


def test_a_rounded_form_gets_an_approximate_sign():
    board = Board()
    board.step("", "m", written(22) / 7, written(sp.Rational(22, 7), 2))
    assert board.steps[0].plain == "22/7 ≈ 3.14"


@pytest.mark.parametrize(
    "line",
    [
        lambda board: board.step("", "", 1 - written(1) / 4, sp.Rational(1, 4)),
        lambda board: board.step("", "", written(3).log2(), sp.Rational(1584962500721156, 10**15)),
        lambda board: board.step("", "", (x + 1) ** 2, x**2 + 1),
        lambda board: board.claim("false", sp.solveset(x**2 - 1, x) == sp.FiniteSet(1)),
        lambda board: board.claim("undecided", (x**3).is_nonnegative),
        lambda board: board.claim("unevaluated", x > 0),
        lambda board: board.claim("merely truthy", [7]),
    ],
)
def test_a_false_or_undecided_line_fails_its_proof(line):
    @proof
    def doubtful(board):
        """Doubtful"""
        line(board)

    with pytest.raises(AuthorError, match=r"test_board.py:\d+: `doubtful`: SymPy cannot show"):
        prove(doubtful)


def declared(body, **options):
    def doubled(board, n):
        """Doubling"""
        return body(board, n)

    options = {"given": {"n": 2}, "call": lambda student, n: student.double(n)} | options
    return question(part="double", **options)(doubled)


def asking(answer):
    return lambda board, n: (board.ask("Double it."), answer)[1]


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        (lambda board, n: 2 * n, {}, "asks nothing"),
        (asking(0.5), {}, "not an exact value"),
        (asking(x), {}, "not a real number"),
        (asking({"a": 1}), {}, "`blanks`"),
        (asking({"a": 1}), {"blanks": {"b": "B"}}, "`blanks`"),
        (asking(4), {"given": {"m": 2}}, "argument"),
        (asking(4), {"places": -1}, "places=-1"),
        (asking(4), {"slack": 0.1}, "slack=0.1"),
        (lambda board, n: n // 0, {}, "ZeroDivisionError"),
    ],
)
def test_an_authors_slip_is_named(body, options, message):
    with pytest.raises(AuthorError, match=message):
        work(declared(body, **options))


def test_numbers_on_which_a_slip_is_right_are_never_issued():
    def body(board, n):
        board.ask("Double it.")
        board.slip("squared", "This squares.", n * n)
        board.prefer(n != 4)
        return 2 * n

    some = declared(body, given={"n": 5}, vary=lambda random: {"n": random.randint(2, 5)})
    assert {draw_numbers([some], str(i), "secret")["doubled"]["n"] for i in range(30)} == {3}
    none = declared(body, given={"n": 5}, vary=lambda random: {"n": 2})
    with pytest.raises(AuthorError, match="no suitable numbers"):
        draw_numbers([none], "1", "secret")
