"""What the index needs of a line of OTLP, without decoding the payloads.

Only the plain cases are settled here. A root, a failure or anything unusual is converted in full,
so the index counts just what an opened run shows.
"""

import contextlib
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from tracetui.spans.importers import otlp, semconv
from tracetui.spans.importers.normalize.draft import Billing
from tracetui.spans.importers.normalize.exceptions import is_failure
from tracetui.spans.importers.normalize.otel import as_id
from tracetui.spans.importers.normalize.records import as_record
from tracetui.spans.importers.semconv import roundtrip
from tracetui.spans.log.index.headers import HeaderMeta, LineHeader, decode_header, header_of
from tracetui.spans.model.json_codec import dumps, loads
from tracetui.spans.model.span import CALL_KINDS, Status
from tracetui.spans.model.timestamps import LEAST_NANOS

_Nanos = Annotated[int, msgspec.Meta(ge=LEAST_NANOS, le=2**63 - 1)]
_NULL = Raw(b"null")
_WANTED = semconv.GIST | semconv.VERDICTS
_WANTED_FOR_PRICES = _WANTED | semconv.BILLING_KEYS
_TOKEN_KEYS = semconv.TOKEN_KEYS
_NO_FAILURE = frozenset([0, 1, "STATUS_CODE_UNSET", "STATUS_CODE_OK"])


class _Pair(Struct, gc=False):
    key: str
    value: Raw = _NULL


class _Status(Struct, frozen=True, gc=False):
    code: int | str = 0
    message: str = ""


class _Span(Struct, rename="camel", gc=False):
    trace_id: str
    span_id: str
    start_time_unix_nano: _Nanos
    end_time_unix_nano: _Nanos
    parent_span_id: str = ""
    name: str = ""
    attributes: list[_Pair] = []
    events: Raw = _NULL
    status: _Status = _Status()


class _Scope(Struct, gc=False):
    spans: list[_Span] = []


class _Resource(Struct, rename="camel", gc=False):
    scope_spans: Annotated[list[_Scope], msgspec.Meta(min_length=1)]


class _Request(Struct, rename="camel", forbid_unknown_fields=True, gc=False):
    resource_spans: list[_Resource]


class _Count(Struct, rename="camel", forbid_unknown_fields=True, gc=False):
    int_value: int


_decode = msgspec.json.Decoder(_Request, strict=False).decode
_decode_count = msgspec.json.Decoder(_Count, strict=False).decode
_encode = msgspec.json.Encoder().encode


def read_headers(line: bytes, *, prices: bool = False) -> list[LineHeader]:
    """Raises `ValueError` if the line is not as the specification has it, and needs more care."""
    resources = _decode(line).resource_spans
    spans = [span for each in resources for scope in each.scope_spans for span in scope.spans]
    _settle_ids(spans)
    has_results = b"tool_call_id" in line  # a tool's result, as a message, may say that it failed
    return [_in_brief(span, has_results, prices) or _in_full(span) for span in spans]


def _in_brief(span: _Span, has_results: bool, prices: bool) -> LineHeader | None:
    """None unless a few of its attributes settle all that the index counts."""
    wanted = _WANTED_FOR_PRICES if prices else _WANTED
    marks: tuple[str | bytes, ...] = ()
    counts = {}
    for pair in span.attributes:
        if pair.key in wanted:
            if pair.key in _TOKEN_KEYS:
                counts[pair.key] = _decode_count(pair.value).int_value
            else:
                marks += pair.key, bytes(pair.value)
    gist = _gist(marks, prices)
    status = _status_of(span, has_results and gist.kind == "tool")
    if gist.kind is None or status is None or not span.parent_span_id:
        return None
    header = replace(gist)
    header.trace, header.id, header.parent = span.trace_id, span.span_id, span.parent_span_id
    header.name, header.status = span.name, status
    header.start, header.end = span.start_time_unix_nano // 1000, span.end_time_unix_nano // 1000
    if counts or gist.kind in CALL_KINDS:
        header.usage = semconv.usage_of(counts)
        return header if _is_settled(header, span, prices) else None
    return header


def _is_settled(call: LineHeader, span: _Span, prices: bool) -> bool:
    """False if the provider's own request or reply may say more than the attributes."""
    documents = [pair.value for pair in span.attributes if pair.key in semconv.DOCUMENT_KEYS]
    text = b"".join([span.events, *documents])
    if not (call.usage and call.usage.total) or semconv.may_add_usage(text):
        return False
    return not prices or (call.model != "" and not semconv.may_add_billing(text))


def _status_of(span: _Span, may_hold_result: bool) -> Status | None:
    """None if it takes the span's events or payloads to tell."""
    if span.events is not _NULL and b"exception" in bytes(span.events):
        return None
    if may_hold_result and b"error" in _encode((span.attributes, span.events)):
        return None
    code, message = span.status.code, span.status.message
    if not message:
        return "ok" if code in _NO_FAILURE else None
    return "error" if code == 2 and is_failure(message) else None


def _settle_ids(spans: list[_Span]) -> None:
    ids = "".join([span.span_id + span.parent_span_id for span in spans])
    ids += "".join({span.trace_id for span in spans})
    if ids.encode().translate(None, b"0123456789abcdef") or "0" * 16 in ids:
        for span in spans:
            span.trace_id, span.span_id = as_id(span.trace_id) or "", as_id(span.span_id) or ""
            span.parent_span_id = as_id(span.parent_span_id) or ""


@lru_cache(maxsize=1024)
def _gist(marks: tuple[Any, ...], prices: bool) -> LineHeader:
    """What keys and their values, in turn, say. It has no kind if they do not settle that."""
    attributes = {
        key: otlp.value_of(loads(text)) for key, text in zip(marks[::2], marks[1::2], strict=True)
    }
    if not semconv.VERDICTS.isdisjoint(attributes):
        return LineHeader()
    semconv.read_billing(billing := Billing(), dict(attributes) if prices else {})
    billing.settle()
    meta = HeaderMeta(semconv.thread_of(attributes), billing.response_model)
    return LineHeader(
        kind=semconv.kind_of(attributes),
        meta=None if meta == HeaderMeta() else meta,
        model=billing.model or "",  # unknown, so that it may be the same as any other
        provider=billing.provider,
        service_tier=billing.service_tier,
        cost=billing.cost,
    )


def _in_full(span: _Span) -> LineHeader:
    for pair in span.attributes:
        if (
            pair.key == roundtrip.SPAN and span.parent_span_id
        ):  # our own export has the header ready
            with contextlib.suppress(ValueError):
                header = decode_header(str(otlp.value_of(loads(pair.value))))
                if header.parent and header.name is not None and header.start is not None:
                    return header
    record = as_record(otlp.read_span(loads(dumps(span)), {}))
    return header_of(record)
