"""Calls made with a provider's own SDK."""

import errno

import anthropic
import httpx
import openai
import pytest
import requests

from tracetui import Diverged, Rerun, load, traced

HI = [{"role": "user", "content": "a question that is long enough to be referred to"}]
TOOLS = [
    {
        "type": "function",
        "function": {"name": "pay", "parameters": {"properties": {"password": {}}}},
    }
]


@pytest.fixture
def create(server):
    client = openai.OpenAI(base_url=server.url, api_key="none")
    return lambda **more: client.chat.completions.create(**{"model": "m", "messages": HI} | more)


def serving(document, status=200):
    return httpx.MockTransport(lambda _: httpx.Response(status, json=document))


def test_a_reply_comes_back_whole_or_as_a_stream(path, record, create, server):
    recorded = record(create)
    assert path.read_text().count("You said") == 1
    with Rerun(path):
        assert create() == recorded
    with Rerun(path):
        text = "".join(chunk.choices[0].delta.content or "" for chunk in create(stream=True))
    assert (text, server.posted) == (recorded.choices[0].message.content, [])


def test_the_later_replies_of_a_run_note_only_how_they_differ(path, record, create):
    @traced
    def run():
        tools = [
            {
                "type": "function",
                "function": {"name": "pay", "parameters": {"properties": {"to": {}}}},
            }
        ]
        other = [{"role": "user", "content": "another question, which is as long"}]
        return [create().to_dict(), create(messages=other).to_dict(), create(tools=tools).to_dict()]

    recorded = record(run)
    assert [span.rerun_notes["document"] for span in load(path)[0].spans[2:3]] == [{}]
    with Rerun(path, allow="pay"):
        assert run() == recorded


def test_a_stream_that_was_left_early_has_no_more_to_give(path, record, create):
    event = b'data: {"choices": [{"index": 0, "delta": {"content": "So "}}]}\n\n'
    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=iter([event] * 9)))
    body = {"model": "m", "messages": HI, "stream": True}

    def leave_early():
        client = httpx.Client(transport=transport)
        with client.stream("POST", "http://127.0.0.1/chat/completions", json=body) as response:
            next(response.iter_lines())

    record(leave_early)
    said = []
    with pytest.raises(Diverged, match="did not finish"), Rerun(path):
        said += (chunk.choices[0].delta.content for chunk in create(stream=True))
    assert "".join(said) == "So "


def test_a_failed_connection_fails_again_with_its_cause(path, record):
    def refuse(request):
        raise httpx.ConnectError("no") from OSError(errno.ECONNREFUSED, "refused")

    def ask():
        client = httpx.Client(transport=httpx.MockTransport(refuse))
        with pytest.raises(httpx.ConnectError) as raised:
            client.post("http://127.0.0.1/chat/completions", json={"model": "m", "messages": HI})
        return str(raised.value)

    record(ask)
    with Rerun(path):
        assert f"ConnectError: {ask()}" == load(path)[0].root.error


def test_a_parameter_that_the_log_leaves_out_is_compared(path, record, create):
    record(lambda: create(extra_body={"routing": "cheapest"}))
    assert "cheapest" not in path.read_text()
    with pytest.raises(Diverged, match="the parameter routing"), Rerun(path):
        create(extra_body={"routing": "fastest"})
    with Rerun(path, ignore="routing"):
        create(extra_body={"routing": "fastest"})


def test_a_reply_that_asks_for_an_unseen_tool_is_held_back(path, record, create, server):
    record(lambda: create(tools=TOOLS))
    for options in ({}, {"live": "model"}):
        with pytest.raises(Diverged, match="asks for tool pay"), Rerun(path, **options):
            create(tools=TOOLS)
    with Rerun(path, allow="pay"):
        assert create(tools=TOOLS).choices[0].message.tool_calls[0].function.name == "pay"


def test_a_function_that_returns_the_sdks_reply_gets_its_object(path, record, create):
    ask = traced(kind="model")(lambda: create())
    recorded = record(ask)
    with Rerun(path):
        assert ask() == recorded


def test_claudes_thinking_and_signature_stream_again(path, record):
    blocks = [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}]
    blocks.append({"type": "text", "text": "Hello there, how are you?"})
    usage = {"input_tokens": 1, "output_tokens": 2}
    reply = {"id": "msg_1", "type": "message", "role": "assistant", "content": blocks}
    body = {"model": "claude-haiku-4-5", "max_tokens": 9, "messages": HI}
    client = httpx.Client(transport=serving(reply | {"usage": usage, "stop_reason": "end_turn"}))
    record(lambda: client.post("http://127.0.0.1/v1/messages", json=body))
    with Rerun(path):
        sdk = anthropic.Anthropic(base_url="http://127.0.0.1:1")
        with sdk.messages.stream(**body) as stream:
            assert stream.get_final_message().model_dump(exclude_none=True)["content"] == blocks


def test_a_refusal_comes_back_with_its_status(path, record):
    client = httpx.Client(transport=serving({"error": {"message": "slow down"}}, 429))
    url, body = "http://127.0.0.1:1/v1/chat/completions", {"model": "m", "messages": HI}
    record(lambda: client.post(url, json=body))
    with Rerun(path):
        response = requests.post(url, json=body)
    assert (response.status_code, response.json()) == (429, {"error": {"message": "slow down"}})


def test_vectors_are_answered_only_if_they_were_kept(path, record):
    client = httpx.Client(transport=serving({"data": [{"embedding": [0.125, 0.5]}]}))

    def embed():
        return client.post("http://127.0.0.1/embeddings", json={"model": "e", "input": "a"}).json()

    vectors = record(embed)
    assert "0.125" not in path.read_text()
    with pytest.raises(Diverged, match="--keep-vectors"), Rerun(path):
        embed()
    path.unlink()
    record(embed, keep_vectors=True)
    with Rerun(path):
        assert embed() == vectors


def test_a_function_that_returns_a_stream_is_named_for_it_and_can_run_live(path, record, create):
    ask = traced(kind="model", name="ask")(lambda: create(stream=True))
    recorded = record(lambda: [chunk.choices[0].delta.content for chunk in ask()])
    assert load(path)[0].root.output == "<Stream>"
    with pytest.raises(Diverged, match="returned a stream"), Rerun(path):
        ask()
    with Rerun(path, live="ask"):
        said = "".join(chunk.choices[0].delta.content or "" for chunk in ask())
    assert said == "".join(filter(None, recorded))
