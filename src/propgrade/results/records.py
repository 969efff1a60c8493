"""The results of a whole class."""

from decimal import Decimal

from propgrade.results.verdicts import Assessment, CheckInfo, Record

FORMAT = 1


class StudentResult(Record, frozen=True):
    student: str
    assessment: Assessment
    flags: tuple[str, ...] = ()
    """Reasons why the instructor must look before this student has a score."""


class Results(Record, frozen=True):
    format: int
    exercise: str
    title: str
    cases: str
    """Identifies the stored cases that the verdicts came from."""
    checks: tuple[CheckInfo, ...]
    students: tuple[StudentResult, ...]

    @property
    def max_score(self) -> Decimal:
        return sum((check.points for check in self.checks), Decimal())

    def part_scores(self, result: StudentResult) -> dict[str, Decimal]:
        found = result.assessment
        paid = {verdict.check for verdict in found.verdicts if verdict.outcome == "passed"}
        paid.update(credit.check for credit in found.follow_through)
        scores = {check.part: Decimal() for check in self.checks}
        for check in self.checks:
            if check.name in paid:
                scores[check.part] += check.points
        return scores

    def score(self, result: StudentResult) -> Decimal | None:
        """The total, or None while a flag or a fault leaves it undecided."""
        if result.flags or any(v.outcome == "fault" for v in result.assessment.verdicts):
            return None
        return sum(self.part_scores(result).values(), Decimal())
