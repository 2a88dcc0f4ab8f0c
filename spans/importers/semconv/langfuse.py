"""The attributes that Langfuse's SDKs send over OTLP."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, as_text, take, take_under, unwrap
from tracetui.spans.genai.usage import langfuse_usage
from tracetui.spans.importers.normalize.draft import Draft, take_object
from tracetui.spans.importers.semconv.convention import Convention, SpanEvent
from tracetui.spans.model.span import CALL_KINDS, Kind

_OWN = "langfuse.observation."

TYPES: dict[str, Kind] = {
    "generation": "model",
    "tool": "tool",
    "retriever": "retriever",
    "agent": "graph",
    "chain": "chain",
    "embedding": "embedding",
}


def read_level(draft: Draft, level: Any) -> None:
    if str(level).upper() not in ("DEBUG", "DEFAULT", "INFO", "WARN", "WARNING"):
        draft.read_status(level)


def total_cost(details: Any) -> Any:
    """Its parts do not overlap, and the total may be left out."""
    parts = as_object(details)
    return parts.get("total") or sum(each for each in parts.values() if type(each) in (int, float))


def _read(draft: Draft, attributes: Object, events: list[SpanEvent]) -> None:
    metadata = take_under(attributes, f"{_OWN}metadata.")
    draft.add_meta({key: unwrap(value) for key, value in metadata.items()})
    draft.add_meta(take_object(attributes, f"{_OWN}metadata"))
    draft.error = draft.error or as_text(take(attributes, f"{_OWN}status_message"))
    read_level(draft, attributes.get(f"{_OWN}level"))
    draft.add_usage(langfuse_usage(attributes.get(f"{_OWN}usage_details")))
    if draft.kind in CALL_KINDS or draft.usage:
        cost = total_cost(attributes.get(f"{_OWN}cost_details"))
        draft.billing.fill(model=take(attributes, f"{_OWN}model.name"), cost=cost)
    draft.set_payloads(take(attributes, f"{_OWN}input"), take(attributes, f"{_OWN}output"))
    if draft.kind == "model":
        draft.params = as_object(take(attributes, f"{_OWN}model.parameters")) | draft.params
        began = unwrap(take(attributes, f"{_OWN}completion_start_time"))
        draft.first_token = draft.first_token or draft.time("first_token", began)


CONVENTION = Convention(
    ("langfuse",),
    _read,
    {f"{_OWN}type": TYPES},
    threads=(
        f"{_OWN}metadata.thread_id",
        "langfuse.trace.metadata.thread_id",
        "langfuse.session.id",
    ),
    verdicts=(
        f"{_OWN}level",
        f"{_OWN}status_message",
        f"{_OWN}metadata",
        f"{_OWN}usage_details",
        f"{_OWN}cost_details",
    ),
    billing={"model": (f"{_OWN}model.name",), "provider": (f"{_OWN}metadata.ls_provider",)},
    documents=(f"{_OWN}output", f"{_OWN}model.parameters"),
)
