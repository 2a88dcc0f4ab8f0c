"""A provider's reply as the events of its stream, and a reply that says a given text."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from tracetui.spans.genai.coerce import Object
from tracetui.spans.model import json_codec
from tracetui.tracers.rerun.answers.chunks import cut


def stream_of(api: str, document: Object, body: Object) -> tuple[list[bytes], str]:
    """The pieces of the response to a request with this `body`, and their content type."""
    if api in ("chat", "generate"):
        return [json_codec.dumps(document) + b"\n"], "application/x-ndjson"
    pieces = [
        (b"event: %b\n" % event["type"].encode() if "type" in event else b"")
        + b"data: %b\n\n" % json_codec.dumps(event)
        for event in _WRITERS[api](document, body)
    ]
    return pieces + [b"data: [DONE]\n\n"] * (api == "chat.completions"), "text/event-stream"


def _chat(document: Object, body: Object) -> Iterator[Object]:
    head = {key: item for key, item in document.items() if key != "usage"}
    head["object"] = "chat.completion.chunk"
    for index, choice in enumerate(document["choices"]):
        message = dict(choice["message"])
        text = message.pop("content") if type(message.get("content")) is str else None
        if message.get("tool_calls"):
            message["tool_calls"] = [c | {"index": n} for n, c in enumerate(message["tool_calls"])]
        opening = {"role": message.pop("role", "assistant"), "content": text and ""}
        for delta in (opening, *({"content": piece} for piece in cut(text or ""))):
            yield head | {"choices": [{"index": index, "delta": delta, "finish_reason": None}]}
        rest = {key: item for key, item in choice.items() if key != "message"}
        yield head | {"choices": [rest | {"index": index, "delta": message}]}
    if document.get("usage") and (body.get("stream_options") or {}).get("include_usage"):
        yield head | {"choices": [], "usage": document["usage"]}


def _responses(document: Object, _: Object) -> Iterator[Object]:
    def events() -> Iterator[tuple[str, Object]]:
        yield "created", {"response": document | {"status": "in_progress", "output": []}}
        for index, item in enumerate(document["output"]):
            for kind, event in _item_events(item):
                yield kind, {"output_index": index} | event
        yield document.get("status") or "completed", {"response": document}

    for number, (kind, event) in enumerate(events()):
        yield {"type": f"response.{kind}", "sequence_number": number} | event


def _item_events(item: Object) -> Iterator[tuple[str, Object]]:
    of_item = {"item_id": item.get("id")}
    empty: Object = {"message": {"content": []}, "function_call": {"arguments": ""}}
    yield "output_item.added", {"item": item | empty.get(item["type"], {})}
    if item["type"] == "function_call":
        yield "function_call_arguments.delta", of_item | {"delta": item["arguments"]}
        yield "function_call_arguments.done", of_item | {"arguments": item["arguments"]}
    for index, part in enumerate(item["content"] if item["type"] == "message" else ()):
        of_part, key = of_item | {"content_index": index}, "text" if "text" in part else "refusal"
        yield "content_part.added", of_part | {"part": part | {key: ""}}
        for piece in cut(part[key]):
            yield f"{part['type']}.delta", of_part | {"delta": piece, "logprobs": []}
        yield f"{part['type']}.done", of_part | {key: part[key], "logprobs": []}
        yield "content_part.done", of_part | {"part": part}
    yield "output_item.done", {"item": item}


def _messages(document: Object, _: Object) -> Iterator[Object]:
    ending = {key: document.get(key) for key in ("stop_reason", "stop_sequence")}
    yield {"type": "message_start", "message": document | dict.fromkeys(ending) | {"content": []}}
    for index, block in enumerate(document["content"]):
        empty, deltas = _block_deltas(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": document.get("usage") or {}}
    yield {"type": "message_stop"}


def _block_deltas(block: Object) -> tuple[Object, list[Object]]:
    """The fields that a block starts with empty, and the deltas that fill them."""
    empty: Object = {key: "" for key in ("text", "thinking", "signature") if key in block}
    deltas = [
        {"type": f"{key}_delta", key: piece}
        for key in empty
        for piece in ([block[key]] if key == "signature" else cut(block[key]))
    ]
    if "input" in block:
        empty["input"] = {}
        deltas.append({"type": "input_json_delta", "partial_json": json.dumps(block["input"])})
    return empty, deltas


_WRITERS: dict[str, Callable[[Object, Object], Any]] = {
    "chat.completions": _chat,
    "responses": _responses,
    "messages": _messages,
    "generate_content": lambda document, _: [document],
}


def document_saying(api: str, model: str | None, text: str) -> Object:
    """The least reply of an API whose message is `text`."""
    head, said = {"id": "given", "model": model}, {"role": "assistant", "content": text}
    part = {"type": "output_text", "text": text, "annotations": []}
    item = said | {"type": "message", "id": "given", "status": "completed", "content": [part]}
    documents: dict[str, Object] = {
        "chat.completions": {
            "object": "chat.completion",
            "created": 0,
            "choices": [{"index": 0, "message": said, "finish_reason": "stop"}],
        },
        "responses": {
            "object": "response",
            "created_at": 0,
            "status": "completed",
            "output": [item],
        },
        "messages": {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 0, "output_tokens": 0},
        },
        "chat": {"message": said, "done": True},
        "generate": {"response": text, "done": True},
    }
    if api == "generate_content":
        content = {"role": "model", "parts": [{"text": text}]}
        return {"candidates": [{"content": content, "finishReason": "STOP"}]}
    return head | documents[api]
