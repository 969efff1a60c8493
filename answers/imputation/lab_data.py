"""The lab's tables: its presets, and whatever a visitor types."""

from dataclasses import dataclass, field

import numpy as np

from propgrade.answers.typed import Unreadable, read_typed

from .questions import TABLE
from .solution import Array
from .two_gaps import NAMES, on_the_line

Texts = list[list[str]]
MAX_ROWS, MAX_CELL = 10, 1_000_000
GAPS = {"", "?", "؟", "-", "nan", "na", "n/a", "null", "none"}


@dataclass(frozen=True)
class Preset:
    rows: list[list[int | None]]
    lesson: str
    hidden: dict[tuple[int, int], float] = field(default_factory=dict)
    """The true values of the gaps, by row and column. No method sees them."""

    @property
    def texts(self) -> Texts:
        return [["" if cell is None else str(cell) for cell in row] for row in self.rows]


_, _, ON_THE_LINE = on_the_line(TABLE)
PRESETS = {
    "The worked table": Preset(
        TABLE,
        "The rows lie on one line, and the fills close in on it.",
        {(2, 0): float(ON_THE_LINE["x"].value), (1, 1): float(ON_THE_LINE["y"].value)},
    ),
    "Uncorrelated columns": Preset(
        [[1, 2], [2, 6], [3, None], [4, 6], [5, 2], [7, None]],
        "With no correlation the line is flat, and regression collapses to the mean.",
    ),
    "Settles on a wrong value": Preset(
        [[1, None], [2, 7], [3, 10], [4, 13], [None, 31]],
        "The hidden values lie on a line, yet the rounds settle far from it. "
        "Stopping proves nothing.",
        {(4, 0): 10, (0, 1): 4},
    ),
    "An empty column": Preset(
        [[1, None], [2, None], [3, None], [4, None]],
        "No method can fill a column of which nothing is known.",
    ),
    "A constant predictor": Preset(
        [[2, 4], [2, None], [2, 10], [2, 13]],
        "x never varies, so there is no slope to fit.",
    ),
}


def read_cells(texts: Texts) -> Array:
    return np.array(
        [[read_cell(text, i, j) for j, text in enumerate(row)] for i, row in enumerate(texts)]
    )


def read_cell(text: str, row: int, column: int) -> float:
    if is_gap(text):
        return np.nan
    try:
        value = float(read_typed(text)[-1])
    except Unreadable as error:
        raise ValueError(f"{cell_name(row, column)} cannot be read: {error}.") from None
    if abs(value) > MAX_CELL:
        raise ValueError(f"{cell_name(row, column)} must lie within ±{MAX_CELL:,}.")
    return value


def is_gap(text: str) -> bool:
    return text.strip().casefold() in GAPS


def cell_name(row: int, column: int) -> str:
    return f"{NAMES[column]} in row {row + 1}"
