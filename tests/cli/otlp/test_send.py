"""`tracetui export` to an endpoint: our own `listen`, or a stand-in that fails on cue."""

import contextlib
import gzip
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from support.foreign import all_spans, listening, running, wait_for
from support.logs import end, span, start, tracetui, write

QUICK = {"OTEL_EXPORTER_OTLP_TIMEOUT": "0.5"}


class Backend(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        body = gzip.decompress(body) if self.headers["Content-Encoding"] else body
        [resource] = ExportTraceServiceRequest.FromString(body).resource_spans
        names = [each.name for each in resource.scope_spans[0].spans]
        status, content_type, reply = self.server.answer(names)
        self.server.requests.append((self.path, self.headers, body))
        self.server.taken += names if status == 200 else []
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def answering(status, reply=b"", content_type="application/x-protobuf"):
    return lambda names: (status, content_type, reply)


@pytest.fixture
def backend():
    with HTTPServer(("127.0.0.1", 0), Backend) as server:
        server.requests, server.taken, server.answer = [], [], answering(200)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_what_is_sent_comes_back_the_same(demo, path):
    with listening(path) as url:
        done = tracetui("export", demo, "--endpoint", url)
    spans = all_spans(demo)
    assert (done.returncode, done.stderr) == (0, f"tracetui: sent {len(spans)} spans to {url}\n")
    assert all_spans(path) == spans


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
    backend.answer = lambda names: (413 if len(names) > 1 else 200, "text/plain", b"")
    write(path, span("a"), span("b", "a"), span("c", "a"))
    assert tracetui("export", path, "--endpoint", backend.url).returncode == 0
    assert backend.taken == ["a", "b", "c"]


def test_following_sends_each_span_once_when_it_ends_and_outlasts_an_outage(path, backend):
    write(path, start("a"), start("b", "a"), end("b"), start("other", trace="u"))
    with running(
        "export", path, "--endpoint", backend.url, "--follow", env=os.environ | QUICK
    ) as export:
        wait_for(lambda: backend.taken == ["b"])
        backend.answer = answering(503)
        write(path, end("a", at=5, root=True))
        assert "trying on" in export.stderr.readline()
        backend.answer = answering(200)
        wait_for(lambda: backend.taken == ["b", "a"])
        write(path, span("late", "a"))
    assert backend.taken == ["b", "a", "late"]
    assert export.returncode == 0 and "left out 1 span that had not ended" in export.said
