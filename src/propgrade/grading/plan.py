"""Who is in a run: the students at the given paths, and those whom earlier runs found elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from propgrade.gradebooks.lookup import Directory
from propgrade.intake.layouts import Handin
from propgrade.intake.programs import Task
from propgrade.intake.students import find_students, origin_of
from propgrade.results.records import Results, Skipped, StudentResult
from propgrade.results.verdicts import Assessment


@dataclass
class Plan:
    arrivals: list[tuple[Handin, StudentResult]]
    kept: list[StudentResult]
    skipped: list[Skipped]
    notes: list[str]

    @property
    def size(self) -> int:
        return len(self.arrivals) + len(self.kept)


def plan(
    paths: list[Path],
    task: Task,
    pattern: str | None,
    out: Path | None,
    earlier: Results | None,
    only: Sequence[str],
) -> Plan:
    before = {each.student: each for each in earlier.students} if earlier else {}
    intake = find_students(paths, task, pattern, without=out, known=before.values())
    arrivals = [
        (handin, _unjudged(handin, before.get(handin.student))) for handin in intake.handins
    ]
    if only:
        chosen = set(map(Directory(who for _, who in arrivals).find, only))
        arrivals = [(handin, who) for handin, who in arrivals if who.student in chosen]
    origins = set(map(origin_of, paths))
    notes = [
        f"{who.student}: this submission takes the place of the one in {old.origin}."
        for _, who in arrivals
        if (old := before.pop(who.student, None)) and not who.ids and _is_elsewhere(who, old)
    ]
    if len(notes) > 5:
        notes = [
            f"{len(notes)} submissions take the place of ones of the same name found elsewhere."
        ]
    kept = {name: each for name, each in before.items() if only or not _came_from(each, origins)}
    if kept and not only:
        notes.append(f"Kept from earlier runs into this folder: {len(kept)}. --fresh drops them.")
    if gone := sorted(before.keys() - kept.keys()):
        notes.append(f"No longer among the submissions: {', '.join(gone)}.")
    # Files that belong to no student stay listed for as long as anything else of their run does.
    owners = {*kept, ""} if kept else set()
    still = [each for each in earlier.skipped if each.student in owners] if earlier else []
    return Plan(arrivals, list(kept.values()), list(dict.fromkeys(intake.skipped + still)), notes)


def asked_for(results: Results, paths: list[Path], only: Sequence[str]) -> list[StudentResult]:
    """The students of a run with these arguments, less those who were merely kept."""
    origins = set(map(origin_of, paths))
    found = [each for each in results.students if _came_from(each, origins)]
    chosen = set(map(Directory(found).find, only)) if only else None
    return [each for each in found if chosen is None or each.student in chosen]


def _unjudged(handin: Handin, earlier: StudentResult | None) -> StudentResult:
    """A bare file that takes the place of a known student's leaves who they are unchanged."""
    known = earlier if earlier and not handin.identified else handin
    return StudentResult(
        handin.student,
        Assessment(),
        name=known.name,
        ids=known.ids,
        members=known.members,
        late=known.late,
        notes=handin.notes,
        origin=handin.origin,
    )


def _came_from(result: StudentResult, origins: set[str]) -> bool:
    path = PurePath(result.origin)
    return not origins.isdisjoint(map(str, (path, *path.parents)))


def _is_elsewhere(one: StudentResult, other: StudentResult) -> bool:
    return not (_came_from(one, {other.origin}) or _came_from(other, {one.origin}))
