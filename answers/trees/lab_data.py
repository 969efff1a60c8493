"""The lab's data sets: points of two classes in the plane."""

from collections.abc import Callable

import numpy as np

from .solution import Labels, Table

SIZE = 80
CORNERS = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
CORNER_LABELS = np.array([0, 1, 1, 0])
HALVES = np.repeat([0, 1], SIZE // 2)


def blobs(random: np.random.Generator) -> tuple[Table, Labels]:
    centres = np.array([[-1.0, -0.8], [1.0, 0.8]])
    return random.normal(centres[HALVES], 1.0), HALVES


def four_corners(random: np.random.Generator) -> tuple[Table, Labels]:
    return CORNERS, CORNER_LABELS


def noisy_corners(random: np.random.Generator) -> tuple[Table, Labels]:
    corner = np.arange(SIZE) % 4
    return random.normal(CORNERS[corner], 0.17), CORNER_LABELS[corner]


def moons(random: np.random.Generator) -> tuple[Table, Labels]:
    upper = on_circle(np.linspace(0, np.pi, SIZE // 2))
    return random.normal(np.vstack([upper, [1, 0.5] - upper]), 0.13), HALVES


def circles(random: np.random.Generator) -> tuple[Table, Labels]:
    ring = on_circle(np.linspace(0, 2 * np.pi, SIZE // 2, endpoint=False))
    return random.normal(np.vstack([ring, 0.4 * ring]), 0.1), HALVES


def on_circle(angles: Table) -> Table:
    return np.column_stack([np.cos(angles), np.sin(angles)])


DATA_SETS: dict[str, Callable[[np.random.Generator], tuple[Table, Labels]]] = {
    "Blobs": blobs,
    "Four-corner XOR": four_corners,
    "Noisy XOR": noisy_corners,
    "Moons": moons,
    "Circles": circles,
}


def draw_points(name: str, seed: int) -> tuple[Table, Labels]:
    """To two decimals, so that every threshold can be shown in full."""
    X, y = DATA_SETS[name](np.random.default_rng(seed))
    return X.round(2), y
