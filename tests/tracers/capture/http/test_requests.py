"""Any other request: where it went and how it ended, and nothing that it carried."""

import socket
import traceback

import httpx
import httpx2
import pytest
import requests

from tests.support.sdk_mock import Answer

libraries = pytest.mark.parametrize("library", [httpx, httpx2, requests])


@libraries
@pytest.mark.parametrize(("code", "status"), [(201, "ok"), (404, "error")])
def test_a_request_is_one_light_span(server, in_a_node, path, library, code, status):
    server.gives(Answer({"note": "quince"}, code))
    url = f"http://ada:quince@{server.host}/v1/messages;session=quince?near=quince"
    (span,) = in_a_node(
        lambda: library.post(url, json={"text": "quince"}, headers={"x-a": "quince"})
    )
    assert (span.kind, span.name) == ("request", f"POST {server.host}/v1/messages")
    assert (span.http_status, span.status) == (code, status)
    assert "quince" not in path.read_text()


@libraries
def test_a_failure_does_not_quote_the_url_and_keeps_its_traceback(in_a_node, path, library):
    def call():
        with pytest.raises(Exception, match="refused") as caught:
            library.get(f"http://127.0.0.1:{unused.getsockname()[1]}/stock?near=quince")
        files.extend(frame.filename for frame in traceback.extract_tb(caught.tb))

    files = []
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        (span,) = in_a_node(call)
    assert span.error.endswith("Error: Connection refused")
    assert "quince" not in path.read_text()
    assert [file for file in files if file.endswith("_hook.py")] == []


@libraries
def test_a_redirect_is_part_of_its_request(server, in_a_node, library):
    server.gives(Answer({}, 307, {"location": "/there"}), {})
    options = {} if library is requests else {"follow_redirects": True}
    (span,) = in_a_node(lambda: library.get(f"{server.url}/here", **options))
    assert (span.name, span.http_status, len(server.asked)) == (f"GET {server.host}/here", 200, 2)


@libraries
def test_a_body_that_is_a_stream_is_left_to_its_library(server, in_a_node, library):
    body = {"data" if library is requests else "content": iter([b'{"model":', b'"m"}'])}
    (span,) = in_a_node(lambda: library.post(f"{server.url}/chat/completions", **body))
    assert (span.kind, server.asked) == ("request", [b'{"model":"m"}'])


@pytest.mark.parametrize(
    ("place", "options", "hidden"),
    [
        ("/keys/ghp_" + "Qw7Er5Ty9Ui3Op1As2Df4Gh6Jk8Lz0Xc3Vb5", {}, "Er5Ty9"),
        ("/bot123456789:" + "AAH7Er5Ty9Ui3Op1As2Df4Gh6Jk8Lz0Xc3V/sendMessage", {}, "Er5Ty9"),
        ("/services/T0A1B2C3D/B0A1B2C3D/" + "Qw7Er5Ty9Ui3Op1As2Df4Gh6", {}, "Er5Ty9"),
        ("/users/ada%40example.com", {"mask": "emails"}, "example.com"),
        ("/weather/Oslo", {"content": False}, "Oslo"),
    ],
)
def test_a_path_is_masked(server, in_a_node, path, place, options, hidden):
    (span,) = in_a_node(lambda: httpx.get(server.url + place), **options)
    assert span.name.startswith(f"GET {server.host}")
    assert hidden not in path.read_text()


def test_the_uploads_of_other_tracers_are_left_out(server, in_a_node):
    from langsmith import Client
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    def upload():
        OTLPSpanExporter(endpoint=f"{server.url}/collect").export([])
        Client(server.url, api_key="made-up", auto_batch_tracing=False).create_run("a", {}, "chain")

    assert in_a_node(upload) == []
    assert len(server.asked) >= 2
