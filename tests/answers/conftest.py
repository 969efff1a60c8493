import shutil
import sys

import pytest

from propgrade.answers.key import questions_of
from propgrade.answers.worked import work
from propgrade.cli import main
from propgrade.course.course import Course


@pytest.fixture(scope="session")
def trees():
    return Course.bundled().exercise("trees")


@pytest.fixture(scope="session")
def imputation():
    return Course.bundled().exercise("imputation")


@pytest.fixture(scope="session", params=["trees", "imputation"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def questions(trees, imputation):
    return {each.name: each for each in questions_of(trees) + questions_of(imputation)}


@pytest.fixture(scope="session")
def worked(questions):
    return {name: work(question) for name, question in questions.items()}


@pytest.fixture
def edited(tmp_path, trees):
    """A copy of the trees course, with some text replaced in one of its answer files."""

    def edit(file, old, new):
        root = tmp_path / "course"
        for side in ("exercises", "answers"):
            shutil.copytree(trees.root / side / "trees", root / side / "trees")
        path = root / "answers/trees" / file
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")
        return Course.find(root).exercise("trees")

    return edit


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command in an empty folder. Return its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["propgrade", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run
