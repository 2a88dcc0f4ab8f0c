"""What the console exporters of OpenTelemetry's Python and Go SDKs print: an object a span."""

from typing import Any

from tracetui.spans.formats import otel
from tracetui.spans.formats.draft import Draft
from tracetui.spans.formats.loose import Object, as_object, as_text, filled, objects
from tracetui.spans.formats.vocabularies.events import Event


def read(document: Object) -> list[Draft] | None:
    if "SpanContext" in document and "StartTime" in document:
        document = _from_go(dict(document))
    context = document.get("context")
    if not isinstance(context, dict) or "span_id" not in context or "span_kind" in document:
        return None
    return [read_span(dict(document), as_object(document.get("attributes")))]


def _from_go(span: Object) -> Object:
    """The span as Python's exporter would have printed it."""
    pop = span.pop
    context, status = as_object(pop("SpanContext")), as_object(pop("Status", None))
    fields = {
        "name": pop("Name", None),
        "context": {"trace_id": context.get("TraceID"), "span_id": context.get("SpanID")},
        "parent_id": as_object(pop("Parent", None)).get("SpanID"),
        "kind": pop("SpanKind", None),
        "start_time": pop("StartTime"),
        "end_time": pop("EndTime", None),
        "status": {"status_code": status.get("Code"), "description": status.get("Description")},
        "attributes": _go_attributes(pop("Attributes", None)),
        "resource": _go_attributes(pop("Resource", None)),
        "events": [
            {
                "name": event.get("Name"),
                "timestamp": event.get("Time"),
                "attributes": _go_attributes(event.get("Attributes")),
            }
            for event in objects(pop("Events", None))
        ],
    }
    return {key: value for key, value in span.items() if value} | fields


def _go_attributes(pairs: Any) -> Object:
    return {str(p.get("Key")): as_object(p.get("Value")).get("Value") for p in objects(pairs)}


def read_span(span: Object, attributes: Object) -> Draft:
    """Takes `span` apart. Phoenix's spans are much the same, and come this way too."""
    pop, context = span.pop, dict(as_object(span.pop("context", None)))
    draft = Draft(
        otel.as_id(context.pop("trace_id", None)),
        otel.as_id(context.pop("span_id", None)),
        otel.as_id(pop("parent_id", None)),
        as_text(pop("name", None)) or "",
        {},
    )
    draft.start = draft.time("start", pop("start_time", None))
    draft.end = draft.time("end", pop("end_time", None))
    status = as_object(pop("status", None))
    draft.failed = otel.is_error(pop("status_code", status.get("status_code")))
    draft.error = as_text(pop("status_message", status.get("description")))
    events = [
        Event(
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
