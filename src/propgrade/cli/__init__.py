"""The `propgrade` command. Each module of `commands` defines the subcommand of its own name."""

import gc
import io
import pkgutil
import sys
from importlib import import_module

import typer

from propgrade.cli import commands
from propgrade.errors import PropgradeError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every console can show every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    app = typer.Typer(
        help="Property-based grading for Python exercises.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    try:
        app(prog_name="propgrade")
    except (PropgradeError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()  # Or Python looks through every library's objects before it exits.
