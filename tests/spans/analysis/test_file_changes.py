from support.agents import ask, asks
from support.logs import span, write
from support.stories import trace_agent

from tracetui.spans import load
from tracetui.spans.analysis.file_changes import FileChange, file_changes


def changes(path):
    (run,) = load(path)
    return [found for node in run.spans if (found := file_changes(run, node))]


def test_a_file_is_created_edited_and_deleted(path):
    writes = [ask("write_file", file_path="/a", content=text) for text in ("one", "two", None)]
    found = [change for (change,) in changes(trace_agent(path, *writes, "Done."))]
    assert [(change.verb, change.diff()) for change in found] == [
        ("created", ["+one"]),
        ("edited", ["-one", "+two"]),
        ("deleted", ["-two"]),
    ]


def test_steps_that_wrote_side_by_side_each_have_their_own_file(path):
    both = asks(*[("write_file", {"file_path": name, "content": "x"}) for name in ("/a", "/b")])
    found = changes(trace_agent(path, both, "Done."))
    assert sorted([change.path for change in each] for each in found) == [["/a"], ["/b"]]


def node(name, step, **fields):
    return span(name, "graph", at=step, kind="node", step=step, **fields)


def test_files_that_a_node_returns_may_be_texts_or_lists_of_lines(path):
    before = {"files": {"/a": {"content": ["x", "y"]}, "/same": "s"}}
    after = {"files": {"/a": "x\nz", "/same": "s"}}
    write(path, span("graph"), node("edit", 1, input=before, output=after, wrote=["files"]))
    assert changes(path) == [[FileChange("/a", "x\ny", "x\nz")]]


def test_a_key_of_that_name_which_holds_no_files_is_left_alone(path):
    write(path, span("graph"), node("count", 1, output={"files": {"a": 3}}, wrote=["files"]))
    assert changes(path) == []


def test_a_diff_keeps_to_the_lines_around_each_edit():
    lines = [str(number) for number in range(50_000)]
    edited = [*lines[:100], "a", *lines[101:120], "b", *lines[121:]]
    assert FileChange("/big", "\n".join(lines), "\n".join(edited)).diff() == [
        *(" 98", " 99", "-100", "+a", " 101", " 102", "@@"),
        *(" 118", " 119", "-120", "+b", " 121", " 122"),
    ]
