import pytest
from intake.packing import written

from propgrade.intake.assembly import assemble
from propgrade.intake.contents import Contents
from propgrade.intake.programs import Task
from propgrade.intake.students import find_students

STARTER = (
    b"def double(x):\n    raise NotImplementedError\ndef half(x):\n    raise NotImplementedError\n"
)
TASK = Task.of("sums", ["double", "half"], STARTER)


class Taken:
    """What intake makes of some paths."""

    def __init__(self, paths, pattern=None):
        intake = find_students(paths, TASK, pattern)
        self.handins = {handin.student: handin for handin in intake.handins}
        assert len(self.handins) == len(intake.handins)
        self.work = {}
        self.skipped = {each.path: each.reason for each in intake.skipped}
        for student, handin in self.handins.items():
            contents = Contents.of(handin.uploads)
            self.work[student] = assemble(contents, TASK)
            self.skipped |= {each.path: each.reason for each in contents.skipped}
            self.skipped |= dict(self.work[student].left_out)

    def code(self, student):
        submission = self.work[student].submission
        return [submission.files[entry].decode("utf-8-sig") for entry in submission.entries]

    def reason(self, ending):
        (reason,) = [why for path, why in self.skipped.items() if path.endswith(ending)]
        return reason


@pytest.fixture(scope="session")
def taken():
    return Taken


@pytest.fixture
def take(tmp_path):
    def take(files, *paths, pattern=None):
        root = written(tmp_path / "class", files)
        return Taken([root / path for path in paths] or [root], pattern)

    return take
