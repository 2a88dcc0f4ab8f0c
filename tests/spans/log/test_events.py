"""The events that the tracer writes, and the values that they share."""

import os
import subprocess
import sys

import msgspec
import pytest
from support.logs import T0, end, start, value, write
from support.system import WINDOWS

from tracetui.spans import load
from tracetui.spans.model.shared_values import MISSING
from tracetui.spans.model.writer_process import this_writer


def statuses(path):
    return {span.name: span.status for span in load(path)[0].spans}


def token(text, at):
    return {"event": "token", "trace": "t", "id": "a", "time": T0 + at, "text": text}


def test_a_span_is_its_events_in_any_order(path):
    update = {"v": 1, "event": "update", "trace": "t", "id": "a", "kind": "graph"}
    write(path, end("a", root=True, output=2), token("lo", 7), update, token("Hel", 3))
    write(path, start("a", kind="chain", input=1))
    root = load(path)[0].root
    assert (root.kind, root.status, root.input, root.output) == ("graph", "ok", 1, 2)
    assert (root.streamed, root.first_token) == ("Hello", T0 + 3)


def test_what_is_open_when_the_run_ends_is_cancelled_unless_it_ends_later(path):
    write(path, start("root"), start("left", "root"), start("late", "root"), end("root", root=True))
    write(path, end("late", at=9, status="error"))
    assert statuses(path) == {"root": "ok", "left": "cancelled", "late": "error"}


def test_an_open_span_runs_while_its_writer_lives(path):
    write(path, start("a", writer=msgspec.to_builtins(this_writer())))
    assert statuses(path) == {"a": "running"}


def test_a_writer_that_cannot_be_checked_is_taken_to_live(path):
    write(path, start("a", writer={"host": "far", "namespace": None, "pid": 1, "started": 1}))
    assert statuses(path) == {"a": "running"}


def test_a_zombie_or_a_reused_pid_is_dead(path, tmp_path):
    code = "from tracetui.spans.model import writer_process as writers, json_codec as j\n"
    code += "print(j.dumps(writers.this_writer()).decode())"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as child:
        write(path, start("a", writer=msgspec.json.decode(child.stdout.read())))
        if WINDOWS:  # where a process stays for as long as its parent has its handle
            child.wait()
        else:
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert statuses(path) == {"a": "unfinished"}
    earlier = msgspec.to_builtins(this_writer()) | {"started": this_writer().started - 60}
    assert statuses(write(tmp_path / "b", start("b", writer=earlier))) == {"b": "unfinished"}


def test_an_end_whose_start_was_cut_off_is_still_shown(path):
    (only,) = load(write(path, end("a", output="kept")))[0].spans
    assert (only.name, only.output) == ("(start not in this log)", "kept")


def test_values_are_shared_and_joined(path):
    write(
        path,
        value("text", value="one two "),
        value("more", join=[{"@": "text", "from": 4, "to": 8}, "three"]),
        value("1", value=[{"n": 1}, {"@": "more"}]),
        value("2", join=[["first"], {"@": "1", "from": 0, "to": 2}, [3]]),
        value("3", join=[{"@": "2", "from": 1, "to": 4}, [4]]),
        start("a", input={"x": {"@": "3"}, "@@": "mine", "": 0}),
        end("a", root=True, output={"@": "1"}),
    )
    root = load(path)[0].root
    assert root.input == {"x": [{"n": 1}, "two three", 3, 4], "@": "mine", "": 0}
    assert root.input["x"][0] is root.output[0]


def test_a_long_history_needs_no_recursion(path):
    links = [
        value(str(n), join=[{"@": str(n - 1), "from": 0, "to": n}, [n]]) for n in range(1, 5000)
    ]
    write(path, value("0", value=[0]), *links, start("a", input={"@": "4999"}))
    assert load(path)[0].root.input == list(range(5000))


@pytest.mark.parametrize(
    "lines",
    [
        [],
        [value("2", join=[{"@": "1", "from": 0, "to": 1}, ["b"]])],
        [value("1", value=[]), value("2", join=[{"@": "1", "from": 0, "to": 1}, ["b"]])],
        [value("2", join=[{"@": "2", "from": 0, "to": 1}])],
        [value("2", join=5)],
        [
            value("2", join=[{"@": "1", "from": 0, "to": 0}]),
            value("1", join=[{"@": "2", "from": 0, "to": 0}]),
        ],
    ],
)
def test_a_missing_value_is_never_null_or_a_shorter_list(path, lines):
    write(path, *lines, start("a", input={"messages": {"@": "2"}}))
    assert load(path)[0].root.input == {"messages": MISSING}


def test_a_one_line_span_has_no_references(path):
    write(path, {"name": "a", "start": T0, "input": {"@": "1"}})
    assert load(path)[0].root.input == {"@": "1"}


def test_each_span_has_the_metadata_of_its_ancestors(path):
    write(path, start("root", meta={"thread_id": "7", "project": "shop"}))
    write(path, start("node", "root", meta={"user": 1}), start("model", "node"))
    assert load(path)[0].by_id["model"].meta == {"thread_id": "7", "user": 1}
