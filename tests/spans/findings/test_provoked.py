"""Which findings a test's outcome accounts for."""

import contextlib
from typing import TypedDict

import pytest
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from support.agents import ask, chain, found, model, react, trace
from support.logs import span, write

from tracetui.spans import load


class Quiz(TypedDict, total=False):
    answer: str


@tool
def refund(order: int) -> str:
    """Refund an order."""
    raise LookupError("no such order")


def judged(path, run, outcome):
    update = {"v": 2, "event": "update", "trace": run.trace, "id": run.root.id}
    return found(load(write(path, update | {"test_outcome": outcome}))[-1])


@pytest.mark.parametrize(
    ("outcome", "levels"),
    [
        ("failed", ["error error crash", "warning dropped-write misspell"]),
        ("passed", ["warning dropped-write misspell", "note error crash"]),
        ("xpassed", ["warning dropped-write misspell", "note error crash"]),
        ("skipped", ["warning dropped-write misspell", "note error crash"]),
        ("xfailed", ["note dropped-write misspell", "note error crash"]),
    ],
)
def test_an_exception_is_excused_and_a_silent_fault_only_by_xfail(path, outcome, levels):
    graph = chain(Quiz, ("misspell", lambda _: {"answr": "7"}), ("crash", lambda _: 1 / 0))
    assert judged(path, trace(path, graph, {}, raises=ZeroDivisionError), outcome) == levels


@pytest.mark.parametrize(
    ("calls", "finding"),
    [
        ([{"order": 7}], "error refund"),
        ([{"order": 7}] * 3, "repeated-failure refund"),
        ([{"order": "seven"}], "bad-tool-call Model"),
    ],
)
def test_so_is_a_tools_failure_whichever_rule_speaks_for_it(path, calls, finding):
    chat = model(*[ask("refund", **args) for args in calls], "Sorry.")
    run = trace(path, react(chat, [refund]))
    assert found(run) == [f"warning {finding}"]
    assert judged(path, run, "passed") == [f"note {finding}"]


def test_a_loop_that_ran_into_the_limit_is_excused(path):
    builder = StateGraph(Quiz).add_node("spin", lambda _: {"answer": "7"})
    graph = builder.add_edge(START, "spin").add_edge("spin", "spin").compile()
    run = trace(path, graph, {}, raises=GraphRecursionError, recursion_limit=6)
    assert judged(path, run, "passed") == ["note error LangGraph", "note loop spin"]


def test_a_swallowed_interrupt_is_never_meant(path):
    def approve(state):
        with contextlib.suppress(Exception):
            interrupt("May I?")

    graph = chain(Quiz, approve, checkpointer=InMemorySaver())
    run = trace(path, graph, {}, configurable={"thread_id": "1"})
    assert judged(path, run, "passed") == ["warning swallowed-interrupt approve"]


def test_no_outcome_excuses_lost_lines(path):
    (run,) = load(write(path, span("graph", incomplete=True, test_outcome="xfailed")))
    assert found(run) == ["warning lost-lines graph"]
