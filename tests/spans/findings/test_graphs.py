"""Graphs that end early or fail, where LangGraph does not say which node is the cause."""

import asyncio
import contextlib
from typing import TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, ToolCallLimitMiddleware
from langgraph.cache.memory import InMemoryCache
from langgraph.errors import InvalidUpdateError
from langgraph.graph import START, StateGraph
from langgraph.types import CachePolicy, Command, Send
from support.agents import ask, chain, findings, found, model, trace
from support.logs import rows, span, write

from tracetui.spans import load
from tracetui.tracers import Tracer


class Parcel(TypedDict, total=False):
    weight: int
    label: str


def idle(state):
    return None


def routed(way, target):
    builder = StateGraph(Parcel).add_node("deliver", idle, cache_policy=CachePolicy())
    if way == "entry":
        return builder.add_conditional_edges(START, lambda _: target).compile(cache=InMemoryCache())
    sort = {
        "goto": lambda _: Command(goto=target),
        "handoff": chain(Parcel, ("inner", lambda _: Command(goto=target, graph=Command.PARENT))),
    }
    builder.add_node("sort", sort.get(way, idle)).add_edge(START, "sort")
    if way not in sort:
        builder.add_conditional_edges(
            "sort", lambda _: Send(target, {}) if way == "send" else target
        )
    return builder.compile(cache=InMemoryCache())


@pytest.mark.parametrize("way", ["goto", "router", "send", "handoff", "entry"])
def test_a_route_to_a_misspelt_node(path, way):
    run = trace(path, routed(way, "delivr"), {"weight": 1})
    assert found(run) == [f"warning unknown-node {'__start__' if way == 'entry' else 'sort'}"]
    assert findings(run)[0].message.endswith('did you mean "deliver"?')

    right = routed(way, "deliver")
    for _ in ("runs", "is cached, and has no span"):
        assert found(trace(path, right, {"weight": 1})) == []


def test_a_lost_route_is_no_edge_to_the_end(path):
    trace(path, routed("goto", "delivr"), {"weight": 1})
    (graph,) = rows("path", path)
    assert [edge["target"] for edge in graph["edges"]] == ["sort"]


def test_two_nodes_write_one_key(path):
    builder = StateGraph(Parcel)
    for name, key in ("scale", "weight"), ("printer", "label"), ("guess", "weight"):
        builder.add_node(name, lambda _, key=key: {key: 1}).add_edge(START, name)
    (finding,) = findings(trace(path, builder.compile(), {}, raises=InvalidUpdateError))
    assert (finding.level, finding.rule) == ("error", "write-conflict")
    assert finding.message.startswith('guess and scale wrote "weight"')


@pytest.mark.parametrize(
    ("options", "step_timeout", "level"),
    [
        ({"timeout": 0.05}, None, "error"),
        ({"timeout": 0.05, "error_handler": idle}, None, "warning"),
        ({}, 0.3, "error"),
    ],
)
async def test_a_node_that_runs_out_of_time(path, options, step_timeout, level):
    async def weigh(state):
        await asyncio.Event().wait()

    graph = StateGraph(Parcel).add_node(weigh, **options).add_edge(START, "weigh").compile()
    graph.step_timeout = step_timeout
    with contextlib.suppress(Exception):
        await graph.ainvoke({}, {"callbacks": [Tracer(path)]})
    (run,) = load(path)
    assert found(run) == [f"{level} timeout weigh"]
    assert "at test_graphs.py:" in findings(run)[0].message


@pytest.mark.parametrize("content", [True, False])
@pytest.mark.parametrize(
    ("limit", "hook"),
    [(ModelCallLimitMiddleware, "before_model"), (ToolCallLimitMiddleware, "after_model")],
)
def test_a_call_limit_that_ends_an_agent(path, limit, hook, content):
    def track(stop: int) -> str:
        """Track the parcel."""
        return f"At stop {stop}."

    for calls, expected in (2, [f"warning call-limit {limit.__name__}.{hook}"]), (9, []):
        chat = model(*[ask("track", stop=stop) for stop in range(3)], "It is here.")
        agent = create_agent(
            chat, [track], middleware=[limit(run_limit=calls, exit_behavior="end")]
        )
        assert found(trace(path, agent, tracer=Tracer(path, content=content))) == expected


def test_a_run_far_slower_than_its_like(path):
    for number, took in enumerate([900, 1100, 1000, 9000, 1200, 1000]):
        at, run = 10_000 * number, f"run{number}"
        write(path, span("ship", at=at, took=took, trace=run))
        write(path, span("label", "ship", at=at, took=took - 100, trace=run))
    write(path, span("audit", at=99_000, took=50_000, trace="other"))
    assert [found(run) for run in load(path)] == [[], [], [], ["note slow-run label"], [], [], []]
    assert [finding["trace"] for finding in rows("check", path)] == ["run3"]
