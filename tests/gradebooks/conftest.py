from decimal import Decimal

import pytest

from propgrade.results.records import FORMAT, Results, StudentResult
from propgrade.results.verdicts import Assessment, CheckInfo, Verdict

CHECKS = (CheckInfo("a", "gini", "", Decimal(1)), CheckInfo("b", "entropy", "", Decimal(2)))


@pytest.fixture
def student():
    """A student who earned `points` of 3."""

    def student(key, points, **fields):
        outcomes = ["passed" if points & bit else "failed" for bit in (1, 2)]
        return StudentResult(key, Assessment(tuple(map(Verdict, "ab", outcomes))), **fields)

    return student


@pytest.fixture
def results_of():
    return lambda *students: Results(FORMAT, "trees", "Decision trees", "", CHECKS, students)


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved
