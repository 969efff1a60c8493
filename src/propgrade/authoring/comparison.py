"""Comparison of plain data with a tolerance."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import inf, isinf
from typing import Any

import numpy as np

_NUMBERS = (int, float, complex, Fraction, Decimal, np.number, np.bool_)
_SEQUENCES = (list, tuple, range, np.ndarray)
_noted: ContextVar[list[float]] = ContextVar("noted")


class Mismatch(AssertionError):
    """A comparison in a check that did not hold, with both its sides."""

    def __init__(self, got: Any, operator: str, expected: Any, message: object = "") -> None:
        super().__init__(message)
        self.got, self.operator, self.expected = got, operator, expected


class Unmet(AssertionError):
    """An expectation that is told in words."""

    def __init__(self, expected: str, message: str) -> None:
        super().__init__(message)
        self.expected = expected


@dataclass(frozen=True, eq=False)
class Close:
    """Equal to whatever has the shape of `expected` and numbers near enough to its own."""

    expected: Any
    within: float
    relative: float
    nan_ok: bool

    # Makes `array == close(...)` one comparison, not one for each element.
    __array_ufunc__ = None

    def __eq__(self, actual: object) -> bool:
        share = self.share_of_tolerance(actual)
        if 0 < share <= 1:
            _noted.get([]).append(share)
        return share <= 1

    def share_of_tolerance(self, actual: object) -> float:
        """The worst error in `actual`, where 1 is the most allowed; infinite for another shape."""
        return self._worst(actual, self.expected)

    def _worst(self, actual: Any, expected: Any) -> float:
        if isinstance(expected, _NUMBERS):
            return self._of_number(actual, expected) if isinstance(actual, _NUMBERS) else inf
        if _is_numeric_array(expected) and _is_numeric_array(actual):
            return self._of_array(actual, expected)
        if isinstance(expected, _SEQUENCES):
            if not isinstance(actual, _SEQUENCES) or len(actual) != len(expected):
                return inf
            return max(map(self._worst, _items(actual), _items(expected)), default=0)
        if isinstance(expected, dict):
            if not isinstance(actual, dict) or actual.keys() != expected.keys():
                return inf
            return max((self._worst(actual[key], expected[key]) for key in expected), default=0)
        if isinstance(expected, Close):
            return expected.share_of_tolerance(actual)
        return 0 if not isinstance(actual, np.ndarray) and actual == expected else inf

    def _of_number(self, actual: Any, expected: Any) -> float:
        if actual == expected or (self.nan_ok and actual != actual and expected != expected):
            return 0
        if isinstance(actual, int) and isinstance(expected, int):
            # Whole numbers carry no rounding error, however large they are.
            gap = abs(actual - expected)
            return gap / self.within if gap <= self.within else inf
        try:
            error, size = abs(complex(actual) - complex(expected)), abs(complex(expected))
        except OverflowError:
            return inf
        allowed = max(self.within, self.relative * size)
        return error / allowed if allowed and error == error and not isinf(size) else inf

    def _of_array(self, actual: Any, expected: Any) -> float:
        if actual.shape != expected.shape:
            return inf
        differs = actual != expected
        pairs = actual[differs].tolist(), expected[differs].tolist()
        return max(map(self._of_number, *pairs), default=0)


def close(
    expected: Any, within: float = 1e-7, *, relative: float = 1e-12, nan_ok: bool = False
) -> Close:
    """Compare numbers, or containers of them: `assert student.gini(y) == close(0.375)`.

    Lists, tuples and arrays are interchangeable, but shapes must match: nothing is broadcast.
    NaN equals nothing unless `nan_ok`. With `within=0` the comparison is exact.
    """
    if isinstance(expected, np.ndarray) and expected.ndim == 0:
        expected = expected.item()
    return Close(expected, within, relative if within else 0, nan_ok)


@contextmanager
def noting_shares(shares: list[float]) -> Iterator[None]:
    """Each comparison that holds, but not exactly, adds the share of its tolerance that it used."""
    token = _noted.set(shares)
    try:
        yield
    finally:
        _noted.reset(token)


def _is_numeric_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc"


def _items(sequence: Any) -> Any:
    return sequence.tolist() if isinstance(sequence, np.ndarray) else sequence
