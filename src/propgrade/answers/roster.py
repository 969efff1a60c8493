"""Who is in the class, and how a table names them."""

from pathlib import Path

from propgrade.errors import PropgradeError
from propgrade.gradebooks.tables import Table, folded, read_table
from propgrade.results.verdicts import Record

# In order of preference: Canvas keeps the name under "Student".
ID_HEADINGS = (
    *("student id", "student number", "id number", "sis user id", "username", "id", "student"),
    *("email", "email address"),
)


class Student(Record, frozen=True):
    id: str
    name: str = ""
    email: str = ""


def identity(student_id: str) -> str:
    """An id as it is compared. Spreadsheets drop leading zeros, and people vary the case."""
    text = folded(student_id)
    return str(int(text)) if text.isdecimal() and len(text) < 100 else text


def read_with_ids(path: Path, heading: str | None) -> tuple[Table, int]:
    """A table with a row for each student, and the column of their ids."""
    headings: tuple[str, ...] = (heading,) if heading else ID_HEADINGS
    table = read_table(path, headings)
    if not heading and table.column("start time") is not None:
        # Microsoft Forms numbers its responses under "ID".
        headings = tuple(name for name in headings if name != "id")
    if (column := table.column(*headings)) is None:
        raise table.error(table.header, "no column holds student ids. Name it with --id-column.")
    return table, column


def read_roster(path: Path, id_heading: str | None = None) -> list[Student]:
    table, ids = read_with_ids(path, id_heading)
    names = table.column("name", "full name", "student name", "student")
    emails = table.column("email", "email address")
    students: dict[str, Student] = {}
    for row in table.rows:
        if folded(row[0]) in ("points possible", "student, test") and not row[ids]:
            continue  # Canvas adds both to its gradebook
        if not row[ids]:
            raise table.error(row, f"there is no id under {table.header[ids]!r}.")
        student = Student(row[ids], "" if names == ids else row[names], row[emails])
        if students.setdefault(identity(student.id), student) != student:
            raise table.error(row, f"another student has the id {student.id!r}.")
    if not students:
        raise PropgradeError(f"{path} lists no students.")
    return list(students.values())
