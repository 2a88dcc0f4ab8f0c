"""Code that was decorated for LangSmith, before any tracer was made."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.language_models import FakeListChatModel
from langsmith import trace, traceable
from support.tracing import graph_of, named, only_run, outline

from tracetui import Tracer


@traceable(run_type="retriever", process_outputs=lambda notes: {"count": len(notes)})
def find(query):
    return ["a private note"]


@traceable(name="compose", metadata={"version": 2}, process_inputs=lambda inputs: {})
async def write(question):
    find("weather")
    return "Sunny."


@traceable
def words():
    yield find("first")[0][:1]
    yield "b"


@traceable(run_type="tool")
def convert(degrees):
    raise ValueError("not a temperature")


async def test_functions_nest_under_their_node_and_keep_what_they_hide_hidden(path, tracing):
    async def answer(state):
        await write("a private question")
        assert list(words()) == ["a", "b"]
        with pytest.raises(ValueError, match="not a temperature"):
            convert("warm")

    await graph_of(answer=answer).ainvoke({}, tracing)
    run = only_run(path)
    assert outline(run)[2:] == [
        "    function compose",
        "      retriever find",
        "    function words",
        "      retriever find",
        "    tool convert error",
    ]
    compose = named(run, "compose")
    assert (compose.input, compose.output, compose.meta["version"]) == ({}, "Sunny.", 2)
    assert (run.spans[3].output, named(run, "words").output) == ({"count": 1}, ["a", "b"])
    assert "private" not in path.read_text()


def test_a_block_starts_a_run_and_a_decorated_node_gets_one_span(path):
    with Tracer(path), trace("request", inputs={"question": "Rain?"}) as block:
        graph_of(answer=traceable(lambda state: {})).invoke({})
        block.end(outputs={"answer": "No."})
    run = only_run(path)
    assert outline(run) == ["function request", "  graph LangGraph", "    node answer"]
    assert (run.summary.asked, run.root.output) == ("Rain?", {"answer": "No."})


def test_the_wrappers_that_create_agent_makes_are_no_spans(path, tracing):
    middleware = wrap_model_call(lambda request, handler: handler(request))
    agent = create_agent(FakeListChatModel(responses=["Hi"]), middleware=[middleware])
    agent.invoke({"messages": ["Hello"]}, tracing)
    assert [span.kind for span in only_run(path).spans] == ["graph", "node", "model"]
