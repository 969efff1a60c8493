import csv
import json

import pytest

from propgrade.answers.responses import mark_table
from propgrade.answers.roster import Student
from propgrade.answers.writing import write_versions
from propgrade.errors import PropgradeError

RIGHT = "3/8,0.8113,0.5,50%"


@pytest.fixture
def marked(trees, tmp_path):
    def mark(text, issued=None):
        (path := tmp_path / "form.csv").write_text(text, "utf-8")
        results = mark_table(trees, path, issued)
        return {each.student: each.flags or results.score(each) for each in results.students}

    return mark


def scores(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig") as file:
        return {row["student"]: row["score"] for row in csv.DictReader(file)}


def test_from_a_roster_to_grades(run, tmp_path):
    (tmp_path / "roster.csv").write_text("id,email\n001,a@example.org\n002,b@example.org\n003,\n")
    assert run("worksheets", "imputation", "roster.csv", "--secret", "a long phrase")[0] == 0
    key = json.loads((tmp_path / "issued/keys/001.json").read_bytes())
    own = ",".join(answer["decimal"] for each in key["questions"] for answer in each["answers"])
    (tmp_path / "form.csv").write_text(
        f"Student,Q1,Q2a,Q2b,Q3a,Q3b,Q4a,Q4b\n1,{own}\nB@example.org,{own}\n"
    )
    status, printed = run("mark", "imputation", "form.csv", "--issued", "issued")
    assert status == 0
    assert "No answers from 1: 003" in printed
    assert scores(tmp_path / "marked") == {"001": "1", "002": "0"}


def test_feedback_names_the_slip_and_a_flag_withholds_the_score(run, tmp_path):
    (tmp_path / "form.csv").write_text(
        "id,Q1,Q2,Q3,Q4\na,3/8,0.5623,,0.5\nb,<b>half</b>,0.8113,0.5,0.5\n"
    )
    status, printed = run("mark", "trees", "form.csv", "--common")
    assert status == 0
    assert "Q1 on line 3" in printed
    assert scores(tmp_path / "marked") == {"a": "0.5", "b": ""}
    feedback = (tmp_path / "marked/feedback/a.html").read_text("utf-8")
    assert "entropy in nats" in feedback
    assert "2 - 3/4*log2(3) ≈ 0.8113 bits" in feedback
    assert "<b>half" not in (tmp_path / "marked/report.html").read_text("utf-8")


def test_the_instructor_must_say_which_numbers_the_class_had(run):
    status, printed = run("mark", "trees", "form.csv")
    assert status == 2
    assert "--issued DIR" in printed


@pytest.mark.parametrize(
    "text",
    [
        f"id,Q1,Q2,Q3,Q4\na,{RIGHT}\na,{RIGHT}\n",
        "Week 3;;\n\nstudent;q4;Question 3;2. Entropy?;1)\n a ;0,5;½;0,8113;0,375\n;;;;\n",
        f"id,gini_of_a_node,Entropy of a small node,GAIN OF A CUT,accuracy_on_xor\na,{RIGHT}\n",
        f"Timestamp,Username,Q1 [Score],Q1 A node holds,Q2,Q3,Q4,Q10\n9:00,a,0,{RIGHT},x\n",
        f"ID,Start time,Email,Points - Q1,Q1,Q2,Q3,Q4\n1,9:00,a,,{RIGHT}\n",
    ],
)
def test_tables_as_forms_export_them(marked, text):
    assert marked(text) == {"a": 1}


@pytest.mark.parametrize(
    ("rows", "student", "words"),
    [
        (f"a,{RIGHT}\nA,1,1,1,1", "a", "line 3 and 4: these rows give different answers"),
        (f",{RIGHT}", "line 3", "no student id"),
        ("a,0,375,0.8113,0.5,0.5", "a", "more cells than headings"),
    ],
)
def test_a_doubtful_row_is_flagged_and_the_rest_are_marked(marked, rows, student, words):
    found = marked(f"id,Q1,Q2,Q3,Q4\nz,{RIGHT}\n{rows}\n")
    assert found["z"] == 1
    assert words in found[student][0]


def test_a_student_without_a_worksheet_is_flagged(marked, trees, tmp_path):
    write_versions(trees, [Student("a")], "secret", tmp_path / "issued")
    [flag] = marked(f"id,Q1,Q2,Q3,Q4\nb,{RIGHT}\n", tmp_path / "issued")["b"]
    assert "no worksheet was issued" in flag


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,Q1,Q2,Q4\na,1,1,1\n", "no column answers Q3"),
        ("id,Q1,Q2,Q3,Q4,Q1 working\na,1,1,1,1,1\n", "could both answer Q1"),
        ("id,Q1,Q2,Q3,Q4\n", "no answers"),
    ],
)
def test_a_table_that_cannot_be_marked_is_refused(marked, text, message):
    with pytest.raises(PropgradeError, match=message):
        marked(text)
