"""Monocle's convention: a `span.type`, numbered entities, and events for data and tokens."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_text, from_repr, objects, take
from tracetui.spans.genai.messages import ROLES
from tracetui.spans.genai.usage import usage_of
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import Convention, SpanEvent, take_events
from tracetui.spans.model.span import Kind

_KINDS: dict[str, dict[str, Kind]] = {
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


def _read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    if "span.type" not in attributes:
        return
    data = {e.name: _data(e) for e in take_events(events, ("data.input", "data.output"))}
    given, returned = data.get("data.input"), data.get("data.output")
    if draft.kind == "model":
        _read_model(draft, attributes, events)
    if draft.kind == "model":
        given, returned = _messages(given), _messages(returned)
    elif draft.kind in ("tool", "graph") and (name := as_text(take(attributes, "entity.1.name"))):
        draft.add_meta({"method": draft.name})
        draft.name = name
    draft.set_payloads(given, returned)


def _data(event: SpanEvent) -> Any:
    values = list(event.attributes.values())
    return values[0] if len(values) == 1 else event.attributes or None


def _read_model(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    if attributes["span.type"] == "inference.modelapi" and not events and not draft.usage:
        draft.kind = "function"  # the request of the call above it, which has all the data
        return
    kind = str(attributes.get("entity.1.type"))  # such as inference.azure_openai
    provider = kind.removeprefix("inference.") if kind.startswith("inference.") else None
    draft.billing.fill(model=attributes.get("entity.2.name"), provider=provider)
    for event in events:
        if event.name == "metadata":
            draft.add_usage(usage_of(event.attributes))
            draft.finish = draft.finish or as_text(event.attributes.get("finish_reason"))


def _messages(value: Any) -> Any:
    if not value:
        return value
    listed = from_repr(value)
    return [_message(item) for item in (listed if isinstance(listed, list) else [value])]


def _message(item: Any) -> Any:
    """An object whose only key is the role. Tool calls stand in for its text."""
    fields = from_repr(item)
    if not (isinstance(fields, dict) and len(fields) == 1 and fields.keys() <= ROLES.keys()):
        return item
    [(role, content)] = fields.items()
    parsed = from_repr(content)
    calls = objects(parsed if isinstance(parsed, list) else [parsed])
    if calls and all("name" in call and call.keys() & {"args", "arguments"} for call in calls):
        return {"role": role, "tool_calls": calls}
    return {"role": role, "content": content}


CONVENTION = Convention(
    ("monocle_apptrace", "entity", "span"), _read, _KINDS, threads=("scope.agentic.session",)
)
