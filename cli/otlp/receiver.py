"""An OTLP/HTTP server that appends what it is sent to a log."""

import asyncio
import contextlib
import ipaddress
import logging
import signal
import socket
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

from aiohttp import web
from aiohttp.http import HttpProcessingError
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tracetui.cli.otlp import bodies
from tracetui.cli.otlp.bodies import JSON, PROTOBUF, Refusal
from tracetui.spans.exporters.masked_span import Mask
from tracetui.spans.model.errors import InputError
from tracetui.tracers.recorder.span_recorder import destination_at
from tracetui.tracers.system import STOP_SIGNALS, absolute, cause_of

PATH = "/v1/traces"
_ENCODINGS = ("gzip", "x-gzip", "deflate")
_LOCAL_NAMES = (".localhost", ".internal")
_INCOMPLETE = "a span needs a traceId, a spanId and a startTimeUnixNano"
_GRPC = (
    "a client spoke gRPC or HTTP/2, and listen takes OTLP over HTTP/1.1: "
    "set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf for it"
)


class _ServerErrors(logging.Handler):
    """aiohttp's own reports have a traceback, and quote the request with any key in it."""

    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        if isinstance(error, HttpProcessingError):
            is_http2 = "PRI" in error.message  # the first word of its preface
            self._say(_GRPC if is_http2 else "refused a request that is not plain HTTP")
        elif record.levelno >= logging.ERROR:
            self._say(f"a request failed: {type(error).__name__}")


class Receiver:
    """`say` is given a line for the user: where it listens, and why a request was refused."""

    def __init__(self, path: str, mask: Mask, limit: int, say: Callable[[str], None]) -> None:
        self.spans = 0
        self._log = destination_at(absolute(path))
        self._log.warn = self._note_failure
        self._failure = ""
        self._mask, self._limit, self._say = mask, limit, say
        self._is_loopback = True
        self._said: deque[str] = deque(maxlen=20)
        # One worker: requests are decoded one at a time, and the loop stays free to refuse others.
        self._worker = ThreadPoolExecutor(1)

    async def serve(self, host: str, port: int) -> None:
        """Until SIGINT or SIGTERM. Requests that are under way are finished first."""
        logger = logging.Logger("listen")
        logger.addHandler(_ServerErrors(self._say_once))
        server = web.Server(self._handle, auto_decompress=False, access_log=None, logger=logger)
        await (runner := web.ServerRunner(server, shutdown_timeout=5)).setup()
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in STOP_SIGNALS:  # the loop of Windows has no `add_signal_handler`
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        try:
            await self._start(runner, host, port)
            await stop.wait()
        finally:
            await runner.cleanup()

    def _note_failure(self, reason: str) -> None:
        self._failure = f"cannot write to {self._log.path}: {reason}"

    def _say_once(self, line: str) -> None:
        """An SDK tries again and again."""
        if line not in self._said:
            self._said.append(line)
            self._say(line)

    async def _start(self, runner: web.ServerRunner, host: str, port: int) -> None:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            reason = error.strerror if isinstance(error, socket.gaierror) else cause_of(error)
            raise InputError(f"cannot listen on {host}:{port}: {reason}") from None
        if self._log.check() is None:
            raise InputError(self._failure)
        self._log.close()  # until there are spans
        addresses = [ipaddress.ip_address(address[0]) for address in runner.addresses]
        self._is_loopback = all(address.is_loopback for address in addresses)
        name = f"[{host}]" if ":" in host else host
        self._say(f"listening on http://{name}:{runner.addresses[0][1]}{PATH}")
        if not self._is_loopback:
            self._say("anyone who can reach that address can write to the log")

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        try:
            self._check_sender(request)
            encoding = self._check(request)
            if request.headers.get("Expect", "").lower() == "100-continue":
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            body = bytearray()
            async for chunk in request.content.iter_any():
                body += chunk
                if len(body) > self._limit:
                    raise bodies.too_large(self._limit)
            job = self._worker.submit(self._store, bytes(body), encoding, request.content_type)
            return _reply(request, HTTPStatus.OK, await asyncio.wrap_future(job))
        except (ConnectionError, web.RequestPayloadError):
            return _reply(request, HTTPStatus.BAD_REQUEST, Status(message="the body is cut short"))
        except Refusal as refusal:
            self._say_once(f"refused a request: {refusal}")
            reply = _reply(request, refusal.status, Status(message=str(refusal)))
            reply.force_close()
            return reply

    def _check_sender(self, request: web.BaseRequest) -> None:
        # A browser names the page behind any POST; no SDK outside one does.
        if "Origin" in request.headers or "Sec-Fetch-Site" in request.headers:
            raise Refusal(HTTPStatus.FORBIDDEN, "a web page may not send spans")
        if self._is_loopback and not _is_local(request.headers.get("Host", "localhost")):
            raise Refusal(HTTPStatus.FORBIDDEN, "the Host header does not name this machine")

    def _check(self, request: web.BaseRequest) -> str | None:
        """Refuse a request that is no export of spans. Returns how the body is compressed."""
        if request.path != PATH:
            raise Refusal(HTTPStatus.NOT_FOUND, f"only spans are taken, at {PATH}")
        if request.method != "POST":
            raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, "spans are sent by POST")
        if request.content_type not in (PROTOBUF, JSON):
            reason = f"the Content-Type must be {PROTOBUF} or {JSON}"
            raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, reason)
        encoding = request.headers.get("Content-Encoding", "").strip().lower()
        if encoding not in ("", "identity", *_ENCODINGS):
            reason = "the Content-Encoding must be gzip, deflate or none"
            raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, reason)
        if (request.content_length or 0) > self._limit:
            raise bodies.too_large(self._limit)
        return encoding if encoding in _ENCODINGS else None

    def _store(self, body: bytes, encoding: str | None, content_type: str) -> Message:
        body = bodies.decompressed(body, self._limit) if encoding else body
        lines, rejected = bodies.as_lines(body, content_type, self._mask)
        with self._log.lock:
            if lines and (self._log.check() is None or not self._log.append(b"".join(lines))):
                # The sender tries again, and a span that comes twice is merged.
                raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, self._failure)
        self.spans += len(lines)
        reply = ExportTraceServiceResponse()
        if rejected:
            reply.partial_success.rejected_spans = rejected
            reply.partial_success.error_message = _INCOMPLETE
            self._say(f"rejected {rejected} of a request's spans: {_INCOMPLETE}")
        return reply


def _reply(request: web.BaseRequest, status: HTTPStatus, message: Message) -> web.Response:
    content_type = PROTOBUF if request.content_type == PROTOBUF else JSON
    headers = {"Allow": "POST"} if status is HTTPStatus.METHOD_NOT_ALLOWED else None
    body = bodies.encoded(message, content_type)
    return web.Response(body=body, status=status, content_type=content_type, headers=headers)


def _is_local(host: str) -> bool:
    """A public name that leads here has been rebound, as a page does to pass for a local one."""
    name = (host.partition("]")[0][1:] if host.startswith("[") else host.partition(":")[0]).lower()
    with contextlib.suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return "." not in name or name.endswith(_LOCAL_NAMES) or name == socket.gethostname().lower()
