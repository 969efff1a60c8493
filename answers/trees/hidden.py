"""The laws of the decision-tree exercise that take the model's search to judge."""

import numpy as np
from hypothesis import strategies as st

from propgrade import check, close, watch

from . import inputs
from .checks import assert_follows, fitted, split_finds_a_clear_cut, tree_finds_a_clear_cut
from .inputs import CRITERIA, dataset, in_line, limits, node, stacked
from .reading import assert_divides, assert_unchanged, cut_of, leaves_of, nodes_of
from .ties import has_one_tree

# One best cut among 99. No coarse grid of values or quantiles hits it in both.
NEEDLES = [dataset(node(left, 100 - left), np.arange(100) ** 2 / 16) for left in (37, 98)]
# Where gains are tiny, a search that rounds them or demands a clear lead settles for less.
CLOSE_RACE = stacked(node(18, 19), node(16, 17), node(14, 15))
# The criteria disagree only on the left of the root, or only on its right.
DISAGREE_BELOW = [
    in_line(*inputs.CRITERIA_DISAGREE[1], *[7] * 6),
    in_line(*[7] * 6, *inputs.CRITERIA_DISAGREE[1]),
]
# Trees without ties, each of which changes with one default: the depth, the rows, the criterion.
SHOW_DEFAULTS = [in_line(0, 1, 1, 0, 1, 1, 0, 1), in_line(0, 1), in_line(1, 0, 0, 1, 0, 2, 1, 1)]


def gain_of(model, y, goes_left, criterion, name="The cut"):
    assert_divides(goes_left, name)
    return model.information_gain(y[goes_left], y[~goes_left], criterion)


@check(
    part="best_split",
    points=0.75,
    after=split_finds_a_clear_cut,
    cases=40,
    data=inputs.any_data,
    criterion=inputs.criteria,
)
def split_reports_its_own_gain(student, model, data, criterion):
    """The gain returned is that of the cut returned, and `X` and `y` are left alone."""
    X, y = data
    call = watch(student.best_split, X, y, criterion)
    if call.value is not None:
        feature, threshold, gain = cut_of(call.value, X)
        assert gain == close(gain_of(model, y, X[:, feature] <= threshold, criterion)), (
            "This is not the gain of sending the rows with value <= threshold left."
        )
    assert_unchanged(call, "best_split")


@check(
    part="best_split",
    points=1,
    after=split_finds_a_clear_cut,
    examples=[
        {"data": data, "criterion": criterion}
        for data in [*inputs.AWKWARD_DATA, *NEEDLES, CLOSE_RACE]
        for criterion in CRITERIA
    ],
    cases=60,
    data=inputs.any_data | inputs.scattered_data(rows=(30, 100), features=(1, 5), values=7),
    criterion=inputs.criteria,
)
def no_cut_beats_the_split(student, model, data, criterion):
    """No cut gains more than the one returned, however small the gains are."""
    X, y = data
    found, best = student.best_split(X, y, criterion), model.best_split(X, y, criterion)
    if best is not None:
        feature, threshold, _ = cut_of(found, X)
        assert gain_of(model, y, X[:, feature] <= threshold, criterion) == close(best[2]), (
            f"Cutting feature {best[0]} at {best[1]:.10g} gains more than this cut."
        )


@check(
    part="DecisionTree",
    points=1.75,
    after=tree_finds_a_clear_cut,
    examples=[
        *(
            {"data": data, "settings": limits(max_depth=1)}
            for data in inputs.AWKWARD_DATA + NEEDLES
        ),
        {"data": dataset([0, 0, 1], [0, 0, 1]), "settings": limits(min_samples_split=3)},
        {"data": inputs.TINY_GAIN, "settings": limits(1, 100, "entropy")},
        {"data": inputs.ALTERNATING, "settings": limits(max_depth=50)},
        {"data": inputs.ALTERNATING, "settings": limits(max_depth=5, min_samples_split=10)},
        {"data": inputs.CRITERIA_DISAGREE, "settings": limits(1, 2, "entropy")},
        *(
            {"data": data, "settings": limits(2, 2, criterion)}
            for data in DISAGREE_BELOW
            for criterion in CRITERIA
        ),
        # XOR below the root: the tree must stop there too.
        {"data": dataset([0, 1, 1, 0, 2, 2], [0, 0, 1, 1, 5, 5], [0, 1] * 3), "settings": limits()},
    ],
    cases=90,
    data=inputs.any_data | inputs.scattered_data(rows=(20, 100), features=(1, 3), values=3),
    settings=inputs.settings,
)
def tree_grows_greedily(student, model, data, settings):
    """Each cut is a best one for its node's rows, and a node stays a leaf only where it must."""
    X, y = data
    criterion = settings["criterion"]
    for here in nodes_of(fitted(student, data, settings).as_dict(), X):
        labels = y[here.rows]
        stopped = here.depth >= settings["max_depth"] or len(labels) < settings["min_samples_split"]
        if here.is_leaf and (stopped or labels.min() == labels.max()):
            continue
        best = model.best_split(X[here.rows], labels, criterion)
        place = f"{here.name} (depth {here.depth}, {len(labels)} rows)"
        if best is None:
            stops = here.is_leaf
            assert stops, f"{place} is cut, but no cut there gains more than 1e-9."
            continue
        better = f"cutting feature {best[0]} at {best[1]:.10g} gains {best[2]:.4g}"
        assert not here.is_leaf, f"{place} is a leaf, but no limit stops it and {better}."
        gain = gain_of(model, labels, here.goes_left, criterion, f"The cut at {place}")
        assert gain == close(best[2]), f"The cut at {place} gains {gain:.4g}, but {better}."


@st.composite
def untied(draw, settings):
    """Data and settings for which every right tree has the same leaves."""
    chosen = draw(settings)
    return draw(inputs.distinct_data().filter(lambda data: has_one_tree(*data, **chosen))), chosen


@check(
    part="DecisionTree",
    points=0.5,
    after=tree_finds_a_clear_cut,
    examples=[{"case": (data, {})} for data in SHOW_DEFAULTS],
    cases=10,
    case=untied(st.sampled_from([{}, {"max_depth": 2}, {"min_samples_split": 4}])),
)
def tree_has_its_defaults(student, case):
    """The arguments are `max_depth=4, min_samples_split=2, criterion="gini"`, in that order."""
    data, given = case
    by_position = student.DecisionTree(*limits(**given).values())
    by_position.fit(*data)
    found, expected = fitted(student, data, given).as_dict(), by_position.as_dict()
    same = leaves_of(found, *data) == leaves_of(expected, *data)
    assert same, "These two trees have the same settings, yet they group the rows differently."


@check(
    part="DecisionTree",
    points=0.5,
    after=tree_finds_a_clear_cut,
    cases=20,
    earlier=inputs.distinct_data(rows=(3, 6)),
    case=untied(st.builds(limits, st.integers(1, 3), st.integers(2, 3), inputs.criteria)),
)
def fit_starts_afresh(student, earlier, case):
    """A new `fit` replaces the old tree, no tree affects another, and `fit` and `predict` leave
    their arguments alone."""
    (X, y), settings = case
    fresh = fitted(student, (X, y), settings).as_dict()
    tree = fitted(student, earlier, settings)
    tree.predict(earlier[0])
    tree.as_dict()
    other = student.DecisionTree(max_depth=0)
    fitting = watch(tree.fit, X, y)
    other.fit(*earlier)
    rows = X + 1 / 16
    predicting, refitted = watch(tree.predict, rows), tree.as_dict()
    same = leaves_of(refitted, X, y) == leaves_of(fresh, X, y)
    assert same, "The tree that was fitted twice differs from a new one fitted on the same rows."
    assert_follows(predicting.value, refitted, rows)
    assert_unchanged(fitting, "fit")
    assert_unchanged(predicting, "predict")
