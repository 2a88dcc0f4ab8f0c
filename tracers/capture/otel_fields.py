"""What a live OpenTelemetry span says, read by the importers' semantic conventions."""

from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec import to_builtins

from tracetui.spans.genai.coerce import filled, first
from tracetui.spans.importers import semconv
from tracetui.spans.importers.normalize import otel
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.normalize.records import as_record
from tracetui.spans.importers.semconv.convention import SpanEvent
from tracetui.spans.model import json_codec
from tracetui.spans.model.span import CALL_KINDS, FIELDS, Record
from tracetui.tracers.capture.http.request import span_name
from tracetui.tracers.recorder.open_span import OpenSpan
from tracetui.tracers.recorder.options import Fields

_METHOD = ("http.request.method", "http.method")
_URLS = ("url.full", "http.url", "http.target", "url.original")
_LEFT_OUT = ("url.query", "http.request.header.", "http.response.header.")
_KEPT = ("model", "provider", "usage", "cost", "finish", "response_id", "service_tier", "call_id")


def kind_of(span: Any) -> str:
    attributes = dict(span.attributes)
    if span.kind.name == "CLIENT" and first(attributes, *_METHOD):
        return "request"
    return semconv.kind_of(attributes)


def name_of(span: Any, kind: str | None, content: bool) -> str:
    attributes = dict(span.attributes)
    if kind != "request" or not (url := first(attributes, "url.full", "http.url")):
        return str(span.name)
    parts = urlsplit(str(url))
    method, host = str(first(attributes, *_METHOD)), str(parts.hostname)
    return span_name(method, host, unquote(parts.path), content=content)


def ended(span: Any, ours: OpenSpan, was_alone: bool) -> tuple[Fields, Fields]:
    """The fields and payloads with which `ours`, the copy of `span`, ends.

    MLflow says only now that it was a model call. Unless it `was_alone`, a hook has counted that.
    """
    record = _as_record(span)
    fields = _of_a_call(record) if was_alone or record.kind not in CALL_KINDS else {}
    name = name_of(span, ours.kind, ours.run.options.content)
    if name != ours.name:  # a server names it once it has routed
        fields["name"] = name
    if record.status == "error":
        fields["status"] = "error"
    elif ours.is_paused:
        fields["status"] = "interrupted"
    if ours.kind == "request":  # its attributes and its exception may hold the whole URL
        status = first(dict(span.attributes), "http.response.status_code", "http.status_code")
        return fields | filled({"http_status": status}), {}
    if ours.run.options.content:
        fields |= filled(
            {"error": record.error, "traceback": record.traceback, "meta": record.meta}
        )
    return ours.run.plain(to_builtins(fields)), _payloads(record)


def _payloads(record: Record) -> Fields:
    raw = {field.key: getattr(record, field.attribute) for field in FIELDS if field.is_payload}
    return {name: json_codec.loads(value) for name, value in raw.items() if value}


def _of_a_call(record: Record) -> Fields:
    return filled({name: getattr(record, name) for name in _KEPT})


def _as_record(span: Any) -> Record:
    draft = Draft("trace", "id", None, str(span.name), {})
    draft.start, draft.end = span.start_time // 1000, span.end_time // 1000
    otel.read_status(draft, span.status.status_code.name, span.status.description)
    events = [
        SpanEvent(event.name, event.timestamp // 1000, _plain(event.attributes))
        for event in span.events
    ]
    return as_record(otel.interpret(draft, _plain(span.attributes), events, {}))


def _plain(attributes: Any) -> Fields:
    """Without the headers and the query that instrumentations of HTTP add."""
    plain: Fields = {}
    for key, value in (attributes or {}).items():
        if key in _URLS:
            plain[key] = str(value).partition("?")[0]
        elif not key.startswith(_LEFT_OUT):
            plain[key] = list(value) if type(value) is tuple else value
    return plain
