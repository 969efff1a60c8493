"""Comparing a program with the model directly. The right solutions tell which differences count."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from propgrade.audit.fairness import right_programs
from propgrade.audit.findings import Evidence, Search
from propgrade.audit.panel import Panel, loose_cases
from propgrade.audit.samples import Sample
from propgrade.authoring.remote import Remote
from propgrade.cases.format import Case
from propgrade.judge.conversation import Ask, Conversation, Trial, attempt, open_reply
from propgrade.judge.diagnosis import alike
from propgrade.judge.examination import Examination
from propgrade.judge.explanation import Explainer
from propgrade.judge.judge import Judge
from propgrade.judge.notation import notation
from propgrade.judge.suite import asking
from propgrade.results.verdicts import Failure
from propgrade.sandbox.link import Halt
from propgrade.sandbox.session import Session
from propgrade.submission import Submission
from propgrade.wire.values import WireError, decode, encode


@dataclass(frozen=True)
class Behaviour:
    outline: tuple[object, ...]
    """Whether each call returned or raised, and what it did to its arguments."""
    values: bytes
    is_meant: bool
    """False after a time-out, or an error that nothing in the program raises on purpose."""


_FAILED = Behaviour(("failed",), encode(None), is_meant=False)


@dataclass(frozen=True)
class Standard:
    """What the model does with a sample, and how much of that every right solution does too."""

    sample: Sample
    model: Behaviour
    fixes_outline: bool
    fixes_values: bool


def set_standards(panel: Panel, samples: Sequence[Sample]) -> list[Standard]:
    """A sample that the model cannot handle lies outside the contract, and is dropped."""
    programs = right_programs(panel.exercise).values()
    runs = panel.map("Comparing right solutions", partial(_all, samples), loose_cases({}), programs)
    # An observer is the author's word that raw outputs are free in form.
    observed = {observer.part for observer in panel.exercise.observers}
    return [
        Standard(
            sample,
            model,
            fixes_outline=all(other.outline == model.outline for other in others),
            fixes_values=(isinstance(sample.what, Case) or sample.part not in observed)
            and all(alike(other.values, model.values) for other in others),
        )
        for sample, model, *others in zip(samples, *runs, strict=True)
        if model.is_meant
    ]


def compare(judge: Judge, program: Submission, standards: Sequence[Standard]) -> Search:
    examination = judge.examine(program, shrink=False)
    free = None
    with closing(_behaviours(judge, examination, [each.sample for each in standards])) as runs:
        for standard, (seen, trial) in zip(standards, runs, strict=True):
            same_outline = seen.outline == standard.model.outline
            if same_outline and alike(seen.values, standard.model.values):
                continue
            if standard.fixes_values or (standard.fixes_outline and not same_outline):
                session = examination.session(standard.sample.part)
                return Search("wrong", 0, _evidence(judge, program, session, standard, trial))
            free = free or (standard, trial)
    if free is None:
        return Search("not_found", len(standards))
    session = examination.session(free[0].sample.part)
    return Search("differs", len(standards), _evidence(judge, program, session, *free))


def _all(samples: Sequence[Sample], judge: Judge, program: Submission) -> list[Behaviour]:
    return [seen for seen, _ in _behaviours(judge, judge.examine(program), samples)]


def _behaviours(
    judge: Judge, examination: Examination, samples: Sequence[Sample]
) -> Generator[tuple[Behaviour, Trial], None, None]:
    for part, run in groupby(samples, lambda sample: sample.part):
        pending, session = list(run)[::-1], examination.session(part)
        while pending:
            try:
                with session.fresh() as link:
                    while pending and not link.broken:
                        trial = _play(judge, pending[-1], asking(link, session))
                        yield _behaviour(pending.pop(), trial), trial
            except Halt as halt:  # It cannot be loaded.
                trial = Trial(b"", Conversation(lambda request: b""), halt)
                yield _behaviour(pending.pop(), trial), trial


def _play(judge: Judge, sample: Sample, ask: Ask) -> Trial:
    talk = Conversation(ask)
    if isinstance(case := sample.what, Case):
        observer = next(o for o in judge.bench.exercise.observers if o.name == sample.source)
        return attempt(observer, case.inputs, talk, judge.bench.model.replaying(case.model))
    try:
        for request in case:
            talk.requests.append(request)
            talk.replies.append(ask(request))
            if open_reply(talk.replies[-1], talk)[0] != "returned":
                break
    except Halt as halt:
        return Trial(b"", talk, halt)
    return Trial(b"", talk)


def _behaviour(sample: Sample, trial: Trial) -> Behaviour:
    if trial.error:
        return _FAILED
    outline: list[object] = []
    values, is_meant = [], True
    for reply in () if isinstance(sample.what, Case) else trial.student.replies:
        status, value, _, watched = open_reply(reply, trial.student)
        # Whether a result is a copy is left to the checks: it is rarely promised.
        outline.append((status, isinstance(watched, list) and any(watched[1:])))
        # One right `fit` returns its object and another returns nothing.
        values.append(value if status == "returned" and not isinstance(value, Remote) else None)
        is_meant = status == "returned" or (status == "raised" and value.deliberate)
    try:
        return Behaviour(tuple(outline), encode([trial.value, values], _any_object), is_meant)
    except WireError:
        return _FAILED


def _any_object(value: object) -> str | None:
    return "object" if isinstance(value, Remote) else None


def _evidence(
    judge: Judge, program: Submission, session: Session, standard: Standard, trial: Trial
) -> Evidence:
    def told(trial: Trial) -> Failure:
        error = trial.error or AssertionError()
        return Explainer(program).failure(Trial(b"", trial.student, error), session)

    sample, failure = standard.sample, told(trial)
    if isinstance(sample.what, Case):
        return Evidence(
            "",
            replace(
                failure,
                message=f"As the observer `{sample.source}` sees it. {failure.message}".strip(),
                got=None if trial.error else notation(trial.value),
                expected=notation(decode(standard.model.values, str)[0]),
            ),
        )
    models = told(_play(judge, sample, judge.bench.model.live())).calls
    pairs = zip(failure.calls, models, strict=False)
    at = next(
        (n for n, (a, b) in enumerate(pairs) if (a.returned, a.raised) != (b.returned, b.raised)),
        None,
    )
    if at is None:
        return Evidence("", failure)
    expected = models[at].raised or models[at].returned
    return Evidence("", replace(failure, calls=failure.calls[: at + 1], expected=expected))
