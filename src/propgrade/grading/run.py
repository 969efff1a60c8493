"""Grading a class."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path

from propgrade.course.course import Course
from propgrade.drawing.draw import ensure_cases
from propgrade.gradebooks.lookup import Directory
from propgrade.grading.ledger import Ledger, setup_of
from propgrade.grading.pool import assess_all
from propgrade.grading.publish import publish
from propgrade.grading.roll import Roll, Tally, came_from, unjudged
from propgrade.intake.programs import Task
from propgrade.intake.source import fingerprint, outline
from propgrade.intake.students import find_students, origin_of
from propgrade.results.records import FORMAT, Results, StudentResult
from propgrade.results.storage import earlier_results, locked
from propgrade.submission import Submission

StrPath = str | os.PathLike[str]


def grade(
    exercise_name: str,
    paths: StrPath | Iterable[StrPath],
    out: StrPath | None = None,
    course: StrPath | None = None,
    jobs: int | None = None,
    confined: bool = True,
    *,
    pattern: str | None = None,
    only: Sequence[str] = (),
    fresh: bool = False,
    scheduler: str | None = None,
    progress: Callable[[Tally], None] | None = None,
) -> Results:
    """Grade the files, folders and archives at `paths`.

    Without `out` nothing is written. With it, unchanged submissions keep their verdicts, and
    students that earlier runs found elsewhere stay in the results, unless `fresh` is set.
    `only` names the students to judge again, leaving the rest as they are.
    """
    sources = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    folder = None if out is None else Path(out)
    exercise = Course.find(None if course is None else Path(course)).exercise(exercise_name)
    cases = ensure_cases(exercise)
    starter = exercise.public / "starter.py"
    task = Task.of(exercise.name, exercise.parts, starter.read_bytes() if starter.exists() else b"")
    intake = find_students(sources, task, pattern, without=folder)
    handins = intake.handins
    if only:
        directory = Directory(map(unjudged, handins))
        chosen = set(map(directory.find, [only] if isinstance(only, str) else only))
        handins = [handin for handin in handins if handin.student in chosen]

    with locked(folder) if folder else nullcontext():
        earlier = earlier_results(folder, exercise.name) if folder else None
        before = {each.student: each for each in earlier.students} if earlier and not fresh else {}
        arrivals = [
            (handin, unjudged(handin, before.pop(handin.student, None))) for handin in handins
        ]
        origins = set() if only else set(map(origin_of, sources))
        kept = {name: each for name, each in before.items() if not came_from(each, origins)}
        notes = _absences(len(kept) * (not only), sorted(before.keys() - kept.keys()))
        skipped = [s for s in earlier.skipped if s.student in kept] if earlier else []
        del earlier, before  # a large class must not be in memory twice

        setup = setup_of(exercise.public, exercise.secret, cases.identity, confined)
        roll = Roll(task, setup, Ledger(folder), len(handins) + len(kept), progress)

        def work() -> Iterator[tuple[str, Submission]]:
            for result in kept.values():
                yield from roll.keep(result)
            for handin, who in arrivals:
                yield from roll.take(handin, who, reuse=not (only or fresh))

        # No more processes are started than there is work for, and none when there is none.
        waiting = work()
        most = jobs or os.cpu_count() or 1
        if first := list(islice(waiting, most)):
            jobs = len(first) if len(first) < most else jobs
            hide = sources + ([folder] if folder else [])
            cluster = {"scheduler": scheduler} if scheduler else {}
            for student, assessment in assess_all(
                exercise, cases, chain(first, waiting), jobs, confined, hide=hide, **cluster
            ):
                roll.judged(student, assessment)

        results = Results(
            FORMAT,
            exercise.name,
            exercise.title,
            cases.identity,
            exercise.infos,
            tuple(sorted(roll.students, key=lambda each: (each.student.casefold(), each.student))),
            model=fingerprint([outline((exercise.secret / "solution.py").read_bytes())]),
            starter=fingerprint([task.starter]),
            skipped=tuple(sorted(intake.skipped + skipped + roll.skipped, key=lambda s: s.path)),
            notes=tuple(_missing_packages(roll.students) + notes),
        )
        if folder:
            results = publish(results, folder, exercise.statement)
            roll.ledger.keep_only({each.digest for each in results.students})
        return results


def asked_for(results: Results, paths: list[Path], only: Sequence[str]) -> list[StudentResult]:
    """The students of a run with these arguments, less those that were merely kept."""
    origins = set(map(origin_of, paths))
    found = [each for each in results.students if came_from(each, origins)]
    chosen = set(map(Directory(found).find, only))
    return [each for each in found if each.student in chosen or not only]


def _absences(kept: int, gone: list[str]) -> list[str]:
    notes = []
    if kept:
        notes.append(f"Kept from earlier runs into this folder: {kept}. --fresh would drop them.")
    if gone:
        notes.append(f"No longer among the submissions: {', '.join(gone)}.")
    return notes


def _missing_packages(students: list[StudentResult]) -> list[str]:
    counts = Counter(
        package
        for each in students
        for package in {problem.missing_package for problem in each.assessment.problems}
        if package
    )
    if not counts:
        return []
    listed = ", ".join(f"{package} ({count})" for package, count in sorted(counts.items()))
    return [
        f"Submissions import packages that this machine lacks: {listed}. "
        "If students may use them, install them and grade again."
    ]
