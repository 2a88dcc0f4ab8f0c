"""What the console exporter of OpenTelemetry's Python SDK prints: one object for each span."""

from tracetui.spans.genai.coerce import Object, as_object, as_text, filled, first, objects, take
from tracetui.spans.importers.normalize import otel
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import SpanEvent

_NOT_OURS = {"span_kind", "parent"}  # Phoenix has the one, and a span that an SDK saved the other


def read(document: Object) -> list[Draft] | None:
    context = document.get("context")
    if not isinstance(context, dict) or "span_id" not in context or document.keys() & _NOT_OURS:
        return None
    return [read_span(dict(document), as_object(document.get("attributes")))]


def read_span(span: Object, attributes: Object) -> Draft:
    """Takes `span` apart. Phoenix's spans are much the same, and come this way too."""
    pop, context = span.pop, dict(as_object(span.pop("context", None)))
    draft = Draft(
        otel.as_id(context.pop("trace_id", None)),
        otel.as_id(context.pop("span_id", None)),
        otel.as_id(take(span, "parent_id", "parent_span_id")),
        as_text(pop("name", None)) or "",
        {},
    )
    draft.start = draft.time("start", pop("start_time", None))
    draft.end = draft.time("end", pop("end_time", None))
    status = as_object(said := pop("status", None))
    code = pop("status_code", first(status, "status_code", "code") if status else said)
    otel.read_status(draft, code, pop("status_message", first(status, "description", "message")))
    events = [
        SpanEvent(
            str(event.get("name", "")),
            draft.time("event", event.get("timestamp")),
            as_object(event.get("attributes")),
        )
        for event in objects(pop("events", None))
    ]
    pop("attributes", None)
    if resource := dict(as_object(span.get("resource"))):
        span["resource"] = as_object(resource.pop("attributes", None)) | filled(resource)
    if context.get("trace_state") == "[]":
        del context["trace_state"]
    return otel.interpret(
        draft, attributes, events, otel.span_kind(pop("kind", None)) | span | context
    )
