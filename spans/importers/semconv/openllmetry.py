"""OpenLLMetry, the convention of Traceloop's instrumentations. Its models mostly use `gen_ai`."""

from typing import Any

from tracetui.spans.genai.coerce import (
    Object,
    as_object,
    as_text,
    filled,
    take,
    take_list,
    take_under,
    unwrap,
)
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import Convention, SpanEvent, first_time
from tracetui.spans.model.span import Kind

_PROPERTIES = "traceloop.association.properties."

_KINDS: dict[str, dict[str, Kind]] = {
    "traceloop.span.kind": {"workflow": "graph", "agent": "graph", "task": "chain", "tool": "tool"},
    "llm.request.type": {"chat": "model", "completion": "model", "embedding": "embedding"},
}
_TOKENS = {
    "llm.usage.prompt_tokens": "input",
    "llm.usage.completion_tokens": "output",
    "llm.usage.reasoning_tokens": "reasoning",
}


def _read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    draft.add_meta(take_under(attributes, _PROPERTIES))
    if draft.kind == "model":
        draft.tools = draft.tools or take_list(attributes, "llm.request.functions")
        draft.finish = draft.finish or as_text(
            take(attributes, "llm.response.finish_reason", "llm.response.stop_reason")
        )
        draft.first_token = draft.first_token or first_time(events, "llm.content.completion.chunk")
    if "traceloop.span.kind" not in attributes:
        return
    draft.name = as_text(take(attributes, "traceloop.entity.name")) or draft.name
    draft.set_payloads(
        take(attributes, "traceloop.entity.input", "gen_ai.task.input"),
        take(attributes, "traceloop.entity.output", "gen_ai.task.output"),
    )
    draft.input = _given(draft, unwrap(draft.input))
    draft.output = _returned(draft, unwrap(draft.output))


def _given(draft: Draft, value: Any) -> Any:
    """Take an input out of the arguments of the callback or function that it was passed to."""
    fields = dict(as_object(value))
    if fields.keys() >= {"tags", "metadata"} and fields.keys() & {"inputs", "input_str", "query"}:
        inputs, text = fields.pop("inputs", None), take(fields, "input_str", "query")
        draft.meta = filled(as_object(fields.pop("metadata"))) | draft.meta
        draft.add_meta(fields | {"kwargs": filled(as_object(fields.get("kwargs")))})
        return text if inputs is None else inputs
    if fields.keys() == {"args", "kwargs"}:
        match fields["args"], fields["kwargs"]:
            case [], dict(named):
                return named
            case [only], named if not named:
                return only
    return value


def _returned(draft: Draft, value: Any) -> Any:
    fields = dict(as_object(value))
    if fields.keys() in ({"outputs", "kwargs"}, {"output", "kwargs"}):
        known = draft.meta | as_object(draft.meta.get("kwargs"))
        kwargs = filled(as_object(fields.pop("kwargs")))
        draft.add_meta(
            {"kwargs": {key: item for key, item in kwargs.items() if known.get(key) != item}}
        )
        return fields.popitem()[1]
    return fields["documents"] if fields.keys() == {"documents", "count"} else value


CONVENTION = Convention(
    ("traceloop", "llm"),
    _read,
    _KINDS,
    _TOKENS,
    threads=(f"{_PROPERTIES}thread_id", f"{_PROPERTIES}session_id"),
    billing={"provider": (f"{_PROPERTIES}ls_provider",)},
    documents=("traceloop.entity.output",),
)
