import sys

import pytest

from propgrade.cli import main


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """The command on the course in `tmp_path`: its exit code, and all that it printed."""

    def run(command, *arguments):
        line = ["propgrade", command, "task", *map(str, arguments), "--course", str(tmp_path)]
        monkeypatch.setattr(sys, "argv", line)
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        return stopped.value.code, printed.out + printed.err

    return run
