"""Agents of the OpenAI Agents SDK and of Pydantic AI, with their real clients."""

import agents
import pydantic_ai
import pytest
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from support.openai_mock import openai_mock
from support.tracing import graph_of, named, only_run

from tracetui import Tracer


def get_weather(city: str) -> str:
    """The weather in a city."""
    if city == "Atlantis":
        raise LookupError("no such city")
    return f"sunny in {city}"


@pytest.fixture
async def client(monkeypatch):
    agents.set_trace_processors([])  # or the SDK would upload its own traces
    with openai_mock() as server:
        async with AsyncOpenAI(base_url=server.url, api_key="none") as client:
            yield client


async def with_the_agents_sdk(client, question, **config):
    model = agents.OpenAIChatCompletionsModel("gpt-4o-mini", client)
    agent = agents.Agent("forecaster", model=model, tools=[agents.function_tool(get_weather)])
    result = await agents.Runner.run(agent, question, run_config=agents.RunConfig(**config))
    return result.final_output


async def with_its_tracing_off(client, question):
    return await with_the_agents_sdk(client, question, tracing_disabled=True)


async def with_pydantic_ai(client, question):
    model = OpenAIChatModel("gpt-4o-mini", provider=OpenAIProvider(openai_client=client))
    forecaster = pydantic_ai.Agent(model, tools=[get_weather])
    async with forecaster.iter(question) as run:  # it takes its name from the variable
        async for _ in run:
            pass
    return run.result.output


@pytest.mark.parametrize("ask", [with_the_agents_sdk, with_its_tracing_off, with_pydantic_ai])
async def test_an_agent_in_a_node(path, tracing, client, ask):
    async def delegate(state):
        return {"value": await ask(client, "Lisbon")}

    result = await graph_of(delegate=delegate).ainvoke({}, tracing)
    assert result["value"] == "You said: sunny in Lisbon"
    run = only_run(path)
    agent, tool = named(run, "forecaster"), named(run, "get_weather")
    assert run.parent(agent).name == "delegate"
    assert [child.kind for child in agent.children] == ["model", "tool", "model"]
    assert (tool.input, tool.output, tool.call_id) == (
        {"city": "Lisbon"},
        "sunny in Lisbon",
        "call_1",
    )
    assert (run.usage.total, run.findings) == (76, [])


async def test_outside_a_graph_an_agent_is_a_run_and_a_tool_that_raised_has_failed(path, client):
    with Tracer(path):
        await with_the_agents_sdk(client, "Atlantis")
    run = only_run(path)
    assert (run.status, run.summary.asked) == ("ok", "Atlantis")
    assert named(run, "get_weather").status == "error"


async def test_a_streamed_run_that_is_out_of_turns_has_failed(path, client):
    model = agents.OpenAIChatCompletionsModel("gpt-4o-mini", client)
    with Tracer(path), pytest.raises(agents.MaxTurnsExceeded):
        result = agents.Runner.run_streamed(agents.Agent("a", model=model), "Hi", max_turns=0)
        [event async for event in result.stream_events()]
    assert only_run(path).root.error == "Max turns exceeded"


async def test_an_exception_fails_the_tool_and_its_agent(path, client):
    with Tracer(path), pytest.raises(LookupError):
        await with_pydantic_ai(client, "Atlantis")
    run = only_run(path)
    assert [span.name for span in run.spans if span.error] == ["forecaster", "get_weather"]


@pytest.mark.parametrize("pause", [pydantic_ai.ApprovalRequired, pydantic_ai.CallDeferred])
async def test_a_tool_that_waits_for_approval_has_paused_and_not_failed(path, client, pause):
    def get_weather(city: str) -> str:
        raise pause

    model = OpenAIChatModel("gpt-4o-mini", provider=OpenAIProvider(openai_client=client))
    output = [str, pydantic_ai.DeferredToolRequests]
    with Tracer(path):
        await pydantic_ai.Agent(model, tools=[get_weather], output_type=output).run("Lisbon")
    run = only_run(path)
    assert (run.status, named(run, "get_weather").status) == ("interrupted", "interrupted")
    assert run.findings == []
