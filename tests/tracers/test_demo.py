"""The demo's agents do what they are there to show."""

import os

from support.logs import tracetui
from support.openai_mock import openai_mock
from support.tracing import named, of_kind, only_run, python

from tracetui.fixtures.demo import trace_demo
from tracetui.spans import load


def test_the_research_loop(path):
    trace_demo(path, "research", pace=0)
    run = only_run(path)
    names = [node.name for node in of_kind(run, "node")]
    assert names == ["agent", "search_docs", "agent", "web_search", "agent", "generate"]
    assert (len(of_kind(run, "router")), len(run.spans)) == (3, 10)


def test_the_broken_paris_agent_loses_its_arguments_without_an_error(path):
    trace_demo(path, "paris_broken", "paris_fixed", pace=0)
    broken, fixed = runs = load(path)
    assert named(broken, "get_current_time").input == {}
    assert named(fixed, "get_current_time").input == {"timezone": "Europe/Paris"}
    assert [(run.summary.errors, run.summary.model_calls) for run in runs] == [(0, 3), (0, 3)]


def test_the_command_leaves_no_file_and_sends_nothing(tmp_path):
    with openai_mock() as server:
        langsmith = {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": server.url}
        environment = os.environ | langsmith | {"LANGSMITH_API_KEY": "unused"}
        hurried = "import time; time.sleep = id; from tracetui.cli.main import main; main()"
        demo = python(hurried, "demo", "--no-ui", cwd=tmp_path, env=environment)
        printed, complaints = demo.communicate()
    assert (demo.returncode, complaints, server.posted, os.listdir(tmp_path)) == (0, "", [], [])
    for shown in ("What time is it in", "error", "interrupted"):
        assert shown in printed


def test_a_log_that_cannot_be_written_gets_one_line(tmp_path):
    done = tracetui("demo", "-o", tmp_path)
    assert (done.returncode, done.stderr) == (
        2,
        f"tracetui: cannot write to {tmp_path}: Is a directory\n",
    )
