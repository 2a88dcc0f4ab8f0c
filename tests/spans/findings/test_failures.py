"""`error`, `dropped-write`, `truncated`, `missing-usage`, `gap` and `unfinished`."""

import asyncio
import contextlib
from typing import TypedDict

import pytest
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from support.agents import chain, found, model, trace
from support.logs import T0, span, write

from tracetui.spans import load
from tracetui.spans.analysis.error_origins import error_origins
from tracetui.tracers import Tracer, traced


class Quiz(TypedDict, total=False):
    question: str
    answer: str


@traced
def parse(text):
    return int(text)


def read(path, *lines):
    return load(write(path, *lines))[-1]


def test_a_caught_error_and_then_a_fatal_one(path):
    def lenient(state):
        with contextlib.suppress(ValueError):
            parse("seven")

    inner = chain(Quiz, ("strict", lambda state: parse("seven")))
    run = trace(path, chain(Quiz, lenient, ("outer", inner)), {}, raises=ValueError)
    assert found(run) == ["error error parse", "warning error parse"]
    assert "the run went on" in run.findings[1].message
    assert [run.parent(origin).name for origin in error_origins(run)] == ["lenient", "strict"]


def test_an_error_raised_from_another_is_one_error(path):
    def wrap(state):
        try:
            parse("seven")
        except ValueError as error:
            raise RuntimeError("no number") from error

    run = trace(path, chain(Quiz, wrap), {}, raises=RuntimeError)
    assert found(run) == ["error error wrap", "warning error parse"]


def test_an_error_in_an_awaited_task(path):
    @task
    def halve(number):
        return 1 / number

    @entrypoint()
    def workflow(number):
        return halve(number).result()

    assert found(trace(path, workflow, 0, raises=ZeroDivisionError)) == ["error error halve"]


def test_an_error_that_a_stream_hands_along(path):
    def explode(value):
        raise KeyError("boom")

    def speak(state):
        list((RunnableLambda(explode) | RunnableLambda(str) | RunnableLambda(len)).stream("a"))

    assert found(trace(path, chain(Quiz, speak), {}, raises=KeyError)) == ["error error explode"]


def test_errors_without_tracebacks_that_each_level_words_anew(path):
    run = read(
        path,
        span("root", took=3000, error="request failed"),
        span("cache", "root", took=10, error="404"),
        span("agent", "root", at=100, took=2890),
        span("call", "agent", at=200, took=2780, status="error"),
    )
    assert found(run) == ["error error call", "note error cache"]


def test_an_error_2000_deep(path):
    nested = [span(str(n), str(n - 1) if n else None, at=n, took=5000 - 2 * n) for n in range(2000)]
    run = read(path, *[line | {"error": "E: boom"} for line in nested])
    assert found(run) == ["error error 1999"]


@pytest.mark.parametrize("returned", [{"anwser": "42"}, Command(update={"anwser": "42"})])
def test_a_misspelt_key(path, returned):
    graph = chain(Quiz, ("guess", lambda state: {"answer": "?"}), ("solve", lambda _: returned))
    run = trace(path, graph, {})
    assert found(run) == ["warning dropped-write solve"]
    assert run.findings[0].message.endswith('dropped it; did you mean "answer"?')
    assert run.findings[0].evidence == {"dropped": {"anwser": "42"}}


def test_private_keys_are_no_dropped_writes(path):
    class Inner(Quiz):
        scratch: str

    def note(state: Quiz):
        return {"scratch": "6 × 7"}

    def use(state: Inner):
        return {"answer": state["scratch"]}

    inner = StateGraph(Inner).add_node(note, input_schema=Quiz).add_edge(START, "note").compile()
    nested = chain(Quiz, ("as_node", inner), ("called", lambda state: inner.invoke(state)))
    assert found(trace(path, nested, {"question": "?"})) == []
    assert found(trace(path, chain(Quiz, note, use), {"question": "?"})) == []


def test_a_one_line_node_that_only_says_what_it_wrote(path):
    node = span("solve", kind="node", output={"anwser": 1, "notes": 2}, wrote=["notes"])
    assert found(read(path, node)) == ["warning dropped-write solve"]


@pytest.mark.parametrize(
    "why",
    [
        {"stop_reason": "max_tokens"},
        {"finish_reason": "MAX_TOKENS"},
        {"incomplete_details": {"reason": "max_output_tokens"}},
    ],
)
def test_a_cut_reply_in_each_providers_words(path, why):
    chat = model(AIMessage("The three reasons are", response_metadata=why))
    graph = chain(Quiz, ("speak", lambda state: {"answer": chat.invoke("Why?").text}))
    assert found(trace(path, graph, {})) == ["warning truncated Model"]


def test_a_label_that_is_cut_on_purpose(path):
    run = read(path, span("ask", kind="model", finish="length", params={"max_tokens": 1}))
    assert found(run) == ["note truncated ask"]


def test_streams_without_usage_are_reported_once(path):
    calls = [span(f"m{n}", "root", at=n, kind="model", model="gpt") for n in range(4)]
    streamed = [call | {"first_token": T0} for call in calls[1:]]
    streamed[0]["usage"] = {"input": 1, "output": 1}
    (finding,) = read(path, span("root", took=9), calls[0], *streamed).findings
    assert finding.span == "m2"
    assert "2 streamed calls to gpt" in finding.message and "stream_usage=True" in finding.message


def test_a_provider_without_stream_usage_is_not_told_to_set_it(path):
    call = span("ask", kind="model", first_token=T0, params={"provider": "huggingface"})
    (finding,) = read(path, call).findings
    assert finding.message.endswith("reported no token counts.")


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"at": 2000}, "1.90s of 2.10s passed outside every step, between load and save"),
        ({"at": 2000, "attempt": 2}, None),
        ({"at": 150, "took": 1950}, None),
    ],
)
def test_a_gap(path, second, expected):
    run = read(
        path,
        span("graph", kind="graph", took=2100),
        span("load", "graph", kind="node", took=100),
        span("save", "graph", kind="node", **{"took": 100} | second),
    )
    gaps = [finding.message for finding in run.findings if finding.rule == "gap"]
    assert [message[: len(expected)] for message in gaps] == [expected] * bool(expected)


def test_the_innermost_step_is_the_unfinished_one(path):
    run = read(
        path,
        span("graph", kind="graph", took=None),
        span("fetch", "graph", kind="node", took=None),
        span("download", "fetch", kind="tool", took=None),
    )
    assert found(run) == ["error unfinished download"]
    assert run.findings[0].message == "download, in fetch, was still running when the writer died."


async def test_an_async_step_that_hangs_is_named_while_it_does_and_once_cancelled(path):
    reached = asyncio.Event()

    @traced
    async def take_lock():
        reached.set()
        await asyncio.Event().wait()

    async def pay(state):
        await take_lock()

    task = asyncio.create_task(chain(Quiz, pay).ainvoke({}, {"callbacks": [Tracer(path)]}))
    await reached.wait()
    (run,) = load(path)
    assert run.findings == []
    run.frozen_at = run.last_event + 11_000_000
    assert found(run) == ["note unfinished take_lock"]
    assert run.findings[0].message.startswith("take_lock, in pay, is still running, and silent")

    task.cancel()  # which is what Ctrl-C does under `asyncio.run`
    with pytest.raises(asyncio.CancelledError):
        await task
    (run,) = load(path)
    assert found(run) == ["note unfinished take_lock"]
    assert run.findings[0].message.endswith("in take_lock: await asyncio.Event().wait()")
    assert "when the run was cancelled; it was last at test_failures.py:" in run.findings[0].message


@pytest.mark.parametrize(
    ("took", "expected"),
    [(100, ["error error chat"]), (900, ["error error write", "warning error chat"])],
)
def test_a_refusal_that_an_sdk_raises_in_its_own_words(path, took, expected):
    raised = {"error": "BadRequestError: Error code: 400", "traceback": "Traceback"}
    run = read(
        path,
        span("write", kind="node", took=took, **raised),
        span("chat", "write", kind="model", took=95, error="HTTP 400: too long", http_status=400),
    )
    assert found(run) == expected
