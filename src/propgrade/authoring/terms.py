"""Exact values that remember how they were written.

SymPy would tidy `1 - (9/16 + 1/16)` into `3/8`, or reorder it. A term computes the same value
and keeps the form, so the working that is printed is the working that was checked.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import reduce
from operator import add
from typing import Any

from propgrade.authoring import lazy_sympy as sp
from propgrade.errors import AuthorError

# How tightly a term holds together, which decides where brackets go.
SUM, PRODUCT, POWER, ATOM = range(4)
DIGITS = Context(prec=40, rounding=ROUND_HALF_UP)
_FRACTION = re.compile(r"\\frac\{\d+\}\{\d+\}")


@dataclass(frozen=True)
class Term:
    value: Any
    latex: str
    text: str
    """As a student would type it."""
    binding: int = ATOM
    rounded: bool = False
    """Whether what is shown is only near `value`."""

    def __str__(self) -> str:
        return f"${self.latex}$"

    def __add__(self, other: Any) -> "Term":
        right = written(other)._within(PRODUCT)
        return self._joined(right, self.value + right.value, " + ", " + ", SUM)

    def __sub__(self, other: Any) -> "Term":
        right = written(other)._within(PRODUCT)
        return self._joined(right, self.value - right.value, " - ", " - ", SUM)

    def __mul__(self, other: Any) -> "Term":
        left, right = self._within(PRODUCT), written(other)._within(PRODUCT)
        sign = r"\," if right.text[0].isalpha() or left.value.is_Symbol else r" \cdot "
        return left._joined(right, left.value * right.value, sign, "*", PRODUCT)

    def __truediv__(self, other: Any) -> "Term":
        below = written(other)
        latex = rf"\frac{{{self.latex}}}{{{below.latex}}}"
        if r"\frac" in self.latex + below.latex:  # a fraction of fractions prints too small
            latex = rf"{self._within(PRODUCT).latex} \div {below._operand().latex}"
        text = f"{self._within(PRODUCT).text}/{below._within(POWER).text}"
        return Term(self.value / below.value, latex, text, PRODUCT, self.rounded or below.rounded)

    def __pow__(self, exponent: int) -> "Term":
        base = self._within(ATOM)
        latex, text = f"{base.latex}^{{{exponent}}}", f"{base.text}^{exponent}"
        return Term(self.value**exponent, latex, text, POWER, self.rounded)

    def __neg__(self) -> "Term":
        inner = self._within(PRODUCT)
        return Term(-self.value, f"-{inner.latex}", f"-{inner.text}", SUM, self.rounded)

    def __radd__(self, other: Any) -> "Term":
        return written(other) + self

    def __rsub__(self, other: Any) -> "Term":
        return written(other) - self

    def __rmul__(self, other: Any) -> "Term":
        return written(other) * self

    def __rtruediv__(self, other: Any) -> "Term":
        return written(other) / self

    def log2(self) -> "Term":
        latex, text = rf"\log_2\,{self._operand().latex}", f"log2({self.text})"
        return Term(sp.log(self.value) / sp.log(2), latex, text, POWER, self.rounded)

    def _operand(self) -> "Term":
        """In brackets, unless it is typeset as one piece, as a plain fraction is."""
        return self if _FRACTION.fullmatch(self.latex) else self._within(ATOM)

    def _within(self, binding: int) -> "Term":
        if self.binding >= binding:
            return self
        latex = rf"\left({self.latex}\right)" if r"\frac" in self.latex else f"({self.latex})"
        return Term(self.value, latex, f"({self.text})", ATOM, self.rounded)

    def _joined(self, right: "Term", value: Any, latex: str, text: str, binding: int) -> "Term":
        latex, text = self.latex + latex + right.latex, self.text + text + right.text
        return Term(value, latex, text, binding, self.rounded or right.rounded)


def written(value: Any, places: int | None = None) -> Term:
    """An exact value as a term. With `places` it is shown as a decimal, and stays exact."""
    if isinstance(value, Term) and places is None:
        return value
    value = exact(value)
    if places is not None:
        full = decimal_of(value)
        shown = to_places(full, places)
        digits = f"{shown.normalize(DIGITS) if shown == full else shown:f}"
        return Term(value, digits, digits, SUM if shown < 0 else ATOM, shown != full)
    if not value.is_Rational:
        loose = value.is_Add or value.could_extract_minus_sign()
        binding = ATOM if value.is_Symbol else SUM if loose else PRODUCT
        return Term(value, sp.latex(value, ln_notation=True), str(value), binding)
    if value.p < 0:
        return -written(-value)
    if value.q == 1:
        return Term(value, str(value.p), str(value.p))
    return Term(value, rf"\frac{{{value.p}}}{{{value.q}}}", f"{value.p}/{value.q}", PRODUCT)


def total(terms: Iterable[Any]) -> Term:
    """The terms with plus signs between them."""
    return reduce(add, map(written, terms))


def exact(value: Any) -> Any:
    """The SymPy value of a term, an integer, a fraction or a SymPy expression."""
    if isinstance(value, Term):
        return value.value
    if isinstance(value, float | str):
        raise AuthorError(f"{value!r} is not an exact value. Use integers and `sp.Rational`.")
    return sp.sympify(value, strict=True)


def decimal_of(value: Any) -> Decimal:
    """An exact value to 40 significant digits."""
    value = exact(value)
    if value.is_Rational:
        return DIGITS.divide(value.p, value.q)
    digits = value.evalf(DIGITS.prec + 10)  # Spare digits, so that every version rounds alike.
    if not (digits.is_Float or digits.is_zero):
        raise AuthorError(f"{value} is not a real number.")
    return DIGITS.create_decimal(str(digits))


def to_places(number: Decimal, places: int) -> Decimal:
    """Rounded as at school: a half goes away from zero."""
    room = Context(prec=max(number.adjusted(), 0) + places + 2, rounding=ROUND_HALF_UP)
    return room.plus(room.quantize(number, Decimal(1).scaleb(-places)))
