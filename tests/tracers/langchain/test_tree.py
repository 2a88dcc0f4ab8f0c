"""Real graphs give the right tree, with what each node wrote and where it went."""

import asyncio
import copy
import pickle
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypedDict

import pytest
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send
from pydantic import BaseModel
from support.tracing import State, graph_of, named, noting, of_kind, only_run, outline

from tracetui.fixtures.scripted import ScriptedModel
from tracetui.spans import load
from tracetui.tracers import Tracer
from tracetui.tracers.langchain import private_api


def looping():
    def work(state):
        return {"steps": ["work"], "vlaue": 1}

    def enough(state):
        return len(state["steps"]) == 2

    builder = StateGraph(State).add_node(work).add_edge(START, "work")
    return builder.add_conditional_edges("work", enough, {True: END, False: "work"}).compile()


LOOP = ["graph LangGraph", *["  node work", "    router enough"] * 2]


@pytest.mark.parametrize("call", ["invoke", "ainvoke", "astream_events"])
async def test_a_node_says_what_it_wrote_and_where_it_went(path, tracing, call):
    result = getattr(looping(), call)({}, tracing)
    if call == "ainvoke":
        await result
    elif call == "astream_events":
        [_ async for _ in result]
    run = only_run(path)
    assert outline(run) == LOOP
    nodes = of_kind(run, "node")
    assert [(n.step, n.wrote, n.dropped, n.next, n.attempt) for n in nodes] == [
        (1, ["steps"], ["vlaue"], ["work"], None),
        (2, ["steps"], ["vlaue"], [END], None),
    ]
    file, line = nodes[0].source.rsplit(":", 1)
    with open(file) as source:
        assert "def work(" in source.readlines()[int(line) - 1]


@pytest.mark.parametrize(
    "mode", ["values", "updates", "messages", "custom", "tasks", "debug", "checkpoints"]
)
def test_every_stream_mode_gives_the_same_tree(path, tracing, mode):
    list(looping().stream({}, tracing, stream_mode=mode))
    assert outline(only_run(path)) == LOOP


def test_commands_choose_the_next_node_and_plain_edges_do_not(path, tracing):
    builder = StateGraph(State).add_edge(START, "a").add_edge("a", "b")
    builder.add_node("a", lambda state: None)
    builder.add_node("b", lambda state: Command(goto="c", update={"value": 1}))
    builder.add_node(
        "c",
        lambda state: [Command(update={"steps": [1]}), Command(update={"steps": [2]}, goto=END)],
    )
    builder.compile().invoke({}, tracing)
    assert [(n.wrote, n.next, n.output) for n in of_kind(only_run(path), "node")] == [
        ([], None, None),
        (["value"], ["c"], {"value": 1}),
        (["steps"], [END], {"steps": [1, 2]}),
    ]


def test_a_router_that_chooses_nothing_beside_a_plain_edge_does_not_end_the_run(path, tracing):
    builder = StateGraph(State).add_sequence([("a", noting("a")), ("b", noting("b"))])
    builder.add_edge(START, "a").add_conditional_edges("a", lambda state: [])
    builder.compile().invoke({}, tracing)
    run = only_run(path)
    assert outline(run)[1:] == ["  node a", "    router lambda", "  node b"]
    assert named(run, "a").next is None


def test_a_subgraphs_private_keys_are_not_dropped_writes(path, tracing):
    class Inner(State):
        scratch: str

    inner = graph_of(
        state=Inner, think=lambda s: {"scratch": "x", "value": 1}, options={"name": "inner"}
    )
    graph_of(ask=inner).invoke({}, tracing)
    run = only_run(path)
    assert outline(run) == ["graph LangGraph", "  node ask", "    graph inner", "      node think"]
    assert (named(run, "ask").dropped, named(run, "think").wrote) == (None, ["scratch", "value"])


def test_pydantic_state(path, tracing):
    class Order(BaseModel):
        item: str
        paid: bool = False

    graph_of(state=Order, pay=lambda order: {"paid": True}).invoke({"item": "tea"}, tracing)
    node = named(only_run(path), "pay")
    assert (node.input, node.wrote) == ({"item": "tea", "paid": False}, ["paid"])


def test_sends_are_nodes_of_one_step(path, tracing):
    builder = StateGraph(State).add_node("plan", noting("plan")).add_node("work", noting("work"))
    builder.add_edge(START, "plan")
    builder.add_conditional_edges("plan", lambda s: [Send("work", {"value": n}) for n in range(5)])
    builder.compile().invoke({}, tracing)
    run = only_run(path)
    plan, *workers = of_kind(run, "node")
    assert plan.next == ["work"]
    assert plan.children[0].output[4] == {"send": "work", "arg": {"value": 4}}
    assert sorted((n.input["value"], n.step, n.attempt) for n in workers) == [
        (n, 2, None) for n in range(5)
    ]


def test_the_functional_api(path, tracing):
    @task
    def square(number):
        return number**2

    @entrypoint()
    def total(numbers):
        return sum(square(number).result() for number in numbers)

    total.invoke([2, 3], tracing)
    run = only_run(path)
    assert outline(run) == ["graph LangGraph", "  node total", *["    node square"] * 2]
    assert [(n.output, n.wrote) for n in run.spans[1:]] == [(13, None), (4, None), (9, None)]
    assert all(__file__ in node.source for node in run.spans[1:])


def test_a_run_can_be_found_by_its_metadata(path):
    def answer(state):
        RunnableLambda(str, name="part").invoke(
            1, {"tags": ["inner"], "metadata": {"prompt": "v2"}}
        )

    config = {"tags": ["nightly"], "metadata": {"user": 42}, "configurable": {"thread_id": "t"}}
    with Tracer(path, project="shop"):
        graph_of(answer=answer, options={"checkpointer": InMemorySaver()}).invoke(
            {"value": "Why?"}, config
        )
    run = only_run(path)
    meta = dict(run.root.meta)
    assert {"python", "langgraph", "langchain-core"} <= meta.pop("versions").keys()
    meta.pop("git_commit", None)
    assert meta == {"project": "shop", "user": 42, "thread_id": "t", "tags": ["nightly"]}
    assert named(run, "answer").meta == {"user": 42, "thread_id": "t", "tags": ["nightly"]}
    assert path.read_text().count("thread_id") == 1
    added = {"prompt": "v2", "tags": ["nightly", "inner"]}
    assert named(run, "part").meta == named(run, "answer").meta | added
    assert (run.summary.asked, run.summary.thread) == ("Why?", "t")


@pytest.mark.parametrize("shared_id", [False, True])
@pytest.mark.parametrize("how", ["threads", "tasks"])
async def test_runs_that_overlap_stay_apart(path, tracing, how, shared_id):
    def meet(state):
        everyone.wait()
        return {"steps": [state["value"]]}

    everyone = threading.Barrier(3, timeout=10)
    graph = graph_of(meet=meet, again=meet)
    config = tracing | ({"run_id": uuid.uuid4()} if shared_id else {})
    if how == "tasks":
        await asyncio.gather(*(graph.ainvoke({"value": n}, dict(config)) for n in range(3)))
    else:
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda n: graph.invoke({"value": n}, dict(config)), range(3)))
    seen = [[span.output["steps"] for span in run.spans] for run in load(path)]
    assert sorted(seen) == [[[n, n], [n], [n]] for n in range(3)]


def test_an_installed_tracer_reaches_every_thread_and_a_block_only_its_own(path, tmp_path):
    def elsewhere():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(graph.invoke, {"value": "thread"}).result()

    graph, installed = graph_of(one=noting("one")), Tracer(path).install()
    try:
        with Tracer(tmp_path / "block.jsonl"):
            graph.invoke({"value": "block"})
            elsewhere()
    finally:
        installed.uninstall()
    graph.invoke({"value": "untraced"})
    assert [run.summary.asked for run in load(path)] == ["block", "thread"]
    assert outline(only_run(tmp_path / "block.jsonl")) == ["graph LangGraph", "  node one"]


def test_giving_the_tracer_twice_records_once(path):
    model, tracer = ScriptedModel(replies=["one two three"]), Tracer(path)
    twice = {"callbacks": [tracer, tracer, Tracer(str(path))]}
    with Tracer(path):
        graph_of(speak=lambda state: {"steps": list(model.stream("go"))}).invoke({}, twice)
        list(model.stream("go", twice))
    first, second = load(path)
    assert outline(first) == ["graph LangGraph", "  node speak", "    model ScriptedModel"]
    assert first.spans[-1].streamed == second.root.streamed == "one two three"


async def test_work_that_outlives_its_node_stays_in_the_run(path, tracing):
    async def later():
        await go.wait()
        await RunnableLambda(str, name="late").ainvoke(1)

    async def begin(state):
        return {"value": asyncio.create_task(later())}

    async def finish(state):
        go.set()
        await state["value"]

    go = asyncio.Event()
    await graph_of(begin=begin, finish=finish).ainvoke({}, tracing)
    assert outline(only_run(path)) == [
        "graph LangGraph",
        "  node begin",
        "    chain late",
        "  node finish",
    ]


def test_a_config_that_holds_a_tracer_can_be_copied_and_pickled(path, tracing):
    looping().invoke({}, pickle.loads(pickle.dumps(copy.deepcopy(tracing))))
    assert outline(only_run(path)) == LOOP


def test_a_change_in_langgraphs_private_parts_costs_only_labels(path, tracing, monkeypatch):
    class Count(TypedDict):
        n: int

    monkeypatch.setattr(private_api, "sender", lambda: None)
    builder = StateGraph(Count).add_node("add", lambda state: {"n": 1}).add_edge(START, "add")
    builder.add_conditional_edges("add", RunnableLambda(lambda state: END, name="stop"))
    assert builder.compile().invoke({"n": 0}, tracing) == {"n": 1}
    run = only_run(path)
    assert outline(run) == ["graph LangGraph", "  node add", "    chain stop"]
    assert named(run, "add").wrote == ["n"]


def pick(state, to):
    return to


@pytest.mark.parametrize(
    ("router", "name"), [(partial(pick, to=END), "pick"), (lambda state: END, "lambda")]
)
async def test_a_router_without_a_name_has_its_functions(path, tracing, router, name):
    builder = StateGraph(State).add_node("work", noting("work")).add_edge(START, "work")
    graph = builder.add_conditional_edges("work", router).compile()
    graph.invoke({}, tracing)
    await graph.ainvoke({}, tracing)
    assert [outline(run)[-1] for run in load(path)] == [f"    router {name}"] * 2


class Verdict(BaseModel):
    value: int = 1
    steps: list | None = None
    anwser: str | None = None


@pytest.mark.parametrize(
    ("update", "dropped"),
    [
        (Verdict(anwser="42"), ["anwser"]),
        (Verdict(), None),
        (Command(update=[("value", 1), ("anwser", "42")]), ["anwser"]),
        (
            [Command(update={"value": 1, "anwser": "4"}), Command(update={"anwser": "2"})],
            ["anwser"],
        ),
    ],
)
def test_a_key_is_dropped_from_any_form_of_update(path, tracing, update, dropped):
    graph_of(solve=lambda state: update).invoke({}, tracing)
    node = named(only_run(path), "solve")
    assert (node.wrote, node.dropped) == (["value"], dropped)


def test_what_a_send_gave_and_the_node_hands_back_is_no_finding(path, tracing):
    builder = StateGraph(State).add_node("grade", lambda given: given | {"steps": ["graded"]})
    builder.add_conditional_edges(START, lambda state: [Send("grade", {"page": 1})])
    builder.compile().invoke({}, tracing)
    assert "dropped-write" not in [finding.rule for finding in only_run(path).findings]


def test_metadata_that_only_resembles_the_frameworks_is_kept(path, tracing):
    graph_of(work=noting("work")).invoke({}, tracing | {"metadata": {"checkpoint_name": "v2"}})
    assert only_run(path).root.meta["checkpoint_name"] == "v2"
