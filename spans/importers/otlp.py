"""OTLP as JSON: a request, a line of the collector's file exporter, or a download from Tempo."""

import re
from collections.abc import Iterator
from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, as_text, camel, filled, first, objects
from tracetui.spans.importers.normalize import otel
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.semconv.convention import SpanEvent

_RESOURCES = ("resourceSpans", "batches", "resource_spans")
_INTEGER = re.compile(r"-?\d{1,20}")
_OTHER_SIGNALS = {"resourceLogs": "logs", "resourceMetrics": "metrics"}


def read(document: Object) -> list[Draft] | None:
    for wrapper in ("trace", "result"):  # the newer APIs of Tempo and Jaeger
        if isinstance(inner := document.get(wrapper), dict) and inner.keys() & _RESOURCES:
            document = inner
    key = next(filter(document.__contains__, _RESOURCES), None)
    if key is None or (key == "batches" and not any(map(_scopes, objects(document[key])))):
        for signal in _OTHER_SIGNALS.keys() & document.keys():
            raise ValueError(f"it holds {_OTHER_SIGNALS[signal]}, not spans")
        return None
    return [read_span(span, origin) for span, origin in _spans(_listed(document[key], key))]


def _scopes(resource: Object) -> Any:
    return first(camel(resource), "scopeSpans", "instrumentationLibrarySpans")


def _spans(resources: list[Object]) -> Iterator[tuple[Object, Object]]:
    for resource in resources:
        described = _described(resource.get("resource"))
        for scope in _listed(_scopes(resource), "scopeSpans"):
            library = _described(first(camel(scope), "scope", "instrumentationLibrary"))
            schema = first(scope, "schemaUrl") or first(resource, "schemaUrl")
            origin = filled({"resource": described, "scope": library, "schemaUrl": schema})
            for span in _listed(scope.get("spans"), "spans"):
                yield span, origin


def _listed(value: Any, key: str) -> list[Object]:
    found = objects(value)
    if value and not found:
        raise ValueError(f'"{key}" is not a list of objects')
    return found


def _described(value: Any) -> Object:
    fields = _set_fields(as_object(value))
    return attributes_of(fields.pop("attributes", None)) | fields


def _set_fields(fields: Object) -> Object:
    """Protobuf has zero for what was not set."""
    return {key: value for key, value in fields.items() if value}


def read_span(span: Object, origin: Object) -> Draft:
    """`origin` is what its resource and scope add to `meta`."""
    span = _set_fields(span if "spanId" in span else camel(span))
    pop, as_id = span.pop, otel.as_id
    draft = Draft(
        as_id(pop("traceId", None)),
        as_id(pop("spanId", None)),
        as_id(pop("parentSpanId", None)),
        as_text(pop("name", None)) or "",
        {},
    )
    draft.start = draft.time("start", pop("startTimeUnixNano", None), 1000)
    draft.end = draft.time("end", pop("endTimeUnixNano", None), 1000)
    status = as_object(said := pop("status", None))
    otel.read_status(draft, status.get("code") if status else said, status.get("message"))
    events = [
        SpanEvent(
            str(event.get("name", "")),
            draft.time("event", first(event, "timeUnixNano", "time_unix_nano"), 1000),
            attributes_of(event.get("attributes")),
        )
        for event in objects(pop("events", None))
    ]
    if links := objects(span.get("links")):
        span["links"] = [_described(link) for link in links]
    pop("flags", None)  # whether it was sampled, which it was
    attributes, kind = attributes_of(pop("attributes", None)), pop("kind", 1)
    return otel.interpret(
        draft, attributes, events, (span if kind == 1 else span | otel.span_kind(kind)) | origin
    )


def attributes_of(pairs: Any) -> Object:
    if isinstance(pairs, dict):  # as some exporters simplify them
        return {key: value_of(value) for key, value in pairs.items()}
    return {str(pair.get("key")): value_of(pair.get("value")) for pair in objects(pairs)}


def value_of(value: Any) -> Any:
    """The plain form of an `AnyValue`."""
    if type(value) is not dict:
        return value
    if "stringValue" in value and len(value) == 1:
        return value["stringValue"]
    for key, inner in value.items():
        if inner is not None and key.endswith(("Value", "_value")):
            return _typed(key.removesuffix("Value").removesuffix("_value"), inner)
    return filled(value) or None


def _typed(kind: str, value: Any) -> Any:
    match kind:
        case "int" if isinstance(value, str) and _INTEGER.fullmatch(value):
            return int(value)
        case "array":
            items = as_object(value).get("values") or []
            return list(map(value_of, items)) if isinstance(items, list) else items
        case "kvlist":
            return attributes_of(as_object(value).get("values"))
        case "bytes":
            return f"data:application/octet-stream;base64,{value}"
    return value
