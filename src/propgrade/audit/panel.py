"""The judges of one audit, a judge to a core."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from propgrade.cases.format import Case, CaseFile, Drawn
from propgrade.cases.store import Cases
from propgrade.course.exercise import Exercise
from propgrade.grading.pool import with_judges
from propgrade.judge.judge import Judge

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Is told the step, how much of it is done, and out of how much."""


@dataclass(frozen=True)
class Panel:
    exercise: Exercise
    jobs: int | None
    progress: Progress
    confined: bool = False
    """The course's own code need not be."""
    hide: Sequence[Path] = ()

    def map(
        self,
        step: str,
        task: Callable[[Judge, Item], Result],
        cases: Cases,
        items: Iterable[Item],
        total: int | None = None,
    ) -> list[Result]:
        """The results in the order of `items`, which are read lazily if their `total` is given."""
        if total is None:
            total = len(items := list(items))
        done: dict[int, Result] = {}
        self.progress(step, 0, total)
        for number, result in with_judges(
            task, self.exercise, cases, enumerate(items), self.jobs, self.confined, self.hide
        ):
            done[number] = result
            self.progress(step, len(done), total)
        return [done[number] for number in sorted(done)]


def loose_cases(by_check: dict[str, Iterable[Case]]) -> Cases:
    """Cases that are stored nowhere, for a judge to use."""
    drawn = {name: Drawn("", 0, tuple(cases)) for name, cases in by_check.items()}
    return Cases(CaseFile("", "", drawn), None)
