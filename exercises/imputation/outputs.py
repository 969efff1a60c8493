"""Reading what a submission returned, with a plain message where it has the wrong form."""

from typing import Any

import numpy as np

from propgrade import close
from propgrade.strategies import Table

WITHIN = 1e-6
# Larger errors go through `close`, where an audit sees how near they come to the tolerance.
_NEGLIGIBLE = WITHIN / 100
Record = dict[str, Any]


def as_table(value: object, like: Table) -> Table:
    """`value` as an array of the shape of `like`."""
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    assert array.dtype.kind in "fiu", "Return the table as a 2-D array of floats."
    assert array.shape == like.shape, "The table must keep its shape."
    return array.astype(float, copy=False)


def as_intact(value: object, table: Table) -> Table:
    """`value` as an array that has the observed cells of `table`."""
    array, observed = as_table(value, table), ~np.isnan(table)
    assert array[observed].tolist() == table[observed].tolist(), (
        "Observed cells must come back exactly as they were."
    )
    return array


def as_filled(value: object, table: Table) -> Table:
    """`value` as an array that has the observed cells of `table`, and no gap."""
    filled = as_intact(value, table)
    assert np.isfinite(filled).all(), "Every gap must be filled with a finite number."
    return filled


def assert_fills(value: object, table: Table, expected: Table) -> None:
    filled = as_filled(value, table)
    if not np.abs(filled - expected).max() <= _NEGLIGIBLE:
        assert filled == close(expected, within=WITHIN), "A gap has the wrong value."


def assert_new(call: Any) -> None:
    """A watched call neither changed an argument nor returned one."""
    assert not call.changed, "The call changed an argument. Work on a copy."
    assert not call.aliased, "The result shares memory with an argument. Return a copy."


def as_record(value: Any, what: str, *keys: str) -> Record:
    assert isinstance(value, dict), f"{what} must be a dict with the keys {', '.join(keys)}."
    for key in keys:
        assert key in value, f"{what} lacks the key {key!r}."
    return value


def table_of(result: object) -> Any:
    return as_record(result, "The result", "table")["table"]


def rounds_of(result: object) -> list[Record]:
    """The rounds of a result, each known to have a number for `max_change`."""
    rounds = _as_list(as_record(result, "The result", "rounds")["rounds"], "rounds")
    assert rounds, "There is always at least one round."
    for entry in rounds:
        _as_number(as_record(entry, "A round", "max_change")["max_change"], "max_change")
    return rounds


def converged_of(result: object) -> bool:
    converged = as_record(result, "The result", "converged")["converged"]
    assert isinstance(converged, bool), "'converged' must be True or False."
    return converged


def fits_of(entry: Record) -> list[Record]:
    """The fits of a round, with plain lists for their sequences."""
    return [_as_fit(fit) for fit in _as_list(as_record(entry, "A round", "fits")["fits"], "fits")]


def assert_same_rounds(result: object, expected: Record, table: Table) -> None:
    """The rounds that both results have agree, and so do the tables.

    Counts are left to `assert_stops_in_time`: a change next to `tol` may fall on either side.
    """
    pairs = zip(rounds_of(result), expected["rounds"], strict=False)
    for number, (entry, right) in enumerate(pairs, start=1):
        fits = fits_of(entry)
        assert [fit["column"] for fit in fits] == [fit["column"] for fit in right["fits"]], (
            f"Round {number} must fit the incomplete columns, left to right."
        )
        for fit, right_fit in zip(fits, right["fits"], strict=True):
            if not _plainly_same(fit, right_fit):
                assert fit == close(right_fit, within=WITHIN), f"A fit of round {number} is wrong."
        assert entry["max_change"] == close(right["max_change"], within=WITHIN), (
            f"Round {number} has the wrong 'max_change'."
        )
    assert_fills(table_of(result), table, expected["table"])


def assert_stops_in_time(result: object, tol: float = 1e-9, max_rounds: int = 40) -> None:
    """The result obeys the stopping rule, going by the changes that it reports itself."""
    *earlier, last = changes = [entry["max_change"] for entry in rounds_of(result)]
    assert len(changes) <= max_rounds, "There are more rounds than max_rounds allows."
    assert not any(change < tol for change in earlier), (
        f"It went on after a round whose change was below tol = {tol}."
    )
    assert last < tol or len(changes) == max_rounds, (
        f"It stopped after round {len(changes)} of {max_rounds}, though that round's change, "
        f"{last}, is not below tol = {tol}."
    )
    assert converged_of(result) == (last < tol), (
        f"'converged' must say whether the last change, {last}, is below tol = {tol}."
    )


def _as_fit(value: object) -> Record:
    fit = as_record(value, "A fit", "column", "rows", "intercept", "slopes", "changed")
    return {
        "column": _as_number(fit["column"], "column"),
        "rows": _as_numbers(fit["rows"], "rows"),
        "intercept": _as_number(fit["intercept"], "intercept"),
        "slopes": _as_numbers(fit["slopes"], "slopes"),
        "changed": _as_numbers(fit["changed"], "changed"),
    }


def _plainly_same(fit: Record, right: Record) -> bool:
    """A shortcut past `close`, which would take as long over a trace as the fits did."""
    ours, theirs = [fit["intercept"], *fit["slopes"]], [right["intercept"], *right["slopes"]]
    return (fit["rows"], fit["changed"], len(ours)) == (
        right["rows"],
        right["changed"],
        len(theirs),
    ) and all(abs(a - b) <= _NEGLIGIBLE for a, b in zip(ours, theirs, strict=True))


def _as_list(value: Any, key: str) -> list[Any]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    assert isinstance(value, list | tuple | range), f"{key!r} must be a list, tuple or array."
    return list(value)


def _as_numbers(value: object, key: str) -> list[float]:
    items = _as_list(value, key)
    assert set(map(type, items)) <= {int, float}, f"{key!r} must be a flat sequence of numbers."
    return items


def _as_number(value: object, key: str) -> float:
    assert isinstance(value, int | float), f"{key!r} must be a single number."
    return value
