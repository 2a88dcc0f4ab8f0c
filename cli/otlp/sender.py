"""Sending spans through OpenTelemetry's own exporter, and reading the endpoint's reply."""

import contextlib
import logging
import os
import time
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import urlsplit

import requests
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status as Failure  # type: ignore[import-untyped]
from msgspec import Struct
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags
from requests.exceptions import InvalidHeader

from tracetui.spans.exporters.otlp import SCOPE, OtelSpan, resource_of
from tracetui.spans.model.errors import InputError

_PATH = "/v1/traces"
_BUSY = (429, 502, 503, 504)  # those that OTLP says to try again


class Reply(Struct, frozen=True):
    """How one request went."""

    outcome: Literal["taken", "busy", "too large", "refused"]
    """`busy` also if the endpoint is out of reach: the same request may pass later."""
    reason: str = ""
    rejected: int = 0
    """Spans that the endpoint threw away, though it took the request."""
    retry_after: float | None = None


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
        self.destination = url, _setting("HEADERS")
        """What decides where spans end up: a header may name the account or the project."""
        # The exporter tells only whether a request passed, and takes a partial success for one.
        self._session = _Session()
        logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
        try:
            self._exporter = OTLPSpanExporter(url, session=self._session)
        except ValueError as error:
            raise InputError(f"an OTEL_EXPORTER_OTLP_ variable is wrong: {error}") from None

    def send(self, batch: list[OtelSpan]) -> Reply:
        """The exporter tries again by itself, for as long as its timeout allows."""
        resource = Resource(resource_of(batch[0].project)).merge(OTELResourceDetector().detect())
        self._session.reply = Reply("too large", "a span is too large for one request")  # if unsent
        self._exporter.export([_readable(span, resource) for span in batch])
        return self._session.reply


class _Session(requests.Session):
    """Remembers how the last request went."""

    reply: Reply

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        try:
            response = super().request(*arguments, **options)
        except (InvalidHeader, UnicodeError):  # whose message would quote the key
            self.reply = Reply("refused", "a header of OTEL_EXPORTER_OTLP_HEADERS is not valid")
            raise
        except (OSError, ValueError) as error:
            cause: BaseException = error
            while inner := cause.__cause__ or cause.__context__:
                cause = inner
            self.reply = Reply("busy", getattr(cause, "strerror", None) or str(cause))
            raise
        self.reply = _reply_of(response)
        return response


def _reply_of(response: requests.Response) -> Reply:
    status = response.status_code
    if status in _BUSY:
        return Reply("busy", _refusal(response), retry_after=_retry_after(response))
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return Reply("too large", _refusal(response))
    content_type = response.headers.get("Content-Type", "")
    is_web_page = response.content and "text/html" in content_type
    if status >= 300 or is_web_page:  # a redirect or a login form is no delivery
        return Reply("refused", _refusal(response))
    taken = ExportTraceServiceResponse()
    with contextlib.suppress(DecodeError, json_format.ParseError, ValueError):
        # Backends mislabel their replies, but no protobuf reply begins as JSON does.
        if response.content.startswith(b"{") or "json" in content_type:
            json_format.Parse(response.content, taken, ignore_unknown_fields=True)
        else:
            taken.ParseFromString(response.content)
    reason = taken.partial_success.error_message[:200] or "the endpoint gave no reason"
    return Reply("taken", reason, max(0, taken.partial_success.rejected_spans))


def _retry_after(response: requests.Response) -> float | None:
    """Seconds from now. The header has seconds or a date."""
    said = response.headers.get("Retry-After", "")
    with contextlib.suppress(ValueError):
        return max(0.0, float(said))
    if date := parsedate_tz(said):
        with contextlib.suppress(ValueError, OverflowError):
            return max(0.0, mktime_tz(date) - time.time())
    return None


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


def _refusal(response: requests.Response) -> str:
    said, content_type = "", response.headers.get("Content-Type", "")
    if "protobuf" in content_type:
        with contextlib.suppress(DecodeError):
            said = Failure.FromString(response.content).message
    else:
        said = "a web page, not an OTLP reply" if "html" in content_type else response.text
    return f"HTTP {response.status_code} {response.reason}" + (
        f": {said.strip()[:200]}" if said else ""
    )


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
        [Event(event.name, event.attributes, event.time) for event in span.events],
        kind=SpanKind.CLIENT if span.is_client else SpanKind.INTERNAL,
        status=Status(StatusCode(span.code), span.message or None),
        start_time=span.start,
        end_time=span.end,
        instrumentation_scope=InstrumentationScope(SCOPE),
    )
