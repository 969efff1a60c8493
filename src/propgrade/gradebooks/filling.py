"""Filling one column of the instructor's own gradebook export."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from propgrade.errors import PropgradeError
from propgrade.gradebooks.roster import Roster, Seat
from propgrade.gradebooks.sheets import Sheet, read_sheet
from propgrade.gradebooks.tables import folded, read_table
from propgrade.results.records import Person, Results, StudentResult, rounded


@dataclass
class Filled:
    heading: str
    maximum: Decimal
    data: bytes = b""
    count: int = 0
    unmatched: list[str] = field(default_factory=list)
    """Graded, but with no row that is surely theirs."""
    missing: list[str] = field(default_factory=list)
    """In the gradebook, but with no submission."""
    held_back: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)


def fill(
    results: Results,
    path: Path,
    column: str | None = None,
    out_of: Decimal | None = None,
    groups: Path | None = None,
) -> Filled:
    """The export at `path` with the scores in it. The file itself is not changed."""
    if not results.max_score:
        raise PropgradeError(f"{results.exercise} has no points to scale.")
    sheet = read_sheet(path, [results.exercise, results.title], column, out_of)
    filled = Filled(sheet.table.header[sheet.column], sheet.maximum)
    claims: defaultdict[Seat, list[StudentResult]] = defaultdict(list)
    for result in results.students:
        for seat in _seats(result, sheet.roster, filled.unmatched):
            claims[seat].append(result)
    if groups:
        _share(claims, groups, sheet.roster)
    if not claims:
        first = "".join(f"\n  {line}" for line in filled.unmatched[:5])
        raise PropgradeError(f"None of the graded students is in {path}.{first}")
    for seat in sheet.roster.seats:
        if seat in claims:
            _enter(sheet, seat, claims[seat], results, filled)
        else:
            filled.missing.append(str(seat))
    filled.data = sheet.table.encoded()
    return filled


def _seats(result: StudentResult, roster: Roster, unmatched: list[str]) -> list[Seat]:
    seats = []
    for person in result.members or [Person(result.name or result.student, result.ids)]:
        found = roster.seats_of(person)
        label = person.name if result.members else result.student
        if len(found) == 1:
            seats += found
        elif found:
            lines = " or ".join(str(seat.row.line) for seat in found)
            unmatched.append(f"{label}: could be line {lines}")
        elif not result.members and (group := roster.group_of(result)):
            seats += group
        else:
            unmatched.append(f"{label}: has no row")
    return list(dict.fromkeys(seats))


def _share(claims: dict[Seat, list[StudentResult]], groups: Path, roster: Roster) -> None:
    """Give what a group handed in to those of its members who have nothing of their own."""
    table = read_table(groups, ["group", "group_name"])
    teams: defaultdict[str, list[Seat]] = defaultdict(list)
    for member in Roster(table, table.rows).seats:
        if member.group:
            if len(found := roster.same_as(member)) != 1:
                raise table.error(member.row, f"{member} has {len(found)} rows in the gradebook.")
            teams[folded(member.group)] += found
    for seats in teams.values():
        work = {result.student: result for seat in seats for result in claims.get(seat, ())}
        for seat in seats if work else ():
            claims.setdefault(seat, list(work.values()))


def _enter(
    sheet: Sheet, seat: Seat, claims: list[StudentResult], results: Results, filled: Filled
) -> None:
    old, scores = seat.row[sheet.column], {results.score(claim) for claim in claims}
    is_namesake = len(claims) > 1 and not all(claim.ids or claim.members for claim in claims)
    score = None if len(scores) > 1 or is_namesake else scores.pop()
    if folded(old) in ("ex", "excused"):
        filled.held_back.append(f"{seat}: excused")
    elif sheet.is_locked(seat.row):
        filled.held_back.append(f"{seat}: the grade is locked")
    elif score is None:
        both = f"{' and '.join(claim.student for claim in claims)} each fit this row"
        filled.held_back.append(f"{seat}: {both if claims[1:] else 'the score is undecided'}")
    else:
        scaled = score * sheet.maximum / results.max_score
        if sheet.is_worksheet and scaled > sheet.maximum:
            filled.held_back.append(f"{seat}: Moodle takes no bonus, so this is the maximum")
            scaled = sheet.maximum
        number = Decimal(rounded(scaled))
        new = f"{number:.2f}".replace(".", "," if sheet.decimal_comma else ".")
        if old not in ("", "-", "N/A") and not _is_same(sheet, seat, old, number):
            filled.replaced.append(f"{seat}: {old} is now {new}")
        seat.row[sheet.column] = new
        filled.count += 1


def _is_same(sheet: Sheet, seat: Seat, old: str, number: Decimal) -> bool:
    try:
        return sheet.table.number(seat.row, old) == number
    except PropgradeError:
        return False
