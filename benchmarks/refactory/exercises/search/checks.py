from hypothesis import strategies as st

from propgrade import check

numbers = st.integers(-4, 4) | st.integers(-120, 120)
ascending = st.lists(numbers, unique=True, max_size=10).map(sorted)


@check(part="search", points=1, cases=400, x=numbers, seq=ascending | ascending.map(tuple))
def finds_the_place(student, model, x, seq):
    """The result is the first index whose element is at least x, or else the length."""
    expected = model.search(x, seq)
    index = student.search(x, seq)
    assert index == expected
    assert not isinstance(index, bool), "An index is a number, not True or False."
