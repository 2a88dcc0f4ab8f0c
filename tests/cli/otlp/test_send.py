"""`tracetui export` to an endpoint: our own `listen`, or a stand-in that fails on cue."""

import contextlib
import os
import socket
import time
from email.utils import formatdate

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from support.foreign import QUICK, all_spans, answering, listening
from support.logs import T0, end, span, start, tracetui, write


def test_what_is_sent_comes_back_the_same(demo, path):
    with listening(path) as url:
        done = tracetui("export", demo, "--endpoint", url)
    spans = all_spans(demo)
    assert (done.returncode, done.stderr) == (0, f"tracetui: sent {len(spans)} spans to {url}\n")
    assert all_spans(path) == spans


def test_log_records_are_sent_as_span_events(path, backend):
    record = {"time": T0, "level": "error", "text": "no mail to ann@example.com"}
    tracetui("export", write(path, span("a", logs=[record])), "--endpoint", backend.url)
    [resource] = ExportTraceServiceRequest.FromString(backend.requests[0][2]).resource_spans
    [event] = resource.scope_spans[0].spans[0].events
    assert (event.name, event.time_unix_nano) == ("log", T0 * 1000)
    said = {pair.key: pair.value.string_value for pair in event.attributes}
    assert said == {"level": "error", "message": "no mail to [email]"}


def test_the_standard_variables_are_honoured(path, backend):
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{backend.url}/otel",
        "OTEL_EXPORTER_OTLP_HEADERS": "x-team=blue",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": "checkout",
    }
    write(path, span("a"))
    assert tracetui("export", path, env=os.environ | variables).stdout and not backend.requests
    assert tracetui("export", path, "--send", env=os.environ | variables).returncode == 0
    [(url_path, headers, body)] = backend.requests
    assert (url_path, headers["x-team"], headers["Content-Encoding"]) == (
        "/otel/v1/traces",
        "blue",
        "gzip",
    )
    assert b"checkout" in body


def test_personal_details_are_masked_unless_kept(path, backend):
    mail = "ann@example.com"
    message = {"role": "user", "content": f"{mail}, +33 1 23 45 67 89, 4111 1111 1111 1111"}
    fields = {"input": [message], "error": mail, "traceback": mail, "meta": {"thread_id": mail}}
    write(
        path,
        start("a", kind="model", asked=mail, **fields) | {"name": mail},
        end("a", root=True, status="error"),
    )
    tracetui("export", path, "--endpoint", backend.url)
    tracetui("export", path, "--endpoint", backend.url, "--keep-personal")
    masked, kept = (body for _, _, body in backend.requests)
    assert b"ann@" not in masked and b"[email], [phone], [card]" in masked
    assert message["content"].encode() in kept


PARTLY = ExportTraceServiceResponse(partial_success={"rejected_spans": 1, "error_message": "old"})
PARTLY_JSON = b'{"partialSuccess": {"rejectedSpans": %s, "errorMessage": "old", "more": 1}}'


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (
            answering(401, b"bad key", "text/plain"),
            "HTTP 401 Unauthorized: bad key; from the runs t (2)",
        ),
        (answering(503), "HTTP 503 Service Unavailable; from the runs t (2)"),
        (answering(200, b"<p>Log in", "text/html"), "a web page"),
        (answering(200, PARTLY.SerializeToString()), "1 of 2 spans were not delivered"),
        (answering(200, PARTLY_JSON % b'"1"', "application/json"), "1 of 2 spans"),
        (answering(200, PARTLY_JSON % b"2", "text/plain"), ": old"),
        (answering(429, **{"Retry-After": "3600"}), "asks to wait 3,600 s"),
    ],
)
def test_a_failed_send_says_what_was_not_delivered(path, backend, answer, said):
    backend.answer = answer
    write(path, span("a"), span("b", "a"))
    done = tracetui("export", path, "--endpoint", backend.url, env=os.environ | QUICK)
    assert done.returncode == 1 and said in done.stderr and done.stderr.count("\n") == 1


def test_an_endpoint_that_is_down_is_named_without_its_password(path):
    with contextlib.closing(socket.socket()) as ours:  # bound, and not listening
        ours.bind(("127.0.0.1", 0))
        url = f"http://ann:hunter2@127.0.0.1:{ours.getsockname()[1]}"
        done = tracetui("export", write(path, span("a")), "--endpoint", url, env=os.environ | QUICK)
    assert done.returncode == 1 and "Connection refused" in done.stderr
    assert "1 of 1 span" in done.stderr and "hunter2" not in done.stderr


def test_a_request_that_is_too_large_is_split(path, backend):
    backend.answer = lambda names: (413 if len(names) > 1 else 200, {}, b"")
    write(path, span("a"), span("b", "a"), span("c", "a"))
    assert tracetui("export", path, "--endpoint", backend.url).returncode == 0
    assert backend.taken == ["a", "b", "c"]


def test_a_warning_that_rejects_nothing_is_a_success(path, backend):
    backend.answer = answering(200, PARTLY_JSON % b"0", "application/json")
    assert tracetui("export", write(path, span("a")), "--endpoint", backend.url).returncode == 0


@pytest.mark.parametrize("as_date", [False, True])
def test_it_comes_back_no_sooner_than_retry_after_asks(path, backend, as_date):
    times = []

    def answer(names):
        times.append(time.time())
        when = formatdate(times[0] + 2, usegmt=True) if as_date else "1"
        return answering(200 if times[1:] else 429, **{"Retry-After": when})(names)

    backend.answer = answer
    write(path, span("a"))
    done = tracetui("export", path, "--endpoint", backend.url, env=os.environ | QUICK)
    assert (done.returncode, backend.taken) == (0, ["a"])
    assert times[1] - times[0] >= 1
