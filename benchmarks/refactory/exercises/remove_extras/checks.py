from hypothesis import strategies as st

from propgrade import check

numbers = st.integers(0, 3) | st.integers(-20, 20)


@check(part="remove_extras", points=1, cases=400, lst=st.lists(numbers, max_size=12))
def keeps_first_occurrences(student, model, lst):
    """The result is a list of the first occurrence of each element, in order."""
    assert model.remove_extras(lst) == student.remove_extras(lst)
