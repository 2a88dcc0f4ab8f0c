"""Conversations that a graph's own code has spoilt, and pauses that do not do what was meant."""

import contextlib
import operator
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import MessagesState
from langgraph.types import Command, interrupt
from support.agents import chain, findings, found, model, trace
from support.logs import rows, span, write

from tracetui.spans import load

THREAD = {"configurable": {"thread_id": "a"}}
USER = {"role": "user", "content": "How far?"}
EXCHANGES = {
    "openai": (
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "measure"}}]},
        {"role": "tool", "tool_call_id": "1", "content": "9"},
    ),
    "responses": (
        {"type": "function_call", "call_id": "1", "name": "measure", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": "9"},
    ),
    "anthropic": (
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "measure"}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "9"}]},
    ),
    "bedrock": (
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "1", "name": "measure"}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "content": "9"}}]},
    ),
    "gemini": (
        {"role": "model", "parts": [{"functionCall": {"id": "1", "name": "measure"}}]},
        {"role": "user", "parts": [{"functionResponse": {"id": "1", "response": {"km": 9}}}]},
    ),
}


def asked(path, *prompts, **fields):
    path.unlink(missing_ok=True)
    calls = [
        span(f"chat{n}", "root", at=2 * n, kind="model", input=prompt, **fields)
        for n, prompt in enumerate(prompts)
    ]
    return load(write(path, span("root", took=99), *calls))[0]


@pytest.mark.parametrize("provider", EXCHANGES)
def test_a_call_and_its_result_need_each_other(path, provider):
    call, result = EXCHANGES[provider]
    assert found(asked(path, [USER, call, result, USER])) == []
    for half, words in (call, "a call of measure with no result"), (result, "with no call"):
        run = asked(path, [USER], [USER, half, USER], [USER, half, USER, USER])
        assert found(run) == ["warning broken-history chat1"]
        assert words in run.findings[0].message


def test_results_without_ids_and_histories_that_the_provider_keeps(path):
    call, _ = EXCHANGES["openai"]
    assert found(asked(path, [USER, call, {"role": "measure", "content": "9"}])) == []
    assert found(asked(path, [EXCHANGES["responses"][1]], response_id="resp_1")) == []
    assert found(asked(path, [EXCHANGES["anthropic"][1]], response_id="msg_1")) == []


def test_a_refused_history_is_one_finding(path):
    run = asked(path, [USER, EXCHANGES["openai"][0]], error="400: 'tool_calls' lack a response")
    assert found(run) == ["warning broken-history chat0"]


class Appended(TypedDict):
    messages: Annotated[list, operator.add]


@pytest.mark.parametrize(("state", "doubles"), [(Appended, True), (MessagesState, False)])
def test_a_node_that_returns_the_whole_history(path, state, doubles):
    def answer(state: state):
        return {"messages": [*state["messages"], model("Yes.").invoke("?")]}

    graph = chain(state, answer, ("wait", lambda _: None))
    run = trace(path, graph, {"messages": [HumanMessage("Well?")]})
    assert found(run) == ["warning doubled-messages answer"] * doubles


def test_a_user_may_say_the_same_twice(path):
    graph = chain(Appended, ("echo", lambda _: {"messages": [("ai", "Sure?")]}))
    assert found(trace(path, graph, {"messages": [("user", "Yes.")] * 2})) == []


@tool
def charge(cents: int) -> str:
    """Charge the card."""
    return "charged"


@tool
def get_price(cents: int) -> int:
    """Look the price up."""
    return cents


def before_the_pause(state):
    charge.invoke({"cents": get_price.invoke({"cents": 5})})
    interrupt("Ship?")


def after_the_pause(state):
    interrupt("Charge?")
    charge.invoke({"cents": 5})


def in_a_task(state):
    task(lambda: charge.invoke({"cents": 5}), name="once")().result()
    interrupt("Ship?")


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (before_the_pause, ["warning ran-twice charge", "note ran-twice get_price"]),
        (after_the_pause, []),
        (in_a_task, []),
    ],
)
def test_a_tool_in_a_node_that_starts_over(path, node, expected):
    graph = chain(MessagesState, node, checkpointer=InMemorySaver())
    assert found(trace(path, graph, **THREAD)) == []
    trace(path, graph, configurable={"thread_id": "another"})
    assert found(trace(path, graph, Command(resume="yes"), **THREAD)) == expected
    checked = rows("check", path, "--run", "last", "--select", "ran-twice")
    assert len(checked) == len(expected)


@tool
def approve() -> str:
    """Ask a person."""
    return interrupt("Go ahead?")


def test_a_node_that_catches_its_tools_interrupt(path):
    def act(state):
        with contextlib.suppress(Exception):
            approve.invoke({})

    run = trace(path, chain(MessagesState, act, checkpointer=InMemorySaver()), **THREAD)
    assert found(run) == ["warning swallowed-interrupt approve"]
    assert '"Go ahead?"' in findings(run)[0].message


def test_a_node_that_catches_its_own_interrupt(path):
    def act(state):
        with contextlib.suppress(Exception):
            interrupt("Go ahead?")

    run = trace(path, chain(MessagesState, act, checkpointer=InMemorySaver()), **THREAD)
    assert found(run) == ["warning swallowed-interrupt act"]
