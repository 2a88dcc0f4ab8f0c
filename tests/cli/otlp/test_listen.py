"""`tracetui listen`, with the real SDK and with requests made by hand."""

import gzip
import http.client
import json
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import requests
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from support.foreign import RECORDED, all_spans, listening, otlp, otlp_span, running
from support.logs import tracetui
from support.system import WINDOWS, is_private

from tracetui.spans import Usage, load
from tracetui.spans.log import Log

JSON, PROTOBUF = {"Content-Type": "application/json"}, {"Content-Type": "application/x-protobuf"}
GZIP = JSON | {"Content-Encoding": "gzip"}
BODY = json.dumps(otlp(otlp_span())).encode()
KEY = "sk-proj-" + "a1B2c3D4" * 6


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("listen") / "run.jsonl"
    with listening(path, "--max-size", 1) as url:
        yield path, url


@pytest.fixture
def log(server):
    """Deleting the log is something that users do too."""
    server[0].unlink(missing_ok=True)
    return server[0]


@pytest.fixture
def url(server):
    return server[1]


@pytest.mark.parametrize("compression", list(Compression))
def test_an_app_with_the_real_sdk_shows_live(log, url, compression):
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(url, compression=compression)))
    tracer = provider.get_tracer("shop")
    chat = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 9}
    with Log([log], follow=True) as tail:
        with tracer.start_as_current_span("order") as root:
            trace = f"{root.get_span_context().trace_id:032x}"
            with pytest.raises(KeyError), tracer.start_as_current_span("chat", attributes=chat):
                raise KeyError("stock")
            tail.read(1)  # the reply came after the write, so there is nothing to wait for
            [call] = tail.run(trace).spans
            assert (call.kind, call.usage, call.error) == (
                "model",
                Usage(9, 0),
                "KeyError: 'stock'",
            )
        tail.read(1)
        assert [(s.name, s.depth) for s in tail.run(trace).spans] == [("order", 0), ("chat", 1)]
    provider.shutdown()
    assert is_private(log)


def test_what_was_received_reads_like_the_file_that_was_sent(log, url):
    for line in (RECORDED / "openinference.jsonl").read_bytes().splitlines():
        reply = requests.post(url, iter([gzip.compress(line)]), headers=GZIP)  # in chunks
        assert (reply.status_code, reply.json()) == (200, {})
    assert all_spans(log) == all_spans(RECORDED / "openinference.jsonl")


def test_secrets_are_masked_wherever_they_are(log, url):
    attributes = {
        "input.value": {"password": "hunter2", "mail": "ann@example.com"},
        "llm.invocation_parameters": {"api_key": "opensesame"},
        "http.request.header.authorization": "Basic YWxhZGRpbg==",
        "db.url": "postgres://app:swordfish@db/shop",
    }
    events = [("exception", {"exception.message": KEY, "exception.stacktrace": f"raise {KEY}"})]
    span = otlp_span(1, None, attributes, events=events, name=f"GET {KEY}", status={"code": 2})
    requests.post(url, json=otlp(span)).raise_for_status()
    for secret in (KEY, "hunter2", "opensesame", "YWxhZGRpbg", "swordfish"):
        assert secret not in log.read_text()
    assert load(log)[0].root.input["mail"] == "ann@example.com"


def test_spans_without_ids_are_a_partial_success(log, url):
    reply = requests.post(url, json=otlp(otlp_span(1), otlp_span(2, traceId="")))
    assert (reply.status_code, reply.json()["partialSuccess"]["rejectedSpans"]) == (200, "1")
    assert len(load(log)[0].spans) == 1


@pytest.mark.parametrize(("headers", "body"), [(JSON, b"{}"), (PROTOBUF, b"")])
def test_an_empty_request_is_a_success(url, headers, body):
    reply = requests.post(url, body, headers=headers)
    assert (reply.status_code, reply.content) == (200, body)
    assert reply.headers["Content-Type"] == headers["Content-Type"]


REFUSED = {
    "not JSON": (400, JSON, b"{"),
    "not an object": (400, JSON, b"[]"),
    "wrong shape": (400, JSON, b'{"resourceSpans": 3}'),
    "nested too deeply": (400, JSON, b"[" * 100_000),
    "not gzip": (400, GZIP, BODY),
    "gzip cut short": (400, GZIP, gzip.compress(BODY)[:-9]),
    "a form's type": (415, {"Content-Type": "text/plain"}, BODY),
    "unknown packing": (415, JSON | {"Content-Encoding": "br"}, BODY),
    "a web page": (403, JSON | {"Origin": "https://example.com"}, BODY),
    "a rebound name": (403, JSON | {"Host": "example.com:4318"}, BODY),
    "too large": (413, JSON, BODY + b" " * (1 << 20)),
    "too large in chunks": (413, JSON, iter([BODY, b" " * (1 << 20)])),
    "too large unpacked": (413, GZIP, gzip.compress(BODY + b" " * (8 << 20))),
}


@pytest.mark.parametrize(("status", "headers", "body"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_says_why_and_writes_nothing(log, url, status, headers, body):
    reply = requests.post(url, body, headers=headers)
    assert reply.status_code == status and reply.json()["message"]
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert not log.exists()


def test_a_refusal_of_protobuf_is_protobuf(url):
    reply = requests.post(url, b"\xff\xff", headers=PROTOBUF)
    assert reply.status_code == 400
    assert "ExportTraceServiceRequest" in Status.FromString(reply.content).message


def test_other_paths_and_methods(url):
    assert requests.post(url.replace("traces", "metrics"), json={}).status_code == 404
    assert requests.get(url).status_code == requests.options(url).status_code == 405


def test_a_large_body_is_refused_before_it_is_sent(url):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=10)
    connection.request("POST", "/v1/traces", headers=JSON | {"Content-Length": str(1 << 40)})
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.skipif(WINDOWS or not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_failed_write_asks_the_sender_to_try_again():
    with listening("/dev/full") as url:
        reply = requests.post(url, BODY, headers=JSON)
    assert reply.status_code == 503 and "No space left" in reply.json()["message"]


def test_it_binds_to_loopback_and_says_when_the_port_is_taken(path, url):
    assert url.startswith("http://127.0.0.1:")
    done = tracetui("listen", "-o", path, "--port", urlsplit(url).port)
    assert done.returncode == 2 and "Address already in use" in done.stderr


@pytest.mark.parametrize("command", [["listen"], ["export", "run.jsonl", "--send"]])
def test_without_the_extra_it_says_what_to_install(tmp_path, command):
    program = (
        "import sys; sys.modules['opentelemetry'] = None; import tracetui.cli.main as m; m.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, *command],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        timeout=20,
    )
    assert done.returncode == 2 and "tracetui[otlp]" in done.stderr


@pytest.mark.parametrize(
    ("sent", "said"),
    [
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"),
        (b"POST / HTTP/1.1\r\nAuthorization hunter2\r\n\r\n", "not plain HTTP"),
    ],
)
def test_a_client_of_another_protocol_gets_one_line_however_often_it_tries(path, sent, said):
    with running("listen", "-o", path, "--port", 0) as listen:
        port = urlsplit(listen.stderr.readline().split()[-1]).port
        for _ in range(3):
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(sent)
                client.recv(100)
    line, _ = listen.said.splitlines()
    assert said in line and "hunter2" not in line
