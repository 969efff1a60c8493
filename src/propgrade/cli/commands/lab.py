from typing import Annotated

import typer

from propgrade.cli.options import CourseFolder, ExerciseName


def command(
    name: ExerciseName,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Serve a class, read-only, on this address. By default only you can connect.",
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, any free port.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the lab in your browser.")] = True,
    course: CourseFolder = None,
) -> None:
    """Open the exercise's interactive lab, or serve it to a class."""
    from propgrade.course.course import Course
    from propgrade.lab.server import address_of, find_lab, listen, open_browser, serve

    lab = find_lab(Course.find(course).exercise(name))
    with listen(host, port) as listener:
        address = address_of(listener)
        typer.echo(f"The {name} lab is at {address}")
        if host:
            typer.echo("Anyone who can reach that address can use it, and sees no source.")
        typer.echo("Press Ctrl+C to stop.")
        if browser:
            open_browser(address)
        serve(lab, listener)
