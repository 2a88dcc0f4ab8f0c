"""A loopback server that answers as OpenAI's chat API does, and takes whatever else is posted."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 31, "completion_tokens": 7, "total_tokens": 38}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send("application/json", "{}")

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posted.append(body)
        if not self.path.endswith("/chat/completions"):
            return self._send("application/json", "{}")
        request = json.loads(body)
        message, finish = self._reply(request)
        reply = {"id": f"chat-{len(self.server.posted)}", "model": "gpt-4o-mini-2024-07-18"}
        reply |= {
            "object": "chat.completion" + ".chunk" * bool(request.get("stream")),
            "created": 1,
        }
        if not request.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return self._send(
                "application/json", json.dumps(reply | {"choices": [choice], "usage": USAGE})
            )
        text = message["content"]
        deltas = [message | {"content": ""}]
        deltas += [{"content": text[at : at + 3]} for at in range(0, len(text), 3)]
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        if request.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], "usage": USAGE})
        events = [*(json.dumps(reply | chunk) for chunk in chunks), "[DONE]"]
        return self._send("text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    do_PATCH = do_POST

    def _reply(self, request):
        """It calls the first tool offered with the question, or else repeats the last message."""
        last = request["messages"][-1]
        said = last["content"] if isinstance(last["content"], str) else last["content"][0]["text"]
        if not request.get("tools") or last["role"] == "tool":
            return {"role": "assistant", "content": f"You said: {said}"}, "stop"
        tool = request["tools"][0]["function"]
        arguments = json.dumps({next(iter(tool["parameters"]["properties"])): said})
        function = {"name": tool["name"], "arguments": arguments}
        call = {"index": 0, "id": "call_1", "type": "function", "function": function}
        return {"role": "assistant", "content": "", "tool_calls": [call]}, "tool_calls"

    def _send(self, kind, body):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def openai_mock():
    """Yields the server, which has a `url` and the bodies that were `posted`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.posted, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
