"""One exchange, in each convention's attributes and each provider's messages, reads the same."""

import json

import pytest
from support.foreign import otlp, otlp_span, read

from tracetui.spans import Usage, load

CALL = {"id": "c1", "name": "weather", "args": {"city": "Oslo"}}
ARGS = json.dumps(CALL["args"])
PROMPT = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Rain?"}]
REPLY = {"role": "assistant", "content": "", "tool_calls": [CALL]}
OPENAI_CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": ARGS}}
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}
CHAT |= {"gen_ai.usage.input_tokens": 9, "gen_ai.usage.output_tokens": 4}


def flat(prefix, messages):
    return {
        f"{prefix.format(n)}.{k}": v for n, each in enumerate(messages) for k, v in each.items()
    }


MODELS = {
    "OpenInference": (
        {"openinference.span.kind": "LLM", "llm.model_name": "m"}
        | {"llm.token_count.prompt": 9, "llm.token_count.completion": 4}
        | flat("llm.input_messages.{}.message", PROMPT)
        | flat(
            "llm.output_messages.0.message.tool_calls.{}.tool_call",
            [{"id": "c1", "function.name": "weather", "function.arguments": ARGS}],
        ),
        [],
    ),
    "gen_ai": (
        CHAT
        | {"gen_ai.system_instructions": [{"type": "text", "content": "Be brief"}]}
        | {
            "gen_ai.input.messages": [
                {"role": "user", "parts": [{"type": "text", "content": "Rain?"}]}
            ]
        }
        | {
            "gen_ai.output.messages": [
                {
                    "role": "assistant",
                    "parts": [
                        {
                            "type": "tool_call",
                            "id": "c1",
                            "name": "weather",
                            "arguments": CALL["args"],
                        }
                    ],
                }
            ]
        },
        [],
    ),
    "gen_ai events": (
        CHAT,
        [
            ("gen_ai.system.message", {"content": "Be brief"}),
            ("gen_ai.user.message", {"content": [{"text": "Rain?"}]}),
            (
                "gen_ai.choice",
                {"message": {"tool_calls": [OPENAI_CALL]}, "finish_reason": "tool_calls"},
            ),
        ],
    ),
    "OpenLLMetry": (
        {"llm.request.type": "chat", "gen_ai.response.model": "m"}
        | {"gen_ai.usage.prompt_tokens": 9, "gen_ai.usage.completion_tokens": 4}
        | flat("gen_ai.prompt.{}", PROMPT)
        | flat(
            "gen_ai.completion.0.tool_calls.{}",
            [{"id": "c1", "name": "weather", "arguments": ARGS}],
        ),
        [],
    ),
    "Monocle": (
        {"span.type": "inference", "entity.2.name": "m"},
        [
            ("data.input", {"input": [{"system": "Be brief"}, {"human": "Rain?"}]}),
            ("data.output", {"response": {"ai": CALL}}),
            ("metadata", {"prompt_tokens": 9, "completion_tokens": 4}),
        ],
    ),
    "Vercel": (
        {"ai.operationId": "ai.generateText.doGenerate", "ai.model.id": "m"}
        | {"ai.usage.promptTokens": 9, "ai.usage.completionTokens": 4, "ai.prompt.messages": PROMPT}
        | {"ai.response.toolCalls": [{"toolCallId": "c1", "toolName": "weather", "input": ARGS}]},
        [],
    ),
}


@pytest.mark.parametrize(("attributes", "events"), MODELS.values(), ids=MODELS)
def test_a_model_call(path, attributes, events):
    [span] = read(path, otlp(otlp_span(1, None, attributes, events=events)))
    assert (span.kind, span.model, span.usage) == ("model", "m", Usage(9, 4))
    assert (span.input, span.output) == (PROMPT, REPLY)


RESULT = {"role": "tool", "content": "Dry", "tool_call_id": "c1"}
TOOL = {"name": "weather", "parameters": {"type": "object"}}
PROVIDERS = {
    "OpenAI": (
        {"messages": [*PROMPT, RESULT], "tools": [{"type": "function", "function": TOOL}]},
        {
            "choices": [
                {"message": {"role": "assistant", "content": None, "tool_calls": [OPENAI_CALL]}}
            ],
            "usage": {
                "prompt_tokens": 9,
                "completion_tokens": 4,
                "prompt_tokens_details": {"cached_tokens": 6},
            },
        },
    ),
    "OpenAI's Responses": (
        {
            "instructions": "Be brief",
            "input": [
                PROMPT[1],
                {"type": "function_call_output", "call_id": "c1", "output": "Dry"},
            ],
            "tools": [{"type": "function", **TOOL}],
        },
        {
            "output": [
                {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": ARGS}
            ],
            "usage": {
                "input_tokens": 9,
                "output_tokens": 4,
                "input_tokens_details": {"cached_tokens": 6},
            },
        },
    ),
    "Anthropic": (
        {
            "system": "Be brief",
            "messages": [
                PROMPT[1],
                {
                    "role": "user",
                    "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Dry"}],
                },
            ],
            "tools": [{"name": "weather", "input_schema": {"type": "object"}}],
        },
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c1", "name": "weather", "input": CALL["args"]}],
            "usage": {"input_tokens": 3, "cache_read_input_tokens": 6, "output_tokens": 4},
        },
    ),
    "Gemini": (
        {
            "contents": [
                {"role": "user", "parts": [{"text": "Rain?"}]},
                {"role": "user", "parts": [{"functionResponse": {"id": "c1", "response": "Dry"}}]},
            ],
            "config": {
                "system_instruction": "Be brief",
                "tools": [{"function_declarations": [TOOL]}],
            },
        },
        {
            "candidates": [{"content": {"role": "model", "parts": [{"functionCall": CALL}]}}],
            "usageMetadata": {
                "promptTokenCount": 9,
                "candidatesTokenCount": 4,
                "cachedContentTokenCount": 6,
            },
        },
    ),
}


@pytest.mark.parametrize(("request_", "response"), PROVIDERS.values(), ids=PROVIDERS)
def test_a_providers_own_request_and_response(path, request_, response):
    attributes = {
        "openinference.span.kind": "LLM",
        "input.value": request_,
        "output.value": response,
    }
    [span] = read(path, otlp(otlp_span(1, None, attributes)))
    assert (span.input, span.tools) == ([*PROMPT, RESULT], [TOOL])
    assert (span.output["role"], span.output["tool_calls"]) == ("assistant", [CALL])
    assert span.usage == Usage(9, 4, cached=6)


def test_a_reply_that_is_json_stays_text(path):
    text = '{"action": "weather", "content": "Oslo"}'
    [span] = read(path, otlp(otlp_span(1, None, CHAT | {"output.value": text})))
    assert span.output == {"role": "assistant", "content": text}


def test_thoughts_images_and_malformed_arguments_are_kept(path):
    image = {"type": "uri", "uri": "https://example.com/a.png"}
    parts = [{"type": "reasoning", "content": "Hm"}, {"type": "text", "content": "See"}, image]
    parts.append({"type": "tool_call", "id": "c1", "name": "weather", "arguments": '{"city'})
    output = [{"role": "assistant", "parts": parts, "finish_reason": "length"}]
    [span] = read(path, otlp(otlp_span(1, None, CHAT | {"gen_ai.output.messages": output})))
    assert span.output["content"] == [{"type": "text", "text": "See"}, image]
    assert (span.output["reasoning"], span.finish) == ("Hm", "length")
    assert span.output["invalid_tool_calls"][0]["args"] == '{"city'


def test_more_than_ten_messages_stay_in_order(path):
    messages = [{"role": "user", "content": str(number)} for number in range(12)]
    attributes = dict(sorted(flat("gen_ai.prompt.{}", messages).items()))
    assert read(path, otlp(otlp_span(1, None, CHAT | attributes)))[0].input == messages


def test_a_tool_that_returns_an_error_has_failed(path):
    result = {"type": "tool", "content": "no such city", "tool_call_id": "c1", "status": "error"}
    attributes = {"openinference.span.kind": "TOOL", "tool.name": "weather", "output.value": result}
    [span] = read(path, otlp(otlp_span(1, None, attributes | {"input.value": ARGS})))
    assert (span.name, span.input, span.call_id) == ("weather", CALL["args"], "c1")
    assert (span.status, span.error) == ("error", "no such city")


def test_usage_on_wrappers_counts_once_and_a_tools_own_call_counts(path):
    agent = CHAT | {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "s1"}
    tool = {"gen_ai.operation.name": "execute_tool"}
    spans = [(1, None, agent), (2, 1, CHAT), (3, 2, {}), (4, 3, CHAT), (5, 2, tool), (6, 5, CHAT)]
    read(path, otlp(*(otlp_span(*span) for span in spans)))
    summary = load(path)[0].summary
    assert (summary.model_calls, summary.usage, summary.thread) == (2, Usage(18, 8), "s1")


def test_a_step_with_its_nodes_name_is_no_second_node(path):
    def step(number, parent, name, node, count, output):
        metadata = {"langgraph_node": node, "langgraph_step": count}
        attributes = {"openinference.span.kind": "CHAIN", "metadata": metadata}
        return otlp_span(number, parent, attributes | {"output.value": output}, name=name)

    spans = read(
        path,
        otlp(step(3, 2, "plan", "plan", 1, {"goal": 1}), step(4, 2, "decide", "plan", 1, "go on")),
        otlp(
            step(2, 1, "plan", "plan", 1, {"goal": 1}),
            step(5, 1, "act", "act", 2, {"goto": "__end__", "update": {"done": True}}),
        ),
        otlp(otlp_span(1)),
    )
    assert [(span.kind, span.wrote, span.next) for span in spans] == [
        ("graph", None, None),
        ("node", ["goal"], ["act"]),
        ("chain", None, None),
        ("router", None, None),
        ("node", ["done"], ["__end__"]),
    ]


@pytest.mark.parametrize(
    ("operation", "kind"),
    [
        (" Chat ", "model"),
        ("responses", "model"),
        ("embed", "function"),
        ("create_agent", "function"),
    ],
)
def test_an_unlisted_operation_that_names_a_model(path, operation, kind):
    attributes = CHAT | {"gen_ai.operation.name": operation}
    assert read(path, otlp(otlp_span(1, None, attributes)))[0].kind == kind


def test_a_tool_keeps_an_argument_that_is_named_input(path):
    arguments = {"input": {"city": "Oslo"}}
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": arguments}
    assert read(path, otlp(otlp_span(1, None, attributes)))[0].input == arguments
