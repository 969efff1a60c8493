from pathlib import Path
from typing import Annotated

import typer

from propgrade.cli.options import CourseFolder, ExerciseName, IdColumn
from propgrade.errors import PropgradeError


def command(
    name: ExerciseName,
    table: Annotated[Path, typer.Argument(help="A CSV file of answers, with a row a student.")],
    issued: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Mark on the numbers that `worksheets` issued there."),
    ] = None,
    common: Annotated[
        bool, typer.Option("--common", help="Mark everyone on the numbers of the common key.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results go.")] = Path("marked"),
    id_column: IdColumn = None,
    course: CourseFolder = None,
) -> None:
    """Mark typed answers to the worked questions."""
    from propgrade.answers.responses import mark_table
    from propgrade.course.course import Course
    from propgrade.grading.publish import publish
    from propgrade.grading.terminal import show_results

    # No default: marking on numbers that the class never saw would fail everyone.
    if common == (issued is not None):
        raise PropgradeError(
            "Say which numbers the class had: --issued DIR for personal worksheets, "
            "or --common for those of the common key."
        )
    results = mark_table(Course.find(course).exercise(name), table, issued, id_column)
    show_results(publish(results, out), out)
