"""The public laws of the decision-tree exercise.

Each part opens with an easy check that no constant passes. The part's other checks come after it.
"""

from math import log2

import numpy as np
from hypothesis import strategies as st

from propgrade import check, close, observe, watch
from propgrade.strategies import labels

from . import inputs
from .inputs import CRITERIA, in_line, limits, node
from .reading import (
    assert_unchanged,
    cut_of,
    leaves_of,
    misjudged,
    nodes_of,
    number,
    predictions,
)

TOLERANCE = 1e-7
AWKWARD_NODES = [{"y": y} for y in inputs.AWKWARD_NODES]


# The laws that both impurities share


def grows_with_mixing(impurity, counts):
    size, few, more = counts
    lopsided, evener = impurity(node(size - few, few)), impurity(node(size - more, more))
    grows = number(lopsided) < number(evener)
    assert grows, "The second node is nearer 50/50, so its impurity should be greater."


def spans_its_range(impurity, y, greatest):
    classes = np.unique(y)
    pure, even, mixed = impurity(y[y == y[0]]), impurity(classes), impurity(y)
    assert number(pure) == close(0), "A pure node has impurity 0."
    assert number(even) == close(greatest(len(classes))), "These classes have equal shares."
    assert number(mixed) <= number(even) + TOLERANCE, "No node beats equal shares."
    assert len(classes) == 1 or number(mixed) > TOLERANCE, "Only a pure node has impurity 0."


def depends_on_shares_alone(impurity, y, name):
    call = watch(impurity, y)
    reordered, renamed, repeated = impurity(np.sort(y)), impurity(-y), impurity(np.tile(y, 3))
    original = close(number(call.value))
    assert number(reordered) == original, "Sorting the labels changed the result."
    assert number(renamed) == original, "Renaming the classes changed the result."
    assert number(repeated) == original, "Repeating the node changed the result."
    assert_unchanged(call, name)


# gini


@check(part="gini", points=0.5, cases=20, counts=inputs.minorities(fewest=1))
def gini_grows_with_mixing(student, counts):
    """With two classes, Gini impurity grows as the node nears 50/50."""
    grows_with_mixing(student.gini, counts)


@check(part="gini", points=0.5, after=gini_grows_with_mixing, cases=20, y=labels())
def gini_spans_its_range(student, y):
    """Gini impurity is 0 on pure nodes only, and greatest, 1 - 1/k, with k equal classes."""
    spans_its_range(student.gini, y, greatest=lambda k: 1 - 1 / k)


@check(part="gini", points=0.5, after=gini_grows_with_mixing, cases=20, y=labels())
def gini_depends_on_shares_alone(student, y):
    """Gini impurity ignores order, class names and repetition, and leaves the labels alone."""
    depends_on_shares_alone(student.gini, y, "gini")


@check(
    part="gini",
    points=1,
    after=gini_grows_with_mixing,
    examples=AWKWARD_NODES,
    cases=80,
    y=inputs.nodes,
)
def gini_matches_formula(student, model, y):
    """Gini impurity is 1 minus the sum of the squared class shares."""
    assert number(student.gini(y)) == close(model.gini(y))


# entropy


@check(part="entropy", points=0.5, cases=20, counts=inputs.minorities(fewest=1))
def entropy_grows_with_mixing(student, counts):
    """With two classes, entropy grows as the node nears 50/50."""
    grows_with_mixing(student.entropy, counts)


@check(part="entropy", points=0.5, after=entropy_grows_with_mixing, cases=20, y=labels())
def entropy_spans_its_range(student, y):
    """Entropy is 0 on pure nodes only, and greatest, log2(k), with k equal classes."""
    spans_its_range(student.entropy, y, greatest=log2)


@check(part="entropy", points=0.5, after=entropy_grows_with_mixing, cases=20, y=labels())
def entropy_depends_on_shares_alone(student, y):
    """Entropy ignores order, class names and repetition, and leaves the labels alone."""
    depends_on_shares_alone(student.entropy, y, "entropy")


@check(
    part="entropy",
    points=1,
    after=entropy_grows_with_mixing,
    examples=AWKWARD_NODES,
    cases=80,
    y=inputs.nodes,
)
def entropy_matches_formula(student, model, y):
    """Entropy is minus the sum of p * log2(p) over the class shares p."""
    assert number(student.entropy(y)) == close(model.entropy(y))


# information_gain


@check(part="information_gain", points=0.5, cases=20, counts=inputs.minorities(fewest=0))
def cleaner_cut_gains_more(student, counts):
    """Of two cuts that halve a 50/50 node, the one with purer sides gains more."""
    size, few, more = counts
    cleaner = student.information_gain(node(size - few, few), node(few, size - few))
    muddier = student.information_gain(node(size - more, more), node(more, size - more))
    gains_more = number(cleaner) > number(muddier)
    assert gains_more, "The first cut has purer sides, so its gain should be greater."


@check(
    part="information_gain",
    points=0.5,
    after=cleaner_cut_gains_more,
    examples=[{"sides": (node(4), node(1, 1)), "criterion": name} for name in CRITERIA],
    cases=30,
    sides=inputs.cuts(),
    criterion=inputs.criteria,
)
def gain_stays_in_range(student, model, sides, criterion):
    """The gain lies between 0 and the parent's impurity, and both sides are left alone."""
    call = watch(student.information_gain, *sides, criterion)
    parent = getattr(model, criterion)(np.concatenate(sides))
    assert number(call.value) >= -TOLERANCE, "A gain is never negative."
    assert number(call.value) <= parent + TOLERANCE, "A gain never exceeds the parent's impurity."
    assert_unchanged(call, "information_gain")


@check(
    part="information_gain",
    points=0.5,
    after=cleaner_cut_gains_more,
    cases=20,
    sides=inputs.same_shares(),
    criterion=inputs.criteria,
)
def same_shares_gain_nothing(student, sides, criterion):
    """The gain is 0 when both sides keep the parent's class shares."""
    assert number(student.information_gain(*sides, criterion)) == close(0)


@check(
    part="information_gain",
    points=1.5,
    after=cleaner_cut_gains_more,
    examples=[
        {"sides": sides, "options": options}
        for sides in [
            (node(1), node(0, 1)),
            (node(0, 1), node(98, 1)),
            (np.array([-1_000_000, 999_999]), np.array([1_000_000])),
        ]
        for options in [{}, {"criterion": "entropy"}]
    ],
    cases=100,
    sides=inputs.cuts(),
    options=inputs.options,
)
def gain_matches_formula(student, model, sides, options):
    """The gain is the parent's impurity less the sides' impurities, weighted by size.
    The criterion is Gini unless another is given."""
    found = student.information_gain(*sides, **options)
    assert number(found) == close(model.information_gain(*sides, **options))


# best_split


def assert_between_classes(values, y, threshold):
    # Either end of the gap will do here, so that mixing up < and <= does not cost the whole part.
    lower, upper = sorted([values[y == 0], values[y == 1]], key=min)
    separates = lower.max() < upper.min() and lower.max() <= threshold <= upper.min()
    assert separates, "One feature separates the two classes, but this cut does not."


@check(part="best_split", points=0.5, cases=20, data=inputs.clear_rules())
def split_finds_a_clear_cut(student, data):
    """When one feature separates two classes, the best cut lies between them."""
    X, y = data
    feature, threshold, _ = cut_of(student.best_split(X, y), X)
    assert_between_classes(X[:, feature], y, threshold)


@check(
    part="best_split",
    points=0.75,
    after=split_finds_a_clear_cut,
    examples=[{"data": data, "criterion": name} for data in inputs.GAINLESS for name in CRITERIA],
    cases=40,
    data=inputs.gainless_data,
    criterion=inputs.criteria,
)
def no_gain_means_no_split(student, data, criterion):
    """The result is None when no cut gains more than 1e-9."""
    assert student.best_split(*data, criterion) is None


@check(
    part="best_split",
    points=1,
    after=split_finds_a_clear_cut,
    examples=[{"data": data, "options": {}} for data in inputs.AWKWARD_DATA],
    cases=80,
    data=inputs.any_data,
    options=inputs.options,
)
def split_reports_the_greatest_gain(student, model, data, options):
    """The gain returned is the greatest of any cut, by Gini unless another criterion is given."""
    found, best = student.best_split(*data, **options), model.best_split(*data, **options)
    if best is None:
        assert found is None, "No cut here gains more than 1e-9."
    else:
        assert cut_of(found, data[0])[2] == close(best[2])


@observe(
    part="best_split",
    examples=[{"data": inputs.XOR, "criterion": "gini"}],
    data=inputs.scattered_data(),
    criterion=inputs.criteria,
)
def reported_gain(student, data, criterion):
    found = student.best_split(*data, criterion)
    return None if found is None else cut_of(found, data[0])[2]


@observe(part="best_split", data=inputs.scattered_data(rows=(4, 12), features=(1, 1)))
def rows_sent_left(student, data):
    X, y = data
    found = student.best_split(X, y)
    if found is None:
        return None
    feature, threshold, _ = cut_of(found, X)
    return (X[:, feature] <= threshold).tolist()


# DecisionTree


def fitted(student, data, settings):
    tree = student.DecisionTree(**settings)
    tree.fit(*data)
    return tree


def grid_around(X):
    """Rows in steps of 1/4 across X and past it. They hit every value and every midpoint."""
    axes = [np.arange(values.min() - 0.25, values.max() + 0.5, 0.25) for values in X.T]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))


def assert_follows(predicted, tree, rows):
    for row, label, leaf_label in misjudged(predicted, tree, rows):
        assert label == leaf_label, f"The row {row} reaches a leaf with the label {leaf_label}."


@check(part="DecisionTree", points=0.5, cases=20, data=inputs.clear_rules())
def tree_finds_a_clear_cut(student, data):
    """When one feature separates two classes, the root of `as_dict()` cuts between them."""
    X, y = data
    root = nodes_of(fitted(student, data, {}).as_dict(), X)[0]
    assert not root.is_leaf, "The tree is one leaf, but a cut would separate the classes."
    assert_between_classes(X[:, root.feature], y, root.threshold)


@check(part="DecisionTree", points=0.5, cases=20, data=inputs.clear_rules())
def tree_learns_a_clear_rule(student, data):
    """When one feature separates two classes, `predict` gets every training row right."""
    X, y = data
    rows = X[:0:-1].copy()  # Not the rows as fitted, or handing back `y` would do.
    assert predictions(fitted(student, data, {}).predict(rows), rows) == y[:0:-1].tolist()


@check(
    part="DecisionTree",
    points=1,
    after=tree_finds_a_clear_cut,
    examples=[
        {"data": in_line(0, 1), "settings": limits(max_depth=0)},
        {"data": in_line(0, 1), "settings": limits(min_samples_split=3)},
        {"data": in_line(0, 1, 2, 2), "settings": limits(min_samples_split=3)},
        {"data": in_line(2, 2, 0, 1), "settings": limits(min_samples_split=3)},
        {"data": inputs.ALTERNATING, "settings": limits(max_depth=7)},
        {"data": inputs.ALTERNATING, "settings": limits(max_depth=9, min_samples_split=11)},
    ],
    cases=50,
    data=inputs.distinct_data(rows=(2, 12)),
    settings=inputs.settings,
)
def tree_obeys_its_limits(student, data, settings):
    """No node is cut at depth `max_depth`, or with fewer than `min_samples_split` rows."""
    for cut in nodes_of(fitted(student, data, settings).as_dict(), data[0]):
        if not cut.is_leaf:
            too_deep = cut.depth >= settings["max_depth"]
            assert not too_deep, f"{cut.name} is at depth {cut.depth}, so it should be a leaf."
            too_small = len(cut.rows) < settings["min_samples_split"]
            assert not too_small, f"{cut.name} has {len(cut.rows)} row(s), so it should be a leaf."


@check(
    part="DecisionTree",
    points=0.75,
    after=tree_finds_a_clear_cut,
    examples=[
        {"data": inputs.stacked(y), "settings": limits(max_depth=depth)}
        for y in [node(1, 2), node(2, 1, 1, 1), node(49, 51), *inputs.AWKWARD_NODES[-3:]]
        for depth in (0, 1)
    ],
    cases=50,
    data=inputs.any_data,
    settings=inputs.settings,
)
def leaves_hold_a_majority(student, data, settings):
    """Each leaf holds a most frequent class of the training rows that reach it."""
    X, y = data
    for leaf in nodes_of(fitted(student, data, settings).as_dict(), X):
        if leaf.is_leaf and (held := y[leaf.rows].tolist()):
            most = max(map(held.count, set(held)))
            commonest = sorted(label for label in set(held) if held.count(label) == most)
            assert leaf.label in commonest, f"The rows at {leaf.name} have the labels {held}."


@check(
    part="DecisionTree",
    points=0.5,
    after=tree_finds_a_clear_cut,
    examples=[
        *({"data": inputs.XOR, "settings": limits(max_depth=depth)} for depth in (1, 2, 50)),
        *(
            {"data": data, "settings": limits(2, 2, c)}
            for data in inputs.GAINLESS
            for c in CRITERIA
        ),
    ],
    cases=20,
    data=inputs.gainless_data,
    settings=inputs.settings,
)
def no_gain_means_one_leaf(student, data, settings):
    """The tree is one leaf when no cut gains anything, as on XOR or on equal rows."""
    root = nodes_of(fitted(student, data, settings).as_dict(), data[0])[0]
    assert root.is_leaf, "The root is cut, but no cut here gains more than 1e-9."


@check(
    part="DecisionTree",
    points=1,
    after=tree_finds_a_clear_cut,
    examples=[
        {"data": inputs.ALTERNATING, "max_depth": 20},
        {"data": inputs.dataset([0, 1], *[[0, 0]] * 3, [0, 0.5]), "max_depth": 1},
        {"data": in_line(-1_000_000, -999_999), "max_depth": 0},
        {"data": inputs.dataset([999_999, 1_000_000], [999, 999.5]), "max_depth": 1},
    ],
    cases=30,
    data=inputs.distinct_data(rows=(2, 8)),
    max_depth=st.integers(1, 4),
)
def predict_follows_tree(student, data, max_depth):
    """`predict` gives each row the label of its leaf in `as_dict()`. A value equal to the
    threshold goes left."""
    tree = fitted(student, data, {"max_depth": max_depth})
    grid = grid_around(data[0])
    batches = data[0][:1], grid, grid[::-1] + 1 / 1024
    shown, predicted = tree.as_dict(), [tree.predict(rows) for rows in batches]
    for rows, found in zip(batches, predicted, strict=True):
        assert_follows(found, shown, rows)


@observe(
    part="DecisionTree",
    examples=[
        {"data": inputs.EQUAL_ROWS, "settings": limits()},
        {"data": in_line(0, 1, 1, 0, 0, 0), "settings": limits()},
        {"data": in_line(0, 1, 1, 0, 0, 0), "settings": limits(1)},
        {"data": in_line(0, 1, 1, 0, 0, 0), "settings": limits(4, 3)},
        {"data": in_line(3, 9, 1, 9, 4), "settings": limits(4, 6)},
    ],
    cases=60,
    data=inputs.scattered_data(rows=(4, 12), features=(1, 2)),
    settings=inputs.settings,
)
def grown_tree(student, data, settings):
    return leaves_of(fitted(student, data, settings).as_dict(), *data)


@observe(
    part="DecisionTree",
    examples=[{"data": in_line(*y)} for y in ([0, 1], [1, 1, 0], [0, 1, 1])],
)
def misjudged_rows(student, data):
    tree, grid = fitted(student, data, {}), grid_around(data[0])
    shown, predicted = tree.as_dict(), tree.predict(grid)
    threshold = nodes_of(shown, grid)[0].threshold
    return [row == [threshold] for row, _, _ in misjudged(predicted, shown, grid)]
