"""The inputs that the checks try: strategies, and examples that chance would rarely draw."""

import numpy as np
from hypothesis import strategies as st

from propgrade.strategies import datasets, labels, numbers, tables

_CLASS_NAMES = [0, 1, 5, -2, 300, 3]

CRITERIA = ("gini", "entropy")
criteria = st.sampled_from(CRITERIA)
# Keyword arguments; the empty set tries the default.
options = st.sampled_from([{}, {"criterion": "entropy"}, {"criterion": "gini"}])
nodes = labels() | labels(classes=(2, 12), size=(20, 100))


def node(*counts):
    """Labels with `counts[c]` rows of class c."""
    return np.repeat(np.arange(len(counts)), counts)


def dataset(y, *columns):
    return np.array(columns, dtype=float).T.copy(), np.array(y)


def in_line(*y):
    """A data set whose one feature counts 0, 1, 2 and so on."""
    return dataset(y, range(len(y)))


def stacked(*groups):
    """A data set of one feature, which has one value in each group of labels."""
    return dataset(np.concatenate(groups), node(*map(len, groups)))


def limits(max_depth=4, min_samples_split=2, criterion="gini"):
    return {"max_depth": max_depth, "min_samples_split": min_samples_split, "criterion": criterion}


settings = st.builds(
    limits, st.sampled_from([2, 1, 3, 4, 6, 0]), st.sampled_from([2, 2, 3, 4, 6]), criteria
)


@st.composite
def minorities(draw, fewest):
    """A size, and two different counts of at most half that size, the smaller first."""
    half = draw(st.integers(fewest + 1, 25))
    few = draw(st.integers(fewest, half - 1))
    return 2 * half, few, draw(st.integers(few + 1, half))


@st.composite
def cuts(draw):
    """The two sides of a cut."""
    names = st.sampled_from(_CLASS_NAMES[: draw(st.integers(2, len(_CLASS_NAMES)))])
    sizes = draw(st.sampled_from([1, 1, 4, 30])), 1
    sides = [np.array(draw(st.lists(names, min_size=size, max_size=50))) for size in sizes]
    return tuple(draw(st.permutations(sides)))


@st.composite
def same_shares(draw, groups=(2, 2)):
    """Groups of labels that differ in size but not in class shares."""
    base = _small_names(draw(labels(classes=(2, 4), size=(2, 7))))
    copies = draw(st.lists(st.integers(1, 3), min_size=groups[0], max_size=groups[1]))
    return tuple(np.repeat(base, count) for count in copies)


@st.composite
def clear_rules(draw):
    """Data of classes 0 and 1, where the first feature has a value for each class."""
    y = np.array(draw(st.permutations(node(draw(st.integers(2, 4)), draw(st.integers(2, 4))))))
    X = draw(tables(rows=len(y), columns=(1, 3), cells=st.integers(0, 1)))
    values = draw(st.lists(numbers(), min_size=2, max_size=2, unique=True))
    X[:, 0] = np.array(values)[y]
    return X, y


@st.composite
def mixed_data(draw, rows=(2, 14), features=(1, 3)):
    """Data with ties and repeated rows, at several scales."""
    X, y = draw(datasets(rows=rows, features=features, classes=(2, 4)))
    scale, shift = draw(st.sampled_from([(1, 0), (1, 0), (0.1, 0), (40, 0), (1 / 128, -900)]))
    return X * scale + shift, _small_names(y)


@st.composite
def scattered_data(draw, rows=(6, 20), features=(1, 3), values=5, classes=6):
    """Evenly random data. It grows bushier trees than Hypothesis's own, which repeats itself."""
    shape = draw(st.integers(*rows)), draw(st.integers(*features))
    names = _CLASS_NAMES[: draw(st.integers(2, classes))]
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    return random.integers(values, size=shape) - 2.0, random.choice(names, shape[0])


@st.composite
def distinct_data(draw, rows=(2, 10), features=(1, 2)):
    """Data in which one feature never repeats, so that every mixed node has a useful cut."""
    X, y = draw(scattered_data(rows, features, values=3, classes=3))
    X[:, draw(st.integers(0, X.shape[1] - 1))] = draw(st.permutations(range(-2, len(y) - 2)))
    return X / 2, y


def _small_names(y):
    # Counting in an array that spans the labels is right, but too slow to repeat for every cut.
    return np.fmod(y, 1000)


any_data = mixed_data() | scattered_data()
gainless_data = same_shares(groups=(1, 4)).map(lambda groups: stacked(*groups))

AWKWARD_NODES = [
    node(1),
    node(100),
    node(99, 1),
    np.arange(20),  # With many more classes, an allowed epsilon would add up past the tolerance.
    np.array([0, 2]),
    np.array([-1, -2, 1, 1]),
    np.array([0, 256, 65536, 65536]),
    np.array([-1_000_000, 999_999, 1_000_000]),
]

XOR = dataset([0, 1, 1, 0], [0, 0, 1, 1], [0, 1, 0, 1])
EQUAL_ROWS = dataset([0, 1], [1, 1])
GAINLESS = [
    XOR,
    EQUAL_ROWS,
    dataset([5], [1]),
    dataset([-3, -3, -3], [1, 2, 3], [2, 0, 1]),
    # Each of these gains is exactly 0, and about 1e-16 by some way of computing it.
    stacked(*[node(1, 2)] * 7),
    stacked(*[node(2, 3)] * 7),
    stacked(*[node(2, 3)] * 6),
    stacked(*[node(1, 2, 2)] * 7),
]

# The least that a cut of 100 rows can gain: 8e-8 by Gini.
TINY_GAIN = stacked(node(24, 25), node(25, 26))
# Gini and entropy choose different cuts.
CRITERIA_DISAGREE = in_line(0, 2, 1, 0, 1, 0, 0)
# Each best cut sets one row aside, so the tree is 11 deep.
ALTERNATING = in_line(*[0, 1] * 6)
AWKWARD_DATA = [
    TINY_GAIN,
    CRITERIA_DISAGREE,
    in_line(0, 1),
    dataset([0, 0, 1], [999.996, 999.998, 1000]),
    dataset([1, 0, 0], [-1000, -999.998, 0]),
    dataset([999_999, 1_000_000, 1_000_000], [0.0011, 0.0022, 0.0033]),
    dataset([0, 0, 1], *[[0, 1, 0]] * 11, [0, 0, 1]),
]
