"""The student's path on a system like Windows, from the wheel that the repository carries."""

import os
import shutil
import signal
import site
import subprocess
import sys
import time
import venv

import psutil
import pytest
from wheel.wheelfile import WheelFile

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it takes POSIX features away")

# It is in the environment itself, so that the workers lack all this too.
BARE_SYSTEM = """
import os, sys
import psutil  # Its Linux build needs `resource`, as its others do not.
for name in ("fork", "forkpty", "killpg", "setsid", "register_at_fork"):
    delattr(os, name)
sys.modules.update(dict.fromkeys(["resource", "landlockpy", "seccompy"]))
"""
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture(scope="module")
def bare_python(released, tmp_path_factory):
    home = tmp_path_factory.mktemp("portable") / "mon environnement à moi"
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/python*/site-packages")
    with WheelFile(released / (released / "requirements.txt").read_text().strip()) as wheel:
        wheel.extractall(packages)
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    (packages / "sitecustomize.py").write_text(BARE_SYSTEM)
    return home / "bin/python"


@pytest.fixture
def folder(released, tmp_path):
    return shutil.copytree(released, tmp_path / "mes études" / "devoir n°1")


def test_a_bare_system_survives_an_endless_loop(bare_python, folder, work):
    changes = """
    def mean(xs):
        print("déjà vu")
        while sum(xs) % len(xs):
            pass
        return sum(xs) / len(xs)

    import os
    assert not hasattr(os, "fork")
    """
    (folder / "task.py").write_text(work(changes), "utf-8")
    done = subprocess.run(
        [bare_python, "-m", "pytest", "-s"], cwd=folder, env=os.environ | ASCII, capture_output=True
    )
    lines = pytest.LineMatcher(done.stdout.decode("ascii").splitlines())
    lines.fnmatch_lines(
        [r"*d\xe9j\xe0 vu", "*endless loop?", "*task.py, line *, in mean", "Score: 1 / 3"]
    )
    lines.no_fnmatch_line("*could not be loaded*")


@pytest.mark.parametrize("is_bare", [False, True])
def test_ctrl_c_leaves_no_process(is_bare, bare_python, folder, work, tmp_path):
    started = tmp_path / "started"
    endless = f"""
    def mean(xs):
        open({str(started)!r}, "w").close()
        while True:
            try:
                sum(range(10**6))
            except BaseException:
                pass
    """
    (folder / "task.py").write_text(work(endless), "utf-8")
    (folder / "exercises/task/exercise.toml").write_text("[limits]\nseconds = 600")
    command = [bare_python if is_bare else sys.executable, "-m", "pytest"]
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, process_group=0) as run:
        try:
            while not started.exists():
                assert run.poll() is None
                time.sleep(0.05)
            workers = run.children(recursive=True)
            os.killpg(run.pid, signal.SIGINT)
            assert run.wait(timeout=120) == pytest.ExitCode.INTERRUPTED
        finally:
            if run.poll() is None:
                run.kill()
    assert workers
    assert not [each for each in workers if each.is_running() and each.status() != "zombie"]
