"""Dividing the given paths among students."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from propgrade.errors import PropgradeError
from propgrade.intake import contents, layouts
from propgrade.intake.contents import Contents, Upload
from propgrade.intake.items import Item, UnreadableError, given
from propgrade.intake.layouts import Handin, Layout
from propgrade.intake.programs import Program, Task
from propgrade.results.records import Skipped, StudentResult

_MAX_WRAPPERS = 5
_MAX_LABEL_PARTS = 5
_GRADESCOPE = "submission_metadata.yml"
_PROJECT_MARKS = {".git", "pyproject.toml"}


@dataclass
class Intake:
    handins: list[Handin] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    """What belongs to no student."""


def origin_of(path: Path) -> str:
    return os.fsencode(path.resolve()).decode(errors="backslashreplace")


def find_students(
    paths: Iterable[Path],
    task: Task,
    pattern: str | None = None,
    without: Path | None = None,
    known: Iterable[StudentResult] = (),
) -> Intake:
    """Hardly any file is read yet, so a class of any size fits in memory.

    A folder in which one of the `known` students was found before is still that student's.
    """
    homes = {(each.origin, each.student) for each in known}
    finder = _Finder(task, layouts.patterned(pattern) if pattern else None)
    unique = {origin_of(path): path for path in paths}
    items = {origin: given(path, without) for origin, path in unique.items()}
    # A shell may have expanded a download into its files. What one of them holds is then only a
    # student's own, and must not pass for a download with their classmates' names in it.
    layout = finder.layout([*map(_as_named, items.values())]) if len(items) > 1 else None
    found = []
    for origin, item in items.items():
        if layout and (handin := layout(_as_named(item))):
            handins = [handin]
        else:
            is_home = bool(homes & {(origin, item.name), (str(Path(origin).parent), item.name)})
            handins = finder.in_path(item, is_home)
        found += [replace(handin, origin=origin) for handin in handins]
    if not found:
        reasons = "".join(f"\n  {each.path}: {each.reason}" for each in finder.skipped[:5])
        raise PropgradeError(f"Found no submissions.{reasons}")
    return Intake(_distinct(found), finder.skipped)


@dataclass
class _Finder:
    task: Task
    pattern: Layout | None
    skipped: list[Skipped] = field(default_factory=list)

    def in_path(self, item: Item, is_home: bool) -> list[Handin]:
        """A path is a class unless it shows that it is one student's."""
        if not item.is_folder or layouts.moodle(item):
            if item.refusal:
                raise PropgradeError(f"{item.shown} cannot be graded, because {item.refusal}.")
            return self._divide([item])
        try:
            levels = self._unwrapped(item)
        except UnreadableError as error:
            raise PropgradeError(f"{item.shown} cannot be graded, because {error}.") from None
        top, inner = levels[0], levels[-1]
        whole = _as_named(item)
        is_zip = whole.name != item.name
        # Zipping adds a folder around a class. On disk, a lone folder is a class of one.
        is_packed = is_zip or any(level[0].is_archive for level in levels[:-1])
        if not (self.layout(_visible(inner)) or (is_packed and self._has_rivals(inner))):
            if not is_zip and self._has_rivals(top):
                return self._divide(top)
            if self.layout([whole]):
                return self._divide([whole])
            if not is_zip:
                return self._divide([item] if is_home or self._is_project(top) else top)
            if len(_visible(inner)) <= 1 or self._is_project(inner):
                return self._divide([item])
        wrapping = (each for level in levels[:-1] for each in level[1:])
        return self._divide([*wrapping, *inner])

    def _unwrapped(self, item: Item) -> list[list[Item]]:
        """The item's children, then those of any lone folder or archive, which comes first."""
        levels = [item.children()]
        while len(levels) <= _MAX_WRAPPERS and len(lone := _visible(levels[-1])) == 1:
            if not (lone[0].is_folder or lone[0].is_archive) or self.layout(lone):
                break
            try:
                inside = lone[0].children()
            except UnreadableError:
                break
            levels[-1].sort(key=contents.is_clutter)
            levels.append(inside)
        return levels

    def layout(self, items: list[Item]) -> Layout | None:
        if self.pattern:
            return self.pattern if any(map(self.pattern, items)) else None
        if any(item.name == _GRADESCOPE for item in items):
            from propgrade.intake.gradescope import gradescope  # Only this needs PyYAML.

            return gradescope(next(item for item in items if item.name == _GRADESCOPE))
        moodle = sum(layouts.moodle(item) is not None for item in items)
        # One name with two numbers in it may be chance, and Canvas makes no folders.
        files = [item for item in items if not item.is_folder or item.name.endswith(".zip")]
        if sum(layouts.canvas(item) is not None for item in files) > max(moodle, len(items) / 2):
            return layouts.canvas
        return layouts.moodle if moodle else None

    def _divide(self, items: list[Item]) -> list[Handin]:
        layout, handins = self.layout(_visible(items)), []
        for item in items:
            if contents.is_clutter(item) or _is_environment(item):
                self.skipped.append(Skipped(item.shown, contents.CLUTTER))
            elif layout and (handin := layout(item)):
                handins.append(handin)
            elif self.pattern:
                self.skipped.append(Skipped(item.shown, "its name does not fit the pattern"))
            elif item.is_code or item.is_folder or item.is_archive:
                upload = Upload(item, item.name if item.is_code else "")
                handins.append(Handin(item.stem, [upload], identified=False))
            else:
                self.skipped.append(Skipped(item.shown, item.refusal or contents.NOT_CODE))
        return handins

    def _programs(self, item: Item) -> list[Program]:
        programs = []
        for file in Contents.of([Upload(item, item.name)]).code:
            with suppress(PropgradeError):
                programs.append(Program.of(file, self.task))
        return programs

    def _has_rivals(self, items: list[Item]) -> bool:
        """Whether two of the items answer the same name, as classmates do."""
        answered: set[str] = set()
        for item in items:
            names = {name for program in self._programs(item) for name in program.answers}
            if names & answered:
                return True
            answered |= names
        return False

    def _is_project(self, items: list[Item]) -> bool:
        """Whether the items are marked as, or work together as, one program."""
        if any(item.name in _PROJECT_MARKS for item in items):
            return True
        code = [item for item in items if item.is_code]
        if any(item.stem.casefold() == self.task.name.casefold() for item in code):
            return True
        outlines = (o for item in code for p in self._programs(item) for o in p.outlines)
        imported = {word for each in outlines for word in each.imported}
        return any(item.stem in imported for item in code)


def _as_named(item: Item) -> Item:
    """A given archive is opened as a folder, but a platform's name for it has the extension."""
    is_zip = item.is_folder and item.shown.lower().endswith(".zip")
    return replace(item, name=f"{item.name}.zip") if is_zip else item


def _visible(items: list[Item]) -> list[Item]:
    return [item for item in items if not contents.is_clutter(item)]


def _is_environment(item: Item) -> bool:
    """Whether this is the instructor's own virtual environment, beside the submissions."""
    if not (item.is_folder and item.name in ("venv", "env")):
        return False
    with suppress(UnreadableError):
        return contents.is_environment(item.children())
    return False


def _distinct(found: list[Handin]) -> list[Handin]:
    """Join the uploads of each known student, and tell namesakes apart by their paths."""
    joined: dict[tuple[str, int], Handin] = {}
    for number, handin in enumerate(found):
        first = joined.setdefault((handin.student, -1 if handin.identified else number), handin)
        if first is not handin:
            newest = max(upload.attempt for upload in first.uploads)
            first.late = handin.late if handin.uploads[0].attempt > newest else first.late
            first.uploads += handin.uploads
    handins = list(joined.values())
    for length in range(1, _MAX_LABEL_PARTS + 1):
        counts = Counter(handin.student for handin in handins)
        for handin in handins:
            if counts[handin.student] > 1 and not handin.identified:
                handin.name = handin.name or handin.student
                handin.student = "/".join(handin.uploads[0].item.shown.split("/")[-length:])
                handin.notes = (f"Another submission is called {handin.name} too.",)
    seen: set[str] = set()
    for handin in handins:
        label, number = handin.student, 1
        while handin.student in seen:  # an archive can hold the same path twice
            handin.student = f"{label} #{(number := number + 1)}"
        seen.add(handin.student)
    return handins
