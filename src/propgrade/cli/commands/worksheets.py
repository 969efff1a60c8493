from pathlib import Path
from typing import Annotated

import typer

from propgrade.cli.options import CourseFolder, ExerciseName, IdColumn
from propgrade.errors import PropgradeError


def command(
    name: ExerciseName,
    roster: Annotated[Path, typer.Argument(help="A CSV file with a row for each student.")],
    secret: Annotated[
        str, typer.Option(envvar="PROPGRADE_SECRET", help="A phrase that students cannot guess.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where worksheets, keys and their numbers go.")
    ] = Path("issued"),
    id_column: IdColumn = None,
    course: CourseFolder = None,
) -> None:
    """Give each student a worksheet with numbers of their own, and write its key."""
    from propgrade.answers.roster import read_roster
    from propgrade.answers.writing import write_versions
    from propgrade.course.course import Course
    from propgrade.reports.wording import counted

    if not secret.strip():
        raise PropgradeError("The secret is empty, so anyone could work out a classmate's numbers.")
    exercise = Course.find(course).exercise(name)
    students = read_roster(roster, id_column)
    new = write_versions(exercise, students, secret, out)
    typer.echo(f"{counted(len(students), 'student')}, {new:,} of them with new numbers.")
    typer.echo(f"Hand out {out / 'worksheets'}, or print {out / 'worksheets.html'}.")
    typer.echo(f"Keep {out / 'keys'} and {out / 'issued.json'}: `mark --issued {out}` needs it.")
