"""Spans as OpenTelemetry has them, and as lines of OTLP JSON."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import blake2b
from typing import Any

from msgspec import Struct

from tracetui.spans.exporters.masked_span import (
    BulkMask,
    Mask,
    SpanFields,
    masked,
    masked_question,
    plain_line,
)
from tracetui.spans.exporters.otel_attributes import Attributes, Flattened, attributes_of, encodable
from tracetui.spans.exporters.screening import masked_lines
from tracetui.spans.exporters.spread import spread
from tracetui.spans.importers.normalize.otel import LOG_KEYS
from tracetui.spans.log import Log
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import FORMAT_VERSION, Span

SCOPE = "tracetui"
BATCH_SPANS = 512
BATCH_SIZE = 1 << 20
"""Characters of attributes. In UTF-8 that is within the 4 MiB which many backends allow."""

_HEX = re.compile(r"[0-9a-f]*[1-9a-f][0-9a-f]*")
_LAST_NANOS = 2**63 - 1  # one span past that would fail its whole request
_STATUS_CODES = {"ok": 1, "error": 2}


class OtelEvent(Struct):
    name: str
    time: int
    attributes: Attributes


class OtelSpan(Struct):
    """Ids are hex, and times nanoseconds."""

    source: Span
    project: str | None
    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    start: int
    end: int
    code: int
    message: str
    attributes: Attributes
    events: list[OtelEvent]

    @property
    def is_client(self) -> bool:
        return self.source.kind == "request"


class _Text(Struct, rename="camel", gc=False):
    string_value: str


class _Pair(Struct, gc=False):
    key: str
    value: _Text | dict[str, Any]


def otel_spans(run: Run, spans: Iterable[Span], mask: Mask) -> Iterator[OtelSpan]:
    """One that is still open reaches as far as the run does."""
    return _otel_spans(run, ((span, masked(plain_line(span), mask)) for span in spans), mask)


def _otel_spans(
    run: Run, lines: Iterable[tuple[Span, SpanFields]], mask: Mask
) -> Iterator[OtelSpan]:
    root, trace_id = run.root, _hex_id(run.trace, 32)
    thread, project = mask(run.thread), mask((root.meta or {}).get("project"))
    span_id = cache(lambda text: _hex_id(text, 16, run.trace))
    messages: Flattened = {}
    for span, line in lines:
        if span is root and run.asked:
            line |= {"v": FORMAT_VERSION, "asked": masked_question(run, mask)}
        error = encodable(line.get("error") or "") if span.status == "error" else ""
        end = _nanos(run.end_of(span))
        events = list(_log_events(span, line)) if span.logs else []
        if error and (traceback := line.get("traceback")):
            events.append(_exception_event(error, traceback, end))
        yield OtelSpan(
            source=span,
            project=encodable(project) if isinstance(project, str) else None,
            trace_id=trace_id,
            span_id=span_id(span.id),
            parent_id=span.parent and span_id(span.parent),
            name=encodable(line["name"]),
            start=_nanos(span.start),
            end=end,
            code=_STATUS_CODES.get(span.status, 0),
            message=error,
            attributes=attributes_of(line, thread, messages),
            events=events,
        )


def _nanos(micros: int) -> int:
    return min(micros * 1000, _LAST_NANOS)


def _log_events(span: Span, line: SpanFields) -> Iterator[OtelEvent]:
    for record, shown in zip(span.logs or (), line.get("logs", ()), strict=True):
        said = {key: encodable(shown[name]) for name, key in LOG_KEYS.items() if shown.get(name)}
        yield OtelEvent("log", _nanos(record.time), dict(said))


def _exception_event(error: str, traceback: str, time: int) -> OtelEvent:
    kind, _, message = error.partition(": ")
    said: Attributes = {"exception.type": kind, "exception.message": message}
    return OtelEvent("exception", time, said | {"exception.stacktrace": encodable(traceback)})


def _hex_id(text: str, digits: int, within: str = "") -> str:
    """The same id where OpenTelemetry can hold it, so that it can be looked up; else a hash."""
    plain = text.replace("-", "") if len(text) == 36 else text
    if len(plain) in (16, digits) and _HEX.fullmatch(plain):
        return plain.rjust(digits, "0")
    # Some backends want a span's id to be unique among all traces.
    return blake2b(ascii((within, text)).encode(), digest_size=digits // 2).hexdigest()


def batches(spans: Iterable[OtelSpan]) -> Iterator[list[OtelSpan]]:
    """Each fits one request, unless a span alone is larger, and is of one project."""
    batch: list[OtelSpan] = []
    size = 0
    for span in spans:
        own = _size(span.attributes) + sum([_size(event.attributes) for event in span.events])
        is_full = size + own > BATCH_SIZE or len(batch) == BATCH_SPANS
        if batch and (is_full or span.project != batch[0].project):
            yield batch
            batch, size = [], 0
        batch.append(span)
        size += own
    if batch:
        yield batch


def _size(attributes: Attributes) -> int:
    return sum(map(len, attributes)) + sum(map(len, map(str, attributes.values())))


def resource_of(project: str | None) -> Attributes:
    named: Attributes = {"openinference.project.name": project} if project else {}
    return {"service.name": project or SCOPE, **named}


def as_otlp(log: Log, traces: list[str], mask: BulkMask) -> Iterator[bytes]:
    """A request on each line, as the collector's file exporter writes and its receiver reads."""
    return spread(lambda trace: _requests(log, log.run(trace), mask), log, traces, mask)


def _requests(log: Log, run: Run, mask: BulkMask) -> Iterator[bytes]:
    lines = zip(run.spans, masked_lines(log, run, run.spans, mask), strict=True)
    for batch in batches(_otel_spans(run, lines, mask)):
        resource = {"attributes": _pairs(resource_of(batch[0].project))}
        scope = {"scope": {"name": SCOPE}, "spans": [_as_json(span) for span in batch]}
        yield dumps({"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]}) + b"\n"


def _as_json(span: OtelSpan) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "traceId": span.trace_id,
        "spanId": span.span_id,
        "parentSpanId": span.parent_id or "",
        "name": span.name,
        "kind": 3 if span.is_client else 1,
        "startTimeUnixNano": str(span.start),
        "endTimeUnixNano": str(span.end),
        "attributes": _pairs(span.attributes),
        "status": {"code": span.code} | ({"message": span.message} if span.message else {}),
    }
    if span.events:
        fields["events"] = [
            {"name": e.name, "timeUnixNano": str(e.time), "attributes": _pairs(e.attributes)}
            for e in span.events
        ]
    return fields


def _pairs(attributes: Attributes) -> list[_Pair]:
    return [
        _Pair(key, _Text(item) if type(item) is str else _number(item))
        for key, item in attributes.items()
    ]


def _number(item: object) -> dict[str, Any]:
    return {"doubleValue": item} if isinstance(item, float) else {"intValue": str(item)}
