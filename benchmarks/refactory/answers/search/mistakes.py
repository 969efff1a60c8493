from propgrade import mistake

from .solution import search


@mistake("search", "When x is already there, this gives the index after it. Compare with <=.")
def after_an_equal_element(x, seq):
    return search(x + 1, seq)


@mistake("search", "When x is greater than every element, this returns nothing.")
def nothing_past_the_end(x, seq):
    return search(x, seq) if search(x, seq) < len(seq) else None


@mistake("search", "This reads an element before it knows that there is one.")
def indexes_an_empty_sequence(x, seq):
    return 0 if x <= seq[0] else search(x, seq)


@mistake("search", "For an empty sequence the loop never runs, so nothing is returned.")
def nothing_when_empty(x, seq):
    return search(x, seq) if seq else None
