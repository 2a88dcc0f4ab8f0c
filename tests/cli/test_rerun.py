"""`tracetui rerun`, as a user types it."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.logs import TRACETUI
from support.system import bare_python

from tracetui.spans import load

APP = """
import subprocess, sys
from tracetui import traced

@traced(kind="tool")
def roll(sides):
    print("really rolled")
    return 4

print(roll(6), flush=True)
if sys.argv[1] != "child":
    subprocess.run([sys.executable, __file__, "child"])
    sys.exit(int(sys.argv[1]))
"""
KEY = "sk-Qx7Lm2Vb9Rt4Qx7Lm2Vb9Rt4Zz"


@pytest.fixture
def shell(tmp_path):
    def run(*words):
        words = [{"tracetui": TRACETUI, "python": sys.executable}.get(w, w) for w in words]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


def test_the_manuals_walk_through(shell):
    manual = (Path(__file__).parents[2] / "docs" / "rerun.md").read_text("utf-8")
    session = re.search(r"```console\n(.*?)```", manual, re.DOTALL)[1]
    statuses = []
    for step in session.split("$ ")[1:]:
        command, _, shown = step.partition("\n")
        done = shell(*shlex.split(command))
        assert (done.stdout + done.stderr).startswith(shown.partition("…")[0])
        statuses.append(done.returncode)
    assert statuses == [0, 0, 3, 0, 0]
    broken = ("python", "-m", "tracetui.fixtures.agents.paris")
    assert shell("tracetui", "rerun", "fixed.jsonl", "--", *broken).returncode == 3


def test_the_last_launch_is_answered_across_processes_with_its_own_status(shell, tmp_path):
    (tmp_path / "app.py").write_text(APP)
    for _ in range(2):
        shell("tracetui", "run", "--", "python", "app.py", "0", "--api-key", KEY)
    command = load(tmp_path / "run.jsonl")[-1].root.command
    assert command[1:4] == ["app.py", "0", "--api-key"] and command[4].startswith("[secret:")
    done = shell("tracetui", "rerun", "run.jsonl", "--", "python", "app.py", "7")
    assert (done.returncode, done.stdout) == (7, "4\n4\n")
    assert done.stderr == "tracetui: 2 calls answered, 0 live\n"
    fewer = shell("tracetui", "rerun", "run.jsonl", "--", "python", "app.py", "child")
    assert fewer.returncode == 3 and "1 recorded call was not made" in fewer.stderr


def test_a_program_that_the_hook_cannot_reach_is_not_run(shell, tmp_path):
    (tmp_path / "app.py").write_text(APP)
    shell("tracetui", "run", "--", "python", "app.py", "child")
    bare = bare_python(tmp_path / "bare")
    for python, said in ((["python", "-I"], "skips the hook"), ([bare], "not installed")):
        done = shell("tracetui", "rerun", "run.jsonl", "--", *python, "-c", "print('ran')")
        assert (done.returncode, done.stdout) == (2, "") and said in done.stderr


def test_it_says_why_an_edit_of_a_tool_has_had_no_effect(shell, tmp_path):
    def rerun(source, *options):
        (tmp_path / "app.py").write_text(source)
        return shell("tracetui", "rerun", "run.jsonl", *options, "--", "python", "app.py", "child")

    (tmp_path / "app.py").write_text(APP)
    shell("tracetui", "run", "--", "python", "app.py", "child")
    assert rerun(APP, "--allow", "roll").stderr.endswith("to run it anyway, --live roll\n")
    edited = APP.replace("return 4", "return 5")
    answered = rerun(edited)
    assert (answered.returncode, answered.stdout) == (0, "4\n")
    assert answered.stderr.startswith("tracetui: roll has been edited")
    live = rerun(edited, "--live", "roll")
    assert live.stdout == "really rolled\n5\n"
    assert live.stderr == "tracetui: 0 calls answered, 1 live\n"


def test_a_log_that_ends_in_a_hang_says_how_to_run_on(shell, tmp_path):
    (tmp_path / "app.py").write_text(APP.replace("return 4", "import os; os._exit(9)"))
    shell("tracetui", "run", "--", "python", "app.py", "child")
    done = shell("tracetui", "rerun", "run.jsonl", "--", "python", "app.py", "child")
    assert done.returncode == 3
    assert done.stderr.endswith("last call, so any that follow need --allow all.\n")
