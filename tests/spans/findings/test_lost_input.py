"""A key that a graph drops from its input is flagged only where it was surely meant for it."""

import contextlib
from typing import TypedDict

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel
from support.agents import found, model
from support.explorer import explorer
from support.logs import tracetui
from support.tracing import graph_of, named, only_run

from tracetui import Tracer, load

LOST = ["warning dropped-write policy"]


@pytest.fixture
def tracing(path):
    return {"callbacks": [Tracer(path)]}


def keys(*names):
    return TypedDict("Keys", dict.fromkeys(names, str), total=False)


def policy(state, judge=lambda state: {"verdict": "no"}, **schemas):
    builder = StateGraph(state, **schemas).add_node("judge", judge)
    return builder.add_edge(START, "judge").compile(name="policy")


def audit(path, given, inner, *, content=True):
    outer = graph_of(state=keys(*given, "verdict"), ask=inner)
    outer.invoke(given, {"callbacks": [Tracer(path, content=content)]})
    return only_run(path)


@pytest.mark.parametrize("content", [True, False])
@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("employee_grade", "grade"),
        ("grade", "employee_grade"),
        ("userId", "user_id"),
        ("custmer_name", "customer_name"),
        ("query", "question"),
    ],
)
def test_a_subgraph_that_knows_the_key_by_another_name(path, given, meant, content):
    inner = policy(keys("facts", meant, "verdict"))
    run = audit(path, {"facts": "A hotel.", "report": "R-2", given: "vp"}, inner, content=content)
    assert found(run) == LOST
    assert run.findings[0].message == (
        f'policy was given "{given}", which its input does not have, so LangGraph dropped it; '
        f'did you mean "{meant}", which was left unset?'
    )
    assert named(run, "policy").dropped == ["report", given]


@pytest.mark.parametrize(
    ("given", "own"),
    [
        ("report", "notes"),
        ("order_id", "user_id"),
        ("max_retries", "retries"),
        ("search_error", "error"),
        ("results", "result"),
        ("draft_1", "draft_2"),
        ("first_verdict", "verdict"),
        ("clerk_verdict", "verdict"),
    ],
)
@pytest.mark.parametrize("shared", [{"facts": "A hotel."}, {}])
def test_a_parents_other_keys_are_meant_to_stay_behind(path, given, own, shared):
    assert found(audit(path, shared | {given: "x"}, policy(keys("facts", own, "verdict")))) == []


def test_a_value_that_is_empty_or_arrived_under_another_key_is_not_lost(path):
    given = {"employee_grade": "", "user_name": "Ada", "login": "Ada"}
    assert found(audit(path, given, policy(keys("grade", "name", "login", "verdict")))) == []


def test_a_default_stands_in_for_a_value_of_a_pydantic_state(path, tracing):
    class Outer(BaseModel):
        employee_grade: str

    class Inner(BaseModel):
        grade: str = "staff"

    inner = policy(Inner, lambda state: None)
    graph_of(state=Outer, ask=inner).invoke({"employee_grade": "vp"}, tracing)
    assert only_run(path).findings[0].evidence == {"dropped": {"employee_grade": "vp"}}


@pytest.mark.parametrize("caller", ["program", "node", "tool"])
@pytest.mark.parametrize("given", [{"topic": "Why?"}, {"query": "Why?", "user": "ada"}])
def test_a_graph_that_is_invoked_with_the_wrong_key(path, tracing, caller, given):
    inner = policy(keys("question", "user", "verdict"))

    @tool
    def consult() -> dict:
        """Ask the officer."""
        return inner.invoke(given)

    ask = {"node": lambda _: inner.invoke(given), "tool": lambda _: consult.invoke({})}.get(caller)
    if ask:
        graph_of(state=keys("report", "verdict"), ask=lambda _: ask(_) and None).invoke(
            {"report": "R-2"}, tracing
        )
    else:
        inner.invoke(given, tracing)
    assert found(only_run(path)) == LOST


def test_an_extra_key_beside_a_whole_input_is_fine(path, tracing):
    inner = policy(keys("question", "hint", "verdict"))
    inner.invoke({"question": "Why?", "request_id": "7"}, tracing)
    assert found(only_run(path)) == []


def test_the_key_error_that_follows_has_its_cause_beside_it(path, tracing):
    inner = policy(keys("question", "user"), lambda state: state["question"])
    with contextlib.suppress(KeyError):
        inner.invoke({"query": "Why?", "user": "ada"}, tracing)
    assert found(only_run(path)) == ["error error judge", *LOST]


def test_an_agent_that_is_asked_as_an_agent_executor_was(path, tracing):
    with contextlib.suppress(IndexError):  # the model has no message to answer
        create_agent(model("Hello."), []).invoke({"input": "Why?"}, tracing)
    assert 'did you mean "messages"' in only_run(path).findings[-1].message


@pytest.mark.parametrize(
    ("key", "expected"), [("grade", LOST), ("verdict", []), ("appeal", []), ("other", [])]
)
def test_a_key_of_the_state_that_the_input_schema_lacks(path, tracing, key, expected):
    schemas = {"input_schema": keys("facts"), "output_schema": keys("appeal")}
    inner = policy(keys("facts", "grade", "verdict", "appeal"), **schemas)
    inner.invoke({"facts": "A hotel.", key: "vp"}, tracing)
    assert found(only_run(path)) == expected


def test_an_agents_own_keys_are_not_for_its_parent_to_set(path, tracing):
    class Team(MessagesState):
        structured_response: str

    team = graph_of(state=Team, ask=create_agent(model("Hello."), []))
    team.invoke({"messages": ["Hi."], "structured_response": "Earlier."}, tracing)
    assert found(only_run(path)) == []


def test_a_resumed_subgraph_has_what_it_wrote_before_the_pause(path, tracing):
    inner = graph_of(
        state=keys("facts", "grade"),
        look_up=lambda state: {"grade": "vp"},
        approve=lambda state: interrupt("Sure?") and None,
    )
    options = {"checkpointer": InMemorySaver()}
    outer = graph_of(state=keys("facts", "hotel_grade"), options=options, ask=inner)
    config = tracing | {"configurable": {"thread_id": "1"}}
    outer.invoke({"facts": "A hotel.", "hotel_grade": "3 stars"}, config)
    outer.invoke(Command(resume=True), config)
    assert [found(run) for run in load(path)] == [[], []]


async def test_the_views_mark_the_key_that_never_arrived(path):
    run = audit(path, {"employee_grade": "vp"}, policy(keys("grade", "verdict")))
    mark = "✗ dropped on the way in, as it takes no such key: `employee_grade`"
    assert mark in tracetui("show", path, "--span", named(run, "policy").id).stdout
    assert "dropped from its input `employee_grade`" in tracetui("show", path, "--markdown").stdout
    async with explorer(path) as view:
        await view.press("e")
        await view.until("✗ dropped on the way in")
