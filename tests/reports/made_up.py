"""Results built record by record, so that reports are tested without running any submission."""

from decimal import Decimal

from propgrade.results.records import FORMAT, Results, StudentResult
from propgrade.results.verdicts import (
    Assessment,
    Call,
    CheckInfo,
    Diagnosis,
    Failure,
    Verdict,
)

CHECKS = (
    CheckInfo("mixed", "gini", "A mixed node is more impure than a pure one.", Decimal(1)),
    CheckInfo("pure", "gini", "A pure node has impurity 0.", Decimal(1), after=("mixed",)),
    CheckInfo("bits", "entropy", "Entropy is measured in bits.", Decimal(2)),
    CheckInfo("secret", "entropy", "SECRET law.", Decimal(3), hidden=True),
    CheckInfo("weighted", "gain", "Children are weighted by their size.", Decimal(3)),
)
NATURAL_LOG = Diagnosis("natural_log", "entropy", "This uses the natural logarithm.")


def wrong(got="0.693", behaviour="a", source="entropy(np.array([0, 1]))"):
    call = Call(source, returned=got)
    return Failure("wrong", calls=(call,), got=got, expected="1.0", behaviour=behaviour)


def student(key="s1", /, *, diagnoses=(), follow_through=(), problems=(), checks=None, **fields):
    """Passes every check but those in `checks`: a Failure, an outcome, or None for no verdict."""
    verdicts = []
    for check in CHECKS:
        found = (checks or {}).get(check.name, "passed")
        if isinstance(found, Failure):
            outcome = "fault" if found.cause == "fault" else "failed"
            verdicts.append(Verdict(check.name, outcome, found))
        elif found:
            verdicts.append(Verdict(check.name, found))
    assessment = Assessment(tuple(verdicts), diagnoses, follow_through, problems)
    return StudentResult(key, assessment, **fields)


def results(*students, title="Trees", **fields):
    return Results(FORMAT, "trees", title, "cases-id", CHECKS, students, **fields)
