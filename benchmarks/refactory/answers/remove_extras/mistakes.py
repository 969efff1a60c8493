from propgrade import mistake

from .solution import remove_extras


@mistake("remove_extras", "This keeps the last occurrence of each element, not the first.")
def keeps_the_last(lst):
    return remove_extras(lst[::-1])[::-1]


@mistake("remove_extras", "A set forgets the order of its elements.")
def through_a_set(lst):
    return list(set(lst))
