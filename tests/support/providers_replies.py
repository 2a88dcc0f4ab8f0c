"""One reply in each provider's own words: it thinks, says a sentence, and calls `weather`."""

THOUGHT, SAID, ARGS, ARGS_TEXT = (
    "They want a forecast.",
    "Let me look.",
    {"city": "Oslo"},
    '{"city": "Oslo"}',
)
FUNCTION = {"name": "weather", "arguments": ARGS_TEXT}

CHAT_USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 50,
    "total_tokens": 1050,
    "prompt_tokens_details": {"cached_tokens": 600, "audio_tokens": 0},
    "completion_tokens_details": {"reasoning_tokens": 30},
}
CHAT_HEAD = {"id": "chatcmpl-7", "created": 1, "model": "gpt-5-2025-08-07", "service_tier": "flex"}


def chat(message, finish="stop", **more):
    choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": finish}
    return (
        CHAT_HEAD | {"object": "chat.completion", "choices": [choice], "usage": CHAT_USAGE} | more
    )


def chat_chunk(delta, finish=None, **more):
    choice = {"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": finish}
    return CHAT_HEAD | {"object": "chat.completion.chunk", "choices": [choice]} | more


CHAT_CALL = {"index": 0, "id": "call_1", "type": "function", "function": FUNCTION}
CHAT = chat(
    {"content": SAID, "reasoning_content": THOUGHT, "tool_calls": [CHAT_CALL]}, "tool_calls"
)
CHAT_STREAM = [
    chat_chunk({"content": SAID}),
    chat_chunk({"tool_calls": [CHAT_CALL]}),
    chat_chunk({}, "tool_calls"),
    chat_chunk({}, choices=[], usage=CHAT_USAGE),
]

_ITEMS = [
    {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": THOUGHT}]},
    {
        "type": "web_search_call",
        "id": "ws_1",
        "status": "completed",
        "action": {"type": "search", "query": "Oslo"},
    },
    {
        "type": "web_search_call",
        "id": "ws_2",
        "status": "completed",
        "action": {"type": "open_page", "url": "x"},
    },
    {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": SAID, "annotations": []}],
    },
    {"type": "function_call", "id": "fc_1", "call_id": "call_1", "status": "completed"} | FUNCTION,
]
RESPONSES = {
    "id": "resp_7",
    "object": "response",
    "created_at": 1,
    "model": "gpt-5-2025-08-07",
    "status": "completed",
    "service_tier": "priority",
    "parallel_tool_calls": True,
    "tool_choice": "auto",
    "tools": [],
    "text": {"format": {"type": "text"}},
    "output": _ITEMS,
    "usage": {
        "input_tokens": 1000,
        "output_tokens": 50,
        "total_tokens": 1050,
        "input_tokens_details": {"cached_tokens": 600},
        "output_tokens_details": {"reasoning_tokens": 30},
    },
}


def _item_event(kind, index, **fields):
    place = {"output_index": index, "item_id": _ITEMS[index]["id"]}
    return {"type": f"response.{kind}"} | place | fields


RESPONSES_STREAM = [
    {"type": "response.created", "response": RESPONSES | {"output": [], "usage": None}},
    _item_event("output_item.added", 0, item=_ITEMS[0] | {"summary": []}),
    _item_event("reasoning_summary_text.delta", 0, summary_index=0, delta=THOUGHT),
    _item_event("output_item.done", 1, item=_ITEMS[1]),
    _item_event("output_item.done", 2, item=_ITEMS[2]),
    _item_event("output_text.delta", 3, content_index=0, delta=SAID),
    _item_event("output_item.added", 4, item=_ITEMS[4] | {"arguments": ""}),
    _item_event("function_call_arguments.delta", 4, delta=ARGS_TEXT),
    {"type": "response.completed", "response": RESPONSES},
]

_BLOCKS = [
    {"type": "thinking", "thinking": THOUGHT, "signature": "c2ln"},
    {
        "type": "server_tool_use",
        "id": "srvtoolu_1",
        "name": "web_search",
        "input": {"query": "Oslo"},
    },
    {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []},
    {"type": "text", "text": SAID},
    {"type": "tool_use", "id": "call_1", "name": "weather", "input": ARGS},
]
_CLAUDE_COUNTS = {
    "input_tokens": 100,
    "output_tokens": 50,
    "cache_read_input_tokens": 600,
    "cache_creation_input_tokens": 300,
    "server_tool_use": {"web_search_requests": 1, "web_fetch_requests": 0},
}
_LIFETIMES = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 300}
CLAUDE = {
    "id": "msg_7",
    "type": "message",
    "role": "assistant",
    "model": "claude-sonnet-4-5-20250929",
    "content": _BLOCKS,
    "stop_reason": "tool_use",
    "usage": _CLAUDE_COUNTS | {"cache_creation": _LIFETIMES, "service_tier": "standard"},
}


def _block_events(index, emptied=(), **delta):
    block = _BLOCKS[index] | dict(emptied)
    yield {"type": "content_block_start", "index": index, "content_block": block}
    if delta:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


CLAUDE_STREAM = [
    {"type": "message_start", "message": CLAUDE | {"content": [], "stop_reason": None}},
    *_block_events(0, {"thinking": ""}, type="thinking_delta", thinking=THOUGHT),
    *_block_events(1),
    *_block_events(2),
    *_block_events(3, {"text": ""}, type="text_delta", text=SAID),
    *_block_events(4, {"input": {}}, type="input_json_delta", partial_json=ARGS_TEXT),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": _CLAUDE_COUNTS},
    {"type": "message_stop"},
]

_PARTS = [
    {"text": THOUGHT, "thought": True},
    {"text": SAID},
    {"functionCall": {"name": "weather", "args": ARGS}, "thoughtSignature": "c2ln"},
]


def _gemini(parts, written, **more):
    counts = {"promptTokenCount": 1000, "cachedContentTokenCount": 600, "thoughtsTokenCount": 30}
    counts |= {"candidatesTokenCount": written, "totalTokenCount": 1030 + written}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}} | more],
        "usageMetadata": counts,
        "modelVersion": "gemini-3-flash-preview",
        "responseId": "gem_7",
    }


_GEMINI_END = {"finishReason": "STOP", "groundingMetadata": {"webSearchQueries": ["Oslo", "rain"]}}
GEMINI = _gemini(_PARTS, 20, **_GEMINI_END)
GEMINI_STREAM = [
    _gemini(_PARTS[:1], 0),
    _gemini(_PARTS[1:2], 5),
    _gemini(_PARTS[2:], 20, **_GEMINI_END),
]

_CONVERSE_END = {
    "usage": {
        "inputTokens": 100,
        "outputTokens": 50,
        "totalTokens": 1050,
        "cacheReadInputTokens": 600,
        "cacheWriteInputTokens": 300,
        "cacheDetails": [{"ttl": "1h", "inputTokens": 200}, {"ttl": "5m", "inputTokens": 100}],
    },
    "metrics": {"latencyMs": 5},
    "serviceTier": {"type": "flex"},
}
_TOOL_USE = {"toolUseId": "call_1", "name": "weather"}
_CONVERSE_BLOCKS = [
    {"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": "c2ln"}}},
    {"text": SAID},
    {"toolUse": _TOOL_USE | {"input": ARGS}},
]
CONVERSE = _CONVERSE_END | {
    "output": {"message": {"role": "assistant", "content": _CONVERSE_BLOCKS}},
    "stopReason": "tool_use",
}
CONVERSE_STREAM = [
    {"messageStart": {"role": "assistant"}},
    {
        "contentBlockDelta": {
            "contentBlockIndex": 0,
            "delta": {"reasoningContent": {"text": THOUGHT}},
        }
    },
    {"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"text": SAID}}},
    {"contentBlockStart": {"contentBlockIndex": 2, "start": {"toolUse": _TOOL_USE}}},
    {"contentBlockDelta": {"contentBlockIndex": 2, "delta": {"toolUse": {"input": ARGS_TEXT}}}},
    {"messageStop": {"stopReason": "tool_use"}},
    {"metadata": _CONVERSE_END},
]


def _ollama(done=False, **message):
    line = {"model": "qwen3:8b", "message": {"role": "assistant", "content": ""} | message}
    end = {"done_reason": "stop", "prompt_eval_count": 1000, "eval_count": 50}
    return line | {"done": done} | (end if done else {})


_OLLAMA_CALLS = [{"function": {"name": "weather", "arguments": ARGS}}]
OLLAMA = _ollama(True, thinking=THOUGHT, content=SAID, tool_calls=_OLLAMA_CALLS)
OLLAMA_STREAM = [
    _ollama(thinking=THOUGHT),
    _ollama(content=SAID),
    _ollama(tool_calls=_OLLAMA_CALLS),
    _ollama(True),
]
