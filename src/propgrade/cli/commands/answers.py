from pathlib import Path
from typing import Annotated

import typer

from propgrade.cli.options import CourseFolder, ExerciseName


def command(
    name: ExerciseName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the key goes.")] = Path("key"),
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if the key in DIR is stale.")
    ] = False,
    course: CourseFolder = None,
) -> None:
    """Write the answer key, derived exactly and verified against the model solution."""
    from propgrade.answers.writing import stale_files, write_key
    from propgrade.course.course import Course

    exercise = Course.find(course).exercise(name)
    if not check:
        for path in write_key(exercise, out):
            typer.echo(f"Wrote {path}")
    elif stale := stale_files(exercise, out):
        typer.echo(f"Stale: {', '.join(map(str, stale))}. Run this again without --check.")
        raise typer.Exit(1)
    else:
        typer.echo(f"The key in {out} is up to date.")
