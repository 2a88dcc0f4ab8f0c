"""`tracetui run` traces a program that knows nothing of it."""

import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from support.foreign import wait_for
from support.logs import TRACETUI, tracetui
from support.system import (
    INTERRUPTIBLE,
    bare_python,
    only_on_windows,
    press_ctrl_c,
    windows_lacks,
)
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


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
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
    assert (done.returncode, done.stdout, done.stderr) == (3, f"hello mine False{os.linesep}", "")


@windows_lacks("env command")
def test_env_may_set_a_path_of_its_own(path, app):
    program = ["env", f"PYTHONPATH={app.parent}", sys.executable, "-m", "app", "Hi"]
    tracetui("run", "-o", path, "--", *program)
    assert only_run(path).summary.asked == "Hi"


def test_a_python_that_skips_the_hook_runs_and_is_said_to_be_untraced():
    done = tracetui("run", "--", sys.executable, "-uI", "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (0, f"ran{os.linesep}")
    assert "not tracing, because python -I" in done.stderr


def test_arguments_reach_the_command_as_they_are(tmp_path, app):
    words = ["*", "~", "%PATH%", "$PATH", 'a "b" \\', "", "é 日本"]
    code = "import sys; print(ascii(sys.argv[1:]))"
    done = tracetui("run", "--", sys.executable, "-c", code, *words, cwd=tmp_path)
    assert done.stdout.strip() == ascii(words)


def test_ctrl_c_is_for_the_command_to_handle():
    code = """if True:
        import signal, sys, time
        signal.signal(signal.SIGINT, lambda *_: (time.sleep(0.2), sys.exit(7)))
        print(flush=True); time.sleep(60)
    """
    command = [TRACETUI, "run", "--", sys.executable, "-c", code]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, **INTERRUPTIBLE) as program:
        program.stdout.readline()
        press_ctrl_c(program)
        assert (program.communicate()[1], program.returncode) == (b"", 7)


def test_the_command_does_not_outlive_a_killed_tracetui():
    code = "import os, time; print(os.getpid(), flush=True); time.sleep(60)"
    command = [sys.executable, "-m", "tracetui", "run", "--", sys.executable, "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        child = psutil.Process(int(program.stdout.readline()))
        program.kill()
    wait_for(lambda: not child.is_running())


@only_on_windows
@pytest.mark.parametrize("status", [256, 0xC000013A])
def test_a_status_of_32_bits_passes_through(status):
    code = f"import _winapi; _winapi.ExitProcess({status})"
    assert tracetui("run", "--", sys.executable, "-c", code).returncode == status


@only_on_windows
@pytest.mark.parametrize("name", ["start-app", r"shop\start-app"])
def test_a_batch_file_is_found_without_its_extension(tmp_path, path, app, name):
    (app.parent / "start-app.cmd").write_text(f'@"{sys.executable}" "{app}" %*\n')
    environment = os.environ | {"PATH": f"{app.parent};{os.environ['PATH']}"}
    done = tracetui("run", "--", name, "R&D", cwd=tmp_path, env=environment)
    assert (done.returncode, done.stderr, only_run(path).summary.asked) == (0, "", "R&D")


@windows_lacks("SIGTERM")
def test_signals_pass_through():
    code = "import time; print(flush=True); time.sleep(60)"
    command = [TRACETUI, "run", "--", sys.executable, "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        program.terminate()
    assert program.returncode == -signal.SIGTERM


def test_a_python_without_tracetui_says_how_to_add_it(tmp_path):
    done = tracetui("run", "--", bare_python(tmp_path / "bare"), "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (0, f"ran{os.linesep}")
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
