from pathlib import Path
from typing import Annotated

import typer

from propgrade.cli.options import Jobs


def command(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where results go, in a folder an exercise.")
    ] = Path("graded", "demo"),
    jobs: Jobs = None,
) -> None:
    """Grade the bundled sample classes."""
    from propgrade.grading.demo import demo

    demo(out, jobs)
