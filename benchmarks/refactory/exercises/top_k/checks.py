from hypothesis import strategies as st

from propgrade import check


@st.composite
def lists_and_counts(draw):
    lst = draw(st.lists(st.integers(0, 4) | st.integers(-20, 20), max_size=12))
    return lst, draw(st.integers(0, len(lst)))


@check(part="top_k", points=1, cases=400, arguments=lists_and_counts())
def takes_the_greatest(student, model, arguments):
    """The result is a list of the k greatest elements, in descending order."""
    assert model.top_k(*arguments) == student.top_k(*arguments)
