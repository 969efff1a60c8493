"""What an answer key holds besides its questions."""

from collections.abc import Callable
from dataclasses import dataclass

from propgrade.authoring.checks import Function, docstring_of


@dataclass(frozen=True, eq=False)
class Proof:
    statement: str
    definition: Function


@dataclass(frozen=True, eq=False)
class Attachment:
    definition: Function
    call: Function
    within: float


def proof(prove: Function) -> Proof:
    """Declare a theorem. The docstring states it, and the function proves it on a `Board`."""
    return Proof(docstring_of(prove), prove)


def attachment(*, call: Function, within: float = 1e-7) -> Callable[[Function], Attachment]:
    """Declare a JSON file, named after the function, to be written beside the key.

    The function derives its contents, and `call(model)` must agree with them.
    """
    return lambda derive: Attachment(derive, call, within)
