import csv
import io
from decimal import Decimal

import pytest

from propgrade.errors import PropgradeError
from propgrade.gradebooks.filling import fill
from propgrade.results.records import Adjustment, Person

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),Trees (12),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"García, José",101,007,jg@example.edu,A,4.50,,90.00
"Kim, Min",102,008,mk1,A,,2.00,
"Kim, Min",103,009,mk2,B,EX,7.00,
李雷,104,010,ll,B,1.00,EX,20.00
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,Last modified (grade)
Participant 1,José García,jg@example.edu,Submitted,Red,,100.00,Yes,-
Participant 2,Min O'Kim,mk@example.edu,Submitted,Blue,,100.00,Yes,-
Participant 3,李雷,ll@example.edu,Submitted,Blue,5.00,100.00,No,-
"""  # noqa: E501


def cells(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def column(filled, index):
    return [row[index] for row in cells(filled.data.decode())[1:]]


def test_canvas_round_trip_changes_one_column(student, results_of, saved):
    results = results_of(
        student("garcajos (101)", 2, name="garcajos", ids={"canvas": "101"}),
        student("kimmin (102)", 3, name="kimmin", ids={"canvas": "102"}),
        student("李雷 (104)", 3, name="李雷", ids={"canvas": "104"}),
        student("李雷 (999)", 0, name="李雷", ids={"canvas": "999"}),
    )
    filled = fill(results, saved(CANVAS))
    expected = CANVAS.replace("4.50,,", "4.50,6.67,").replace(",2.00,", ",10.00,")
    assert filled.data.decode() == expected
    assert filled.unmatched == ["李雷 (999): has no row"]
    assert (filled.missing, filled.held_back) == (["Kim, Min"], ["李雷: excused"])
    assert filled.replaced == ["Kim, Min: 2.00 is now 10.00"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_european_export_keeps_its_habits(student, results_of, saved, encoding):
    rows = [[c.replace(".", ",") if c[:1].isdigit() else c for c in row] for row in cells(CANVAS)]
    text = "Grades\r\n\r\n" + "".join(";".join(row) + "\r\n" for row in rows) + ";;;\r\n"
    text = text.replace("Trees", "TREES").replace("Student;ID", "student;id")
    filled = fill(results_of(student("007", 2)), saved(text.encode(encoding)))
    assert filled.data == text.replace("4,50;;", "4,50;6,67;").encode(encoding)


@pytest.mark.parametrize(
    "key", ["101", "007", "JG@example.edu", "jg", "jose_garcia", "García José"]
)
def test_a_plain_file_finds_its_row(student, results_of, saved, key):
    assert column(fill(results_of(student(key, 3)), saved(CANVAS)), 6)[2] == "10.00"


def test_doubt_fills_nothing_and_blanks_nothing(student, results_of, saved):
    results = results_of(
        student("min kim", 3),
        student("mk2", 3, flags=("Look.",)),
        student("jg", 3),
        student("007", 3),
        student("x", 3, name="José García", ids={"id": "777"}),
    )
    filled = fill(results, saved(CANVAS))
    assert filled.data.decode() == CANVAS
    assert filled.unmatched == ["min kim: could be line 5 or 6", "x: has no row"]
    assert filled.held_back == [
        "García, José: jg and 007 each fit this row",
        "Kim, Min: the score is undecided",
    ]


def test_groups(student, results_of, saved):
    members = (Person("J", {"id": "007"}), Person("M", {"id": "008"}))
    filled = fill(results_of(student("J + M", 3, members=members)), saved(CANVAS))
    assert column(filled, 6)[2:] == ["10.00", "10.00", "7.00", "EX"]

    team = results_of(student("red (101)", 3, name="red", ids={"canvas": "101"}))
    groups = saved("name,canvas_user_id,group_name\nJ,101,Red\nM,102,Blue\nM,103,Red", "g.csv")
    filled = fill(team, saved(CANVAS), groups=groups)
    assert column(filled, 6)[2:] == ["10.00", "2.00", "10.00", "EX"]

    # Group 1 is not participant 1.
    filled = fill(
        results_of(student("Blue (1)", 3, name="Blue", ids={"moodle": "1"})), saved(MOODLE)
    )
    assert column(filled, 5) == ["", "100.00", "5.00"]
    assert filled.held_back == ["李雷: the grade is locked"]


def test_moodle_worksheet_in_any_language(student, results_of, saved):
    bonus = (Adjustment("add", Decimal(1)),)
    results = results_of(
        student("a", 1, name="José García", ids={"moodle": "1"}),
        student("b", 3, name="Min OKim", ids={"moodle": "2"}, adjustments=bonus),
    )
    assert column(fill(results, saved(MOODLE)), 5) == ["33.33", "100.00", "5.00"]
    header = "ID,Vollständiger Name,E-Mail,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Zuletzt\n"
    german = saved(header + MOODLE.partition("\n")[2].replace("Participant ", "Teilnehmer/in"))
    with pytest.raises(PropgradeError, match="--column"):
        fill(results, german)
    assert column(fill(results, german, "bewertung"), 5) == ["33.33", "100.00", "5.00"]


def test_moodle_gradebook_export_needs_a_maximum(student, results_of, saved):
    path = saved("First name,Last name,ID number,Assignment: HW 3 (Real)\nMin,Kim,8,-\n")
    results = results_of(student("Min Kim (5)", 3, name="Min Kim", ids={"moodle": "5"}))
    with pytest.raises(PropgradeError, match="--out-of"):
        fill(results, path)
    assert column(fill(results, path, out_of=Decimal(20)), 3) == ["20.00"]


def test_the_column_is_never_guessed(student, results_of, saved):
    path, results = saved(CANVAS.replace("Trees", "Trees quiz")), results_of(student("101", 3))
    with pytest.raises(PropgradeError, match=r"--column:\n  Quiz \(11\)\n  Trees quiz \(12\)"):
        fill(results, path)
    assert column(fill(results, path, "quiz"), 5)[2] == "5.00"


def test_another_class_is_refused(student, results_of, saved):
    with pytest.raises(PropgradeError, match="None of the graded students"):
        fill(results_of(student("a", 3, name="Someone Else", ids={"moodle": "1"})), saved(MOODLE))
