"""Errors are errors, and pauses, handoffs and cancellations are not."""

import asyncio
import contextlib
import gc

import pytest
from langchain_core.messages import ToolMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import NodeTimeoutError
from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy, interrupt
from support.tracing import State, graph_of, named, noting, of_kind, only_run, outline

from tracetui.spans import load
from tracetui.tracers import Tracer

THREAD = {"configurable": {"thread_id": "t"}}


def test_only_the_span_where_an_error_began_has_its_traceback(path, tracing):
    def outer(state):
        try:
            graph_of(divide=lambda state: 1 / 0).invoke({})
        except ZeroDivisionError as error:
            raise ValueError("no result") from error

    with pytest.raises(ValueError):
        graph_of(outer=outer).invoke({}, tracing)
    spans = only_run(path).spans
    assert [(span.error.split(":")[0], bool(span.traceback)) for span in spans] == [
        ("ValueError", False),
        ("ValueError", True),
        ("ZeroDivisionError", False),
        ("ZeroDivisionError", True),
    ]
    assert "1 / 0" in spans[-1].traceback


def test_an_exception_that_cannot_be_printed_still_ends_its_span(path, tracing):
    class Mute(Exception):
        def __str__(self):
            raise RuntimeError

    def fail(state):
        raise Mute

    with pytest.raises(Mute):
        graph_of(fail=fail).invoke({}, tracing)
    assert named(only_run(path), "fail").error.startswith("Mute")


def test_retries_count_their_attempts(path, tracing):
    def fetch(state):
        if next(failing):
            raise ConnectionError

    failing = iter([True, True, False])
    policy = RetryPolicy(initial_interval=0, jitter=False)
    builder = StateGraph(State).add_node(fetch, retry_policy=policy).add_edge(START, "fetch")
    builder.compile().invoke({}, tracing)
    nodes = of_kind(only_run(path), "node")
    assert [(n.attempt, n.status) for n in nodes] == [(None, "error"), (2, "error"), (3, "ok")]


def test_a_tool_that_handles_its_error_has_failed(path, tracing):
    @tool
    def book(seat: str) -> str:
        """Book a seat."""
        raise ToolException("sold out")

    book.handle_tool_error = True
    book.invoke({"type": "tool_call", "id": "c1", "name": "book", "args": {"seat": "1A"}}, tracing)
    span = only_run(path).root
    assert (span.status, span.error, span.call_id) == ("error", "sold out", "c1")


def test_an_interrupt_in_a_subgraph_pauses_everything_above_it(path):
    inner = graph_of(ask=lambda state: {"value": interrupt({"question": "Sure?"})})
    graph = graph_of(check=inner, options={"checkpointer": InMemorySaver()})
    with Tracer(path):
        graph.invoke({}, THREAD)
        graph.invoke(Command(resume="yes"), THREAD)
    paused, resumed = load(path)
    assert {(span.status, span.error) for span in paused.spans} == {("interrupted", None)}
    assert named(paused, "ask").interrupt == {"question": "Sure?"}
    assert (resumed.status, resumed.root.input) == ("ok", {"resume": "yes"})
    assert resumed.summary.asked == "resumed with yes"


@pytest.mark.parametrize("stop", [{"interrupt_before": ["b"]}, {"interrupt_after": ["a"]}])
async def test_a_breakpoint_pauses_the_run(path, stop):
    graph = graph_of(a=noting("a"), b=noting("b"), options={"checkpointer": InMemorySaver()} | stop)
    with Tracer(path):
        await graph.ainvoke({}, THREAD)
        graph.invoke(None, THREAD)
    assert [run.status for run in load(path)] == ["interrupted", "ok"]


def test_a_handoff_is_a_success_with_a_destination(path, tracing):
    handoff = Command(graph=Command.PARENT, goto="billing", update={"value": 1, "typo": 2})
    builder = StateGraph(State).add_node("support", graph_of(give_up=lambda state: handoff))
    builder.add_node("billing", noting("billing")).add_edge(START, "support")
    builder.compile().invoke({}, tracing)
    run = only_run(path)
    assert {span.status for span in run.spans} == {"ok"}
    assert [(n.name, n.wrote, n.dropped, n.next) for n in of_kind(run, "node")[:2]] == [
        ("support", ["value"], ["typo"], ["billing"]),
        ("give_up", ["value"], None, ["billing"]),
    ]


def test_a_stream_that_is_closed_early_is_cancelled(path, tracing):
    with contextlib.closing(graph_of(a=noting("a"), b=noting("b")).stream({}, tracing)) as updates:
        next(updates)
    assert outline(only_run(path)) == ["graph LangGraph cancelled", "  node a"]


class Hanging(BaseRetriever):
    def _get_relevant_documents(self, query, **_):
        raise NotImplementedError

    async def _aget_relevant_documents(self, query, **_):
        await asyncio.Event().wait()


@pytest.mark.parametrize("in_graph", [True, False])
async def test_what_a_cancelled_task_leaves_open_is_cancelled(path, tracing, in_graph):
    async def search(state):
        await Hanging().ainvoke("anything")

    runnable, given = (graph_of(search=search), {}) if in_graph else (Hanging(), "anything")
    task = asyncio.create_task(runnable.ainvoke(given, tracing))
    while not path.exists() or "retriever" not in path.read_text():
        await asyncio.sleep(0.001)
    task.cancel()
    await asyncio.wait([task])
    del task
    await asyncio.sleep(0)
    gc.collect()
    assert {(span.status, span.error) for span in only_run(path).spans} == {("cancelled", None)}
    assert not tracing["callbacks"][0]._runs.open


async def test_a_node_that_times_out_shows_where_it_hung(path, tracing):
    async def slow(state):
        await asyncio.Event().wait()

    builder = StateGraph(State).add_node(slow, timeout=0.2).add_edge(START, "slow")
    with pytest.raises(NodeTimeoutError):
        await builder.compile().ainvoke({}, tracing)
    await asyncio.sleep(0.05)
    run = only_run(path)
    assert outline(run) == ["graph LangGraph error", "  node slow cancelled"]
    assert "NodeTimeoutError" in run.root.error
    assert "asyncio.Event().wait()" in named(run, "slow").traceback


def test_a_tool_whose_command_holds_an_error_has_failed(path, tracing):
    @tool
    def pay():
        """Pay."""
        refusal = ToolMessage("No funds", tool_call_id="1", status="error")
        return Command(update={"messages": [refusal]})

    pay.invoke({}, tracing)
    root = only_run(path).root
    assert (root.status, root.error, list(root.output)) == ("error", "No funds", ["update"])


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_tool_that_returns_its_error_as_bare_text_has_failed(path, tracing, is_async):
    @tool
    def book(seat: str) -> str:
        """Book a seat."""
        if seat == "1A":
            raise ToolException("taken")
        return "booked"

    book.handle_tool_error = True
    for seat in ("1A", "2B"):
        await book.ainvoke(seat, tracing) if is_async else book.invoke(seat, tracing)
    results = [(run.root.status, run.root.error) for run in load(path)]
    assert results == [("error", "taken"), ("ok", None)]
