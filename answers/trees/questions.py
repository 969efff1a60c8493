"""The values that a student predicts by hand before running anything."""

from collections import Counter

import numpy as np

from propgrade.authoring import lazy_sympy as sp
from propgrade.authoring.questions import question
from propgrade.authoring.terms import total, written

from . import exact
from .checks import (
    entropy_matches_formula,
    gain_matches_formula,
    gini_matches_formula,
    predict_follows_tree,
)
from .reading import predictions

XOR = {"rows": [[0, 0], [0, 1], [1, 0], [1, 1]], "labels": [0, 1, 1, 0]}


def small_node(random):
    """Two or three classes, not all of one size."""
    counts = [random.randint(1, 7) for _ in range(random.randint(2, 3))]
    return {"counts": counts} if sum(counts) <= 12 and len(set(counts)) > 1 else None


def small_cut(random):
    """Two classes, cut into sides of different sizes with a gain that shows."""
    left, right = ([random.randint(0, 6), random.randint(0, 6)] for _ in range(2))
    sizes = {sum(left), sum(right)}
    if len(sizes) < 2 or min(sizes) < 2 or sum(sizes) > 12 or exact.gain(left, right) < 0.02:
        return None
    return {"left": left, "right": right}


def labels_with(counts):
    return np.repeat(np.arange(len(counts)), counts)


def in_words(counts):
    *first, last = (f"{count} of class {name}" for name, count in enumerate(counts))
    return f"{sum(counts)} rows: {', '.join(first)} and {last}"


def work_gini(board, text, name, counts):
    shares = exact.shares(counts)
    squared = total(written(share) ** 2 for share in shares)
    squares = total(share**2 for share in shares)
    return board.step(text, name, 1 - squared, 1 - squares, exact.gini(counts))


def in_logs_of_primes(counts):
    """The entropy as a rational number plus rational multiples of log2(3), log2(5) and so on."""
    multiples = Counter()
    for share in exact.shares(counts):
        for prime, power in sp.factorrat(share).items():
            multiples[prime] -= share * power
    rational = multiples.pop(2, 0)
    form = written(rational) if rational or not multiples else None
    for prime, multiple in sorted(multiples.items(), key=lambda item: -item[1]):
        log = written(prime).log2()
        term = log if abs(multiple) == 1 else written(abs(multiple)) * log
        if multiple:
            form = term if form is None else form + term if multiple > 0 else form - term
    return form


@question(
    part="gini",
    points=0.25,
    after=gini_matches_formula,
    given={"counts": [3, 1]},
    vary=small_node,
    call=lambda student, counts: student.gini(labels_with(counts)),
)
def gini_of_a_node(board, counts):
    """Gini impurity of a small node"""
    board.ask(f"A node holds {in_words(counts)}. What is its Gini impurity?")
    gini = work_gini(board, "Square each class's share, and take the sum from 1.", "G", counts)

    shares = exact.shares(counts)
    board.slip("purity", "This is the sum of the squared shares. Take it from 1.", 1 - gini)
    board.slip(
        "error_rate",
        "This is the share outside the largest class. Gini impurity squares every share.",
        1 - max(shares),
    )
    board.slip("entropy", "This is the entropy, not the Gini impurity.", exact.entropy(counts))
    return gini


@question(
    part="entropy",
    points=0.25,
    after=entropy_matches_formula,
    given={"counts": [3, 1]},
    vary=small_node,
    call=lambda student, counts: student.entropy(labels_with(counts)),
    places=4,
    unit="bits",
)
def entropy_of_a_node(board, counts):
    """Entropy of a small node"""
    board.ask(f"What is the entropy, in bits, of a node that holds {in_words(counts)}?")
    shares = [written(share) for share in exact.shares(counts)]
    entropy = board.step(
        r"Weight each share's logarithm by that share. Then use "
        r"$\log_2\,\frac{a}{b} = \log_2\,a - \log_2\,b$ and collect the terms.",
        "H",
        -total(share * share.log2() for share in shares),
        in_logs_of_primes(counts),
    )

    bits = exact.entropy(counts)
    board.slip("nats", "This is the entropy in nats. Bits take log2, not ln.", bits * sp.log(2))
    board.slip(
        "base_ten",
        "This uses logarithms to base 10. Bits take log2.",
        bits * sp.log(2) / sp.log(10),
    )
    board.slip("lost_minus", "The minus sign is lost. Entropy is never negative.", -bits)
    board.slip("gini", "This is the Gini impurity, not the entropy.", exact.gini(counts))
    return entropy


@question(
    part="information_gain",
    points=0.25,
    after=gain_matches_formula,
    given={"left": [4, 0], "right": [0, 4]},
    vary=small_cut,
    call=lambda student, left, right: student.information_gain(
        labels_with(left), labels_with(right)
    ),
)
def gain_of_a_cut(board, left, right):
    """Gini gain of a cut"""
    parent = exact.together(left, right)
    board.ask(
        "A cut divides a node's rows as below. What is its information gain, by Gini impurity?",
        [["", "Class 0", "Class 1"], ["Node", *parent], ["Left", *left], ["Right", *right]],
    )
    before = work_gini(board, "Find the impurity of the node,", "G", parent)
    on_left = work_gini(board, "of the left side,", "G_L", left)
    on_right = work_gini(board, "and of the right side.", "G_R", right)
    left_weight, right_weight = exact.shares([sum(left), sum(right)])
    remaining = left_weight * on_left + right_weight * on_right
    gain = board.step(
        "Weight each side by its share of the rows, and subtract.",
        r"\text{gain}",
        before - remaining,
        before - remaining.value,
        exact.gain(left, right),
    )

    board.slip(
        "unweighted",
        "This averages the two sides. Weight each by its share of the rows.",
        before - (on_left + on_right) / 2,
    )
    board.slip(
        "summed",
        "This subtracts both sides in full. Weight each by its share of the rows.",
        before - on_left - on_right,
    )
    board.slip(
        "remaining", "This is the impurity that remains. Take it from the node's.", remaining
    )
    board.slip(
        "by_entropy",
        "This is the gain in entropy. The question asks for Gini impurity.",
        exact.gain(left, right, exact.entropy),
    )
    return gain


def accuracy_at_depth_one(student, rows, labels):
    X, y = np.array(rows, dtype=float), np.array(labels)
    tree = student.DecisionTree(max_depth=1)
    tree.fit(X, y)
    return np.mean(predictions(tree.predict(X), X) == y).item()


@question(
    part="DecisionTree",
    points=0.25,
    after=predict_follows_tree,
    given=XOR,
    call=accuracy_at_depth_one,
    places=2,
)
def accuracy_on_xor(board, rows, labels):
    """Training accuracy of one cut on XOR"""
    columns = [[f"$x_{j}$", *column] for j, column in enumerate(zip(*rows, strict=True))]
    board.ask(
        "A tree of depth at most 1 is grown on these points. What share does it classify rightly?",
        [["Point", *range(1, len(rows) + 1)], *columns, ["Class", *labels]],
    )
    cuts = list(exact.cuts(rows, labels))
    board.say(
        "Try every cut. The sides are given by their class counts.",
        [["Cut", "Left", "Right", "Gain"]]
        + [[rf"$x_{j} \le {top}$", *sides, exact.gain(*sides)] for j, top, *sides in cuts],
    )
    best = max((sides for _, _, *sides in cuts), key=lambda sides: exact.gain(*sides))
    if exact.gain(*best) > 0:
        leaves, outcome = best, "Each side of the best cut is a leaf, and"
    else:
        leaves, outcome = [exact.together(*best)], "No cut gains, so the root stays a leaf. It"
    right = total(max(leaf) for leaf in leaves)
    accuracy = right / len(rows)

    board.slip("perfect_fit", "No single cut can separate the classes of XOR.", 1)
    board.slip("gain", "This is the best gain. The question asks for the accuracy.", 0)
    return board.step(
        f"{outcome} predicts a most frequent class.", r"\text{accuracy}", accuracy, accuracy.value
    )
