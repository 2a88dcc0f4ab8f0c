"""Jaeger's JSON: a download from its page, a reply of its query API, or one bare trace."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_count, as_object, as_text, filled, objects, take
from tracetui.spans.importers.normalize import otel
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import SpanEvent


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
    pop, as_id = span.pop, otel.as_id
    trace_id = pop("traceID", trace.get("traceID"))
    parent, links = _parent_and_links(objects(pop("references", None)), trace_id)
    span_id, parent = as_id(pop("spanID", None)), as_id(parent or pop("parentSpanID", None))
    draft = Draft(as_id(trace_id), span_id, parent, as_text(pop("operationName", None)) or "", {})
    draft.start = draft.time("start", pop("startTime", None), 1)
    if draft.start is not None and (duration := as_count(span.get("duration"))) is not None:
        draft.end = draft.time("end", draft.start + duration, 1)
        del span["duration"]
    tags = _tags(pop("tags", None))
    _read_status(draft, tags)
    events = [_event(draft, log) for log in objects(pop("logs", None))]
    named = as_object(trace.get("processes")).get(str(pop("processID", "")))
    process = as_object(pop("process", named))
    resource = filled({"service.name": process.get("serviceName")}) | _tags(process.get("tags"))
    pop("flags", None)
    rest = {"links": links, "resource": resource, **otel.span_kind(tags.pop("span.kind", None))}
    if draft.parent is None:
        rest |= {key: trace[key] for key in trace if key not in ("traceID", "spans", "processes")}
    return otel.interpret(draft, tags, events, span | rest)


def _parent_and_links(references: list[Object], trace_id: Any) -> tuple[Any, list[Object]]:
    """A span that only follows from another of its trace is drawn under it, as Jaeger does."""
    within = [ref for ref in references if ref.get("traceID", trace_id) == trace_id]
    parents = [ref for ref in within if ref.get("refType") == "CHILD_OF"][:1]
    links = [ref for ref in references if ref not in parents]
    return (parents or within or [{}])[0].get("spanID"), links


def _read_status(draft: Draft, tags: Object) -> None:
    code, message = tags.pop("otel.status_code", None), tags.pop("otel.status_description", None)
    otel.read_status(draft, code, message)
    mark = str(tags.get("error") or "false").lower()
    draft.failed |= mark not in ("false", "0")
    if mark == "true":
        del tags["error"]


def _event(draft: Draft, log: Object) -> SpanEvent:
    fields, time = _tags(log.get("fields")), draft.time("event", log.get("timestamp"), 1)
    return SpanEvent(str(take(fields, "event") or "log"), time, fields)


def _tags(tags: Any) -> Object:
    return {str(tag.get("key")): tag.get("value") for tag in objects(tags)}
