"""Langfuse's traces: a download from its page, a reply of its API, or exported observations."""

from typing import Any

from tracetui.spans.genai.coerce import (
    Object,
    as_object,
    as_text,
    camel,
    filled,
    first,
    objects,
    take,
)
from tracetui.spans.genai.messages import langchain_message
from tracetui.spans.genai.usage import langfuse_usage, usage_of
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.langfuse import TYPES

_TRACE_MARKS = {"observations", "projectId", "htmlPath"}


def read(document: Object) -> list[Draft] | None:
    drafts = [_read_item(item) for item in objects(document.get("data")) or [document]]
    if all(found is None for found in drafts):
        return None
    return [draft for found in drafts for draft in found or ()]


def _read_item(item: Object) -> list[Draft] | None:
    if "type" in item and (
        item.keys() >= {"traceId", "startTime"}
        or item.keys() >= {"trace_id", "start_time", "level"}
    ):
        return [_read_observation(item, None)]
    trace = camel(item["trace"] if isinstance(item.get("trace"), dict) else item)
    listed = [*objects(trace.get("observations")), *objects(item.get("observations"))]
    is_trace = trace.keys() >= {"id", "timestamp"} and trace.keys() & _TRACE_MARKS
    if not is_trace and not any(each.keys() & {"startTime", "start_time"} for each in listed):
        return None
    # A download has each observation twice, and the second has more of it.
    merged: dict[str, Object] = {}
    for number, observation in enumerate(listed):
        merged.setdefault(str(observation.get("id", number)), {}).update(filled(observation))
    named = (first(each, "traceId", "trace_id") for each in listed)
    trace_id = as_text(
        take(trace, "id") or next(filter(None, named), None) or min(merged, default=None)
    )
    drafts = [_read_observation(observation, trace_id) for observation in merged.values()]
    trace.pop("observations", None)
    if isinstance(item.get("trace"), dict):
        trace |= {key: item[key] for key in item.keys() - {"trace", "observations"}}
    return _under_trace(trace, trace_id, drafts)


def _under_trace(trace: Object, trace_id: str | None, drafts: list[Draft]) -> list[Draft]:
    """The trace becomes a span of its own, unless one observation spans it already."""
    tops = [draft for draft in drafts if draft.parent is None]
    name, time = as_text(take(trace, "name")), take(trace, "timestamp")
    if len(tops) == 1 and not (tops[0].kind == "model" and len(drafts) == 1 and trace.get("input")):
        root = tops[0]
        trace |= {"trace_name": name} if name != root.name else {}
    else:
        is_free = all(draft.id != trace_id for draft in drafts)
        root = Draft(trace_id, trace_id if is_free else f"t-{trace_id}", None, name or "trace", {})
        times = [root.time("start", time), *(draft.start for draft in drafts)]
        root.start = min(filter(None, times), default=None)
        root.end = max(filter(None, (draft.end for draft in drafts)), default=root.start)
        root.kind, drafts = "graph", [root, *drafts]
        for draft in tops:
            draft.parent = root.id
    for side in ("input", "output"):
        own, given = getattr(root, side), _payload(trace, side)
        if own is None:
            setattr(root, side, given)
        elif as_object(own) != as_object(given) or not as_object(own):
            trace[f"trace_{side}"] = given
    if session := take(trace, "sessionId"):
        root.add_meta({"thread_id": session})
    # Langfuse copies into a trace's metadata that of any of its observations.
    metadata = as_object(trace.get("metadata"))
    if metadata and "langgraph_node" not in metadata:
        root.add_meta(as_object(take(trace, "metadata")))
    root.add_meta(trace)
    return drafts


def _read_observation(observation: Object, trace_id: str | None) -> Draft:
    fields = camel(observation)
    draft = Draft(
        as_text(take(fields, "traceId")) or trace_id,
        as_text(take(fields, "id")),
        as_text(take(fields, "parentObservationId")),
        as_text(take(fields, "name")) or "",
        {},
    )
    kind = str(take(fields, "type")).strip().lower()
    draft.kind, draft.name = TYPES.get(kind, "function"), draft.name or kind
    draft.start = draft.time("start", take(fields, "startTime"))
    draft.end = draft.time("end", take(fields, "endTime"))
    if kind == "event":
        draft.end = draft.end or draft.start
    draft.input, draft.output = _payload(fields, "input"), _payload(fields, "output")
    draft.failed = fields.get("level") == "ERROR"
    draft.error = as_text(take(fields, "statusMessage"))
    if fields.get("level") in ("DEFAULT", "ERROR"):
        del fields["level"]
    if metadata := as_object(fields.get("metadata")):
        del fields["metadata"]
        draft.add_meta(metadata)
    if thread := first(draft.meta, "thread_id") or take(fields, "sessionId"):
        draft.meta["thread_id"] = thread
    if draft.kind == "model":
        draft.model = as_text(take(fields, "model", "providedModelName"))
        draft.params = dict(as_object(take(fields, "modelParameters")))
        draft.finish = as_text(take(draft.params, "finishReason"))
        draft.first_token = draft.time("first_token", take(fields, "completionStartTime"))
        draft.tools = take(draft.meta, "tools")
        counts = (
            langfuse_usage(fields.get("usageDetails")),
            usage_of(fields.get("usage")),
            usage_of(fields),
        )
        draft.usage = next((usage for usage in counts if usage and usage.total), None)
    elif kind == "span" and _is_tool(draft):
        draft.kind = "tool"
    elif draft.kind == "tool":  # a span that came over OTLP keeps its attributes here
        sent = as_object(draft.meta.get("attributes"))
        draft.call_id = as_text(first(sent, "gen_ai.tool.call.id", "ai.toolCall.id"))
        if name := as_text(first(sent, "gen_ai.tool.name", "ai.toolCall.name", "tool.name")):
            draft.name, fields["name"] = name, draft.name if name != draft.name else None
    draft.add_meta(fields if kind in ("span", "generation", "tool") else fields | {"type": kind})
    return draft


def _payload(fields: Object, side: str) -> Any:
    value = take(fields, side)
    return None if value == "null" else value


def _is_tool(draft: Draft) -> bool:
    """Older integrations have no type for a tool, but its result gives it away."""
    message = langchain_message(as_object(draft.output))
    return message is not None and message["role"] == "tool" and message.get("name") == draft.name
