"""Writing the output folder."""

from decimal import Decimal
from pathlib import Path

import msgspec
from msgspec.structs import replace

from propgrade.gradebooks.grades import grades_csv
from propgrade.gradebooks.overrides import BLANK, OVERRIDES, with_overrides
from propgrade.reports.pages import write_pages
from propgrade.results.records import Move, Results
from propgrade.results.storage import RESULTS, earlier_results, locked, replace_files


def publish(results: Results, out: Path, statement: str = "") -> Results:
    """Apply the folder's overrides, write grades, results and pages, and return what was written."""
    with locked(out):
        results = with_overrides(results, out / OVERRIDES)
        before = _scores(earlier_results(out, results.exercise))
        moved = tuple(
            Move(student, before[student], score)
            for student, score in _scores(results).items()
            if before.get(student, score) != score
        )
        results = replace(results, moved=moved)
        blank = {} if (out / OVERRIDES).exists() else {out / OVERRIDES: BLANK}
        replace_files(
            {out / RESULTS: msgspec.json.encode(results), out / "grades.csv": grades_csv(results)}
            | blank
        )
        write_pages(results, out, statement)
    return results


def _scores(results: Results | None) -> dict[str, Decimal | None]:
    return {each.student: results.score(each) for each in results.students} if results else {}
