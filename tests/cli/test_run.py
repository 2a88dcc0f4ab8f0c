"""`tracetui run` traces a program that knows nothing of it."""

import os
import signal
import subprocess
import sys
import venv

import pytest
from support.logs import TRACETUI, tracetui
from support.tracing import only_run

from tracetui.spans import load

APP = """
import sys
from langgraph.graph import START, MessagesState, StateGraph

def reply(state):
    return {"messages": [("assistant", "ok")]}

graph = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply").compile()
graph.invoke({"messages": [("user", sys.argv[1])]})
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


@pytest.fixture
def app(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "app.py").write_text(APP)
    return tmp_path / "shop" / "app.py"


def test_it_traces_child_processes_and_records_their_commit(tmp_path, path, app):
    git(app.parent, "init", "-q")
    git(app.parent, "commit", "-q", "--allow-empty", "-m", "First")
    git(app.parent, "pack-refs", "--all")
    parent = (
        f"import subprocess, sys; subprocess.run([sys.executable, {str(app)!r}, 'Hi'], cwd='/')"
    )
    done = tracetui("run", "--", sys.executable, "-c", parent, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    run = only_run(path)
    assert [span.name for span in run.spans] == ["LangGraph", "reply"]
    assert run.root.meta["project"] == "shop"
    assert run.root.meta["git_commit"] == git(app.parent, "rev-parse", "HEAD")


def test_it_takes_the_tracers_options(path, app):
    (app.parent / "rules.py").write_text("def hide(text): return text.replace('Ada', 'X')")
    options = ["--mask", "emails", "--mask-pattern", r"\d+", "--mask-function", "rules:hide"]
    program = [sys.executable, app, "Ada a@example.com 42"]
    tracetui("run", "-o", path, *options, "--project", "p", "--", *program)
    tracetui("run", "-o", path, "--no-content", *program)
    masked, bare = load(path)
    assert masked.summary.asked.startswith("X [email] [secret:")
    assert (masked.root.meta["project"], bare.root.input) == ("p", None)


def test_input_output_status_and_the_users_sitecustomize_pass_through(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("WORD = 'mine'")
    code = "import sys, sitecustomize as mine;"
    code += "print(input(), mine.WORD, 'langchain_core' in sys.modules); sys.exit(3)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = tracetui("run", "--", sys.executable, "-c", code, stdin=b"hello\n", env=environment)
    assert (done.returncode, done.stdout, done.stderr) == (3, "hello mine False\n", "")


def test_env_may_set_a_path_of_its_own(path, app):
    program = ["env", f"PYTHONPATH={app.parent}", sys.executable, "-m", "app", "Hi"]
    tracetui("run", "-o", path, "--", *program)
    assert only_run(path).summary.asked == "Hi"


def test_a_python_that_skips_the_hook_runs_and_is_said_to_be_untraced():
    done = tracetui("run", "--", sys.executable, "-uI", "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert "not tracing, because python -I" in done.stderr


def test_signals_pass_through():
    code = "import time; print(flush=True); time.sleep(60)"
    command = [TRACETUI, "run", "--", sys.executable, "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        program.terminate()
    assert program.returncode == -signal.SIGTERM


def test_a_python_without_tracetui_says_how_to_add_it(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    done = tracetui("run", "--", tmp_path / "bare/bin/python", "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert "pip install tracetui" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--", "no-such-app.py"], "try `-- python no-such-app.py`"),
        (["--", "python app.py"], "without quotes"),
        (["--", "DEBUG=1", "python"], "set variables before"),
        (["--", ""], "is empty"),
        (["-o", "-", "--", "true"], "-o takes a file"),
        (["--mask-pattern", "(", "--", "true"], "is not a pattern"),
        (["--mask-function", "hide", "--", "true"], "MODULE:NAME"),
        (["--no-mask", "--mask", "emails", "--", "true"], "--no-mask"),
    ],
)
def test_a_wrong_call_gets_one_line(arguments, said):
    done = tracetui("run", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert said in done.stderr
