"""LangChain's serialised objects inside any value, as the log has them."""

import re
from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, filled, from_repr
from tracetui.spans.genai.messages import langchain_message, read_messages

_SEND = re.compile(r"Send\(node='([^']+)', arg=(.*)\)", re.DOTALL)
_COMMAND = {"graph", "update", "resume", "goto"}
_MARKS = frozenset(["type", "node", "goto", "lg_name", "page_content", "pageContent"])
"""Each of those objects has one of these keys."""


def plain(value: Any) -> Any:
    """`value` with its messages, documents, sends and commands in their plain forms."""
    if type(value) is list:
        return [plain(item) for item in value]
    if type(value) is str and value.startswith("Send(") and (send := _SEND.fullmatch(value)):
        return {"send": send[1], "arg": from_repr(send[2])}
    return _plain_object(value) if type(value) is dict else value


def _plain_object(value: Object) -> Object:
    if not value.keys().isdisjoint(_MARKS):
        if known := _message(value) or _document(value) or _send(value):
            return known
        if value.keys() == _COMMAND or value.get("lg_name") == "Command":  # or JavaScript's
            value = filled(value | {"lg_name": None})
    return {key: plain(item) for key, item in value.items()}


def _message(value: Object) -> Object | None:
    found = read_messages(value) if langchain_message(value) else None
    return found[0].to_log() if found and len(found) == 1 else None


def _document(value: Object) -> Object | None:
    is_constructor = value.get("type") == "constructor"
    fields = dict(as_object(value.get("kwargs")) if is_constructor else value)
    kind = fields.pop("type", None)
    is_known = is_constructor or kind == "Document" or (kind is None and "metadata" in fields)
    for key in ("page_content", "pageContent"):
        if is_known and key in fields:
            return {"page_content": fields.pop(key), "metadata": {}} | filled(fields)
    return None


def _send(value: Object) -> Object | None:
    match value:
        case {"lg_name": "Send", "node": node, "args": arg}:
            return {"send": node, "arg": plain(arg)}
        case {"node": node, "arg": arg, **rest} if not filled(rest):
            return {"send": node, "arg": plain(arg)}
    return None
