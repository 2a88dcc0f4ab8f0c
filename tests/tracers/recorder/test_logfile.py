"""The log under many writers, sudden deaths, full disks and users who delete it."""

import gc
import os
import random
import re
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.system import WINDOWS, hold, only_on_windows, press_ctrl_c, windows_lacks
from support.tracing import graph_of, named, noting, only_run, outline, python

from tracetui.spans import load
from tracetui.spans.log import Log
from tracetui.tracers import Tracer, span, traced

LONG = "a value that is long enough to share " * 10


@pytest.mark.parametrize("disturb", ["unlink", "empty", "rotate", "replace", "remove the folder"])
def test_a_log_that_is_lost_in_mid_run_gets_the_rest_of_the_run(tmp_path, disturb):
    def meddle(state):
        if disturb == "empty":
            path.write_text("")
        elif disturb == "rotate":
            path.rename(tmp_path / "old.jsonl")
        elif disturb == "replace":
            (tmp_path / "new").touch()
            (tmp_path / "new").replace(path)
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
    assert f"cannot write to {os.path.abspath(path)}" in warning
    caplog.clear()


def test_tracers_leave_no_descriptors_open(tmp_path):
    count = psutil.Process().num_handles if WINDOWS else psutil.Process().num_fds
    graph, before = graph_of(a=noting("a")), count()
    for number in range(30):
        graph.invoke({}, {"callbacks": [Tracer(tmp_path / f"{number}.jsonl")]})
    gc.collect()
    assert count() <= before


@windows_lacks("fork")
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
    ("stop", "status"), [(press_ctrl_c, "cancelled"), (subprocess.Popen.kill, "unfinished")]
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
            stop(program)
        program.communicate()
    deadline = time.monotonic() + 5  # the reader asks once a second whether a writer lives
    while (run := only_run(path)).status == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
    assert outline(run) == [f"graph LangGraph {status}", f"  node hang {status}"]
    assert ("in hang" in (named(run, "hang").traceback or "")) == (stop is press_ctrl_c)


@pytest.mark.filterwarnings("ignore:.*cut short")
def test_eight_writers_that_are_killed_at_random_lose_no_finished_span(path):
    program = """
        import os, sys, time
        from tracetui.tracers import Tracer, traced

        @traced
        def work(name, size):
            return f"{name} " * size

        Tracer(sys.argv[1]).install()
        print(flush=True); input()
        for number in range(1000):
            work(f"{os.getpid()}-{number}", 20_000 if number % 8 == 1 else 3)
            print(f"{os.getpid()}-{number}", flush=True)
        time.sleep(60)
    """

    def kill_after(count, writer):
        with writer:
            print(file=writer.stdin, flush=True)
            names = [writer.stdout.readline().strip() for _ in range(count)]
            writer.kill()
            return names + re.findall(r"(.+)\n", writer.stdout.read())

    writers = [python(program, path, stdin=subprocess.PIPE) for _ in range(8)]
    assert [writer.stdout.readline() for writer in writers] == ["\n"] * 8
    with ThreadPoolExecutor(8) as pool:
        counts = random.Random(7).sample(range(20, 100), 8)
        finished = [name for names in pool.map(kill_after, counts, writers) for name in names]
    spans = {run.root.input["name"]: run.root for run in load(path) if run.status == "ok"}
    assert len(finished) >= sum(counts)
    assert all(spans[name].output == f"{name} " * spans[name].input["size"] for name in finished)


def test_a_log_is_utf8_with_bare_newlines_whatever_its_path(tmp_path):
    path = tmp_path / "mes données 日本" / "journal é.jsonl"
    with Tracer(path), span("ask", input="où?\r\n\x1a東京"):
        pass
    assert os.listdir(path.parent) == ["journal é.jsonl"]
    assert b"\r" not in path.read_bytes() and "東京".encode() in path.read_bytes()
    assert only_run(path).root.input == "où?\r\n\x1a東京"


def test_quick_runs_keep_their_order_and_take_some_time(path):
    with Tracer(path):
        for number in range(50):
            with span("request", input=number):
                pass
    starts = [run.start for run in sorted(load(path), key=lambda run: run.root.input)]
    assert starts == sorted(set(starts))
    assert all(run.root.end > run.root.start for run in load(path))


def test_a_log_is_rotated_again_and_again_under_its_reader(path):
    with Tracer(path, max_size="10kB"), Log([path], follow=True) as log:
        for number in range(100):
            with span("request", input=number):
                pass
            log.read(1, keep_deleted=True)
        assert [log.run(trace).root.input for trace in log.traces()] == list(range(100))
        assert path.stat().st_size <= 10_000
    assert sorted(os.listdir(path.parent)) == ["run.jsonl", "run.jsonl.1"]


def test_a_program_that_has_the_log_open_costs_no_line(path):
    """On Windows it bars the rotation, which then waits."""
    path.touch()
    echo = traced(lambda text: text, name="echo")
    with Tracer(path, max_size="10kB"):
        with open(path, "rb"):
            echo("long " * 2500)
            echo("while it is open")
        echo("after")
    runs = load(f"{path}.1", path)
    assert [run.root.output for run in runs] == ["long " * 2500, "while it is open", "after"]


def test_it_needs_none_of_the_calls_that_langgraph_dev_forbids(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Tracer(os.devnull)  # the first one imports modules, for which pytest needs them
    with pytest.MonkeyPatch.context() as patch:
        for name in ("getcwd", "mkdir", "read", "rename", "replace", "unlink", "write"):
            patch.delattr(os, name)
        with Tracer("logs/run.jsonl", max_size="10kB"):
            for number in range(50):
                with span("request", input=number):
                    pass
    numbers = [run.root.input for run in load(tmp_path / "logs")]
    assert numbers == list(range(numbers[0], 50)) and numbers[0] > 0


def test_a_folder_can_be_removed_while_its_tracer_lives(tmp_path):
    with Tracer(tmp_path / "logs" / "run.jsonl"):
        with span("request"):
            pass
        shutil.rmtree(tmp_path / "logs")
    assert os.listdir(tmp_path) == []


@only_on_windows
def test_a_backup_that_bars_writers_for_a_moment_costs_no_line(path):
    path.touch()
    threading.Timer(0.2, hold(path, share=1)).start()
    with Tracer(path), span("request", input="kept"):
        pass
    assert (only_run(path).root.input, bool(only_run(path).root.incomplete)) == ("kept", False)
