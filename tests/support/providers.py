"""Providers' own LangChain clients, each against a loopback server that gives one set reply."""

import contextlib
import json
import struct
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SONNET_ON_BEDROCK = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        kind, body = self.server.reply
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Providers:
    """Each method takes a reply, as a document or as a list of streamed events."""

    def __init__(self, server):
        self._server, self.url = server, f"http://127.0.0.1:{server.server_port}"

    def _give(self, reply, frame, kind="text/event-stream"):
        if isinstance(reply, dict):
            self._server.reply = "application/json", json.dumps(reply).encode()
        else:
            self._server.reply = kind, b"".join(map(frame, reply))

    def openai(self, reply, **options):
        from langchain_openai import ChatOpenAI

        self._give(reply, _server_sent)
        return ChatOpenAI(base_url=self.url, api_key="made-up", **{"model": "gpt-5"} | options)

    def azure(self, reply, deployment):
        from langchain_openai import AzureChatOpenAI

        self._give(reply, _server_sent)
        place = {"azure_endpoint": self.url, "azure_deployment": deployment}
        return AzureChatOpenAI(api_key="made-up", api_version="2024-10-21", **place)

    def anthropic(self, reply, **options):
        from langchain_anthropic import ChatAnthropic

        self._give(reply, _server_sent)
        options = {"model": "claude-sonnet-4-5"} | options
        return ChatAnthropic(base_url=self.url, api_key="made-up", **options)

    def google(self, reply, **options):
        from langchain_google_genai import ChatGoogleGenerativeAI

        self._give(reply, _server_sent)
        options = {"model": "gemini-2.5-flash", "vertexai": False} | options
        return ChatGoogleGenerativeAI(base_url=self.url, api_key="made-up", **options)

    def bedrock(self, reply, **options):
        from langchain_aws import ChatBedrockConverse

        self._give(reply, _aws_event, "application/vnd.amazon.eventstream")
        keys = {"aws_access_key_id": "made-up", "aws_secret_access_key": "made-up"}
        place = {"region_name": "us-east-1", "endpoint_url": self.url}
        return ChatBedrockConverse(model=SONNET_ON_BEDROCK, **keys, **place, **options)

    def ollama(self, reply, **options):
        from langchain_ollama import ChatOllama

        self._give(reply, lambda line: json.dumps(line).encode() + b"\n", "application/x-ndjson")
        return ChatOllama(model="qwen3:8b", base_url=self.url, **options)


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _aws_event(event):
    ((name, payload),) = event.items()
    headers = b""
    for key, value in ((b":event-type", name.encode()), (b":message-type", b"event")):
        headers += bytes([len(key)]) + key + struct.pack(">BH", 7, len(value)) + value
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


@contextlib.contextmanager
def mock_providers(patch):
    """`patch` is pytest's, with which boto is kept from looking for settings or keys elsewhere."""
    patch.setenv("no_proxy", "127.0.0.1")
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    patch.setenv("AWS_CONFIG_FILE", "/dev/null")
    patch.setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield Providers(server)
        finally:
            server.shutdown()
