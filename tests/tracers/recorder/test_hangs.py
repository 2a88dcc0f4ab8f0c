"""A step that has gone silent, or polls, gets its stack in the log while it still hangs."""

import asyncio
import threading
import time

import pytest
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from langgraph.types import Send
from support.system import press_ctrl_c
from support.tracing import State, graph_of, named, only_run, python

from tracetui import Tracer, load, span, traced
from tracetui.tracers.recorder import generator_output, hangs, token_stream, watcher


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(hangs, "SILENCE", 0.1)
    monkeypatch.setattr(watcher, "_INTERVAL", 0.05)


def has_stacks(path, count=1):
    """What a step waits for, with a limit."""
    deadline = time.monotonic() + 20
    return lambda: time.monotonic() > deadline or path.read_text().count('"stack"') >= count


def wait_until(condition):
    while not condition():
        time.sleep(0.2)


async def wait_politely(condition):
    while not condition():
        await asyncio.sleep(0.2)


def functions_in(span):
    lines = span.stack.splitlines()
    return [line.rpartition(" in ")[2] for line in lines if line.startswith(f'  File "{__file__}"')]


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_tool_that_blocks_has_its_line_and_its_node_has_none(path, tracing, is_async):
    @tool
    def stock(item: str) -> None:
        """Ask the warehouse."""
        wait_until(has_stacks(path))

    async def ask(state):
        await stock.ainvoke("bolt")

    if is_async:
        await graph_of(ask=ask).ainvoke({}, tracing)
    else:
        graph_of(ask=lambda state: stock.invoke("bolt")).invoke({}, tracing)
    run = only_run(path)
    assert functions_in(named(run, "stock"))[:2] == ["stock", "wait_until"]
    assert (named(run, "ask").stack, run.status) == (None, "ok")


async def test_an_await_is_followed_through_generators_and_tasks(path, tracing):
    async def offers():
        await asyncio.gather(asyncio.sleep(0), wait_politely(has_stacks(path)))
        yield 1

    async def haggle(state):
        async for _ in offers():
            pass

    await graph_of(haggle=haggle).ainvoke({}, tracing)
    assert functions_in(named(only_run(path), "haggle"))[:3] == [
        "haggle",
        "offers",
        "wait_politely",
    ]


async def test_a_coroutine_that_blocks_the_loop(path, tracing):
    async def careless(state):
        wait_until(has_stacks(path))

    await graph_of(careless=careless).ainvoke({}, tracing)
    assert functions_in(named(only_run(path), "careless"))[:2] == ["careless", "wait_until"]


async def test_steps_that_run_the_same_code_each_get_their_own(path, tracing):
    async def left(condition):
        await wait_politely(condition)

    async def work(state):
        await (left if state["value"] == "left" else wait_politely)(has_stacks(path, 2))

    builder = StateGraph(State).add_node(work)
    builder.add_conditional_edges(
        START, lambda _: [Send("work", {"value": v}) for v in ("left", 0)]
    )
    await builder.compile().ainvoke({}, tracing)
    nodes = [span for span in only_run(path).spans if span.name == "work"]
    assert {span.input["value"]: functions_in(span)[1] for span in nodes} == {
        "left": "left",
        0: "wait_politely",
    }


def test_a_block_has_its_threads_stack_masked_and_written_once(path):
    with Tracer(path), span("connect"):
        threading.Event().wait(2.0) and "postgres://ada:hunter2@db/shop"
    assert "[secret:" in only_run(path).root.stack
    assert (path.read_text().count('"stack"'), "hunter2" in path.read_text()) == (1, False)


def test_ctrl_c_leaves_the_line_of_a_step_on_another_thread(path):
    with python(
        """
        import signal, sys, threading, time
        from tracetui import Tracer, span, traced

        @traced
        def fetch():
            print(flush=True); time.sleep(60)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        with Tracer(sys.argv[1]), span("job"):
            threading.Thread(target=fetch, daemon=True).start()
            time.sleep(60)
        """,
        path,
    ) as program:
        program.stdout.readline()
        time.sleep(0.2)
        press_ctrl_c(program)
        program.communicate()
    assert "in fetch" in named(load(path)[0], "fetch").stack


@traced
def is_ready():
    time.sleep(0.01)


@traced
async def is_ready_yet():
    await asyncio.sleep(0.01)


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_step_that_polls_has_its_line_though_it_is_never_silent(path, tracing, is_async):
    condition = has_stacks(path)

    def poll(state):
        while not condition():
            is_ready()

    async def poll_politely(state):
        while not condition():
            await is_ready_yet()

    step = poll_politely if is_async else poll
    await graph_of(step=step).ainvoke({}, tracing)
    assert functions_in(named(only_run(path), "step"))[0] == step.__name__


def looks_in_a_minute(monkeypatch, path, each_second):
    """The seconds at which a step's stack is taken, by a clock of the test's own."""
    watch, looks, clock = hangs.HangWatch(), [], [0]
    monkeypatch.setattr(hangs, "SILENCE", 5)
    monkeypatch.setattr(hangs, "monotonic", lambda: clock[0])
    monkeypatch.setattr(hangs.hang_watch, "flush", lambda patience: None)
    monkeypatch.setattr(hangs, "_write_stack", lambda *_: looks.append(clock[0]))
    with Tracer(path), span("step"):
        for clock[0] in range(60):
            each_second(clock[0])
            watch.flush()
    return looks


def call(name, kind="function", then=lambda: None):
    with span(name, kind=kind):
        then()


def test_a_step_that_polls_is_looked_at_ever_more_rarely(monkeypatch, path):
    looks = looks_in_a_minute(monkeypatch, path, lambda _: call("GET shop/job", "request"))
    assert looks == [7, 12, 22, 42]


@pytest.mark.parametrize(
    "each_second",
    [
        lambda second: call("gpt-4o", "model"),
        lambda second: call("turn", then=lambda: call("gpt-4o", "model")),
        lambda second: call("GET shop/job", "request") if second % 6 else call("gpt-4o", "model"),
        lambda second: call(f"GET shop/page/{second}", "request"),
    ],
)
def test_a_step_that_gets_on_has_no_stack(monkeypatch, path, each_second):
    assert looks_in_a_minute(monkeypatch, path, each_second) == []


def test_a_generator_that_goes_on_yielding_is_not_silent(monkeypatch, path):
    clock = [0]
    for module in (generator_output, token_stream):
        monkeypatch.setattr(module, "monotonic", lambda: clock[0])

    @traced
    def words():
        yield from ["word"] * 60

    def read(second):
        clock[0] = second
        next(stream)

    stream = words()
    assert looks_in_a_minute(monkeypatch, path, read) == []
    assert list(stream) == []
    assert named(only_run(path), "words").output == ["word"] * 60
