"""What the log has of a call through each provider's own package."""

import pytest
from langchain_core.messages import SystemMessage
from pydantic import BaseModel, Field
from support import providers_replies as replies
from support.providers import mock_providers
from support.providers_replies import ARGS, ARGS_TEXT, SAID, THOUGHT, chat, chat_chunk
from support.tracing import graph_of, of_kind, only_run

from tracetui.spans.genai.pricing import call_price, run_cost
from tracetui.spans.genai.replies import is_cut_off, reply_message
from tracetui.spans.genai.requests import token_limit
from tracetui.spans.model.usage import Cost, Usage
from tracetui.tracers import Tracer


@pytest.fixture(scope="module")
def mock():
    with pytest.MonkeyPatch.context() as patch, mock_providers(patch) as providers:
        yield providers


def weather(city: str) -> str:
    """Forecasts."""


CACHED = SystemMessage(
    [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}]
)
# The client, its options, its reply whole and streamed, and what the span should have.
CALLS = {
    "chat": (
        ("openai", {"max_tokens": 64, "stream_usage": True}),
        (replies.CHAT, replies.CHAT_STREAM),
        ("openai", "flex", "tool_calls", Usage(1000, 50, 600, 30)),
    ),
    "responses": (
        ("openai", {"max_tokens": 64, "use_responses_api": True}),
        (replies.RESPONSES, replies.RESPONSES_STREAM),
        ("openai", "priority", "completed", Usage(1000, 50, 600, 30, web_searches=1)),
    ),
    "claude": (
        ("anthropic", {"max_tokens": 64}),
        (replies.CLAUDE, replies.CLAUDE_STREAM),
        (
            "anthropic",
            None,
            "tool_use",
            Usage(1000, 50, 600, cache_write=300, cache_write_1h=300, web_searches=1),
        ),
    ),
    "gemini": (
        ("google", {"max_output_tokens": 64}),
        (replies.GEMINI, replies.GEMINI_STREAM),
        ("google_genai", None, "STOP", Usage(1000, 50, 600, 30, web_searches=2)),
    ),
    "converse": (
        ("bedrock", {"max_tokens": 64}),
        (replies.CONVERSE, replies.CONVERSE_STREAM),
        (
            "amazon_bedrock",
            "flex",
            "tool_use",
            Usage(1000, 50, 600, cache_write=300, cache_write_1h=200),
        ),
    ),
    "ollama": (
        ("ollama", {"num_predict": 64, "reasoning": True}),
        (replies.OLLAMA_STREAM, replies.OLLAMA_STREAM),
        ("ollama", None, "stop", Usage(1000, 50)),
    ),
}


@pytest.mark.filterwarnings("ignore:.*(beta|experimental|deprecated)")
@pytest.mark.parametrize("how", ["invoke", "stream", "protocol events", "no content"])
@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_thinks_speaks_and_asks_for_a_tool(path, mock, name, how):
    (client, options), (whole, streamed), expected = CALLS[name]
    model = getattr(mock, client)(whole if how == "invoke" else streamed, **options)
    prompt = [CACHED, "Rain?"] if name == "claude" else "Rain?"
    graph = graph_of(ask=lambda state: {"value": model.bind_tools([weather]).invoke(prompt)})
    config = {"callbacks": [Tracer(path, content=how != "no content")]}
    if how == "invoke":
        graph.invoke({}, config)
    elif how == "protocol events":
        assert graph.stream_events({}, config, version="v3").output
    else:
        list(graph.stream({}, config, stream_mode="messages"))
    run = only_run(path)
    (span,) = of_kind(run, "model")
    tier = None if span.service_tier == "standard" else span.service_tier
    assert (span.provider, tier, span.finish, span.usage) == expected
    assert run_cost(run).priced == 1
    if how == "no content":
        assert not any(text in path.read_text() for text in (THOUGHT, SAID, "Oslo"))
        return
    thought = [] if name == "chat" else [THOUGHT]  # which ChatOpenAI leaves out
    message = reply_message(span.output)
    assert (message.reasoning, message.text) == (thought, SAID)
    assert [(call.name, call.args) for call in message.calls] == [("weather", ARGS)]
    assert ([tool["name"] for tool in span.tools], token_limit(span.params)) == (["weather"], 64)
    if how != "invoke":
        parts = [span.streamed_part(part) for part in ("reasoning", None, "arguments")]
        assert parts == ["".join(thought), SAID, ARGS_TEXT]


def test_parameters_that_a_client_does_not_tell_its_callbacks(path, tracing, mock):
    mock.ollama(replies.OLLAMA_STREAM, num_ctx=8192, top_k=5).invoke("Rain?", tracing)
    assert only_run(path).root.params == {"provider": "ollama", "num_ctx": 8192, "top_k": 5}
    assert run_cost(only_run(path)) == Cost(0, priced=1)


def test_bedrocks_thinking_budget_is_a_parameter_and_its_keys_are_not(path, tracing, mock):
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 2000}}
    mock.bedrock(replies.CONVERSE, additional_model_request_fields=thinking).invoke(
        "Rain?", tracing
    )
    assert only_run(path).root.params == {"provider": "amazon_bedrock"} | thinking


def test_an_azure_deployment_is_priced_by_the_model_that_answered(path, tracing, mock):
    mock.azure(chat({"content": "Hi"}, model="gpt-4o-mini"), "gpt-4").invoke("Hi", tracing)
    run = only_run(path)
    assert run_cost(run).dollars == call_price(run.root.usage, "gpt-4o-mini")
    assert run.root.response_id == "chatcmpl-7"


def test_a_routers_own_cost_is_believed(path, tracing, mock):
    usage = replies.CHAT_USAGE | {"cost": 0.5}
    mock.openai(chat({"content": "Hi"}, usage=usage)).invoke("Hi", tracing)
    assert run_cost(only_run(path)) == Cost(0.5, priced=1)


def test_a_spoken_reply_has_its_words_and_its_audio_tokens(path, tracing, mock):
    audio = {"id": "a", "data": "UklGRg==", "expires_at": 1, "transcript": "Turn left."}
    usage = replies.CHAT_USAGE | {"completion_tokens_details": {"audio_tokens": 40}}
    mock.openai(chat({"content": None, "audio": audio}, usage=usage)).invoke("Where?", tracing)
    span = only_run(path).root
    assert (span.output["content"], span.usage.output_audio) == ("Turn left.", 40)


class Rating(BaseModel):
    stars: int = Field(le=5)


def response_saying(text):
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return replies.RESPONSES | {"output": [message | {"content": content}]}


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (chat({"content": '{"sta'}, "length"), '{"sta'),
        (chat({"content": '{"stars": 9}'}), '{"stars": 9}'),
        (response_saying('{"stars": 9}'), '{"stars": 9}'),
    ],
)
def test_a_reply_that_was_paid_for_and_then_refused(path, tracing, mock, reply, text):
    model = mock.openai(reply, use_responses_api="output" in reply)
    with pytest.raises(Exception, match=r"length limit|less than or equal"):
        model.with_structured_output(Rating).invoke("Rate it.", tracing)
    (span,) = of_kind(only_run(path), "model")
    assert (span.status, span.usage.total, reply_message(span.output).text) == ("error", 1050, text)


def counted(read, written):
    return {
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        }
    }


@pytest.mark.parametrize("last", ["length", "stop"])
def test_a_gateway_that_finishes_twice(path, tracing, mock, last):
    chunks = [chat_chunk({"content": "So"}, "length"), chat_chunk({}, last, **counted(9, 1))]
    list(mock.openai(chunks).stream("Go on.", tracing))
    span = only_run(path).root
    assert is_cut_off(span.finish)
    assert (span.meta["response_model"], span.service_tier) == ("gpt-5-2025-08-07", "flex")


@pytest.mark.parametrize(
    "counts", [[(500, 1), (500, 2), (500, 3)], [(500, 1), (0, 1), (0, 1)]], ids=["totals", "steps"]
)
def test_counts_on_every_chunk(path, tracing, mock, counts):
    chunks = [chat_chunk({"content": "la "}, **counted(*pair)) for pair in counts]
    list(mock.openai([*chunks, chat_chunk({}, "stop")]).stream("Sing.", tracing))
    assert only_run(path).root.usage == Usage(500, 3)


def test_a_stream_that_was_left_keeps_the_tokens_so_far(path, tracing, mock):
    chunks = mock.google(replies.GEMINI_STREAM).stream("Rain?", tracing)
    next(chunks), next(chunks), chunks.close()
    span = only_run(path).root
    assert (span.status, span.usage) == ("cancelled", Usage(1000, 35, 600, 30))
