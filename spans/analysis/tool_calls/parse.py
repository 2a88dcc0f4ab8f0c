"""The tool calls that a model's reply asks for, natively or in its text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from tracetui.spans.model.span import Span

_NAME_KEYS = ("action", "tool", "tool_name", "function", "function_name", "name")
_ARGUMENT_KEYS = (
    *("arguments", "args", "action_input", "tool_input", "tool_args", "tool_arguments"),
    *("parameters", "params", "input", "inputs", "kwargs"),
)
_NAMED = re.compile(rf"""["'](?:{"|".join(_NAME_KEYS)})["']\s*:\s*["']([^"'\n]*)""")
_ASIDE = re.compile(
    r"thought|reason|explan|rational|confidence|comment|note|why|^(?:id|type|step)$", re.I
)
_REACT = re.compile(r"^Action:[ \t]*([\w.-]+)\s*\nAction Input:[ \t]*(.*)", re.MULTILINE)
_decode_at = json.JSONDecoder(strict=False, parse_constant=str).raw_decode
_LONGEST_TEXT = 200_000
_MOST_FALSE_STARTS = 50


class ToolCall(Struct, eq=False):
    """One call that a model asked for."""

    model: Span
    """The model's span; for a call that a resumed run found in its state, the node's."""
    name: str
    args: Any
    id: str | None = None
    native: bool = True
    flat: bool = False
    """Its arguments stood beside the tool's name, so some of them may be no arguments at all."""
    answers: list[Span] = []
    """The spans that ran it: none, one, or more if it was retried or split up."""


def requests_in(model: Span, reply: Any) -> list[ToolCall]:
    """Text that only looks like a call is among them: see whether it names a tool."""
    reply = as_message(reply)
    native = [
        ToolCall(model, call["name"], opened(call.get("args")), text_or_none(call.get("id")))
        for call in objects(reply.get("tool_calls"))
        if isinstance(call.get("name"), str)
    ]
    written = () if native else _written_calls(text_of(reply.get("content"))[:_LONGEST_TEXT])
    return native or [
        ToolCall(model, name, opened(args), native=False, flat=flat) for name, args, flat in written
    ]


def garbled_call(reply: Any) -> tuple[str, str] | None:
    """The name and the text of a reply that sets out as a call in JSON, and is no JSON."""
    text = text_of(as_message(reply).get("content"))[:_LONGEST_TEXT].strip()
    named = _NAMED.search(text, 0, 2000) if text.startswith(("{", "```", "<tool_call>")) else None
    if named is None or any(name == named[1] for name, _, _ in _written_calls(text)):
        return None
    try:
        _decode_at(text, text.index("{"))
    except (ValueError, RecursionError):
        return named[1], text
    return None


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


def _written_calls(text: str) -> Iterator[tuple[str, Any, bool]]:
    for match in _REACT.finditer(text) if "Action Input:" in text else ():
        args = match[2].strip()
        with suppress(ValueError, RecursionError):
            if args.startswith(("{", "[", '"')):
                args = _decode_at(text, match.start(2))[0]
        yield match[1], args, False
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


def _as_call(value: dict[str, Any]) -> tuple[str, Any, bool] | None:
    keys = [key for key in _NAME_KEYS if isinstance(value.get(key), str)]
    if not keys:
        return None
    # In {"action": "call_tool", "tool": "search"}, the more exact key names the tool.
    key = next((key for key in keys if key not in ("action", "name")), keys[0])
    for holder in _ARGUMENT_KEYS:
        if holder in value:
            return value[key], value[holder], False
    beside = {
        name: item
        for name, item in value.items()
        if name not in (key, "action") and not _ASIDE.search(name)
    }
    return value[key], beside, True
