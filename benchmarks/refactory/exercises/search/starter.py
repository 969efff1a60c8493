from collections.abc import Sequence


def search(x: int, seq: Sequence[int]) -> int:
    """The first index whose element is at least `x`, or the length if there is none."""
    raise NotImplementedError
