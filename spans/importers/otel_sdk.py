"""Spans under the names that an OpenTelemetry SDK has for their fields, in any spelling.

Go's console exporter prints them so, and so do the file exporters that teams write for themselves.
"""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, objects
from tracetui.spans.importers import otel_console
from tracetui.spans.importers.normalize.draft import Draft

_CONTEXTS = ("spancontext", "context")


class _Fields:
    """An object whose keys are looked up without case or underscores."""

    def __init__(self, value: Any) -> None:
        self.left = dict(as_object(value))
        self._keys = {key.replace("_", "").lower(): key for key in self.left}

    def has(self, *names: str) -> bool:
        return not self._keys.keys().isdisjoint(names)

    def take(self, *names: str) -> Any:
        found = [self.left.pop(self._keys.pop(name)) for name in names if name in self._keys]
        return next((value for value in found if value is not None), None)


def read(document: Object) -> list[Draft] | None:
    if _is_span(document):
        return [_read_span(document)]
    spans = objects(document.get("spans"))
    if not any(map(_is_span, spans)):
        return None
    drafts = list(map(_read_span, spans))
    for draft in drafts:
        if draft.parent is None:
            draft.add_meta({key: value for key, value in document.items() if key != "spans"})
    return drafts


def _is_span(document: Object) -> bool:
    span = _Fields(document)
    return span.has("spanid", *_CONTEXTS) and all(map(span.has, ("starttime", "attributes")))


def _read_span(document: Object) -> Draft:
    """By way of what Python's console exporter would have printed."""
    span = _Fields(document)
    context, parent = _Fields(span.take(*_CONTEXTS)), span.take("parent", "parentspancontext")
    if isinstance(parent, dict):
        parent = _Fields(parent).take("spanid")
    said = span.take("status")
    status = _Fields(said if isinstance(said, dict) else {"code": said})
    printed = {
        "name": span.take("name", "spanname"),
        "context": {
            "trace_id": _id(span.take("traceid") or context.take("traceid"), 32),
            "span_id": _id(span.take("spanid") or context.take("spanid"), 16),
        },
        "parent_id": _id(span.take("parentspanid", "parentid") or parent, 16),
        "start_time": _time(span.take("starttime")),
        "end_time": _time(span.take("endtime")),
        "status_code": status.take("statuscode", "code"),
        "status_message": status.take("description", "message"),
        "events": list(map(_event, objects(span.take("events", "spanevents")))),
    }
    attributes, resource = _attributes(span.take("attributes")), _attributes(span.take("resource"))
    kind = span.take("kind")  # the SDKs number the kinds differently, so only a name is believed
    rest = {key: value for key, value in span.left.items() if value}
    rest |= {"kind": kind if isinstance(kind, str) else None}
    rest |= {"resource": resource if "attributes" in resource else {"attributes": resource}}
    return otel_console.read_span(rest | printed, attributes)


def _event(document: Object) -> Object:
    event = _Fields(document)
    name, time = event.take("name", "eventname"), _time(event.take("timestamp", "time"))
    attributes = _attributes(event.take("attributes"))
    return {"name": name or "", "timestamp": time, "attributes": attributes | event.left}


def _id(value: Any, digits: int) -> Any:
    """Python's SDK holds an id as a number."""
    return f"{value:0{digits}x}" if type(value) is int else value


def _time(value: Any) -> Any:
    match value:
        case [int(seconds), int(nanos)]:  # JavaScript's
            return seconds * 10**9 + nanos
    return value


def _attributes(value: Any) -> Object:
    if not isinstance(value, list):
        return as_object(value)
    pairs = [(pair.take("key"), pair.take("value")) for pair in map(_Fields, value)]
    return {str(key): as_object(typed).get("Value", typed) for key, typed in pairs}  # Go's
