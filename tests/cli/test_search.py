"""`tracetui search`, as it is installed."""

import pytest
from support.logs import end, rows, span, start, tracetui, value, write

from tracetui.spans.log.parallel import WORTH_FORKING


@pytest.fixture(params=[0, WORTH_FORKING], ids=["small", "large"])
def log(request, path):
    """A log that begins with that many bytes of another run."""
    filler = [span(str(n), trace="other", input="x" * 2**16) for n in range(request.param >> 16)]
    return write(path, *filler)


def found(*arguments):
    return [hit["id"] for hit in rows("search", *arguments)]


def test_all_finds_each_prompt_that_had_a_document(log):
    write(log, start("root"), value("doc", value="The refund Policy"))
    for at, name in enumerate(["first", "second"]):
        write(log, start(name, "root", at=2 * at, kind="model", input={"@": "doc"}))
        write(log, end(name, at=2 * at + 1))
    assert found("policy", log) == ["first"]
    assert found("--all", "policy", log) == ["first", "second"]
    assert found("haystack", log) == []


def test_runs_come_oldest_first_and_their_spans_by_start(log):
    tool = {"kind": "tool", "output": "needle"}
    write(log, span("c", "new", trace="new", at=2, **tool), span("new", trace="new", at=1))
    write(log, span("b", "old", at=9, **tool), span("a", "step", at=8, **tool))
    write(log, span("step", "old", at=7), span("old", took=20))
    assert found("needle", log) == ["a", "b", "c"]


@pytest.mark.parametrize("word", ["needle", "haystack"])
def test_a_bad_line_is_reported_whether_or_not_it_holds_the_word(log, word):
    write(log, span("a", output="needle"), "print() was here")
    number = log.read_bytes().count(b"\n")
    assert tracetui("search", word, log).stderr == f"tracetui: {log}:{number}: skipped: not JSON\n"
