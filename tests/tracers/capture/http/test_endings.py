"""Calls that are refused, tried again, broken off or left."""

import asyncio
import gc
import threading

import httpx
import httpx2
import openai
import pytest
import tenacity
from langchain_core.language_models import SimpleChatModel
from langchain_openai import ChatOpenAI

from tests.support.logs import tracetui
from tests.support.providers_replies import CHAT, CLAUDE_STREAM, GEMINI, SAID, chat_chunk
from tests.support.sdk_mock import KEY, QUESTION, Answer
from tests.support.tracing import only_run
from tracetui.spans import load
from tracetui.tracers import Tracer

BUSY = Answer({"error": {"message": "Slow down.", "code": "rate_limit"}}, 429)
BEGUN = [chat_chunk({"content": "Let me "}), chat_chunk({"content": "look"})]


def ask(client, **options):
    return client.chat.completions.create(model="m", messages=QUESTION, **options)


def attempts(spans):
    return [(span.kind, span.attempt, span.http_status, span.status) for span in spans]


def test_each_attempt_is_a_span_and_the_call_counts_once(server, in_a_node, path):
    server.gives(BUSY, BUSY, CHAT)
    spans = in_a_node(lambda: ask(server.openai()))
    assert attempts(spans) == [
        ("model", None, 429, "error"),
        ("model", 2, 429, "error"),
        ("model", 3, 200, "ok"),
    ]
    assert spans[0].error == "HTTP 429 Too Many Requests: Slow down. (rate_limit)"
    assert len(only_run(path).calls.models) == 1


def test_an_sdk_that_does_not_number_its_attempts(server, in_a_node):
    server.gives(BUSY, GEMINI)
    client = server.google(retry_options={"attempts": 2, "initial_delay": 0.001, "jitter": 0.001})
    spans = in_a_node(
        lambda: [client.models.generate_content(model="m", contents="Hi") for _ in "ab"]
    )
    assert [span.attempt for span in spans] == [None, 2, None]


def test_a_timeout_is_an_attempt(server, in_a_node):
    pause = threading.Event()
    server.gives(Answer(CHAT, pause=pause), CHAT)
    first, *_, last = in_a_node(lambda: ask(server.openai(timeout=0.3)))
    pause.set()
    assert (first.error, last.status) == ("ReadTimeout", "ok")


def test_under_langchain_there_are_attempts_only_after_a_failure(server, in_a_node):
    server.gives(CHAT, BUSY, CHAT)
    model = ChatOpenAI(base_url=server.url, api_key=KEY)
    at_once, retried, *tried = in_a_node(lambda: [model.invoke("Hi"), model.invoke("Hi")])
    assert (at_once.kind, retried.kind) == ("model", "model")
    assert attempts(tried) == [("request", None, 429, "error"), ("request", 2, 200, "ok")]
    assert {span.parent for span in tried} == {retried.id}
    assert retried.start <= tried[0].start < tried[0].end <= tried[1].start


def test_a_model_of_the_programs_own_has_the_call_that_it_wraps(server, in_a_node, path):
    class Wrapper(SimpleChatModel):
        _llm_type = "wrapper"

        def _call(self, *args, **kwargs):
            return ask(server.openai()).id

    server.gives(CHAT)
    outer, inner = in_a_node(lambda: Wrapper().invoke("Hi"))
    assert (outer.name, inner.kind, inner.parent) == ("Wrapper", "model", outer.id)
    assert only_run(path).usage.total == inner.usage.total > 0


def test_a_refusal_that_the_step_got_past_is_a_note(server, in_a_node, path):
    def try_to_ask():
        with pytest.raises(openai.RateLimitError):
            ask(server.openai(max_retries=0))

    server.gives(BUSY)
    in_a_node(try_to_ask)
    assert [finding.level for finding in only_run(path).findings] == ["note"]


def test_outside_a_run_the_attempts_are_one_run(server, path):
    server.gives(BUSY, CHAT)
    with Tracer(path):
        ask(server.openai())
    assert attempts(only_run(path).spans) == [
        ("model", None, 200, "ok"),
        ("request", None, 429, "error"),
        ("request", 2, 200, "ok"),
    ]


@pytest.mark.parametrize(("retries", "spans"), [(0, 1), (2, 4)])
def test_outside_a_run_the_last_refusal_ends_the_run(server, path, retries, spans):
    server.gives(BUSY)
    with Tracer(path), pytest.raises(openai.RateLimitError):
        ask(server.openai(max_retries=retries))
    assert [span.status for span in only_run(path).spans] == ["error"] * spans


@pytest.mark.parametrize("way", ["sdk", "sdk with retries", "langchain"])
def test_a_run_that_tenacity_tries_again_is_a_note(server, path, way):
    retries = int(way == "sdk with retries")
    model = ChatOpenAI(base_url=server.url, api_key=KEY, max_retries=0)

    @tenacity.retry(stop=tenacity.stop_after_attempt(2), reraise=True)
    def call():
        if way == "langchain":
            return model.invoke("Hi")
        return ask(server.openai(max_retries=retries))

    server.gives(*[BUSY] * (1 + retries), CHAT, BUSY)
    with Tracer(path):
        call()
        assert tracetui("check", path).returncode == 0
        with pytest.raises(openai.RateLimitError):
            call()
    failed, worked, failed_again, gave_up = load(path)
    assert f"tried again in run {worked.trace[-8:]}" in failed.findings[0].message
    assert [run.findings[0].level for run in (failed_again, gave_up)] == ["note", "error"]


def test_a_run_ends_if_its_retry_never_comes(server, path):
    server.gives(Answer({}, 429, {"retry-after-ms": "20000"}))

    async def cancel_the_wait():
        task = asyncio.create_task(ask(server.openai("AsyncOpenAI")))
        while not path.exists() or "429 Too" not in path.read_text():
            await asyncio.sleep(0.01)
        task.cancel()

    with Tracer(path):
        asyncio.run(cancel_the_wait())
    assert attempts(only_run(path).spans) == [
        ("model", None, 429, "error"),
        ("request", None, 429, "error"),
    ]


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (Answer(BEGUN, breaks_off=True), "RemoteProtocolError: the reply broke off"),
        (Answer(BEGUN), "IncompleteReply: the stream ended before the reply did"),
        (Answer([*BEGUN, {"error": {"message": "Overloaded"}}]), "ProviderError: Overloaded"),
    ],
)
def test_a_stream_that_breaks_is_an_error_with_its_text_so_far(server, in_a_node, answer, error):
    def read():
        try:
            list(ask(server.openai(), stream=True))
        except (openai.APIError, httpx2.HTTPError):
            return

    server.gives(answer)
    (span,) = in_a_node(read)
    assert (span.status, span.error, span.streamed) == ("error", error, "Let me look")


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_stream_that_is_left_is_cancelled_and_keeps_its_cost(server, in_a_node, is_closed):
    def leave():
        create = server.anthropic().messages.create
        stream = create(model="m", messages=QUESTION, max_tokens=9, stream=True)
        next(stream)
        if is_closed:
            stream.close()
        else:
            del stream
            gc.collect()

    server.gives(CLAUDE_STREAM)
    (span,) = in_a_node(leave)
    assert (span.status, span.usage.input, span.finish) == ("cancelled", 1000, None)


def test_a_stalled_stream_shows_its_text_and_can_be_cancelled(server, path):
    pause = threading.Event()
    server.gives(Answer([chat_chunk({"content": f"{SAID} "})], pause=pause))

    async def cancel_midway():
        stream = await ask(server.openai("AsyncOpenAI"), stream=True)
        await anext(stream)
        (span,) = only_run(path).spans
        assert (span.status, span.streamed.strip()) == ("running", SAID)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(stream), 0.01)

    with Tracer(path):
        asyncio.run(cancel_midway())
    pause.set()
    assert only_run(path).spans[0].status == "cancelled"


def test_a_stream_of_an_unknown_shape_warns_and_reaches_the_program(
    server, in_a_node, caplog, monkeypatch
):
    monkeypatch.setattr("tracetui.tracers.capture.patching._warned_of", set())
    server.gives([{"choices": 7}, "[DONE]"])
    got, body = [], {"model": "m", "messages": QUESTION}
    (span,) = in_a_node(lambda: got.append(httpx.post(f"{server.url}/chat/completions", json=body)))
    assert (span.status, got[0].text.count("data:")) == ("ok", 2)
    assert "cannot capture all that openai does" in caplog.text
    caplog.clear()


def test_a_stream_that_is_left_before_its_counts_is_not_told_to_ask_for_them(server, path):
    server.gives(Answer([*BEGUN, chat_chunk({}, "stop")], pause=(more := threading.Event())))
    with Tracer(path):
        with ask(server.openai(), stream=True, stream_options={"include_usage": True}) as stream:
            next(chunk for chunk in stream if chunk.choices[0].finish_reason)
        more.set()
    (finding,) = only_run(path).findings
    assert finding.message.endswith("so read the stream to its end.")
