from propgrade import mistake

from .solution import top_k


@mistake("top_k", "This drops repeated elements, but each of them counts.")
def drops_repeats(lst, k):
    return top_k(list(set(lst)), k)


@mistake("top_k", "This returns every element, whatever k is.")
def ignores_k(lst, k):
    return top_k(lst, len(lst))
