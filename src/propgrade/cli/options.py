"""Arguments that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

ExerciseName = Annotated[str, typer.Argument(metavar="EXERCISE", help="The exercise's name.")]
CourseFolder = Annotated[
    Path | None,
    typer.Option(
        "--course",
        metavar="DIR",
        help="The course. By default the one in the current folder, else the bundled one.",
    ),
]
IdColumn = Annotated[
    str | None, typer.Option(metavar="HEADING", help="The column that holds student ids.")
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", min=1, help="Submissions at once. By default, one a core.")
]
Unconfined = Annotated[
    bool,
    typer.Option(
        "--unconfined", help="Run submissions with your own rights. Only if you trust them."
    ),
]
