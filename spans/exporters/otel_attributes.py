"""A span's OpenTelemetry attributes: OpenInference's for Phoenix, `gen_ai`'s for the others."""

from collections.abc import Iterator
from typing import Any

from tracetui.spans.exporters.masked_span import SpanFields
from tracetui.spans.genai.coerce import Object, as_object, as_text, objects
from tracetui.spans.genai.messages import read_message
from tracetui.spans.genai.types import Message
from tracetui.spans.importers.semconv import gen_ai, openinference, roundtrip
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.usage import Usage

Attributes = dict[str, str | int | float]
Flattened = dict[int, tuple[Object, Attributes]]
"""The messages of the last prompt and their attributes, by `id`."""

_KINDS = {"graph": "AGENT", "model": "LLM", "tool": "TOOL", "retriever": "RETRIEVER"}
_KINDS |= {"embedding": "EMBEDDING", "request": "UNKNOWN"}
_TOKENS = openinference.CONVENTION.tokens | {
    "llm.token_count.total": "total",
    "gen_ai.usage.input_tokens": "input",
    "gen_ai.usage.output_tokens": "output",
    "gen_ai.usage.cache_read.input_tokens": "cached",
    "gen_ai.usage.cache_creation.input_tokens": "cache_write",
}
_OPERATIONS = {"graph": "invoke_agent", "model": "chat", "tool": "execute_tool"}
_OPERATIONS |= {"embedding": "embeddings"}


def attributes_of(line: SpanFields, thread: str | None, messages: Flattened) -> Attributes:
    """Give the spans of a run the same `messages`, as each prompt repeats the one before."""
    kind, rest = line["kind"], line.copy()
    payloads = {side: rest.pop(side) for side in ("input", "output") if side in rest}
    found = _scalars(
        {
            openinference.KIND: _KINDS.get(kind, "CHAIN"),
            gen_ai.OPERATION: _OPERATIONS.get(kind),
            roundtrip.SPAN: dumps(rest).decode(),
            "session.id": thread,
            "metadata": line.get("meta"),
            "http.response.status_code": line.get("http_status"),
        }
    )
    for side, value in payloads.items():
        is_text = type(value) is str and _is_whole(value)
        found[f"{side}.value"] = value if is_text else dumps(value).decode()
        found[f"{side}.mime_type"] = "text/plain" if is_text else "application/json"
    if of_kind := _BY_KIND.get(kind):
        found |= _scalars(of_kind(line))
    if kind == "model":
        _add_messages(found, "llm.input_messages", objects(line.get("input")), messages)
        _add_messages(found, "llm.output_messages", objects([line.get("output")]), {})
    return found


def encodable(text: str) -> str:
    """Protobuf refuses half a surrogate pair."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _is_whole(text: str) -> bool:
    return bool(text) and encodable(text) == text


def _scalars(found: Object) -> Attributes:
    return {
        key: item if type(item) is str and item.isascii() else _scalar(item)
        for key, item in found.items()
        if item is not None
    }


def _scalar(value: Any) -> str | int | float:
    if (type(value) is int or type(value) is float) and abs(value) < 2**63:
        return value
    return encodable(value) if isinstance(value, str) else dumps(value).decode()


def _tool(line: SpanFields) -> Object:
    names = dict.fromkeys(("tool.name", "gen_ai.tool.name"), line["name"])
    return names | {"gen_ai.tool.call.id": line.get("call_id")}


def _retriever(line: SpanFields) -> Object:
    found = {}
    for number, document in enumerate(objects(line.get("output"))):
        found[f"retrieval.documents.{number}.document.content"] = document.get("page_content")
        found[f"retrieval.documents.{number}.document.metadata"] = document.get("metadata")
    return found


def _call(line: SpanFields) -> Object:
    params, answered = line.get("params"), as_object(line.get("meta")).get("response_model")
    provider = line.get("provider") or as_object(params).get("provider")
    found = {
        "llm.model_name": answered or line.get("model"),
        "gen_ai.request.model": line.get("model"),
        "gen_ai.response.model": answered,
        "gen_ai.response.id": line.get("response_id"),
        "llm.provider": provider,
        "gen_ai.provider.name": provider,
        "openai.response.service_tier": line.get("service_tier"),
        "llm.cost.total": line.get("cost"),
        "llm.invocation_parameters": params,
        "llm.finish_reason": line.get("finish"),
    }
    if "usage" in line:
        usage = Usage(**line["usage"])
        found |= {key: getattr(usage, name) for key, name in _TOKENS.items()}
    return found


def _embedding(line: SpanFields) -> Object:
    return _call(line) | {"embedding.model_name": line.get("model")}


def _request(line: SpanFields) -> Object:
    """It is named by its method, host and path."""
    method, _, address = line["name"].partition(" ")
    host = address.partition("/")[0]
    return {"http.request.method": method, "server.address": host} if host else {}


def _model(line: SpanFields) -> Object:
    found = _call(line)
    for number, tool in enumerate(objects(line.get("tools"))):
        found[f"llm.tools.{number}.tool.json_schema"] = {"type": "function", "function": tool}
    return found


def _add_messages(found: Attributes, name: str, messages: list[Object], last: Flattened) -> None:
    known = last.copy()
    last.clear()
    for number, message in enumerate(messages):
        flat = known.get(id(message)) or (message, _scalars(dict(_message(read_message(message)))))
        last[id(message)], prefix = flat, f"{name}.{number}.message."
        for key, item in flat[1].items():
            found[prefix + key] = item


def _message(message: Message) -> Iterator[tuple[str, Any]]:
    yield from (("role", message.role), ("name", message.name), ("tool_call_id", message.call_id))
    if not objects(message.content):
        yield "content", as_text(message.content)
    else:
        for number, part in enumerate(message.parts):
            yield f"contents.{number}.message_content.type", "text"
            yield f"contents.{number}.message_content.text", part
    for number, call in enumerate(message.calls):
        yield f"tool_calls.{number}.tool_call.id", call.id
        yield f"tool_calls.{number}.tool_call.function.name", call.name
        yield f"tool_calls.{number}.tool_call.function.arguments", call.args


_BY_KIND = {"model": _model, "tool": _tool, "retriever": _retriever}
_BY_KIND |= {"embedding": _embedding, "request": _request}
