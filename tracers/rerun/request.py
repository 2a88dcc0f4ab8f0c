"""What a call asks for, in one form whether it was recorded or is being made."""

from typing import Any

import orjson
from msgspec import Struct

from tracetui.spans.model import json_codec
from tracetui.tracers.recorder.notes import NOT_COMPARED
from tracetui.tracers.recorder.options import Fields

Digests = dict[int, tuple[Any, int]]
"""By a message's identity: itself, and its hash. The prompts of a log share their messages."""


class Request(Struct, frozen=True):
    kind: str
    name: str
    model: str | None
    nodes: tuple[str, ...]
    """The names of the nodes that it is within, the outermost first."""
    call_id: str | None
    task: tuple[int, ...]
    body: Fields
    """All that must match."""
    key: int
    """The same for bodies that differ in no more than their messages' ids."""
    code: str
    """The digest of its function, if it has one. It need not match."""

    @property
    def family(self) -> tuple[str, str]:
        """That of the calls that it could be a changed form of."""
        return self.kind, "" if self.kind in ("model", "embedding") else self.name

    @property
    def word(self) -> str:
        """Its kind, as a step."""
        return "embeddings" if self.kind == "embedding" else self.kind

    @property
    def steps(self) -> set[str]:
        return {"all", self.word, self.name, self.model or self.name, *self.nodes}


def read_request(span: Fields, nodes: tuple[str, ...], digests: Digests) -> Request:
    """`span` has the fields and the payloads of a call's start, as plain JSON."""
    kind, name, model = span["kind"], span["name"], span.get("model")
    match = span.get("rerun_match") or {}
    body = {"model": model} if model else {"name": name}
    prompt = span.get("input")
    is_chat = kind == "model" and type(prompt) is list
    if not is_chat:
        body["input"] = prompt
    if kind == "model":
        body |= _settings(span)
    elif kind == "tool":  # LangChain turns the result of a model's call into text
        body["called by a model"] = bool(span.get("call_id"))
    body["unlisted"] = match.get("unlisted") or {}
    key = _digest(body)
    if is_chat:
        key = hash((key, *[_message_digest(message, digests) for message in prompt or ()]))
        body = {"messages": prompt} | body
    task = tuple(match.get("task") or ())
    code = str(match.get("code", ""))
    return Request(kind, name, model, nodes, span.get("call_id"), task, body, key, code)


def _settings(span: Fields) -> Fields:
    """A model's tools, in no order, and the parameters that shape its reply."""
    params = (span.get("params") or {}).items()
    return {
        "tools": {tool["name"]: tool for tool in span.get("tools") or ()},
        "params": {name: value for name, value in params if name not in NOT_COMPARED},
    }


def _message_digest(message: Any, digests: Digests) -> int:
    known = digests.get(id(message))
    if known is None:
        without_id = message | {"id": None} if type(message) is dict else message
        known = digests[id(message)] = message, _digest(without_id)
    return known[1]


def _digest(value: Any) -> int:
    try:
        return hash(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))
    except TypeError:  # a long integer, or half a surrogate pair
        return hash(json_codec.dumps(value))
