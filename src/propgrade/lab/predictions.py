"""Worked questions as steps in which a visitor predicts a value, then checks it."""

from collections.abc import Sequence
from typing import Any

import marimo as mo

from propgrade.answers.key import worked_questions
from propgrade.answers.marking import mark_answer
from propgrade.answers.pages import steps_html
from propgrade.answers.worked import Answer, Worked
from propgrade.course.exercise import Exercise
from propgrade.lab.page import box, decimals, html, once, panel
from propgrade.reports.wording import counted

_worked_questions = once(worked_questions)


class Predictions:
    """Bind `blanks()` to a name in one cell, and pass it to `show` in another."""

    def __init__(self, exercise: Exercise) -> None:
        self._questions = _worked_questions(exercise)

    def blanks(self) -> mo.ui.array:
        return mo.ui.array([_blanks(worked) for worked in self._questions])

    def show(self, blanks: Sequence[Any]) -> mo.Html:
        steps = (
            panel(
                f"{index + 1}. {worked.title}",
                box("lab-working", mo.Html(steps_html(worked.prompt))),
                box("lab-controls", *blanks[index]),
                _response(worked, blanks[index].value),
            )
            for index, worked in enumerate(self._questions)
        )
        title = box(
            "lab-title lab-below",
            html("<h1>Predict, then check</h1>"),
            "Type a decimal or a fraction, and press Enter.",
        )
        return box("", title, box("lab-grid lab-steps", *steps))


def _blanks(worked: Worked) -> mo.ui.array:
    hint = counted(worked.places, "decimal place")
    labels = (answer.label.capitalize() or "Your prediction" for answer in worked.answers)
    return mo.ui.array([mo.ui.text(label=label, placeholder=hint) for label in labels])


def _response(worked: Worked, typed: Sequence[str]) -> mo.Html:
    """The working stays hidden until there is a whole prediction that can be marked."""
    if not all(text.strip() for text in typed):
        return box("")
    mark = mark_answer(worked, *typed)
    if mark.outcome == "unclear":
        return box("lab-notice", f"That cannot be marked: {mark.message}.")
    answers = " and ".join(map(_in_words, worked.answers))
    verdict = "Right." if mark.outcome == "right" else f"Not quite. {mark.message}"
    return box(
        "",
        box(f"lab-notice lab-{mark.outcome}", verdict),
        box("lab-working", mo.Html(steps_html(worked.steps)), html("<p>So {}.</p>", answers)),
    )


def _in_words(answer: Answer) -> str:
    value = decimals(float(answer.decimal), 12) if answer.sign == "=" else f"about {answer.decimal}"
    return f"{answer.label or 'the answer'} is {value}"
