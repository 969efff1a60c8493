"""Running a submission's top level one statement at a time, so that each fails alone."""

import __future__

import ast
import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from propgrade.wire.messages import Load, Progress, Skipped, Starting
from propgrade.worker.bans import BannedImport, Unavailable
from propgrade.worker.calls import describe
from propgrade.worker.parsing import parse

_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Loader:
    """Loads the entry files, and is the importer of their siblings."""

    def __init__(
        self, job: Load, room: Path, names: dict[str, Any], report: Callable[[Progress], None]
    ) -> None:
        self.report = report
        self._job = job
        self._room = room
        self._builtins = vars(builtins) | names if names else vars(builtins)
        self._running: list[Starting] = []
        self._modules: dict[str, ModuleType] = {}
        folders = dict.fromkeys(PurePosixPath(entry).parent for entry in [*job.entries, ""])
        self._path = [str(room / folder) for folder in folders]

    def load(self) -> list[dict[str, Any]]:
        """The namespace of each entry file."""
        sys.path += self._path  # Last, so that a student's `random.py` breaks no library.
        sys.meta_path.insert(0, self)
        for entry in self._job.entries:
            if entry not in self._modules:
                stem = PurePosixPath(entry).stem
                name = f"submitted_{stem}" if stem in sys.modules or stem == "__main__" else stem
                sys.modules[name] = module = ModuleType(name)
                self._run_file(entry, module)
        return [vars(self._modules[entry]) for entry in self._job.entries]

    def unload(self) -> None:
        del sys.path[-len(self._path) :]
        sys.meta_path.remove(self)
        for module in self._modules.values():
            sys.modules.pop(module.__name__, None)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = next(
            (
                found
                for finder in sys.meta_path
                if finder is not self and (found := finder.find_spec(name, path, target))
            ),
            None,
        )
        if spec and spec.origin and self._own_name(spec.origin) in self._job.sources:
            spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = self._own_name(str(module.__file__))
        self._run_file(file, module)
        if self._running:
            self.report(self._running[-1])

    def _own_name(self, origin: str) -> str:
        path = Path(origin)
        return path.relative_to(self._room).as_posix() if path.is_relative_to(self._room) else ""

    def _run_file(self, file: str, module: ModuleType) -> None:
        self._modules[file] = module
        namespace = vars(module)
        namespace.update(__builtins__=self._builtins, __file__=str(self._room / file))
        if (file, 0) in self._job.skip:
            return
        self.report(Starting(file, 0, (), imports=False))
        data = (self._room / file).read_bytes()
        statements, broken = parse(data)
        for error in broken:
            self.report(Skipped(file, error.line, error.names, error.message))
        if not statements and not broken and file in self._job.entries:
            self.report(Skipped(file, 0, (), "This file has no code in it."))
        for statement in _one_import_each(statements):
            self._run(file, statement, namespace)
        # An import inside a function would otherwise be paid for again in every check.
        if data.count(b"import") > sum(isinstance(s, _IMPORTS) for s in statements):
            for definition in statements:
                if isinstance(definition, _DEFINITIONS):
                    for inner in ast.walk(definition):
                        if isinstance(inner, _IMPORTS):
                            self._run(file, inner, dict(namespace), quietly=True)

    def _run(
        self, file: str, statement: ast.stmt, namespace: dict[str, Any], quietly: bool = False
    ) -> None:
        names = _bound_by(statement)
        if (file, statement.lineno) in self._job.skip:
            return
        if self._job.definitions_only and _is_demo(statement, namespace):
            return
        # Not the bodies of functions, which do not run yet, nor loops, which may never end.
        inner = statement.body if isinstance(statement, ast.Try | ast.If | ast.With) else []
        imports = any(isinstance(each, _IMPORTS) for each in [statement, *inner])
        starting = Starting(file, statement.lineno, names, imports)
        self.report(starting)
        self._running.append(starting)
        try:
            lazy_hints = namespace.get("annotations") is __future__.annotations
            flags = __future__.annotations.compiler_flag if lazy_hints else 0
            exec(compile(ast.Module([statement], []), file, "exec", flags), namespace)
        except MemoryError:
            raise  # What filled the memory may still be alive, so start again without it.
        except BaseException as error:
            if isinstance(error, BannedImport) and isinstance(statement, _IMPORTS):
                namespace.update({name: Unavailable(error.package) for name in names})
            elif not quietly:
                self.report(self._failure(starting, error))
                if isinstance(error, NameError) and isinstance(statement, _DEFINITIONS):
                    with suppress(Exception):  # It may be only a type hint that is undefined.
                        flags = __future__.annotations.compiler_flag
                        exec(compile(ast.Module([statement], []), file, "exec", flags), namespace)
        finally:
            self._running.pop()

    def _failure(self, statement: Starting, error: BaseException) -> Skipped:
        found = describe(error, {statement.file})
        line, message = found.frames[0][1] if found.frames else statement.line, found.message
        if isinstance(error, SyntaxError) and error.filename == statement.file:
            line, message = error.lineno or line, error.msg
        package = error.name or "" if isinstance(error, ModuleNotFoundError) else ""
        text = f"{found.kinds[0]}: {message}".removesuffix(": ")
        return Skipped(statement.file, line, statement.names, text, package.partition(".")[0])


def _one_import_each(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                yield ast.copy_location(ast.Import([alias]), statement)
        else:
            yield statement


def _bound_by(statement: ast.stmt) -> tuple[str, ...]:
    if isinstance(statement, _DEFINITIONS):
        return (statement.name,)
    if isinstance(statement, _IMPORTS):
        return tuple(alias.asname or alias.name.partition(".")[0] for alias in statement.names)
    if isinstance(statement, ast.Assign):
        nodes = (node for target in statement.targets for node in ast.walk(target))
        return tuple(node.id for node in nodes if isinstance(node, ast.Name))
    return ()


def _is_demo(statement: ast.stmt, namespace: dict[str, Any]) -> bool:
    """Whether it defines nothing, or assigns what the student's own code computes."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return not isinstance(statement, (*_DEFINITIONS, *_IMPORTS))
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    names = (node.id for call in calls for node in ast.walk(call) if isinstance(node, ast.Name))
    homes = (getattr(namespace.get(name), "__module__", None) for name in names)
    return namespace["__name__"] in homes
