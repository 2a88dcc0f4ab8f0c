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
from tracetui.spans.genai.messages import read_message
from tracetui.spans.genai.usage import langfuse_usage, usage_of
from tracetui.spans.importers import semconv
from tracetui.spans.importers.normalize.draft import Draft, take_object
from tracetui.spans.importers.semconv.langfuse import TYPES, read_level, total_cost
from tracetui.spans.model.span import CALL_KINDS

_OBSERVATION_MARKS = ({"type", "traceId", "startTime"}, {"type", "trace_id", "start_time", "level"})
_TRACE_MARKS = {"observations", "projectId", "htmlPath"}


def read(document: Object) -> list[Draft] | None:
    drafts = [_read_item(item) for item in objects(document.get("data")) or [document]]
    if all(found is None for found in drafts):
        return None
    return [draft for found in drafts for draft in found or ()]


def _read_item(item: Object) -> list[Draft] | None:
    if any(item.keys() >= marks for marks in _OBSERVATION_MARKS):
        return [_read_observation(item, None)]
    is_download = isinstance(item.get("trace"), dict)
    trace = camel(item["trace"] if is_download else item)
    marks = trace.keys() & _TRACE_MARKS if trace.keys() >= {"id", "timestamp"} else None
    listed = [*objects(trace.pop("observations", None)), *objects(item.get("observations"))]
    if not marks and not any(each.keys() & {"startTime", "start_time"} for each in listed):
        return None
    if is_download:
        trace |= {key: item[key] for key in item.keys() - {"trace", "observations"}}
    return _read_trace(trace, listed)


def _read_trace(trace: Object, observations: list[Object]) -> list[Draft]:
    # A download has each observation twice, and the second has more of it.
    merged: dict[str, Object] = {}
    for number, observation in enumerate(observations):
        merged.setdefault(str(observation.get("id", number)), {}).update(filled(observation))
    named = filter(None, (first(each, "traceId", "trace_id") for each in observations))
    trace_id = as_text(take(trace, "id") or next(named, None) or min(merged, default=None))
    drafts = [_read_observation(observation, trace_id) for observation in merged.values()]
    name, time = as_text(take(trace, "name")), take(trace, "timestamp")
    if (root := _spanning(drafts, trace)) is None:
        drafts.insert(0, root := _root_over(drafts, trace_id, name or "trace", time))
    elif name != root.name:
        trace["trace_name"] = name
    _describe_root(root, trace)
    return drafts


def _spanning(drafts: list[Draft], trace: Object) -> Draft | None:
    """The one observation that stands for the whole trace, if there is one."""
    tops = [draft for draft in drafts if draft.parent is None]
    is_lone_call = len(drafts) == 1 and drafts[0].kind == "model" and trace.get("input")
    return tops[0] if len(tops) == 1 and not is_lone_call else None


def _root_over(drafts: list[Draft], trace_id: str | None, name: str, time: Any) -> Draft:
    is_free = all(draft.id != trace_id for draft in drafts)
    root = Draft(trace_id, trace_id if is_free else f"t-{trace_id}", None, name, {}, kind="graph")
    starts = [root.time("start", time), *(draft.start for draft in drafts)]
    root.start = min(filter(None, starts), default=None)
    root.end = max(filter(None, (draft.end for draft in drafts)), default=root.start)
    for draft in drafts:
        draft.parent = draft.parent or root.id
    return root


def _describe_root(root: Draft, trace: Object) -> None:
    for side in ("input", "output"):
        own, given = getattr(root, side), _payload(trace, side)
        if own is None:
            setattr(root, side, given)
        elif as_object(own) != as_object(given) or not as_object(own):
            trace[f"trace_{side}"] = given
    root.add_meta({"thread_id": take(trace, "sessionId")})
    # Langfuse copies into a trace's metadata that of any of its observations.
    if "langgraph_node" not in as_object(trace.get("metadata")):
        root.add_meta(take_object(trace, "metadata"))
    root.add_meta(trace)


def _read_observation(observation: Object, trace_id: str | None) -> Draft:
    fields = camel(observation)
    kind = str(take(fields, "type")).strip().lower()
    draft = Draft(
        as_text(take(fields, "traceId")) or trace_id,
        as_text(take(fields, "id")),
        as_text(take(fields, "parentObservationId")),
        as_text(take(fields, "name")) or kind,
        {},
        kind=TYPES.get(kind, "function"),
    )
    draft.start = draft.time("start", take(fields, "startTime"))
    draft.end = draft.time("end", take(fields, "endTime"))
    draft.input, draft.output = _payload(fields, "input"), _payload(fields, "output")
    _read_level(draft, fields)
    draft.add_meta(take_object(fields, "metadata"))
    if thread := first(draft.meta, "thread_id") or take(fields, "sessionId"):
        draft.meta["thread_id"] = thread
    _read_by_type(draft, kind, fields)
    _read_billing(draft, fields)
    draft.add_meta(fields if kind in ("span", "generation", "tool") else fields | {"type": kind})
    return draft


def _read_level(draft: Draft, fields: Object) -> None:
    draft.error, level = as_text(take(fields, "statusMessage")), fields.get("level")
    read_level(draft, level)
    if level in ("DEFAULT", "ERROR"):
        del fields["level"]


def _read_by_type(draft: Draft, kind: str, fields: Object) -> None:
    match kind:
        case "generation":
            _read_generation(draft, fields)
        case "event":
            draft.end = draft.end or draft.start
        case "span":  # older integrations have no type for a tool, but its result gives it away
            result = read_message(as_object(draft.output))
            if (result.role, result.name) == ("tool", draft.name):
                draft.kind = "tool"
        case "tool":  # a span that came over OTLP keeps its attributes here
            sent = as_object(draft.meta.get("attributes"))
            draft.call_id = as_text(first(sent, "gen_ai.tool.call.id", "ai.toolCall.id"))
            name = as_text(first(sent, "gen_ai.tool.name", "ai.toolCall.name", "tool.name"))
            if name and name != draft.name:
                draft.name, fields["name"] = name, draft.name


def _read_generation(draft: Draft, fields: Object) -> None:
    draft.params = dict(as_object(take(fields, "modelParameters")))
    draft.finish = as_text(take(draft.params, "finishReason"))
    draft.first_token = draft.time("first_token", take(fields, "completionStartTime"))
    draft.tools = take(draft.meta, "tools")


def _read_billing(draft: Draft, fields: Object) -> None:
    draft.add_usage(langfuse_usage(fields.get("usageDetails")))
    if draft.usage is None:  # the older forms
        draft.add_usage(usage_of(fields.get("usage")), usage_of(fields))
    if draft.kind in CALL_KINDS or draft.usage:
        # A span that came over OTLP keeps its attributes in the metadata.
        semconv.read_billing(draft.billing, dict(as_object(draft.meta.get("attributes"))))
        model = take(fields, "model", "providedModelName")
        draft.billing.fill(model=model, cost=total_cost(fields.get("costDetails")))
        draft.billing.fill(cost=first(fields, "totalCost", "calculatedTotalCost"))


def _payload(fields: Object, side: str) -> Any:
    value = take(fields, side)
    return None if value == "null" else value
