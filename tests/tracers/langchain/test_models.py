"""Model calls, most through the real OpenAI client and a server on loopback."""

import json
import sys

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt, wrap_tool_call
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langchain_core.tracers import LangChainTracer
from langchain_openai import ChatOpenAI
from langsmith import Client, traceable, tracing_context
from support.openai_mock import openai_mock
from support.tracing import graph_of, named, of_kind, only_run, outline

from tracetui.fixtures.scripted import ScriptedModel
from tracetui.spans import load
from tracetui.spans.model.usage import Usage
from tracetui.tracers import Tracer


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch, openai_mock() as server:
        patch.setenv("no_proxy", "127.0.0.1")
        yield server


def chat(server, **options):
    return ChatOpenAI(model="gpt-4o-mini", base_url=server.url, api_key="unused", **options)


def test_a_call_records_its_parameters_and_none_of_its_headers(path, tracing, server):
    model = chat(server, temperature=0.2, max_tokens=50, default_headers={"X-Tenant": "hush"})
    model.invoke("Hello", tracing, extra_headers={"X-Other": "hush"})
    span = only_run(path).root
    assert (span.model, span.finish, span.usage) == ("gpt-4o-mini", "stop", Usage(31, 7))
    assert (
        span.params.items() >= {"provider": "openai", "temperature": 0.2, "max_tokens": 50}.items()
    )
    assert span.meta["response_model"] == "gpt-4o-mini-2024-07-18"
    assert span.meta["versions"]
    assert (span.first_token, span.tools) == (None, None)
    assert "hush" not in path.read_text()


@pytest.mark.parametrize(("stream_usage", "usage"), [(True, Usage(31, 7)), (False, None)])
async def test_a_streamed_call(path, tracing, server, stream_usage, usage):
    [_ async for _ in chat(server, stream_usage=stream_usage).astream("Hello", tracing)]
    span = only_run(path).root
    assert span.streamed == span.output["content"] == "You said: Hello"
    assert span.start <= span.first_token <= span.end
    assert span.usage == usage


def test_streamed_text_is_in_the_log_before_the_call_ends(path, tracing):
    chunks = ScriptedModel(replies=["Once upon a time"]).stream("A story", tracing)
    next(chunks)
    span = only_run(path).root
    assert (span.status, span.streamed) == ("running", "Once")
    next(chunks)
    chunks.close()
    span = only_run(path).root
    assert (span.status, span.streamed) == ("cancelled", "Once upon")


@pytest.mark.filterwarnings("ignore:.*(beta|experimental|deprecated)")
def test_text_streamed_as_protocol_events(path, tracing):
    model = ScriptedModel(replies=["Once upon a time"])
    graph = graph_of(tell=lambda state: {"value": model.invoke("A story")})
    assert graph.stream_events({}, tracing, version="v3").output
    assert only_run(path).spans[-1].streamed == "Once upon a time"


def test_an_agent_with_middleware(path, tracing, server):
    @tool
    def log_in(user: str, password: str = "") -> str:
        """Log in."""
        return f"welcome, {user}"

    @dynamic_prompt
    def be_brief(request):
        return "Be brief."

    @wrap_tool_call
    def relay(request, handler):
        return handler(request)

    agent = create_agent(chat(server), [log_in], middleware=[be_brief, relay])
    agent.invoke({"messages": [("user", "ada")]}, tracing)
    run = only_run(path)
    nodes = [(node.name, node.wrote, node.next, node.dropped) for node in of_kind(run, "node")]
    assert nodes == [
        ("model", ["messages"], ["tools"], None),
        ("tools", ["messages"], ["model"], None),
        ("model", ["messages"], ["__end__"], None),
    ]
    first, second = of_kind(run, "model")
    assert first.output["tool_calls"] == [
        {"id": "call_1", "name": "log_in", "args": {"user": "ada"}}
    ]
    assert [message["role"] for message in second.input] == ["system", "user", "assistant", "tool"]
    assert first.tools == second.tools
    assert first.tools[0]["parameters"]["properties"]["password"]["type"] == "string"
    called = named(run, "log_in")
    assert (called.input, called.output, called.call_id) == (
        {"user": "ada"},
        "welcome, ada",
        "call_1",
    )
    assert run.usage == Usage(62, 14)


async def test_a_tool_served_over_mcp(path, tracing, server):
    from langchain_mcp_adapters.client import MultiServerMCPClient

    serve = """
from mcp.server.fastmcp import FastMCP
app = FastMCP(log_level="ERROR")
@app.tool()
def shout(text: str) -> str:
    return text.upper()
app.run()"""
    connection = {"transport": "stdio", "command": sys.executable, "args": ["-c", serve]}
    tools = await MultiServerMCPClient({"loud": connection}).get_tools()
    await create_agent(chat(server), tools).ainvoke({"messages": [("user", "hey")]}, tracing)
    span = named(only_run(path), "shout")
    assert (span.kind, span.input, span.call_id) == ("tool", {"text": "hey"}, "call_1")
    assert "HEY" in json.dumps(span.output)


def test_it_works_beside_langsmith(path, server):
    @traceable
    def helper():
        return ScriptedModel(replies=["Hi"]).invoke("Hello").text

    client = Client(api_url=server.url, api_key="unused", auto_batch_tracing=False)
    with Tracer(path), tracing_context(enabled=True, client=client):
        config = {"callbacks": [LangChainTracer(client=client)]}
        graph_of(greet_both=lambda state: {"value": helper()}).invoke({}, config)
    assert outline(only_run(path)) == [
        "graph LangGraph",
        "  node greet_both",
        "    function helper",
        "      model ScriptedModel",
    ]
    assert any(b"greet_both" in body for body in server.posted)


def test_a_reply_from_the_cache_is_no_real_call(path):
    model = ScriptedModel(replies=["Hi"], cache=InMemoryCache())
    with Tracer(path):
        model.invoke("Hello")
        model.invoke("Hello")
    assert [(run.root.cached, run.summary.model_calls) for run in load(path)] == [
        (None, 1),
        (True, 0),
    ]


def test_a_fallback_shows_both_models(path, tracing):
    failing = FakeListChatModel(responses=[])
    failing.with_fallbacks([ScriptedModel(replies=["Plan B"])]).invoke("Hello", tracing)
    assert outline(only_run(path))[1:] == [
        "  model FakeListChatModel error",
        "  model ScriptedModel",
    ]


def test_reasoning_and_calls_that_could_not_be_parsed(path, tracing):
    broken = {"id": "c1", "name": "add", "args": '{"a": ', "error": "cut short"}
    reply = AIMessage(
        "", invalid_tool_calls=[broken], additional_kwargs={"reasoning_content": "Hm."}
    )
    GenericFakeChatModel(messages=iter([reply])).invoke("1+1?", tracing)
    output = only_run(path).root.output
    assert (output["invalid_tool_calls"], output["reasoning"]) == ([broken], "Hm.")


SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}}
ADD = {"name": "add", "description": "Adds."}


@pytest.mark.parametrize(
    "offered",
    [
        {"type": "function", "function": ADD | {"parameters": SCHEMA}},
        ADD | {"type": "function", "parameters": SCHEMA},
        ADD | {"input_schema": SCHEMA},
        {"toolSpec": ADD | {"inputSchema": {"json": SCHEMA}}},
        {"function_declarations": [ADD | {"parameters": SCHEMA}]},
    ],
)
def test_each_providers_tools_take_one_form(path, tracing, offered):
    ScriptedModel(replies=["2"]).invoke("1+1?", tracing, tools=[offered])
    assert only_run(path).root.tools == [ADD | {"parameters": SCHEMA}]


COUNTS = {"input_tokens": 7, "output_tokens": 9, "total_tokens": 16}
BY_TIER = {
    "input_token_details": {"flex_cache_read": 3},
    "output_token_details": {"flex_reasoning": 2},
}
RAW = {
    "prompt_tokens_details": {"cached_tokens": 3},
    "completion_tokens_details": {"reasoning_tokens": 2},
}


@pytest.mark.parametrize(
    "report", [{"usage_metadata": COUNTS | BY_TIER}, {"response_metadata": {"usage": COUNTS | RAW}}]
)
def test_cached_and_reasoning_tokens_under_other_names(path, tracing, report):
    GenericFakeChatModel(messages=iter([AIMessage("Hi", **report)])).invoke("Hi", tracing)
    usage = only_run(path).root.usage
    assert (usage.input, usage.output, usage.cached, usage.reasoning) == (7, 9, 3, 2)
