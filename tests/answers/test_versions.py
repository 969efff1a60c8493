import json

import numpy as np
import pytest
from msgspec.structs import replace

from propgrade.answers.key import FORMAT, Key, questions_of
from propgrade.answers.marking import mark_answer
from propgrade.answers.pages import worksheets_page
from propgrade.answers.roster import Student, read_roster
from propgrade.answers.versions import draw_numbers
from propgrade.answers.worked import verify, work
from propgrade.answers.writing import write_versions
from propgrade.authoring.terms import to_places
from propgrade.errors import AuthorError, PropgradeError


def numbers_in(folder):
    versions = json.loads((folder / "issued.json").read_bytes())["versions"]
    return {version["student"]["id"]: version["numbers"] for version in versions}


def test_numbers_depend_on_the_id_and_the_secret_alone(either):
    questions = questions_of(either)
    numbers = draw_numbers(questions, "ab12", "secret")
    assert numbers == draw_numbers(questions, " AB12", "secret")
    assert numbers != draw_numbers(questions, "ab13", "secret")
    assert numbers != draw_numbers(questions, "ab12", "another")


def test_in_every_version_the_right_answer_and_each_slip_are_told_apart(either):
    questions, seen = [q for q in questions_of(either) if q.vary], set()
    for student in range(25):
        numbers = draw_numbers(questions, str(student), "secret")
        seen.add(str(numbers))
        for question in questions:
            given = numbers[question.name]
            assert given != question.given
            worked = verify(question, work(question, given), either.module("solution"))
            for form in ("exact", "decimal"):
                typed = [getattr(answer, form) for answer in worked.answers]
                assert mark_answer(worked, *typed).outcome == "right"
            assert len(worked.slips) >= 2
            for slip in worked.slips:
                typed = [str(to_places(value, worked.places)) for value in slip.digits]
                assert mark_answer(worked, *typed).slip == slip.name
    assert len(seen) == 25


def rounds_to_five_places(table):
    """The fills of two rounds, as typed by a student who rounds every figure on the way."""
    cells = np.array(table, dtype=float)
    gaps = np.isnan(cells)
    cells = np.where(gaps, np.nanmean(cells, axis=0), cells)
    for _ in range(2):
        for column in (0, 1):
            target, source = cells[~gaps[:, column]][:, [column, 1 - column]].T
            slope = round(np.polyfit(source, target, 1)[0], 5)
            intercept = round(round(target.mean(), 5) - slope * round(source.mean(), 5), 5)
            fill = intercept + slope * cells[gaps[:, column], 1 - column]
            cells[gaps[:, column], column] = fill.round(5)
        yield [f"{fill:.2f}" for fill in cells.T[gaps.T]]


def test_working_to_five_places_as_the_prompt_says_is_marked_right(questions):
    rounds = [questions["round_one"], questions["round_two"]]
    own = [draw_numbers(rounds, str(student), "secret")["round_one"] for student in range(40)]
    for given in [rounds[0].given, *own]:
        for question, typed in zip(rounds, rounds_to_five_places(given["table"]), strict=True):
            assert mark_answer(work(question, given), *typed).outcome == "right"


def test_the_rounds_share_a_table(imputation):
    numbers = draw_numbers(questions_of(imputation), "1", "secret")
    assert numbers["round_one"] == numbers["round_two"] == numbers["where_it_settles"]


def test_a_worksheet_holds_nothing_of_the_answers(either):
    worked = tuple(map(work, questions_of(either)))
    wrong = {"exact": "9", "latex": "9", "decimal": "9", "digits": 9}
    emptied = tuple(
        replace(
            each,
            steps=(),
            slips=(),
            figures=None,
            answers=tuple(replace(answer, **wrong) for answer in each.answers),
        )
        for each in worked
    )
    pages = [worksheets_page([Key(FORMAT, "", "", each)]) for each in (worked, emptied)]
    assert pages[0] == pages[1]
    decimals = [answer.decimal for each in worked for answer in each.answers]
    body = pages[0].decode().partition("<body>")[2]
    assert not [decimal for decimal in decimals if "." in decimal and decimal in body]


def test_issued_numbers_survive_a_new_roster_secret_and_generator(trees, edited, tmp_path):
    out = tmp_path / "out"
    assert write_versions(trees, [Student("007"), Student("b")], "first", out) == 2
    before = numbers_in(out)
    upgraded = edited("questions.py", "randint(1, 7)", "randint(2, 6)")
    assert write_versions(upgraded, [Student("c"), Student("7")], "second", out) == 1
    after = numbers_in(out)
    assert (after["7"], after["b"]) == (before["007"], before["b"])
    assert len(after) == 3


def test_issued_numbers_are_never_overwritten(trees, imputation, edited, tmp_path):
    write_versions(trees, [Student("a")], "secret", tmp_path)
    before = numbers_in(tmp_path)
    with pytest.raises(PropgradeError, match="numbers for trees"):
        write_versions(imputation, [Student("a")], "secret", tmp_path)
    with pytest.raises(PropgradeError, match="was issued for the questions"):
        write_versions(edited("questions.py", "gain_of_a_cut", "gain"), [], "secret", tmp_path)
    assert numbers_in(tmp_path) == before
    (tmp_path / "issued.json").write_text("{")
    with pytest.raises(PropgradeError, match="not a file of issued numbers"):
        write_versions(trees, [Student("a")], "secret", tmp_path)


def test_each_version_is_verified_against_the_model(edited, tmp_path):
    two_classes = edited("solution.py", "1 - (shares**2).sum()", "2 * shares[0] * shares[1]")
    with pytest.raises(AuthorError, match="model solution gives"):
        write_versions(two_classes, [Student(str(i)) for i in range(9)], "secret", tmp_path)
    assert not (tmp_path / "issued.json").exists()


def test_names_and_ids_stay_text(trees, tmp_path):
    out = tmp_path / "out"
    roster = [Student("../a.b", "<img src=x> $x$"), Student("../a.c")]
    write_versions(trees, roster, "secret", out)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    pages = list(out.glob("*/*.html")) + list(out.glob("keys/*.md"))
    assert len(pages) == 6
    assert not any("<img" in page.read_text("utf-8").replace(r"\<", "") for page in pages)


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n12,One\n34,Two\n",
        "Class list;\n;\nNAME;Student ID\nOne; 12\n;\nTwo;34\nOne;12\n",
        "Student,ID,SIS User ID\n    Points Possible,,\nOne,1,12\nTwo,2,34\n",
    ],
)
def test_rosters(tmp_path, text):
    (path := tmp_path / "roster.csv").write_text(text)
    assert read_roster(path) == [Student("12", "One"), Student("34", "Two")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name\n", "no students"),
        ("name\nOne\n", "no header row"),
        ("id,name\n1,One\n,Two\n", "line 3: there is no id"),
        ("id,name\na,One\nA,Two\n", "line 3: another student"),
    ],
)
def test_a_bad_roster_is_refused(tmp_path, text, message):
    (path := tmp_path / "roster.csv").write_text(text)
    with pytest.raises(PropgradeError, match=message):
        read_roster(path)
