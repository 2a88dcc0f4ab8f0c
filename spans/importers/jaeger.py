"""Jaeger's JSON: a download from its page, a reply of its query API, or one bare trace."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_count, as_object, as_text, filled, objects, take
from tracetui.spans.importers.normalize import otel
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.span_event import SpanEvent


def read(document: Object) -> list[Draft] | None:
    if "operationName" in document and "spanID" in document:
        return [_read_span(document, {})]
    traces = objects(document.get("data")) or [as_object(document.get("data")) or document]
    spans = [(span, trace) for trace in traces for span in objects(trace.get("spans"))]
    if not any("operationName" in span for span, _ in spans):
        return None
    return [_read_span(span, trace) for span, trace in spans]


def _read_span(span: Object, trace: Object) -> Draft:
    span = filled(span)
    pop = span.pop
    trace_id = pop("traceID", trace.get("traceID"))
    references = objects(pop("references", None))
    # A span that only follows from another of its trace is drawn under it, as Jaeger does.
    above = [ref for ref in references if ref.get("traceID", trace_id) == trace_id]
    above.sort(key=lambda ref: ref.get("refType") != "CHILD_OF")
    draft = Draft(
        otel.as_id(trace_id),
        otel.as_id(pop("spanID", None)),
        otel.as_id(above[0].get("spanID") if above else pop("parentSpanID", None)),
        as_text(pop("operationName", None)) or "",
        {},
    )
    draft.start = draft.time("start", pop("startTime", None), 1)
    duration = as_count(span.get("duration"))
    if draft.start is not None and duration is not None:
        draft.end = draft.time("end", draft.start + duration, 1)
        del span["duration"]
    tags = _tags(pop("tags", None))
    marked, code = str(tags.get("error")).lower() == "true", tags.pop("otel.status_code", None)
    if marked:
        del tags["error"]
    draft.failed = marked or otel.is_error(code)
    draft.error = as_text(tags.pop("otel.status_description", None))
    events = []
    for log in objects(pop("logs", None)):
        fields, time = _tags(log.get("fields")), draft.time("event", log.get("timestamp"), 1)
        events.append(SpanEvent(str(take(fields, "event") or "log"), time, fields))
    named = as_object(trace.get("processes")).get(str(pop("processID", "")))
    process = as_object(pop("process", named))
    pop("flags", None)
    rest = {
        "links": [
            ref for ref in references if ref not in above[:1] or ref.get("refType") != "CHILD_OF"
        ],
        "resource": filled({"service.name": process.get("serviceName")})
        | _tags(process.get("tags")),
        **otel.span_kind(tags.pop("span.kind", None)),
    }
    if draft.parent is None:
        rest |= {key: trace[key] for key in trace if key not in ("traceID", "spans", "processes")}
    return otel.interpret(draft, tags, events, span | rest)


def _tags(tags: Any) -> Object:
    return {str(tag.get("key")): tag.get("value") for tag in objects(tags)}
