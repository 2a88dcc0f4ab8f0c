"""Which span ran which call: the explorer's answer and the rules' are the same."""

import pytest
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from support.agents import asks, model, react, trace
from support.logs import span, write

from tracetui.spans import load
from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.tool_calls.match import tool_spans
from tracetui.spans.genai.replies import reply_message


def results(run):
    """For each model, the output that stands under each of its calls."""
    by_rules = RunContext(run).requests
    shown = []
    for each in run.calls.models:
        tools = tool_spans(run, each, reply_message(each.output).calls)
        own = [request for request in by_rules if request.model is each]
        assert tools == [request.spans[-1] if request.spans else None for request in own]
        shown.append([ran and ran.output for ran in tools])
    return shown


def asking(*calls):
    made = [{"id": f"call_{n}", "name": name, "args": args} for n, (name, args) in enumerate(calls)]
    return {"kind": "model", "output": {"role": "assistant", "content": "", "tool_calls": made}}


@pytest.mark.parametrize("tidy", [str, str.upper])
def test_a_guard_refuses_the_first_of_two_calls(path, tidy):
    @tool
    def remove(name: str):
        """Remove a file."""
        return f"removed {name.lower()}"

    def act(state):
        refused, allowed = state["messages"][-1].tool_calls
        said = remove.invoke({"name": tidy(allowed["args"]["name"])})
        answers = [("No.", refused["id"]), (said, allowed["id"])]
        return {"messages": [ToolMessage(text, tool_call_id=id) for text, id in answers]}

    request = asks(("remove", {"name": "accounts"}), ("remove", {"name": "cache"}))
    run = trace(path, react(model(request, "Done."), [remove], act=act))
    assert results(run) == [[None, "removed cache"], []]


def test_equal_calls_get_their_results_in_order(path):
    rolls = [
        span(f"t{n}", "run", at=n, name="roll", kind="tool", input={}, output=n) for n in (2, 5)
    ]
    write(path, span("run", took=9), span("m", "run", **asking(("roll", {}), ("roll", {}))), *rolls)
    assert results(load(path)[0]) == [[2, 5]]


def test_branches_that_ask_the_same_each_get_their_own_result(path):
    write(path, span("graph", kind="graph", took=50))
    for number, node in enumerate("ab"):
        write(
            path,
            span(node, "graph", kind="node", step=1, at=number, took=40),
            span(f"{node}m", node, at=number, **asking(("roll", {}))),
            span(f"{node}t", node, at=9 + number, name="roll", kind="tool", input={}, output=node),
        )
    assert results(load(path)[0]) == [["a"], ["b"]]


def test_a_long_run_whose_turns_all_use_one_id(path):
    lines = [span("run", took=3000)]
    for turn in range(300):
        lines.append(span(f"m{turn}", "run", at=5 * turn, **asking(("get", {"n": turn}))))
        if turn % 7:  # the others were refused
            ran = {"input": {"n": turn}, "output": turn, "call_id": "call_0"}
            lines.append(span(f"t{turn}", "run", at=5 * turn + 2, name="get", kind="tool", **ran))
    expected = [[turn if turn % 7 else None] for turn in range(300)]
    assert results(load(write(path, *lines))[0]) == expected


def test_a_call_that_was_retried_has_its_last_result(path):
    ran = {"name": "get", "kind": "tool", "input": {}, "call_id": "call_0"}
    tries = [
        span("t1", "run", at=2, error="E: no", **ran),
        span("t2", "run", at=4, output=1, **ran),
    ]
    write(path, span("run", took=9), span("m", "run", **asking(("get", {}))), *tries)
    assert results(load(path)[0]) == [[1]]
