"""`@traced` on functions, coroutines and generators."""

import asyncio
import inspect

import pytest
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool, StructuredTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from support.tracing import State, graph_of, named, only_run, outline

from tracetui.spans import load
from tracetui.tracers import Tracer, traced


@traced
def double(number, *, times=2):
    """Twice as much."""
    return number * times


def test_with_no_tracer_it_just_calls_the_function():
    assert (double(2), double.__name__, double.__doc__) == (4, "double", "Twice as much.")
    assert list(inspect.signature(double).parameters) == ["number", "times"]


def test_it_records_arguments_and_returns_the_very_result(path):
    class Shop:
        @traced(name="pick", kind="tool")
        def choose(self, items, **options):
            double(1)
            return items

    items = ["tea"]
    with Tracer(path):
        assert Shop().choose(items, cheap=True) is items
    run = only_run(path)
    assert outline(run) == ["tool pick", "  function double"]
    assert (run.root.input, run.root.output) == ({"items": ["tea"], "cheap": True}, ["tea"])


def test_it_records_an_exception_and_raises_it_again(path):
    with Tracer(path), pytest.raises(TypeError):
        double(None)
    span = only_run(path).root
    assert span.error.startswith("TypeError: unsupported")
    assert "number * times" in span.traceback
    assert "in wrapper" not in span.traceback


async def test_a_graph_and_functions_nest_in_each_other(path):
    @traced
    async def handle(value):
        return await graph_of(work=lambda state: {"value": double(value)}).ainvoke({})

    with Tracer(path):
        await asyncio.gather(handle(1), handle(2))
    tree = ["function handle", "  graph LangGraph", "    node work", "      function double"]
    assert [outline(run) for run in load(path)] == [tree, tree]
    assert [run.spans[-1].output for run in load(path)] == [2, 4]


def test_a_node_router_or_tool_gets_one_span(path, tracing):
    @tool
    @traced
    def look(place: str) -> str:
        """Look."""
        return place

    @traced
    def work(state, config: RunnableConfig):
        look.invoke("here")

    @traced
    def route(state):
        return END

    builder = StateGraph(State).add_node("renamed", work).add_edge(START, "renamed")
    builder.add_conditional_edges("renamed", route).compile().invoke({}, tracing)
    assert outline(only_run(path))[1:] == ["  node renamed", "    tool look", "    router route"]


def test_a_helper_with_its_nodes_name_has_its_own_span(path, tracing):
    graph_of(double=lambda state: {"value": double(1)}).invoke({}, tracing)
    assert outline(only_run(path))[1:] == ["  node double", "    function double"]


def test_a_helper_that_is_given_the_config_does_not_record_it(path, tracing):
    def work(state, config: RunnableConfig):
        traced(name="helper")(lambda state, config: None)(state, config)

    graph_of(work=work).invoke({"value": 1}, tracing)
    assert list(named(only_run(path), "helper").input) == ["state"]


def test_a_generator_can_be_sent_to_thrown_into_and_return(path):
    @traced
    def echo():
        try:
            yield double((yield "ready"))
        except KeyError:
            return "done"

    with Tracer(path):
        talk = echo()
        assert (next(talk), talk.send(4)) == ("ready", 8)
        double("the consumer's")
        with pytest.raises(StopIteration, match="done"):
            talk.throw(KeyError())
    first, second = load(path)
    assert (outline(first), first.root.output) == (
        ["function echo", "  function double"],
        ["ready", 8],
    )
    assert outline(second) == ["function double"]


async def test_an_async_generator_that_is_closed_early_cleans_up(path):
    @traced
    async def numbers():
        try:
            yield 1
            yield 2
        finally:
            closed.append(await asyncio.sleep(0, "yes"))

    closed = []
    with Tracer(path):
        assert [number async for number in numbers()] == [1, 2]
        early = numbers()
        await anext(early)
        await early.aclose()
    assert [number async for number in numbers()] == [1, 2]
    assert [(run.status, run.root.output) for run in load(path)] == [
        ("ok", [1, 2]),
        ("cancelled", None),
    ]
    assert closed == ["yes"] * 3


def test_a_wrong_call_says_what_is_wrong():
    with pytest.raises(ValueError, match="kind must be one of"):
        traced(kind="llm")
    with pytest.raises(TypeError, match="name="):
        traced("parse")


def test_an_argument_that_only_resembles_a_config_is_recorded(path):
    order = {"item": "tea", "callbacks": ["https://example.com/paid"]}
    with Tracer(path):
        traced(lambda order: None)(order)
    assert only_run(path).root.input == {"order": order}


async def test_a_tool_of_any_make_gets_one_span(path, tracing):
    class Clock(BaseTool):
        name: str = "clock"
        description: str = "Tell the time."

        @traced
        def _run(self, number):
            return "noon"

    @traced
    async def double_later(number, times):
        return number * times

    both = StructuredTool.from_function(double, double_later, name="both")
    for each in (Clock(), both):
        each.invoke({"number": 1}, tracing)
        await each.ainvoke({"number": 1}, tracing)
    assert [outline(run) for run in load(path)] == [["tool clock"]] * 2 + [["tool both"]] * 2


@pytest.mark.parametrize("wrap", [traced, lambda function: RunnableLambda(function).invoke])
def test_a_run_around_a_graph_is_paused_until_it_resumes_the_graph(path, wrap):
    graph = graph_of(
        ask=lambda state: {"value": interrupt("Go?")}, options={"checkpointer": InMemorySaver()}
    )

    @wrap
    def handle(inputs):
        for given in inputs:
            graph.invoke(given, {"configurable": {"thread_id": len(inputs)}})

    with Tracer(path):
        handle([{"value": 1}])
        handle([{"value": 1}, Command(resume="yes")])
    assert [run.status for run in load(path)] == ["interrupted", "ok"]


def test_a_model_function_is_read_from_the_providers_reply(path):
    from openai.types.chat import ChatCompletion

    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": "Hi"},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}
    reply = ChatCompletion(
        id="1", object="chat.completion", created=1, model="gpt-4o", choices=[choice], usage=usage
    )
    gateway = traced(lambda messages, temperature: reply, kind="model")
    with Tracer(path):
        assert gateway([{"role": "user", "content": "Hello"}], 0.2) is reply
    call = only_run(path).root
    assert (call.model, call.usage.total, call.finish) == ("gpt-4o", 10, "stop")
    assert (call.input[0]["content"], call.output["content"]) == ("Hello", "Hi")
    assert call.params == {"temperature": 0.2}
