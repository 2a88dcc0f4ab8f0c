"""The tool calls that a model's reply asks for, natively or in its text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from tracetui.spans.span import Span

_NAME_KEYS = ("action", "tool", "tool_name", "function", "function_name", "name")
_ARGUMENT_KEYS = (
    *("arguments", "args", "action_input", "tool_input", "tool_args", "tool_arguments"),
    *("parameters", "params", "input", "inputs", "kwargs"),
)
_NAMED = re.compile(rf"""["'](?:{"|".join(_NAME_KEYS)})["']\s*:""")
_ASIDE = re.compile(r"thought|reason|explan|rational|confidence|comment|^(?:id|type|step)$", re.I)
_REACT = re.compile(r"^Action:[ \t]*([\w.-]+)\s*\nAction Input:[ \t]*(.*)", re.MULTILINE)
_decode_at = json.JSONDecoder(strict=False, parse_constant=str).raw_decode
_LONGEST_TEXT = 200_000
_MOST_FALSE_STARTS = 50


class Request(Struct, eq=False):
    """One call that a model asked for."""

    model: Span
    """The model's span; for a call that a resumed run found in its state, the node's."""
    name: str
    args: Any
    id: str | None = None
    native: bool = True
    answers: list[Span] = []
    """The spans that ran it: none, one, or more if it was retried or split up."""


def requests_in(model: Span, reply: Any) -> list[Request]:
    """Text that only looks like a call is among them: see whether it names a tool."""
    reply = as_message(reply)
    native = [
        Request(model, call["name"], opened(call.get("args")), text_or_none(call.get("id")))
        for call in objects(reply.get("tool_calls"))
        if isinstance(call.get("name"), str)
    ]
    written = () if native else _written_calls(text_of(reply.get("content"))[:_LONGEST_TEXT])
    return native or [Request(model, name, opened(args), native=False) for name, args in written]


def as_message(reply: Any) -> dict[str, Any]:
    if isinstance(reply, list):  # several choices, of which programs take the first
        reply = reply[0] if reply else None
    return reply if isinstance(reply, dict) else {"content": reply}


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_or_none(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (text_or_none(block.get("text")) for block in objects(content))))


def opened(value: Any) -> Any:
    """The object or list that a string holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value, strict=False, parse_constant=str)
        except (ValueError, RecursionError):
            pass
    return value


def _written_calls(text: str) -> Iterator[tuple[str, Any]]:
    for match in _REACT.finditer(text) if "Action Input:" in text else ():
        try:
            yield (
                match[1],
                _decode_at(text, match.start(2))[0] if match[2][:1] in '{["' else match[2],
            )
        except (ValueError, RecursionError):
            yield match[1], match[2]
    pending = list(_objects_in(text))[::-1] if "{" in text and _NAMED.search(text) else []
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value[::-1]
        elif isinstance(value, dict):
            if call := _as_call(value):
                yield call
            else:
                pending += list(value.values())[::-1]


def _objects_in(text: str) -> Iterator[Any]:
    if '"' not in text:  # as Python prints a dict
        text = text.replace("'", '"')
    position = false_starts = 0
    while (position := text.find("{", position)) >= 0 and false_starts < _MOST_FALSE_STARTS:
        try:
            value, position = _decode_at(text, position)
            yield value
        except (ValueError, RecursionError):
            position, false_starts = position + 1, false_starts + 1


def _as_call(value: dict[str, Any]) -> tuple[str, Any] | None:
    keys = [key for key in _NAME_KEYS if isinstance(value.get(key), str)]
    if not keys:
        return None
    # In {"action": "call_tool", "tool": "search"}, the more exact key names the tool.
    key = next((key for key in keys if key not in ("action", "name")), keys[0])
    for holder in _ARGUMENT_KEYS:
        if holder in value:
            return value[key], value[holder]
    beside = {k: v for k, v in value.items() if k not in (key, "action") and not _ASIDE.search(k)}
    return value[key], beside
