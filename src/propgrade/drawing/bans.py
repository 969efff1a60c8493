"""Catching a misspelt ban, which would otherwise ban nothing."""

import builtins
import pkgutil
from difflib import get_close_matches
from importlib.util import find_spec

from propgrade.course.exercise import Exercise
from propgrade.errors import AuthorError

_NICKNAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sort": "list.sort"}


def validate_bans(exercise: Exercise) -> None:
    for ban in sorted({ban for part in exercise.parts for ban in exercise.settings.bans(part)}):
        if problem := _problem(ban):
            raise AuthorError(f"{exercise.public / 'exercise.toml'}: the ban {ban!r} {problem}")


def _problem(ban: str) -> str:
    root, dot, rest = ban.partition(".")
    is_builtin = hasattr(builtins, root)
    if is_builtin or find_spec(root):
        try:
            if rest:
                pkgutil.resolve_name(f"builtins.{ban}" if is_builtin else ban)
        except (ImportError, AttributeError):
            return f"names nothing in `{root}`. Check its spelling."
        return ""
    # A package need not be installed here in order to be banned.
    known = [*dir(builtins), *(module.name for module in pkgutil.iter_modules())]
    meant = [_NICKNAMES[root]] if root in _NICKNAMES else get_close_matches(root, known, 1, 0.85)
    return f"names nothing here. Write {meant[0] + dot + rest!r}, or install it." if meant else ""
