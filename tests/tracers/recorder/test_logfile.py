"""The log under many writers, sudden deaths, full disks and users who delete it."""

import gc
import os
import random
import signal
import time

import pytest
from support.tracing import graph_of, named, noting, only_run, outline, python

from tracetui.spans import load
from tracetui.tracers import Tracer

LONG = "a value that is long enough to share " * 10


@pytest.mark.parametrize("disturb", ["unlink", "empty", "rotate", "remove the folder"])
def test_a_log_that_is_lost_in_mid_run_gets_the_rest_of_the_run(tmp_path, disturb):
    def meddle(state):
        if disturb == "empty":
            path.write_text("")
        elif disturb == "rotate":
            path.rename(tmp_path / "old.jsonl")
        else:
            path.unlink()
            if disturb == "remove the folder":
                path.parent.rmdir()

    path = tmp_path / "logs" / "run.jsonl"
    with Tracer(path):
        graph_of(a=noting("a"), meddle=meddle, b=noting("b")).invoke({"value": LONG})
    run = only_run(path)
    assert outline(run) == ["graph LangGraph", "  node meddle", "  node b"]
    assert named(run, "b").input["value"] == run.root.output["value"] == LONG
    assert run.root.input == {"value": LONG}
    assert run.root.incomplete


def test_a_torn_last_line_is_left_on_its_own(path, tracing):
    def tear(state):
        with open(path, "a") as file:
            file.write('{"torn')

    tear(None)
    graph_of(tear=tear).invoke({}, tracing)
    assert path.read_text().splitlines().count('{"torn') == 2


@pytest.mark.parametrize("where", ["/dev/full", "a folder", "under a file"])
def test_a_log_that_cannot_be_written_gives_one_warning(tmp_path, caplog, where):
    if where == "/dev/full" and not os.path.exists(where):
        pytest.skip("this system has no /dev/full")
    path = {"a folder": tmp_path, "under a file": f"{__file__}/run.jsonl"}.get(where, where)
    for _ in range(3):
        config = {"callbacks": [Tracer(path)]}
        assert graph_of(a=noting("a")).invoke({}, config) == {"steps": ["a"]}
        del config
    (warning,) = caplog.messages
    assert f"cannot write to {path}" in warning
    caplog.clear()


def test_tracers_leave_no_descriptors_open(tmp_path):
    graph, before = graph_of(a=noting("a")), len(os.listdir("/dev/fd"))
    for number in range(30):
        graph.invoke({}, {"callbacks": [Tracer(tmp_path / f"{number}.jsonl")]})
    gc.collect()
    assert len(os.listdir("/dev/fd")) <= before


def test_a_forked_child_adds_to_its_parents_run(path):
    program = python(
        """
        import os, sys
        from tracetui.tracers import Tracer, traced

        @traced
        def work(text): pass

        @traced
        def split():
            child = os.fork()
            work(("parent " if child else "child ") * 50)
            os.waitpid(child, 0) if child else os._exit(0)

        with Tracer(sys.argv[1]):
            split()
        """,
        path,
    )
    assert program.communicate() == ("", "")
    texts = sorted(span.input["text"] for span in only_run(path).spans[1:])
    assert texts == ["child " * 50, "parent " * 50]


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, "cancelled"), (signal.SIGKILL, "unfinished")]
)
def test_a_step_that_hangs_until_the_program_is_stopped(path, stop, status):
    with python(
        """
        import signal, sys, time
        from langgraph.graph import START, MessagesState, StateGraph
        from tracetui.tracers import Tracer

        def hang(state):
            print(flush=True); time.sleep(60)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        Tracer(sys.argv[1]).install()
        StateGraph(MessagesState).add_node(hang).add_edge(START, "hang").compile().invoke({})
        """,
        path,
    ) as program:
        try:
            program.stdout.readline()
            assert named(only_run(path), "hang").status == "running"
        finally:
            program.send_signal(stop)
        program.communicate()
    deadline = time.monotonic() + 5  # the reader asks once a second whether a writer lives
    while (run := only_run(path)).status == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
    assert outline(run) == [f"graph LangGraph {status}", f"  node hang {status}"]
    assert ("in hang" in (named(run, "hang").traceback or "")) == (stop == signal.SIGINT)


@pytest.mark.filterwarnings("ignore:.*cut short")
def test_eight_writers_that_are_killed_at_random_lose_no_finished_span(path):
    with python(
        """
        import os, sys, time
        from tracetui.tracers import Tracer, traced

        @traced
        def work(name, size):
            return f"{name} " * size

        Tracer(sys.argv[1]).install()
        for _ in range(8):
            if not os.fork():
                for number in range(1000):
                    work(f"{os.getpid()}-{number}", 20_000 if number % 8 == 1 else 3)
                    os.write(1, f"{os.getpid()}-{number}\\n".encode())
                time.sleep(60)
                os._exit(0)
        for _ in range(8):
            os.wait()
        """,
        path,
    ) as program:
        finished, dead, draw = [], set(), random.Random(7)
        for line in program.stdout:
            finished.append(line.strip())
            pid = int(line.split("-")[0])
            if pid not in dead and draw.random() < 0.03:
                time.sleep(draw.random() / 500)
                os.kill(pid, signal.SIGKILL)
                dead.add(pid)
    spans = {run.root.input["name"]: run.root for run in load(path) if run.status == "ok"}
    assert len(dead) == 8
    assert all(spans[name].output == f"{name} " * spans[name].input["size"] for name in finished)
