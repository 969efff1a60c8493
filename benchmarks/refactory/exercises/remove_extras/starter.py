def remove_extras(lst: list[int]) -> list[int]:
    """The first occurrence of each element, in order."""
    raise NotImplementedError
