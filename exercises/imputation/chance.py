"""Judging random fills without ever failing a fair one in practice."""

import random
from math import log

import numpy as np

from propgrade.strategies import Table

# By Chernoff's bound, a fair count is this surprising with a chance under 2 exp(-30) = 2e-13.
# The checks test under 2,000 counts in all, which keeps a false alarm under 1e-9.
_MOST_SURPRISE = 30


def plausible(count: int, draws: int, chance: float) -> bool:
    """Whether independent draws, each a hit with this chance, could well give `count` hits."""
    if chance == 1:
        return count == draws
    outcomes = (count, draws * chance), (draws - count, draws * (1 - chance))
    return sum(seen * log(seen / due) for seen, due in outcomes if seen) < _MOST_SURPRISE


def many_seeds(seed: int, count: int) -> list[int]:
    """Different seeds from all over the allowed range."""
    return random.Random(seed).sample(range(2**32), count)


def above_gaps(cells: list[float], gaps: int, columns: int = 1) -> Table:
    """A table of equal columns, each holding `cells` and then that many gaps."""
    return np.tile(np.append(cells, np.full(gaps, np.nan))[:, np.newaxis], columns)
