"""Our export in a real Phoenix server. To opt in, name its command:

uv venv /tmp/phoenix && uv pip install -p /tmp/phoenix arize-phoenix 'opentelemetry-sdk==1.45.*'
TRACETUI_PHOENIX=/tmp/phoenix/bin/phoenix uv run pytest tests/cli/otlp/test_phoenix.py
"""

import contextlib
import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
import requests
from support.foreign import all_spans, wait_for
from support.logs import tracetui

COMMAND = os.environ.get("TRACETUI_PHOENIX")
pytestmark = pytest.mark.skipif(not COMMAND, reason="set TRACETUI_PHOENIX to a phoenix command")

# Its gRPC listener would bind every interface, and no setting turns it off.
SERVE = """
from phoenix.server import grpc_server
async def skip(self, *_): pass
assert "__aenter__" in vars(grpc_server.GrpcServer)
grpc_server.GrpcServer.__aenter__ = grpc_server.GrpcServer.__aexit__ = skip
from phoenix.server.main import main
main()
"""


def get(url):
    with contextlib.suppress(requests.ConnectionError):
        reply = requests.get(url)
        return reply if reply.ok else None


@pytest.fixture
def phoenix(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"HOST": "127.0.0.1", "PORT": str(port), "WORKING_DIR": str(tmp_path)}
    settings |= {"TELEMETRY_ENABLED": "false", "ALLOW_EXTERNAL_RESOURCES": "false"}
    environment = os.environ | {f"PHOENIX_{name}": value for name, value in settings.items()}
    command = [Path(COMMAND).with_name("python"), "-c", SERVE, "serve"]
    with subprocess.Popen(command, env=environment) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            wait_for(lambda: server.poll() is not None or get(f"{url}/healthz"), 120)
            assert server.poll() is None
            yield url
        finally:
            server.kill()


def test_phoenix_shows_the_tree_the_messages_and_the_tokens(demo, path, phoenix):
    assert tracetui("export", demo, "--endpoint", phoenix).returncode == 0
    ours = all_spans(demo)

    def stored():
        reply = get(f"{phoenix}/v1/projects/demo/spans?limit=1000")
        return reply and len(reply.json()["data"]) == len(ours) and reply.json()

    download = wait_for(stored, 60)
    theirs = {span["context"]["span_id"]: span for span in download["data"]}
    kinds = {"graph": "AGENT", "model": "LLM", "tool": "TOOL", "retriever": "RETRIEVER"}
    for span in ours:
        shown = theirs[span["id"]]
        assert (shown["name"], shown["parent_id"]) == (span["name"], span["parent"])
        assert shown["span_kind"] == kinds.get(span["kind"], "CHAIN")
        assert (shown["status_code"] == "ERROR") == (span["status"] == "error")
        if span["kind"] == "model":
            attributes = shown["attributes"]
            assert attributes["llm.token_count.prompt"] == span["usage"]["input"]
            assert attributes["llm.token_count.completion"] == span["usage"]["output"]
            for side, messages in (("input", span["input"]), ("output", [span["output"]])):
                for number, message in enumerate(messages):
                    prefix = f"llm.{side}_messages.{number}.message"
                    assert attributes[f"{prefix}.role"] == message["role"]
                    assert attributes.get(f"{prefix}.content", "") == message["content"]
    path.write_text(json.dumps(download))
    assert all_spans(path) == ours
