"""A backend on loopback, which answers as a test tells it to."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from support.foreign import answering


class Backend(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        body = gzip.decompress(body) if self.headers["Content-Encoding"] else body
        [resource] = ExportTraceServiceRequest.FromString(body).resource_spans
        names = [each.name for each in resource.scope_spans[0].spans]
        status, headers, reply = self.server.answer(names)
        self.server.requests.append((self.path, self.headers, body))
        self.server.taken += names if status == 200 else []
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def backend():
    with HTTPServer(("127.0.0.1", 0), Backend) as server:
        server.requests, server.taken, server.answer = [], [], answering(200)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
