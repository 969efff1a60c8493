from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer


def command(
    results: Annotated[
        Path, typer.Argument(metavar="DIR", help="The output folder of `grade` or `mark`.")
    ],
    export: Annotated[
        Path, typer.Argument(metavar="FILE", help="A Canvas gradebook or a Moodle worksheet.")
    ],
    column: Annotated[str | None, typer.Option(help="The column to fill.")] = None,
    out_of: Annotated[
        float | None,
        typer.Option(min=0.01, max=1e6, help="The maximum to scale to. By default the file's own."),
    ] = None,
    groups: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of who is in which group.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The filled copy. By default DIR/gradebook.csv."),
    ] = None,
) -> None:
    """Fill the scores into a copy of your gradebook export, ready to upload."""
    from propgrade.grading.publish import publish_gradebook
    from propgrade.grading.terminal import show_filled

    maximum = None if out_of is None else Decimal(str(out_of))
    show_filled(*publish_gradebook(results, export, out, column, maximum, groups))
