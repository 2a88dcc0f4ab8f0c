"""The state at a step, on real graphs."""

import operator
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Send

from tracetui.spans import load
from tracetui.spans.analysis.state_history import Steps, state_after, step_of
from tracetui.tracers import Tracer


class State(TypedDict, total=False):
    topic: str
    total: Annotated[int, operator.add]
    notes: Annotated[list, operator.add]


class Narrow(TypedDict):
    topic: str


def traced(path, graph, given, **config):
    graph.invoke(given, {"callbacks": [Tracer(path)], "configurable": config})
    return load(path)[-1]


def chain(*nodes, **options):
    graph = StateGraph(State).add_sequence(nodes)
    return graph.add_edge(START, nodes[0].__name__).compile(**options)


def node(run, name):
    return next(span for span in run.spans if span.name == name)


def state(run, span):
    graph, inside = step_of(run, span)
    return {
        key.name: (
            key.value if key.seen_by else "unseen",
            [w.name for w in key.writers] or key.origin,
        )
        for key in Steps(run, graph).keys(inside)
    }


def add(state: State):
    return {"total": 2, "notes": ["added"]}


def narrow(state: Narrow):
    return {"topic": "tea"}


def narrow_add(state: Narrow):
    return {"total": 2}


def look(state: State):
    return {}


def test_values_are_those_that_were_seen_not_those_that_were_written(path):
    run = traced(path, chain(add, look), {"topic": "x", "total": 5})
    assert state(run, node(run, "add")) == {
        "topic": ("x", "input"),
        "total": (5, "input"),
        "notes": ([], "empty"),
    }
    assert state(run, node(run, "look"))["total"] == (7, ["add"])
    assert state(run, run.root)["notes"] == (["added"], ["add"])
    assert state_after(run, node(run, "add"))["total"] == 7


def test_a_key_that_a_node_was_not_given_comes_from_a_step_that_saw_it(path):
    run = traced(path, chain(add, narrow, look), {"topic": "x"})
    assert state(run, node(run, "narrow"))["total"] == (2, ["add"])


def test_a_value_that_nobody_saw_is_not_worked_out(path):
    run = traced(path, chain(add, narrow_add, look), {"topic": "x"})
    assert state(run, node(run, "narrow_add"))["total"] == ("unseen", ["add"])


def test_what_a_thread_held_already_was_made_outside_the_run(path):
    graph = chain(add, look, checkpointer=InMemorySaver())
    traced(path, graph, {"topic": "x"}, thread_id="1")
    graph.update_state({"configurable": {"thread_id": "1"}}, {"topic": "edited"})
    run = traced(path, graph, {"notes": ["new"]}, thread_id="1")
    assert state(run, node(run, "add")) == {
        "topic": ("edited", "outside"),
        "total": (2, "outside"),
        "notes": (["added", "new"], "merged"),
    }


def test_a_change_with_no_writer_is_not_put_down_to_the_last_one(path):
    def meddle(state: State):
        state["notes"].append("in place")

    run = traced(path, chain(add, meddle, look), {"topic": "x"})
    assert state(run, node(run, "look"))["notes"] == (["added", "in place"], "outside")


def test_what_send_gives_a_node_is_not_the_state(path):
    for topics in (["a"], ["a", "b"]):
        graph = StateGraph(State).add_node(narrow).add_node(add).add_node(look)
        graph.add_edge(START, "narrow").add_edge("add", "look")
        graph.add_conditional_edges(
            "narrow", lambda _, ts=topics: [Send("add", {"topic": t}) for t in ts]
        )
        run = traced(path, graph.compile(), {"topic": "x"})
        assert state(run, node(run, "add"))["topic"] == ("tea", ["narrow"])
        assert state(run, node(run, "look"))["total"] == (2 * len(topics), ["add"] * len(topics))
        assert state_after(run, node(run, "narrow")) == {}
