"""SymPy, imported on first use: `from propgrade.authoring import lazy_sympy as sp`.

Grading loads every question but derives nothing, and SymPy takes half a second to import.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Tools probe modules for private names, which must not set off the import.
    if name.startswith("_"):
        raise AttributeError(name)
    globals()[name] = getattr(import_module("sympy"), name)
    return globals()[name]
