"""A full disk and a rotation: the log stays within its bounds, and shows what it lacks."""

import os
import time

import pytest
from support.tracing import graph_of, named, noting, only_run, outline, python

from tracetui import Tracer, load, span, traced
from tracetui.tracers import system

MIB = 1 << 20


@pytest.fixture
def disk(monkeypatch):
    """A disk of 100 GiB, whose free space a test sets."""

    class Disk:
        free = 50_000 * MIB

    monkeypatch.setattr(system, "disk_space", lambda *_: (Disk.free, 102_400 * MIB))
    return Disk


def was_told_once(caplog):
    told = ["last 256 MiB" in message for message in caplog.messages]
    caplog.clear()
    return told == [True]


def test_on_a_full_disk_a_run_keeps_its_tree_and_errors_and_is_incomplete(path, disk, caplog):
    def fill(state):
        disk.free = 100 * MIB
        return {"value": os.urandom(MIB).hex(" ")}

    def charge(state):
        raise ValueError("declined")

    with Tracer(path), pytest.raises(ValueError, match="declined"):
        graph_of(a=noting("a"), fill=fill, charge=charge).invoke({})
    run = only_run(path)
    assert outline(run) == [
        "graph LangGraph error",
        "  node a",
        "  node fill",
        "  node charge error",
    ]
    assert named(run, "charge").error == "ValueError: declined"
    assert run.root.incomplete
    assert path.stat().st_size < 50_000
    assert was_told_once(caplog)


def test_writing_resumes_when_there_is_room_and_later_runs_are_whole(path, disk, caplog):
    echo = traced(lambda text: text, name="echo")
    disk.free = 100 * MIB
    with Tracer(path):
        echo("lost")
        disk.free = 1000 * MIB
        time.sleep(0.1)
        echo("kept")
    runs = [(run.root.output, bool(run.root.incomplete)) for run in load(path)]
    assert runs == [(None, True), ("kept", False)]
    assert was_told_once(caplog)


def test_an_event_that_the_tracer_fails_on_marks_its_run(path, tracing, monkeypatch, caplog):
    monkeypatch.setattr("tracetui.tracers.langchain.nodes.returned", lambda *_: 1 / 0)
    assert graph_of(a=noting("a")).invoke({}, tracing) == {"steps": ["a"]}
    assert only_run(path).root.incomplete
    assert "lost to ZeroDivisionError" in caplog.text
    caplog.clear()


def test_a_log_is_rotated_between_runs_where_it_can_be(path):
    with Tracer(path, max_size="20kB"):
        for number in range(200):
            with span("request", input=number), span("step"):
                pass
    older = path.with_name("run.jsonl.1")
    assert sorted(path.parent.iterdir()) == [path, older]
    assert max(path.stat().st_size, older.stat().st_size) <= 20_000
    runs = load(older) + load(path)
    assert [run.root.input for run in runs] == list(range(200 - len(runs), 200))
    assert not any(run.root.incomplete for run in runs)


def test_a_run_that_is_cut_in_two_is_whole_in_both_files_together(path):
    question = "why " * 300
    with Tracer(path, max_size=20_000), span("job", input=question):
        for number in range(100):
            with span("step", input=number):
                pass
    half, (whole,) = only_run(path), load(path.with_name("run.jsonl.1"), path)
    assert (half.root.incomplete, half.root.input) == (True, question)
    assert (bool(whole.root.incomplete), len(whole.spans)) == (False, 101)


def test_an_input_larger_than_the_limit_does_not_rotate_the_log_at_every_event(path):
    with Tracer(path, max_size=10_000), span("job", input="why " * 10_000):
        for number in range(20):
            with span("step", input=number):
                pass
    assert len(only_run(path).spans) == 21


def test_processes_that_share_a_log_rotate_it_once(path):
    program = """
        import sys
        from tracetui import Tracer, span

        with Tracer(sys.argv[1], max_size=1_000_000):
            for number in range(400):
                with span("request", input=number):
                    pass
    """
    programs = [python(program, path) for _ in range(4)]
    assert [each.communicate() for each in programs] == [("", "")] * 4
    assert len(load(path.with_name("run.jsonl.1"), path)) == 1600


@pytest.mark.parametrize("size", ["big", "0", -5, "10 parsecs"])
def test_a_size_that_is_none_is_refused(path, size):
    with pytest.raises(ValueError, match="is not a size"):
        Tracer(path, max_size=size)
