"""Gemini's and Ollama's own SDKs, and Pydantic AI's pauses."""

import httpx
import ollama
import pydantic_ai
import pytest
from google import genai
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from support import providers_replies as given_by
from support.sdk_mock import QUESTION, Answer, sdk_mock

from tracetui import Diverged, Rerun, traced

VECTOR = [0.125, 0.5]


@pytest.fixture
def sdk():
    with sdk_mock() as server:
        yield server


def gemini_parts(*replies):
    """Thoughts, text, calls with their signatures, and how it ended."""
    parts = [part for reply in replies for part in reply.candidates[0].content.parts]
    thought, said = (
        "".join(p.text or "" for p in parts if bool(p.thought) is t) for t in (True, False)
    )
    calls = [(part.function_call, part.thought_signature) for part in parts if part.function_call]
    return thought, said, calls, replies[-1].candidates[0].finish_reason, replies[-1].usage_metadata


def gemini(client, is_streamed, question="Weather in Oslo?"):
    asked = {"model": "gemini-2.5-flash", "contents": question, "config": {"temperature": 0}}
    if is_streamed:
        return gemini_parts(*client.models.generate_content_stream(**asked))
    return gemini_parts(client.models.generate_content(**asked))


def ollama_chat(client, is_streamed, question="Weather in Oslo?"):
    reply = client.chat("qwen3:8b", [{"role": "user", "content": question}], stream=is_streamed)
    lines = list(reply) if is_streamed else [reply]
    texts = [
        "".join(line.message[key] or "" for line in lines if key in line.message)
        for key in ("thinking", "content")
    ]
    calls = [call for line in lines for call in line.message.tool_calls or ()]
    return *texts, calls, lines[-1].done_reason, lines[-1].eval_count


PROVIDERS = {
    "google": (gemini, given_by.GEMINI, given_by.GEMINI_STREAM),
    "ollama": (ollama_chat, given_by.OLLAMA, given_by.OLLAMA_STREAM),
}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("was_streamed", [False, True])
def test_a_reply_comes_back_whole_or_as_a_stream(path, record, sdk, provider, was_streamed):
    (ask, *replies), client = PROVIDERS[provider], getattr(sdk, provider)()
    sdk.gives(replies[was_streamed])
    recorded = record(lambda: ask(client, was_streamed))
    assert recorded[:2] == (given_by.THOUGHT, given_by.SAID) and recorded[2]
    for is_streamed in (False, True):
        with Rerun(path, allow="weather"):
            assert ask(client, is_streamed) == recorded
        with Rerun(path, answer={"model": "Snow."}):
            assert ask(client, is_streamed)[1] == "Snow."
        with pytest.raises(Diverged, match="asks for tool weather"), Rerun(path):
            ask(client, is_streamed)
        with pytest.raises(Diverged, match="Bergen"), Rerun(path):
            ask(client, is_streamed, "Weather in Bergen?")
    assert len(sdk.asked) == 1


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize(
    ("provider", "error", "kind"),
    [
        ("google", {"code": 404, "message": "no such model"}, genai.errors.ClientError),
        ("ollama", "no such model", ollama.ResponseError),
    ],
)
def test_a_refusal_is_raised_again(path, record, sdk, provider, error, kind, is_streamed):
    client = getattr(sdk, provider)()
    sdk.gives(Answer({"error": error}, 404))

    def ask():
        with pytest.raises(kind, match="no such model"):
            PROVIDERS[provider][0](client, is_streamed)

    record(ask)
    with Rerun(path):
        ask()
    assert len(sdk.asked) == 1


def test_ollamas_completions_and_both_providers_vectors(path, record, sdk):
    local, google = sdk.ollama(), sdk.google()
    sdk.gives(
        [{"response": "Sn", "done": False}, {"response": "ow.", "done": True, "context": [1, 2]}],
        {"embeddings": [VECTOR]},
        {"embeddings": [{"values": VECTOR}]},
    )

    def ask():
        lines = list(local.generate("qwen3:8b", "Weather?", stream=True))
        return (
            ("".join(line.response for line in lines), lines[-1].context),
            local.embed("nomic", "Oslo").embeddings[0],
            google.models.embed_content(model="embedder", contents="Oslo").embeddings[0].values,
        )

    assert record(ask, keep_vectors=True) == (("Snow.", [1, 2]), VECTOR, VECTOR)
    with Rerun(path):
        assert ask() == (("Snow.", [1, 2]), VECTOR, VECTOR)
    assert len(sdk.asked) == 3


async def test_their_async_clients_are_answered(path, record, sdk):
    local, google = sdk.ollama(), sdk.google(httpx_async_client=httpx.AsyncClient())
    sdk.gives(given_by.GEMINI, given_by.OLLAMA)
    recorded = record(lambda: (gemini(google, False), local.chat("qwen3:8b", QUESTION)))
    asked = {"contents": "Weather in Oslo?", "config": {"temperature": 0}}
    with Rerun(path, allow="weather"):
        reply = await google.aio.models.generate_content(model="gemini-2.5-flash", **asked)
        assert gemini_parts(reply) == recorded[0]
        assert await ollama.AsyncClient(sdk.url).chat("qwen3:8b", QUESTION) == recorded[1]
    assert len(sdk.asked) == 2


def test_gemini_calls_a_traced_function_by_itself_and_that_is_answered(path, record, sdk, effects):
    @traced(kind="tool")
    def weather(city: str) -> str:
        effects.append(city)
        return "rain"

    said = {"content": {"role": "model", "parts": [{"text": "Rain."}]}, "finishReason": "STOP"}
    sdk.gives(given_by.GEMINI, {"candidates": [said]})
    client = sdk.google()

    def ask():
        chat = client.chats.create(model="gemini-2.5-flash", config={"tools": [weather]})
        return chat.send_message("Weather in Oslo?").text

    assert record(ask) == "Rain." and b'"rain"' in sdk.asked[1]
    with Rerun(path):
        assert ask() == "Rain."
    assert (effects, len(sdk.asked)) == ([], 2)


@pytest.mark.parametrize("is_approved", [True, False])
@pytest.mark.parametrize("way", ["raised", "declared", "deferred"])
def test_a_pydantic_ai_tool_waits_again(path, record, server, effects, way, is_approved):
    def pay(context: pydantic_ai.RunContext, to: str) -> str:
        effects.append(to)
        if way == "deferred":
            raise pydantic_ai.CallDeferred(metadata={"job": 7})
        if not context.tool_call_approved:
            raise pydantic_ai.ApprovalRequired(metadata={"why": "large"})
        return "paid"

    def program():
        model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=server.url, api_key="none"))
        tool = pydantic_ai.Tool(pay, requires_approval=way == "declared")
        output = [str, pydantic_ai.DeferredToolRequests]
        agent = pydantic_ai.Agent(model, tools=[tool], output_type=output)
        paused = agent.run_sync("Kim")
        results = pydantic_ai.DeferredToolResults(
            calls={call.tool_call_id: "done elsewhere" for call in paused.output.calls},
            approvals={call.tool_call_id: is_approved for call in paused.output.approvals},
        )
        resumed = agent.run_sync(
            message_history=paused.all_messages(), deferred_tool_results=results
        )
        return paused.output, resumed.output

    recorded = record(program)
    assert ("paid" in recorded[1]) == (is_approved and way != "deferred")
    with Rerun(path):
        assert program() == recorded
    assert (effects, server.posted) == ([], [])
