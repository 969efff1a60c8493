def top_k(lst: list[int], k: int) -> list[int]:
    """The `k` greatest elements, in descending order."""
    raise NotImplementedError
