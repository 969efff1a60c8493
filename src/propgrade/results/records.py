"""The results of a whole class."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from msgspec import field

from propgrade.results.verdicts import Assessment, CheckInfo, Record

FORMAT = 1


def rounded(points: Decimal | None) -> str:
    """Points as they are shown and exported: two decimals at most, and blank when undecided."""
    if points is None:
        return ""
    return f"{(points.quantize(Decimal('0.01'), ROUND_HALF_UP) + 0).normalize():f}"


class Person(Record, frozen=True):
    name: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    """By kind: `canvas`, `moodle`, `email`, or `id` for the institution's own."""


class Fingerprint(Record, frozen=True):
    """Digests of a submission's Python source. An empty one matches nothing."""

    exact: str = ""
    tree: str = ""
    """Blind to layout, comments, docstrings and file names."""


class Adjustment(Record, frozen=True):
    """A line of the instructor's overrides file."""

    kind: Literal["set", "add", "late"]
    """`set` replaces a score, `add` changes it by a signed amount, and `late` deducts."""
    amount: Decimal
    percent: bool = False
    """The amount is a percentage: of the maximum for `set`, otherwise of the score so far."""
    part: str = ""
    """Empty for the total."""
    comment: str = ""

    @property
    def label(self) -> str:
        amount = rounded(self.amount) + "%" * self.percent
        what = self.part or "Score"
        if self.kind == "late":
            return f"Late deduction of {amount}"
        return f"{what} {'set to' if self.kind == 'set' else 'changed by'} {amount}"

    def applied(self, score: Decimal | None, maximum: Decimal) -> Decimal | None:
        if self.kind == "set":
            return self.amount * maximum / 100 if self.percent else self.amount
        if score is None:
            return None
        change = self.amount * score / 100 if self.percent else self.amount
        return max(Decimal(), score - change if self.kind == "late" else score + change)


class StudentResult(Record, frozen=True):
    student: str
    """Unique in the class, and the first column of grades.csv. May hold any character."""
    assessment: Assessment
    """Has no verdicts when nothing could be judged. A flag then says why."""
    flags: tuple[str, ...] = ()
    """Reasons why the instructor must look before this student has a score."""
    name: str = ""
    """The student's or group's name, where it differs from `student`."""
    ids: dict[str, str] = field(default_factory=dict)
    """As in `Person`."""
    members: tuple[Person, ...] = ()
    """Everyone who gets this score, for group work."""
    late: bool = False
    adjustments: tuple[Adjustment, ...] = ()
    notes: tuple[str, ...] = ()
    """Remarks that do not touch the score, such as which attempt was graded."""
    files: tuple[str, ...] = ()
    """The files that were used, under the student's own names."""
    fingerprint: Fingerprint = Fingerprint()
    origin: str = ""
    """The path, as given to `grade`, in which the submission was found."""
    digest: str = ""
    """Names the output folder's own copy of the submission."""

    @property
    def display_name(self) -> str:
        return self.name or self.student


class Skipped(Record, frozen=True):
    """A file or folder that was handed in and not graded."""

    path: str
    reason: str
    student: str = ""


class Move(Record, frozen=True):
    """A score that differs from the one that the output folder held before."""

    student: str
    before: Decimal | None
    after: Decimal | None


class Results(Record, frozen=True):
    format: int
    exercise: str
    title: str
    cases: str
    """Identifies the stored cases that the verdicts came from."""
    checks: tuple[CheckInfo, ...]
    students: tuple[StudentResult, ...]
    model: Fingerprint = Fingerprint()
    starter: Fingerprint = Fingerprint()
    """Files that match the starter were not copied from one another."""
    skipped: tuple[Skipped, ...] = ()
    moved: tuple[Move, ...] = ()
    notes: tuple[str, ...] = ()
    """For the instructor, about the whole class, such as a package that the machine lacks."""

    @property
    def max_score(self) -> Decimal:
        return sum((check.points for check in self.checks), Decimal())

    @property
    def part_maxima(self) -> dict[str, Decimal]:
        return self._points_by_part(check.name for check in self.checks)

    def part_scores(self, result: StudentResult) -> dict[str, Decimal]:
        """What the checks paid, with follow-through credit and before any adjustment."""
        found = result.assessment
        paid = [verdict.check for verdict in found.verdicts if verdict.outcome == "passed"]
        return self._points_by_part(paid + [credit.check for credit in found.follow_through])

    def adjusted_parts(self, result: StudentResult) -> dict[str, Decimal | None]:
        """Each part after its own adjustments, or None while it is undecided."""
        faults = {v.check for v in result.assessment.verdicts if v.outcome == "fault"}
        undecided = {c.part for c in self.checks if result.flags or c.name in faults}
        scores = {
            part: None if part in undecided else score
            for part, score in self.part_scores(result).items()
        }
        for adjustment in result.adjustments:
            if part := adjustment.part:
                scores[part] = adjustment.applied(scores[part], self.part_maxima[part])
        return scores

    def score(self, result: StudentResult) -> Decimal | None:
        """The total after adjustments, or None while a flag or a fault leaves it undecided."""
        parts = list(self.adjusted_parts(result).values())
        total = None if None in parts else sum(filter(None, parts), Decimal())
        for adjustment in result.adjustments:
            if not adjustment.part:
                total = adjustment.applied(total, self.max_score)
        return total

    def _points_by_part(self, names: Iterable[str]) -> dict[str, Decimal]:
        paid = set(names)
        scores = {check.part: Decimal() for check in self.checks}
        for check in self.checks:
            if check.name in paid:
                scores[check.part] += check.points
        return scores
