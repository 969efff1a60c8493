"""What can be learnt from Python source without running it."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256

from propgrade.results.records import Fingerprint

# A syntax tree can take 500 times the memory of its text. Larger files are only searched.
MAX_PARSED_BYTES = 200_000
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Outline:
    exact: str
    tree: str = ""
    defined: dict[str, str] = field(default_factory=dict)
    """A digest of each top-level function and class."""
    stubs: frozenset[str] = frozenset()
    """Those that have no body yet."""
    assigned: frozenset[str] = frozenset()
    imported: frozenset[str] = frozenset()
    """Every word of a module's name."""


def digest(*pieces: str | bytes) -> str:
    state = sha256()
    for piece in pieces:
        data = piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece
        state.update(b"%d:" % len(data))
        state.update(data)
    return state.hexdigest()[:32]


def parsed(source: str | bytes) -> ast.Module | None:
    if len(source) > MAX_PARSED_BYTES:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def outline(source: bytes) -> Outline:
    exact = digest(source) if source.strip() else ""
    if (tree := parsed(source)) is None:
        return _searched(source, exact)
    _drop_docstrings(tree)
    statements = list(_top_level(tree.body))
    try:
        shapes = {node: ast.dump(node) for node in tree.body}
        definitions = {node.name: node for node in statements if isinstance(node, DEFINITIONS)}
        defined = {
            name: digest(shapes.get(node) or ast.dump(node)) for name, node in definitions.items()
        }
    except (RecursionError, ValueError):  # too deep, or an integer too long to print
        return _searched(source, exact)
    return Outline(
        exact,
        digest(*shapes.values()) if shapes else "",
        defined,
        frozenset(name for name, node in definitions.items() if _is_stub(node)),
        frozenset(name for node in statements for name in _assigned(node)),
        frozenset(word for node in statements for word in _imported(node)),
    )


def fingerprint(outlines: Iterable[Outline]) -> Fingerprint:
    """The same for the same files, under any names and in any order."""
    filled = [each for each in outlines if each.exact]
    if not filled:
        return Fingerprint()
    trees = sorted(each.tree for each in filled)
    return Fingerprint(
        digest(*sorted(each.exact for each in filled)), digest(*trees) if all(trees) else ""
    )


def _searched(source: bytes, exact: str) -> Outline:
    text = source.decode("utf-8-sig", errors="replace")
    names = re.findall(r"^(?:async +)?(?:def|class) +(\w+)", text, re.MULTILINE)
    assigned = re.findall(r"^(\w+) *=", text, re.MULTILINE)
    imported = re.findall(r"^(?:from|import) +(\w+)", text, re.MULTILINE)
    return Outline(
        exact,
        "",
        dict.fromkeys(names, exact),
        frozenset(),
        frozenset(assigned),
        frozenset(imported),
    )


def _drop_docstrings(
    node: ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef,
) -> None:
    node.body = [
        statement
        for statement in node.body
        if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
    ]
    for statement in node.body:
        if isinstance(statement, DEFINITIONS):
            _drop_docstrings(statement)


def _top_level(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """The statements that run in the module's own scope."""
    waiting: list[ast.AST] = [*reversed(body)]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, DEFINITIONS):
            inner = ast.iter_child_nodes(node)
            waiting += reversed([n for n in inner if isinstance(n, ast.stmt | ast.ExceptHandler)])


def _is_stub(node: ast.stmt) -> bool:
    if isinstance(node, DEFINITIONS):
        return all(map(_is_stub, node.body))
    return isinstance(node, ast.Pass | ast.Raise)


def _assigned(node: ast.AST) -> list[str]:
    match node:
        case ast.Assign(targets=targets):
            return [target.id for target in targets if isinstance(target, ast.Name)]
        case ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return []


def _imported(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names=aliases):
            return [word for alias in aliases for word in alias.name.split(".")]
        case ast.ImportFrom(module=module, names=aliases):
            return module.split(".") if module else [alias.name for alias in aliases]
    return []
