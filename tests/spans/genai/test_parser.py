"""Each provider's own documents, read into the one form."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import providers_replies as given_by
from support.providers_replies import ARGS, ARGS_TEXT, FUNCTION, SAID, THOUGHT

from tracetui.spans.genai.conversation import paired
from tracetui.spans.genai.messages import read_message
from tracetui.spans.genai.providers import provider_at
from tracetui.spans.genai.replies import decode_reply, is_cut_off, read_reply, reply_message
from tracetui.spans.genai.requests import read_request, safe_params, token_limit
from tracetui.spans.genai.tool_schemas import read_tools
from tracetui.spans.genai.types import Outcome
from tracetui.spans.genai.usage import langfuse_usage, usage_of
from tracetui.spans.model.input_preview import what_was_asked
from tracetui.spans.model.usage import Usage

GPT = "gpt-5-2025-08-07"


@pytest.mark.parametrize(
    ("document", "outcome"),
    [
        (given_by.CHAT, Outcome(Usage(1000, 50, 600, 30), "tool_calls", GPT, "chatcmpl-7", "flex")),
        (
            given_by.RESPONSES,
            Outcome(
                Usage(1000, 50, 600, 30, web_searches=1), "completed", GPT, "resp_7", "priority"
            ),
        ),
        (
            given_by.CLAUDE,
            Outcome(
                Usage(1000, 50, 600, cache_write=300, cache_write_1h=300, web_searches=1),
                *("tool_use", "claude-sonnet-4-5-20250929", "msg_7", "standard"),
            ),
        ),
        (
            given_by.GEMINI,
            Outcome(
                Usage(1000, 50, 600, 30, web_searches=2), "STOP", "gemini-3-flash-preview", "gem_7"
            ),
        ),
        (
            given_by.CONVERSE,
            Outcome(
                Usage(1000, 50, 600, cache_write=300, cache_write_1h=200),
                "tool_use",
                service_tier="flex",
            ),
        ),
        (given_by.OLLAMA, Outcome(Usage(1000, 50), "stop", "qwen3:8b")),
    ],
    ids=["chat", "responses", "claude", "gemini", "converse", "ollama"],
)
def test_a_whole_reply(document, outcome):
    before = json.dumps(document)
    reply = read_reply(document)
    assert reply.outcome == outcome
    for message in (reply.message, reply_message(document), read_message(reply.message.to_log())):
        assert (message.role, message.reasoning, message.text) == ("assistant", [THOUGHT], SAID)
        assert [(call.name, call.args, call.error) for call in message.calls] == [
            ("weather", ARGS, None)
        ]
        assert message.calls[0].id in ("call_1", None)
    assert json.dumps(document) == before


def test_a_reply_that_was_cut_or_blocked_says_so():
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    assert is_cut_off(read_reply(given_by.RESPONSES | cut).outcome.finish)
    blocked = {
        "promptFeedback": {"blockReason": "SAFETY"},
        "usageMetadata": {"promptTokenCount": 9},
    }
    assert read_reply(blocked).outcome == Outcome(Usage(9, 0), "SAFETY")


def test_claudes_compaction_is_paid_for_too():
    counts = {"input_tokens": 100, "output_tokens": 5}
    compaction = {"type": "compaction", "input_tokens": 9000, "output_tokens": 400}
    usage = counts | {"iterations": [compaction, counts | {"type": "message"}]}
    assert read_reply(given_by.CLAUDE | {"usage": usage, "content": "Hi"}).outcome.usage == Usage(
        9100, 405
    )


@pytest.mark.parametrize("said", [{"serviceTier": "flex"}, {"trafficType": "ON_DEMAND_FLEX"}])
def test_geminis_tier_and_its_grounding_by_the_prompt(said):
    usage = given_by.GEMINI["usageMetadata"] | said
    outcome = read_reply(
        given_by.GEMINI | {"usageMetadata": usage, "modelVersion": "gemini-2.5-pro"}
    ).outcome
    assert (outcome.service_tier, outcome.usage.web_searches) == ("flex", 1)


def test_a_cost_that_the_provider_reports():
    usage = given_by.CHAT_USAGE | {"cost": 0.0125}
    assert read_reply(given_by.chat({"content": "Hi"}, usage=usage)).outcome.cost == 0.0125


def test_json_that_the_model_wrote_stays_text():
    written = '{"city": "Oslo", "text": "Rain"}'
    assert read_reply(decode_reply(written)).message.text == written
    assert read_reply(decode_reply(json.dumps(given_by.CHAT))).message.text == SAID


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        # LiteLLM repeats Anthropic's names beside a total that includes them.
        (
            {"prompt_tokens": 1010, "completion_tokens": 5, "cache_read_input_tokens": 1000},
            Usage(1010, 5, 1000),
        ),
        (
            {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 1000},
            Usage(1010, 5, 1000),
        ),
        (
            {"prompt_tokens": 9, "completion_tokens": 5, "prompt_cache_hit_tokens": 4},
            Usage(9, 5, 4),
        ),
        (
            {
                "prompt_tokens": 9,
                "completion_tokens": 5,
                "total_tokens": 34,
                "completion_tokens_details": {"reasoning_tokens": 20},
            },
            Usage(9, 25, None, 20),
        ),
        (
            {
                "input_tokens": 9,
                "output_tokens": 5,
                "input_token_details": {"audio": 7},
                "output_token_details": {"audio": 4},
            },
            Usage(9, 5, input_audio=7, output_audio=4),
        ),
        (
            {
                "promptTokenCount": 9,
                "toolUsePromptTokenCount": 100,
                "candidatesTokenCount": 1300,
                "promptTokensDetails": [{"modality": "AUDIO", "tokenCount": 7}],
                "candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": 1290}],
            },
            Usage(109, 1300, input_audio=7, output_image=1290),
        ),
        (
            {
                "prompt_tokens": 10,
                "completion_tokens": 5,
                "cache_read_input_tokens": 1000,
                "total_tokens": 1015,
            },
            Usage(1010, 5, 1000),
        ),
        ({"total_tokens": 5}, None),
    ],
)
def test_token_counts(counts, usage):
    assert usage_of(counts) == usage


def test_langfuses_counts_do_not_overlap():
    counts = {"input": 10, "input_cache_read": 600, "input_ephemeral_1h_input_tokens": 300}
    counts |= {"output": 5, "output_audio": 40, "total": 955}
    assert langfuse_usage(counts) == Usage(
        910, 45, 600, cache_write=300, cache_write_1h=300, output_audio=40
    )


def test_the_logs_own_counts_read_back():
    counts = {name: 100 - place for place, name in enumerate(Usage.__struct_fields__)}
    assert usage_of(counts) == Usage(**counts)


SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOL = {"name": "weather", "description": "Forecasts."}
REQUESTS = {
    "chat": {
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": "Rain?"},
            {"role": "assistant", "tool_calls": [{"id": "1", "function": FUNCTION}]},
            {"role": "tool", "tool_call_id": "1", "content": "Wet"},
        ],
        "tools": [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}],
        "max_completion_tokens": 64,
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "Rain?"}]},
            {"type": "function_call", "id": "fc", "call_id": "1"} | FUNCTION,
            {"type": "function_call_output", "call_id": "1", "output": "Wet"},
        ],
        "tools": [TOOL | {"type": "function", "parameters": SCHEMA}],
        "max_output_tokens": 64,
    },
    "claude": {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            {"role": "user", "content": "Rain?"},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "1", "name": "weather", "input": ARGS}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "1", "content": "Wet"}],
            },
        ],
        "tools": [TOOL | {"input_schema": SCHEMA}],
        "max_tokens": 64,
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Rain?"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "weather", "args": ARGS}}]},
            {
                "role": "user",
                "parts": [{"functionResponse": {"name": "weather", "response": "Wet"}}],
            },
        ],
        "tools": [{"functionDeclarations": [TOOL | {"parametersJsonSchema": SCHEMA}]}],
        "generationConfig": {"maxOutputTokens": 64},
    },
    "converse": {
        "system": [{"text": "Be brief."}],
        "messages": [
            {"role": "user", "content": [{"text": "Rain?"}]},
            {
                "role": "assistant",
                "content": [{"toolUse": {"toolUseId": "1", "name": "weather", "input": ARGS}}],
            },
            {
                "role": "user",
                "content": [{"toolResult": {"toolUseId": "1", "content": [{"text": "Wet"}]}}],
            },
        ],
        "toolConfig": {
            "tools": [
                {"toolSpec": TOOL | {"inputSchema": {"json": SCHEMA}}},
                {"cachePoint": {"type": "default"}},
            ]
        },
        "inferenceConfig": {"maxTokens": 64},
    },
    "ollama": {
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Rain?"},
            {
                "role": "assistant",
                "tool_calls": [{"function": {"name": "weather", "arguments": ARGS}}],
            },
            {"role": "tool", "tool_name": "weather", "content": "Wet"},
        ],
        "tools": [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}],
        "options": {"num_predict": 64},
    },
}


@pytest.mark.parametrize("provider", REQUESTS)
def test_a_whole_request(provider):
    request = read_request(REQUESTS[provider] | {"extra_headers": {"X-Key": "hush"}})
    system, user, assistant = paired([message.to_log() for message in request.messages])
    assert [(m.role, m.text) for m in (system, user)] == [
        ("system", "Be brief."),
        ("user", "Rain?"),
    ]
    (call,) = assistant.calls
    assert (call.name, call.args, call.result.text) == ("weather", ARGS, "Wet")
    assert [tool.to_log() for tool in request.tools] == [TOOL | {"parameters": SCHEMA}]
    assert token_limit(request.params) == 64
    assert list(safe_params(request.params).values()) == [64]


def test_a_providers_own_tools_are_named():
    offered = [{"type": "web_search"}, {"google_search": {}, "retrieval": None}]
    assert [tool.name for tool in read_tools(offered)] == ["web_search", "google_search"]


def test_arguments_that_are_not_json_are_an_error_only_where_json_was_promised():
    calls = [
        {"id": "1", "function": {"name": "f", "arguments": ARGS_TEXT[:-3]}},
        {"id": "2", "type": "custom", "custom": {"name": "sql", "input": "select 1"}},
    ]
    cut, free_text = read_message({"role": "assistant", "tool_calls": calls}).calls
    assert (cut.error, free_text.error, free_text.args) == (
        "the arguments are not JSON",
        None,
        "select 1",
    )


@pytest.mark.parametrize(
    "message",
    [
        {"content": None, "audio": {"data": "UklGRg==", "transcript": "No."}},
        {"content": None, "refusal": "No."},
        {"content": [{"type": "refusal", "refusal": "No."}]},
        {
            "content": [
                {"type": "redacted_thinking", "data": "c2ln"},
                {"type": "text", "text": "No."},
            ]
        },
    ],
)
def test_what_was_said_reads_as_text(message):
    assert read_message({"role": "assistant"} | message).parts == ["No."]


def test_a_tools_data_is_not_taken_for_blocks():
    rows = [{"type": "function", "name": "main"}, {"text": "A hit", "score": 1}]
    message = read_message({"role": "tool", "content": rows})
    assert (message.parts, message.calls) == ([rows], [])


PICTURES = [
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
    {"type": "image", "base64": "AAAA", "mime_type": "image/png"},
    {"image": {"format": "png", "source": {"bytes": "AAAA"}}},
]


@pytest.mark.parametrize("picture", PICTURES)
def test_the_question_that_follows_a_picture(picture):
    blocks = [picture, {"type": "text", "text": "Paid?"}]
    assert what_was_asked({"messages": [{"role": "user", "content": blocks}]}) == "Paid?"
    assert what_was_asked({"question": blocks}) == "Paid?"
    assert what_was_asked([{"role": "user", "content": [picture]}]) == "[image]"


def test_a_tools_result_in_a_users_turn_is_not_the_question():
    assert [what_was_asked(REQUESTS[name]["messages"]) for name in ("claude", "converse")] == [
        "Rain?"
    ] * 2


@pytest.mark.parametrize(
    ("url", "provider"),
    [
        ("https://openrouter.ai/api/v1", "openrouter"),
        ("https://api.groq.com/openai/v1", "groq"),
        ("http://localhost:11434/v1", "ollama"),
        ("https://llm.example.com/groq.com", None),
    ],
)
def test_the_provider_behind_a_compatible_api(url, provider):
    assert provider_at(url) == provider


WORDS = """role content type text parts tool_calls function name arguments id message choices output
usage input_tokens output_tokens reasoning thinking summary tool_call tool_use tool_result toolUse
user tool assistant tools parameters messages system status additional_kwargs finish_reason
candidates generations server_tool_use groundingMetadata service_tier cost toolConfig""".split()  # noqa: SIM905
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "{", *WORDS]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=4)
    ),
    max_leaves=12,
)


@given(ANY_JSON, st.sampled_from(["content", "tool_calls", "usage", "status", "reasoning"]))
def test_any_value_is_read_and_left_as_it_was(value, key):
    before = json.dumps(value)
    for document in (
        value,
        {"role": "assistant", "content": ""} | {key: value},
        {"role": "user", "content": [value]},
    ):
        assert isinstance(read_reply(document).message.text, str)
        assert all(isinstance(message.text, str) for message in paired([document]))
        read_request(document)
        read_tools(document)
        what_was_asked(document)
    assert json.dumps(value) == before
