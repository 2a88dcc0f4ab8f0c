"""Calls by providers' own SDKs, read as the spans of models and embeddings."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
import requests

from tests.support import providers_replies as replies
from tests.support.providers_replies import ARGS, SAID, THOUGHT
from tests.support.sdk_mock import KEY, QUESTION, Answer
from tests.support.tracing import graph_of, of_kind, only_run
from tracetui.spans import load
from tracetui.tracers import Tracer

ASKED, BRIEF = QUESTION[0]["content"], "Be brief."
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
WEATHER = {"name": "weather", "description": "A forecast."}
TOOLS = [{"type": "function", "function": WEATHER | {"parameters": SCHEMA}}]
PROMPT = [{"role": "system", "content": BRIEF}, *QUESTION]
CHAT_STREAM = [replies.chat_chunk({"reasoning_content": THOUGHT}), *replies.CHAT_STREAM, "[DONE]"]


def chat(server, stream, client=None):
    create = (client or server.openai()).chat.completions.create
    return create(model="m", messages=PROMPT, tools=TOOLS, temperature=0.5, stream=stream)


def azure(server, stream):
    return chat(
        server,
        stream,
        openai.AzureOpenAI(azure_endpoint=server.url, api_key=KEY, api_version="2024-10-21"),
    )


def responses(server, stream):
    tools = [{"type": "function", "parameters": SCHEMA} | WEATHER]
    return server.openai().responses.create(
        model="m", instructions=BRIEF, input=ASKED, tools=tools, temperature=0.5, stream=stream
    )


def claude(server, stream):
    tools = [WEATHER | {"input_schema": SCHEMA}]
    return server.anthropic().messages.create(
        model="m",
        system=BRIEF,
        messages=QUESTION,
        tools=tools,
        max_tokens=9,
        stream=stream,
        extra_body={"temperature": 0.5},
    )


def gemini(server, stream):
    tools = [{"function_declarations": [WEATHER | {"parameters_json_schema": SCHEMA}]}]
    config = {"system_instruction": BRIEF, "tools": tools, "temperature": 0.5}
    with server.google() as client:
        if stream:
            return list(
                client.models.generate_content_stream(model="m", contents=ASKED, config=config)
            )
        return client.models.generate_content(model="m", contents=ASKED, config=config)


def ollama(server, stream):
    return server.ollama().chat(
        "m", PROMPT, tools=TOOLS, options={"temperature": 0.5}, stream=stream
    )


def by_requests(server, stream):
    body = {"model": "m", "messages": PROMPT, "tools": TOOLS, "temperature": 0.5}
    response = requests.post(f"{server.url}/chat/completions?key={KEY}", json=body, stream=stream)
    return response.iter_lines(decode_unicode=True)


@pytest.mark.parametrize("is_gzipped", [False, True])
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("ask", "whole", "events", "provider", "finish"),
    [
        (chat, replies.CHAT, CHAT_STREAM, "openai", "tool_calls"),
        (azure, replies.CHAT, CHAT_STREAM, "openai", "tool_calls"),
        (by_requests, replies.CHAT, CHAT_STREAM, "openai", "tool_calls"),
        (responses, replies.RESPONSES, replies.RESPONSES_STREAM, "openai", "completed"),
        (claude, replies.CLAUDE, replies.CLAUDE_STREAM, "anthropic", "tool_use"),
        (gemini, replies.GEMINI, replies.GEMINI_STREAM, "google", "STOP"),
        (ollama, replies.OLLAMA, replies.OLLAMA_STREAM, "ollama", "stop"),
    ],
)
def test_a_call_is_one_span_with_all_that_it_said(
    server, in_a_node, path, ask, whole, events, provider, finish, stream, is_gzipped
):
    server.gives(Answer(events if stream else whole, is_gzipped=is_gzipped))
    (span,) = in_a_node(lambda: list(ask(server, stream)))
    assert (span.kind, span.status, span.http_status) == ("model", "ok", 200)
    assert (span.model, span.provider, span.finish) == ("m", provider, finish)
    assert (span.input, span.params["temperature"]) == (PROMPT, 0.5)
    assert span.tools == [WEATHER | {"parameters": SCHEMA}]
    assert (span.usage.input, span.usage.output) == (1000, 50)
    assert SAID in str(span.output["content"])
    assert span.output["reasoning"] == THOUGHT
    assert [(call["name"], call["args"]) for call in span.output["tool_calls"]] == [
        ("weather", ARGS)
    ]
    assert (span.first_token is not None) == stream
    assert KEY not in path.read_text()


def test_ollama_generates_from_a_prompt_that_is_json(server, in_a_node):
    last = {"response": "", "done": True, "prompt_eval_count": 4, "eval_count": 2}
    server.gives([{"response": "Sun", "done": False}, {"response": "ny", "done": False}, last])
    (span,) = in_a_node(lambda: list(server.ollama().generate("m", '{"a": 1}', stream=True)))
    assert span.input == [{"role": "user", "content": '{"a": 1}'}]
    assert (span.output["content"], span.usage.total) == ("Sunny", 6)


def test_an_item_that_is_no_message_does_not_cost_the_prompt(server, in_a_node):
    server.gives(replies.RESPONSES)
    item = {"type": "item_reference", "id": "msg_0"}
    (span,) = in_a_node(
        lambda: server.openai().responses.create(model="m", input=[item, *QUESTION])
    )
    assert [message["content"] for message in span.input] == [[item], ASKED]


def test_the_tier_and_the_cost_are_those_that_the_host_reports(server, in_a_node):
    server.gives(replies.chat({"content": SAID}, usage=replies.CHAT_USAGE | {"cost": 0.25}))
    (span,) = in_a_node(lambda: chat(server, False))
    assert (span.service_tier, span.cost, span.response_id) == ("flex", 0.25, "chatcmpl-7")


VECTOR = [0.123456] * 4
EMBEDDED = {"data": [{"index": 0, "embedding": VECTOR}], "usage": {"prompt_tokens": 3}}


def embed_with_gemini(server):
    with server.google() as client:
        client.models.embed_content(model="e", contents="tram")


@pytest.mark.parametrize(
    ("embed", "reply", "text", "tokens"),
    [
        (lambda s: s.openai().embeddings.create(model="e", input="tram"), EMBEDDED, "tram", 3),
        (
            lambda s: s.openai().embeddings.create(model="e", input=[[7, 8]]),
            EMBEDDED,
            "[2 token ids]",
            3,
        ),
        (
            lambda s: s.ollama().embed("e", "tram"),
            {"embeddings": [VECTOR], "prompt_eval_count": 3},
            "tram",
            3,
        ),
        (embed_with_gemini, {"embeddings": [{"values": VECTOR}]}, "tram", None),
    ],
)
def test_embeddings_keep_their_texts_and_no_vectors(
    server, in_a_node, path, embed, reply, text, tokens
):
    server.gives(reply)
    (span,) = in_a_node(lambda: embed(server))
    assert (span.kind, span.model, span.input, span.output) == (
        "embedding",
        "e",
        [text],
        {"vectors": 1},
    )
    assert (span.usage and span.usage.input) == tokens
    assert "0.123456" not in path.read_text()


def test_a_secret_is_masked_in_the_prompt_and_across_the_chunks(server, in_a_node, path):
    secret = "sk-proj-" + "Qw7Er5Ty9Ui3Op1As2Df4Gh6Jk8Lz0Xc"
    chunks = [replies.chat_chunk({"content": secret[at : at + 5]}) for at in range(0, 40, 5)]
    server.gives([*chunks, "[DONE]"])
    create = server.openai().chat.completions.create
    (span,) = in_a_node(
        lambda: list(create(model="m", messages=[{"role": "user", "content": secret}], stream=True))
    )
    assert span.output["content"] == span.input[0]["content"]
    assert span.output["content"].startswith("[secret:")
    assert "Er5T" not in path.read_text()


def test_without_content_only_the_counts_are_kept(server, in_a_node, path):
    server.gives(Answer({"error": {"message": "Oslo is busy"}}, 429), CHAT_STREAM)
    refused, span = in_a_node(lambda: list(chat(server, True)), content=False)
    assert (refused.error, span.usage.output) == ("HTTP 429 Too Many Requests", 50)
    assert [word for word in ("Oslo", SAID, THOUGHT) if word in path.read_text()] == []


def test_nothing_is_captured_when_that_is_off(server, in_a_node):
    server.gives(replies.CHAT)
    assert in_a_node(lambda: chat(server, False), capture=False) == []


def test_a_call_starts_a_run_and_a_plain_request_does_not(server, path):
    server.gives(replies.CHAT)
    with Tracer(path):
        requests.post(f"{server.url}/messages", json={"to": "Ada"})
        chat(server, False)
    chat(server, False)
    assert [(span.kind, span.input) for span in only_run(path).spans] == [("model", PROMPT)]


def echo(asked):
    text = json.loads(asked)["messages"][0]["content"]
    return [*(replies.chat_chunk({"content": letter}) for letter in text), "[DONE]"]


def test_calls_on_many_threads_and_tasks_keep_apart(server, path):
    server.answer, config = echo, {"callbacks": [Tracer(path)]}
    client, async_client = server.openai(), server.openai("AsyncOpenAI")

    def request(state):
        return {
            "model": "m",
            "messages": [{"role": "user", "content": state["value"]}],
            "stream": True,
        }

    def on_a_thread(state):
        list(client.chat.completions.create(**request(state)))

    async def in_a_task(state):
        [_ async for _ in await async_client.chat.completions.create(**request(state))]

    states = [{"value": f"question {number}"} for number in range(48)]
    with ThreadPoolExecutor(24) as pool:
        pool.map(graph_of(step=on_a_thread).invoke, states[:24], [config] * 24)
        asyncio.run(graph_of(step=in_a_task).abatch(states[24:], config))
    said = [
        (run.spans[0].input["value"], [span.output["content"] for span in of_kind(run, "model")])
        for run in load(path)
    ]
    assert sorted(said) == sorted((state["value"], [state["value"]]) for state in states)
