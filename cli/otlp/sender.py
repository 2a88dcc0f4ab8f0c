"""Sending spans through OpenTelemetry's own exporter, and keeping count of what arrived."""

import contextlib
import logging
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

import requests
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status as Failure  # type: ignore[import-untyped]
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from tracetui.spans.exporters.otlp import SCOPE, OtelSpan, resource_of
from tracetui.spans.model.errors import InputError

_PATH = "/v1/traces"
_TOO_LARGE = 413


class Sender:
    """With no `endpoint`, the `OTEL_EXPORTER_OTLP_*` variables name it, as they do all else."""

    def __init__(self, endpoint: str | None) -> None:
        if (_setting("PROTOCOL") or "").strip() == "grpc" and endpoint is None:
            raise InputError(
                "OTEL_EXPORTER_OTLP_PROTOCOL is grpc, but tracetui sends over HTTP: give --endpoint"
            )
        url = _url(endpoint)
        parts = urlsplit(url)
        self.place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        """The endpoint, without any password."""
        self.delivered = 0
        self.lost: Counter[str] = Counter()
        """By run, the spans that did not arrive."""
        self.rejected = 0
        """Spans that the endpoint turned down without saying which."""
        self.reason = ""
        # The exporter tells only whether a request passed, and takes a partial success for one.
        self._session = _Session()
        logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
        try:
            self._exporter = OTLPSpanExporter(url, session=self._session)
        except ValueError as error:
            raise InputError(f"an OTEL_EXPORTER_OTLP_ variable is wrong: {error}") from None

    @property
    def missing(self) -> int:
        """How many spans were not delivered."""
        return self.lost.total() + self.rejected

    def give_up(self, spans: Iterable[OtelSpan]) -> None:
        self.lost.update(span.run for span in spans)

    def send(self, batch: list[OtelSpan]) -> bool:
        """False if the endpoint is out of reach or busy: nothing is counted, so try again."""
        resource = Resource(resource_of(batch[0].project)).merge(OTELResourceDetector().detect())
        self._session.reply, self._session.error = None, None
        result = self._exporter.export([_readable(span, resource) for span in batch])
        reply: requests.Response | None = self._session.reply
        if reply is None:
            self.reason = self._session.error or "a span is too large for one request"
            if self._session.error:
                return False
        elif result is SpanExportResult.SUCCESS and self._accept(reply, len(batch)):
            return True
        else:
            self.reason = _refusal(reply)
            if reply.status_code in (429, 502, 503, 504):
                return False
            if reply.status_code == _TOO_LARGE and len(batch) > 1:
                for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                    self.give_up([] if self.send(half) else half)
                return True
        self.give_up(batch)
        return True

    def _accept(self, reply: requests.Response, count: int) -> bool:
        """A redirect, or a web page such as a login form, is no delivery."""
        content_type = reply.headers.get("Content-Type", "")
        if reply.status_code >= 300 or (reply.content and "text/html" in content_type):
            return False
        rejected = 0
        with contextlib.suppress(DecodeError):
            partial = ExportTraceServiceResponse.FromString(reply.content).partial_success
            if rejected := min(count, max(0, partial.rejected_spans)):
                self.reason = partial.error_message[:200] or "the endpoint gave no reason"
        self.delivered += count - rejected
        self.rejected += rejected
        return True


class _Session(requests.Session):
    """Remembers how the last request went."""

    reply: requests.Response | None = None
    error: str | None = None

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        try:
            reply = super().send(request, **options)
        except OSError as error:
            cause: BaseException = error
            while inner := cause.__cause__ or cause.__context__:
                cause = inner
            self.reply, self.error = None, getattr(cause, "strerror", None) or str(cause)
            raise
        self.reply = reply
        return reply


def _setting(name: str) -> str | None:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(
        f"OTEL_EXPORTER_OTLP_{name}"
    )


def _url(endpoint: str | None) -> str:
    url = endpoint or _setting("ENDPOINT") or "http://localhost:4318"
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError("the endpoint must be a URL, such as http://localhost:4318") from None
    if endpoint is None:
        is_whole = bool(os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))
    else:
        is_whole = bool(parts.path.strip("/"))
    return url if is_whole else parts._replace(path=parts.path.rstrip("/") + _PATH).geturl()


def _refusal(reply: requests.Response) -> str:
    said, content_type = "", reply.headers.get("Content-Type", "")
    if "protobuf" in content_type:
        with contextlib.suppress(DecodeError):
            said = Failure.FromString(reply.content).message
    else:
        said = "a web page, not an OTLP reply" if "html" in content_type else reply.text
    return f"HTTP {reply.status_code} {reply.reason}" + (f": {said.strip()[:200]}" if said else "")


def _readable(span: OtelSpan, resource: Resource) -> ReadableSpan:
    def context(span_id: str) -> SpanContext:
        sampled = TraceFlags(TraceFlags.SAMPLED)
        return SpanContext(int(span.trace_id, 16), int(span_id, 16), False, sampled)

    return ReadableSpan(
        span.name,
        context(span.span_id),
        context(span.parent_id) if span.parent_id else None,
        resource,
        span.attributes,
        [Event("exception", span.exception, span.end)] if span.exception else [],
        status=Status(StatusCode(span.code), span.message or None),
        start_time=span.start,
        end_time=span.end,
        instrumentation_scope=InstrumentationScope(SCOPE),
    )
