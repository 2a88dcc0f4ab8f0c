"""A span's OpenTelemetry attributes: OpenInference's for Phoenix, `gen_ai`'s for the others."""

from collections.abc import Iterator
from typing import Any

from tracetui.spans.exporters.masked_span import SpanFields
from tracetui.spans.genai.coerce import Object, as_text, objects
from tracetui.spans.importers.semconv import gen_ai, openinference, roundtrip
from tracetui.spans.model.json_codec import dumps

Attributes = dict[str, str | int]

_KINDS = {"graph": "AGENT", "model": "LLM", "tool": "TOOL", "retriever": "RETRIEVER"}
_OPERATIONS = {"graph": "invoke_agent", "model": "chat", "tool": "execute_tool"}


def attributes_of(line: SpanFields, thread: str | None) -> Attributes:
    found: Object = {
        openinference.KIND: _KINDS.get(line["kind"], "CHAIN"),
        gen_ai.OPERATION: _OPERATIONS.get(line["kind"]),
        roundtrip.SPAN: {key: item for key, item in line.items() if key not in ("input", "output")},
        "session.id": thread,
        "metadata": line.get("meta"),
    }
    for side in ("input", "output"):
        if side in line:
            is_text = isinstance(line[side], str) and _is_whole(line[side])
            found[f"{side}.value"] = line[side] if is_text else dumps(line[side]).decode()
            found[f"{side}.mime_type"] = "text/plain" if is_text else "application/json"
    if line["kind"] == "model":
        found |= _model(line)
    elif line["kind"] == "tool":
        found |= {"tool.name": line["name"], "gen_ai.tool.name": line["name"]}
        found["gen_ai.tool.call.id"] = line.get("call_id")
    elif line["kind"] == "retriever":
        for number, document in enumerate(objects(line.get("output"))):
            prefix = f"retrieval.documents.{number}.document"
            found[f"{prefix}.content"] = document.get("page_content")
            found[f"{prefix}.metadata"] = document.get("metadata")
    return {key: _scalar(item) for key, item in found.items() if item is not None}


def encodable(text: str) -> str:
    """Protobuf refuses half a surrogate pair."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _is_whole(text: str) -> bool:
    return bool(text) and encodable(text) == text


def _scalar(value: Any) -> str | int:
    if type(value) is int and abs(value) < 2**63:
        return value
    return encodable(value) if isinstance(value, str) else dumps(value).decode()


def _model(line: SpanFields) -> Object:
    params = line.get("params")
    found = {
        "llm.model_name": line.get("model"),
        "gen_ai.request.model": line.get("model"),
        "llm.provider": params.get("provider") if isinstance(params, dict) else None,
        "llm.invocation_parameters": params,
        "llm.finish_reason": line.get("finish"),
    }
    if usage := line.get("usage"):
        found |= {
            "llm.token_count.prompt": usage.input,
            "llm.token_count.completion": usage.output,
            "llm.token_count.total": usage.total,
            "llm.token_count.prompt_details.cache_read": usage.cached,
            "llm.token_count.completion_details.reasoning": usage.reasoning,
            "gen_ai.usage.input_tokens": usage.input,
            "gen_ai.usage.output_tokens": usage.output,
        }
    for number, tool in enumerate(objects(line.get("tools"))):
        found[f"llm.tools.{number}.tool.json_schema"] = {"type": "function", "function": tool}
    for side, messages in (("input", line.get("input")), ("output", [line.get("output")])):
        for number, message in enumerate(objects(messages)):
            prefix = f"llm.{side}_messages.{number}.message"
            found |= {f"{prefix}.{key}": item for key, item in _message(message)}
    return found


def _message(message: Object) -> Iterator[tuple[str, Any]]:
    yield from ((key, message.get(key)) for key in ("role", "name", "tool_call_id"))
    blocks = objects(message.get("content"))
    if not blocks:
        yield "content", as_text(message.get("content"))
    for number, block in enumerate(blocks):
        yield f"contents.{number}.message_content.type", "text"
        yield f"contents.{number}.message_content.text", block.get("text", block)
    for number, call in enumerate(objects(message.get("tool_calls"))):
        yield f"tool_calls.{number}.tool_call.id", call.get("id")
        yield f"tool_calls.{number}.tool_call.function.name", call.get("name")
        yield f"tool_calls.{number}.tool_call.function.arguments", call.get("args")
