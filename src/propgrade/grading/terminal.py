"""What the grading commands show while they work, and when they are done."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from propgrade.gradebooks.filling import Filled
from propgrade.grading.roll import Tally
from propgrade.intake.contents import CLUTTER
from propgrade.reports.text import class_summary, feedback_text
from propgrade.reports.wording import counted, one_line
from propgrade.results.records import Results, StudentResult, rounded

_MOST_LINES = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[Tally], None]]:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Rich's own refreshing needs a thread, and a process with threads cannot safely fork.
    bar = Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    )
    task, drawn, reused = bar.add_task("Grading", total=None), 0.0, 0

    def show(tally: Tally) -> None:
        nonlocal drawn, reused
        reused = tally.reused
        if time.monotonic() - drawn > 0.1:
            drawn = time.monotonic()
            bar.update(task, total=tally.total, completed=tally.done, refresh=True)

    with bar:
        yield show
    if reused:
        print(f"Reused the verdicts of {counted(reused, 'unchanged submission')}.")


def show_results(results: Results, out: Path, asked_for: Sequence[StudentResult] = ()) -> None:
    """Feedback in full if one student was asked for, and otherwise the class in short."""
    if len(students := asked_for or results.students) == 1:
        _print(feedback_text(results, students[0]))
        _listing("Undecided until you look", students[0].flags)
    else:
        Console().print(class_summary(results))
    moves = [
        f"{move.student}: {rounded(move.before) or 'undecided'} -> "
        f"{rounded(move.after) or 'undecided'}"
        for move in results.moved
    ]
    _listing("Scores that moved", moves, rest="results.json")
    # What belongs to no student comes first, since it may be someone's work.
    skipped = sorted(results.skipped, key=lambda each: bool(each.student))
    files = [f"{each.path}: {each.reason}" for each in skipped if each.reason != CLUTTER]
    _listing("Not graded", files, rest="the report")
    _listing("Notes", results.notes)
    _print(f"\nWrote grades.csv, results.json, report.html and feedback/ in {out}")


def show_filled(filled: Filled, out: Path) -> None:
    _listing("Graded, but not matched to a row", filled.unmatched)
    _listing("No submission, so left as they were", filled.missing)
    _listing("Not entered as graded", filled.held_back)
    _listing("Earlier grades replaced", filled.replaced)
    _print(
        f"\nWrote {out}: {counted(filled.count, 'grade')} out of {rounded(filled.maximum)} "
        f"under {one_line(filled.heading)!r}"
    )


def _listing(heading: str, lines: Sequence[str], rest: str = "") -> None:
    """Long lists are cut only where `rest` says where to find the remainder."""
    if lines:
        shown = lines[:_MOST_LINES] if rest else lines
        more = [f"and {len(lines) - len(shown):,} more in {rest}"] * (len(shown) < len(lines))
        Console().print(Text(f"\n{heading}", "bold"))
        _print("\n".join(f"  {one_line(line, 1000)}" for line in [*shown, *more]))


def _print(text: str) -> None:
    Console().print(Text(text), soft_wrap=True)
