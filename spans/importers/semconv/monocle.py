"""Monocle's vocabulary: a `span.type`, numbered entities, and events for data and tokens."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_text, from_repr, objects
from tracetui.spans.genai.messages import ROLES
from tracetui.spans.genai.usage import usage_of
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.span_event import SpanEvent
from tracetui.spans.model.span import Kind

KINDS: dict[str, dict[str, Kind]] = {
    "span.type": {
        "inference": "model",
        "inference.framework": "model",
        "inference.modelapi": "model",
        "agentic.tool.invocation": "tool",
        "retrieval": "retriever",
        "workflow": "graph",
        "agentic.request": "graph",
        "agentic.turn": "graph",
        "agentic.invocation": "graph",
        "generic": "chain",
    }
}
TOKENS: dict[str, str] = {}
THREADS = ("scope.agentic.session",)
PREFIXES = ("monocle_apptrace", "entity", "span")


def read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    if "span.type" not in attributes:
        return
    data: Object = {}
    for event in [event for event in events if event.name in ("data.input", "data.output")]:
        events.remove(event)
        values = list(event.attributes.values())
        data[event.name] = values[0] if len(values) == 1 else event.attributes or None
    given, returned = data.get("data.input"), data.get("data.output")
    is_bare = attributes["span.type"] == "inference.modelapi" and not events and not draft.usage
    if draft.kind == "model" and is_bare:
        draft.kind = "function"  # the request of the call above it, which has all the data
    elif draft.kind == "model":
        draft.model = draft.model or as_text(attributes.get("entity.2.name"))
        given, returned = given and _messages(given), returned and _messages(returned)
        for event in events:
            if event.name == "metadata":
                draft.usage = draft.usage or usage_of(event.attributes)
                draft.finish = draft.finish or as_text(event.attributes.get("finish_reason"))
    elif draft.kind in ("tool", "graph"):
        draft.add_meta({"method": draft.name} if "entity.1.name" in attributes else {})
        draft.name = as_text(attributes.pop("entity.1.name", None)) or draft.name
    draft.set_payloads(given, returned)


def _messages(value: Any) -> list[Any]:
    """Each is an object whose only key is its role. Tool calls stand in for its text."""
    messages = []
    value = listed if isinstance(listed := from_repr(value), list) else value
    for item in value if isinstance(value, list) else [value]:
        fields = from_repr(item)
        if isinstance(fields, dict) and len(fields) == 1 and fields.keys() <= ROLES.keys():
            [(role, content)] = fields.items()
            parsed = from_repr(content)
            calls = objects(parsed if isinstance(parsed, list) else [parsed])
            is_call = calls and all(
                "name" in call and call.keys() & {"args", "arguments"} for call in calls
            )
            item = {
                "role": role,
                "tool_calls" if is_call else "content": calls if is_call else content,
            }
        messages.append(item)
    return messages
