"""A message's content blocks, as each provider spells them: text, thoughts, calls and results."""

from typing import Any

from msgspec import Struct

from tracetui.spans.genai.coerce import Object, filled, first, from_repr, is_empty, take, unwrap

_TEXTS = ("text", "input_text", "output_text", None)
_THOUGHTS = ("reasoning", "thinking")
_CALLS = ("tool_call", "tool-call", "tool_use", "function_call", "function")
_RESULTS = ("tool_call_response", "tool_result", "tool-result", "function_call_output")
# Bedrock and Gemini name a block by its only key.
_KEYED = {
    "toolUse": "tool_call",
    "functionCall": "tool_call",
    "function_call": "tool_call",
    "toolResult": "tool_result",
    "functionResponse": "tool_result",
    "function_response": "tool_result",
}
_CALL_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id")


class Blocks(Struct):
    content: Any = ""
    """Text, or a list of blocks if any is more than text."""
    reasoning: str = ""
    calls: list[Object] = []
    results: list[Object] = []
    """As tool messages."""


def sort_blocks(content: Any) -> Blocks:
    if not isinstance(content, list):
        return Blocks("" if content is None else content)
    found, kept = Blocks(), []
    for item in content:
        kind, block = kind_of(item)
        said = first(block, "text", "content", "thinking", "reasoning")
        if kind in _CALLS:
            found.calls.append(tool_call(block))
        elif kind in _RESULTS:
            found.results.append(_result(block))
        elif isinstance(said, str) and (kind in _THOUGHTS or block.get("thought") is True):
            found.reasoning += said
        elif kind in _TEXTS and isinstance(said, str) and (kind or "text" in block):
            rest = filled(block)
            take(rest, "text", "content")
            kept.append({**rest, "type": "text", "text": said})
        elif kind != "text" or len(filled(block)) > 1:
            kept.append(item)
    is_text = all(isinstance(b, dict) and b.keys() == {"type", "text"} for b in kept)
    found.content = "\n".join([str(block["text"]) for block in kept]) if is_text else kept
    return found


def kind_of(item: Any) -> tuple[Any, Object]:
    """A block's type, and its fields."""
    if isinstance(item, str):
        return "text", {"text": item}
    if not isinstance(item, dict):
        return "other", {}
    for key in _KEYED.keys() & item.keys():
        if isinstance(item[key], dict):
            return _KEYED[key], item[key]
    if "toolName" in item and "type" not in item:
        return "tool_call", item
    return item.get("type"), item


def is_call_or_result(item: Any) -> bool:
    return kind_of(item)[0] in (*_CALLS, *_RESULTS)


def tool_call(call: Object) -> Object:
    """`{"id", "name", "args"}`. Arguments that are not JSON stay as text."""
    call = dict(call.get("tool_call") or call)
    if isinstance(call.get("function"), dict):
        call |= call.pop("function")
    call.pop("type", None)
    args = take(call, "args", "arguments", "input", "parameters")
    return {
        "id": take(call, *_CALL_IDS),
        "name": take(call, "name", "toolName"),
        "args": {} if is_empty(args) else from_repr(args),
    } | filled(call)


def _result(block: Object) -> Object:
    block = {key: value for key, value in block.items() if key != "type"}
    content = take(block, "response", "result", "content", "output")
    if isinstance(content, list) and all(kind_of(item)[0] in _TEXTS for item in content):
        content = sort_blocks(content).content if content else content
    message = {
        "role": "tool",
        "content": "" if content is None else content,
        "tool_call_id": take(block, *_CALL_IDS),
        "name": take(block, "name", "toolName"),
        "status": "error" if take(block, "is_error", "isError") else None,
    }
    return {"role": "tool", "content": ""} | filled(message) | filled(block)


def tool_definitions(value: Any) -> list[Object]:
    """What a model was offered, as `{"name", "description", "parameters"}`."""
    found = []
    value = unwrap(value)
    for item in map(unwrap, value if isinstance(value, list) else [value]):
        tool = dict(item) if isinstance(item, dict) else {"name": item}
        if group := take(tool, "function_declarations", "functionDeclarations"):
            found += tool_definitions(group)
            continue
        if isinstance(inner := take(tool, "function", "toolSpec"), dict):
            tool |= inner
        schema = take(tool, "parameters", "input_schema", "inputSchema", "parameters_json_schema")
        kind = tool.pop("type", None)
        named = {"name": tool.get("name") or kind, "parameters": unwrap(schema)}
        found.append(filled(tool | named))
    return list(filter(None, found))
