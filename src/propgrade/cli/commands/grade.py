from pathlib import Path
from typing import Annotated

import typer

from propgrade.cli.options import CourseFolder, ExerciseName, Jobs, Unconfined


def command(
    exercise: ExerciseName,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Files, folders, or a platform's download."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where results go. By default graded/EXERCISE."),
    ] = None,
    jobs: Jobs = None,
    course: CourseFolder = None,
    pattern: Annotated[
        str | None,
        typer.Option(help="How the download names files, such as '*_{student}_{attempt}_{file}'."),
    ] = None,
    student: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Grade only this student again. May be repeated."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Keep no verdict or student from earlier runs.")
    ] = False,
    gradebook: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A Canvas or Moodle export to fill in a copy of."),
    ] = None,
    column: Annotated[str | None, typer.Option(help="The gradebook's column to fill.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    unconfined: Unconfined = False,
) -> None:
    """Grade a class, and write grades, feedback and a report."""
    from propgrade.grading.plan import asked_for
    from propgrade.grading.publish import publish_gradebook
    from propgrade.grading.run import grade
    from propgrade.grading.terminal import progress_bar, show_filled, show_results

    out = out or Path("graded", exercise)
    with progress_bar() as progress:
        results = grade(
            exercise,
            paths,
            out,
            course,
            jobs,
            confined=not unconfined,
            pattern=pattern,
            only=student or (),
            fresh=fresh,
            scheduler=scheduler,
            progress=progress,
        )
    show_results(results, out, asked_for(results, paths, student or ()))
    if gradebook:
        show_filled(*publish_gradebook(out, gradebook, column=column))
