"""The board on which a question or a proof is worked. It refuses whatever is not true."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from propgrade.authoring import lazy_sympy as sp
from propgrade.authoring.terms import Term, written
from propgrade.errors import AuthorError
from propgrade.results.verdicts import Record


class Step(Record, frozen=True):
    """A sentence, in which `$...$` is LaTeX, and the equation or table that follows it."""

    text: str
    latex: tuple[str, ...] = ()
    """The equation, in pieces between which a line may break."""
    plain: str = ""
    """The equation as plain text."""
    table: tuple[tuple[str, ...], ...] = ()
    """Rows of cells, the header first."""


@dataclass
class Board:
    prompt: list[Step] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    slips: dict[str, tuple[str, Any]] = field(default_factory=dict)
    suitable: bool = True

    def ask(self, text: str, table: Iterable[Iterable[object]] = ()) -> None:
        """Add a paragraph to the prompt, which is all that a worksheet shows."""
        self.prompt.append(Step(text, table=_cells(table)))

    def say(self, text: str, table: Iterable[Iterable[object]] = ()) -> None:
        """Add a remark or a table to the working."""
        self.steps.append(Step(text, table=_cells(table)))

    def step(self, text: str, name: str, *forms: Any) -> Term:
        """Write `name = form = form ...`, prove each equality, and return the last form.

        `name` is LaTeX, and may be empty.
        """
        terms = [written(form) for form in forms]
        latex, plain = [terms[0].latex], terms[0].text
        for before, after in pairwise(terms):
            if not _provably_equal(before.value, after.value):
                raise AuthorError(f"SymPy cannot show that {before.text} = {after.text}.")
            if after.latex != before.latex:
                near = before.rounded or after.rounded
                latex.append((r"\approx " if near else "= ") + after.latex)
                plain += (" ≈ " if near else " = ") + after.text
        if name:
            latex[0] = name + (r" \approx " if terms[0].rounded else " = ") + latex[0]
        self.steps.append(Step(text, tuple(latex), plain))
        return terms[-1]

    def claim(self, text: str, holds: Any) -> None:
        """State something that SymPy has decided. False and undecided are both refused."""
        if holds is not True and holds is not sp.true:
            raise AuthorError(f"SymPy cannot show this claim, which gives {holds}: {text}")
        self.say(text)

    def slip(self, name: str, message: str, answer: Any) -> None:
        """Declare a known mistake and the answer to which it leads."""
        self.slips[name] = (message, answer)

    def prefer(self, suitable: object) -> None:
        """Issue these numbers to no student unless `suitable`."""
        self.suitable &= bool(suitable)


def _provably_equal(left: Any, right: Any) -> bool:
    if left == right:
        return True
    # Splitting logarithms into those of primes settles most cases far sooner than `simplify`.
    difference = (left - right).replace(sp.log, _log_by_primes).expand()
    if difference.is_zero is not None:  # `simplify` can take forever on a near miss.
        return bool(difference.is_zero)
    return bool(sp.simplify(difference) == 0)


def _log_by_primes(argument: Any) -> Any:
    if not (argument.is_Rational and argument.is_positive):
        return sp.log(argument)
    return sp.Add(*(power * sp.log(prime) for prime, power in sp.factorrat(argument).items()))


def _cells(table: Iterable[Iterable[object]]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(map(str, row)) for row in table)
