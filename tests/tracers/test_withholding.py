"""What a user has asked to keep out of the log stays out, whoever else is tracing."""

import re

import pytest
from langchain_core.language_models import FakeListChatModel
from langgraph.graph import START, StateGraph
from langgraph.types import TracePolicy, omit_payload
from support.system import link
from support.tracing import State, graph_of, named, only_run

from tracetui import Tracer, load, span

QUESTION = {"value": "Write to ada@example.com about CUST-7."}


def ask(**config):
    graph_of(a=lambda state: {"value": state["value"]}).invoke(QUESTION, config)


@pytest.mark.parametrize("order", [1, -1])
def test_two_tracers_in_one_list_mask_what_either_does(path, order):
    tracers = [Tracer(path, mask="emails"), Tracer(path, mask=re.compile(r"CUST-\d"))]
    ask(callbacks=tracers[::order])
    assert re.fullmatch(
        r"Write to \[email] about \[secret:\w+]\.", only_run(path).root.input["value"]
    )
    assert not re.search("ada@|CUST", path.read_text())


def test_an_outer_block_holds_against_an_inner_one_and_against_callbacks(path, tmp_path):
    link(tmp_path / "link", tmp_path)
    with Tracer(path, content=False), Tracer(tmp_path / "link" / path.name, mask=False):
        ask(callbacks=[Tracer(path)])
        with span("own", input=QUESTION):
            pass
    assert len(load(path)) == 2
    assert "Write to" not in path.read_text()


def test_a_stricter_tracer_on_one_model_holds_from_its_call_on(path, tracing):
    model = FakeListChatModel(responses=["A diagnosis."], callbacks=[Tracer(path, content=False)])
    graph_of(a=lambda state: {"value": model.invoke("A symptom.").text}).invoke({}, tracing)
    assert len(only_run(path).spans) == 3
    assert not re.search("diagnosis|symptom", path.read_text())


def test_a_stricter_tracer_has_no_say_in_runs_that_it_does_not_trace(path):
    strict, plain = Tracer(path, content=False), Tracer(path)
    ask(callbacks=[strict])
    ask(callbacks=[plain])
    assert [run.root.input for run in load(path)] == [None, QUESTION]


def test_names_are_masked_like_any_text(path):
    builder = (
        StateGraph(State).add_node("a", lambda state: {}).add_node("bill CUST-7", lambda _: {})
    )
    builder.add_edge(START, "a").add_conditional_edges("a", lambda state: "bill CUST-7")
    with Tracer(path, mask=re.compile(r"CUST-\d")):
        builder.compile().invoke({})
        with span("call", kind="model") as block:
            block.set(model="ft:CUST-7")
    run = load(path)[0]
    assert named(run, "a").next == [run.spans[-1].name]
    assert "CUST" not in path.read_text()


def test_a_trace_policy_decides_what_a_node_shows(path, tracing):
    policy = TracePolicy(
        process_inputs=omit_payload,
        process_outputs=lambda update: {"keys": len(update), "kind": "summary"},
    )
    builder = StateGraph(State).add_node("load", lambda _: {"value": "x"}, trace_policy=policy)
    assert builder.add_edge(START, "load").compile().invoke({"value": 1}, tracing)["value"] == "x"
    run = only_run(path)
    node = named(run, "load")
    assert (node.input, node.output) == ({}, {"keys": 1, "kind": "summary"})
    assert (node.wrote, node.dropped, run.findings) == (["value"], None, [])
