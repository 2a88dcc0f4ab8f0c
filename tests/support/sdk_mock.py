"""A loopback server that gives set answers in turn, and providers' own SDKs pointed at it."""

import contextlib
import json
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

KEY = "made-up-key-damson"
QUESTION = [{"role": "user", "content": "Weather in Oslo?"}]


@dataclass
class Answer:
    body: Any
    """A document, a list of streamed events, or bytes."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    is_gzipped: bool = False
    breaks_off: bool = False
    pause: threading.Event | None = None
    """What to wait for before the body's end."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        asked = self._body()
        self.server.asked.append(asked)
        answer = self.server.answer(asked)
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        kind, data = self._encoded(answer.body)
        headers = {"content-type": kind, "transfer-encoding": "chunked", "retry-after-ms": "1"}
        if answer.is_gzipped:
            headers["content-encoding"], data = "gzip", zlib.compress(data, wbits=31)
        self.send_response(answer.status)
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        pieces = [data[at : at + 37] for at in range(0, len(data), 37)]  # so lines are split
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces))
        if answer.pause:
            answer.pause.wait(30)
        self.close_connection = answer.breaks_off
        if not answer.breaks_off:
            self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def _body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while piece := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += piece
        return body

    def _encoded(self, body):
        if not isinstance(body, list):
            return "application/json", body if type(body) is bytes else json.dumps(body).encode()
        if self.path.startswith("/api/"):
            return "application/x-ndjson", "".join(f"{json.dumps(e)}\n" for e in body).encode()
        return "text/event-stream", b"".join(map(server_sent, body))

    def log_message(self, *_):
        pass


def server_sent(event):
    name = f"event: {event['type']}\r\n" if "type" in event else ""
    return f"{name}data: {event if type(event) is str else json.dumps(event)}\r\n\r\n".encode()


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url, self.asked = f"http://{self.host}", []
        self.gives({})

    def gives(self, *answers):
        """The last is given again and again."""
        left = list(answers)
        self.answer = lambda _: left.pop(0) if left[1:] else left[0]

    def handle_error(self, request, address):
        """A client has hung up."""

    def openai(self, kind="OpenAI", **options):
        import openai

        return getattr(openai, kind)(base_url=f"{self.url}/v1", api_key=KEY, **options)

    def anthropic(self, kind="Anthropic"):
        import anthropic

        return getattr(anthropic, kind)(base_url=self.url, api_key=KEY)

    def google(self, **options):
        from google import genai

        options = {"base_url": self.url} | options
        return genai.Client(api_key=KEY, vertexai=False, http_options=options)

    def ollama(self):
        import ollama

        return ollama.Client(host=self.url)


@contextlib.contextmanager
def sdk_mock():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
