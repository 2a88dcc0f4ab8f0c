"""Tool calls that a model wrote in the text of its reply, as JSON or in ReAct's form."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tracetui.spans.model.json_codec import decode_at

WrittenCall = tuple[str, Any, bool]
"""The tool's name, the arguments, and whether they stood beside the name."""

# The more exact first: in {"action": "call_tool", "tool": "search"}, the tool is `search`.
_NAME_KEYS = ("tool", "tool_name", "function", "function_name", "action", "name")
_ARGUMENT_KEYS = (
    *("arguments", "args", "action_input", "tool_input", "tool_args", "tool_arguments"),
    *("parameters", "params", "input", "inputs", "kwargs"),
)
_NAMED = re.compile(rf"""["'](?:{"|".join(_NAME_KEYS)})["']\s*:\s*["']([^"'\n]*)""")
_ASIDE = re.compile(
    r"thought|reason|explan|rational|confidence|comment|note|why|^(?:id|type|step)$", re.I
)
_REACT = re.compile(r"^Action:[ \t]*([\w.-]+)\s*\nAction Input:[ \t]*(.*)", re.MULTILINE)
_IN_MARKUP = (
    r"""<(?:\w+:)?(?:function|invoke|tool_call|tool)(?:=| name=)["']?([\w.-]+)"""
    r"|(?:<tool_name>|<tool_call>|\[TOOL_CALLS\]|tool.sep.>)\s{0,9}([\w.-]+)"
    r"|\b(?:functions|default_api)\.([\w-]+)"
    r"|(?m:^)\[?([\w-]{1,80}) ?(?:\(\w+ ?=|\(?\{\s{0,9}\")"
)
"""The tags of models' chat templates, and a line that begins as a call does in Python."""
_LONGEST_TEXT = 200_000
_MOST_FALSE_STARTS = 50


def written_calls(text: str) -> Iterator[WrittenCall]:
    text = text[:_LONGEST_TEXT]
    if "Action Input:" in text:
        yield from _react_calls(text)
    if "{" in text and _NAMED.search(text):
        yield from _json_calls(text)


def spelled_tools(text: str) -> list[str]:
    """The names of all that looks like a call, also in forms whose arguments are not read."""
    if not any(map(text.__contains__, ("<", "{", "=", "[T", "Action Input:", "_api."))):
        return []
    marked = ["".join(groups) for groups in re.findall(_IN_MARKUP, text[:_LONGEST_TEXT])]
    return [name for name, _, flat in written_calls(text) if not flat] + marked


def garbled_call(text: str) -> str | None:
    """The tool's name, if `text` sets out as a call in JSON and is no JSON."""
    named = text.startswith(("{", "```", "<tool_call>")) and _NAMED.search(text, 0, 2000)
    if not named or any(name == named[1] for name, _, _ in written_calls(text)):
        return None
    try:
        decode_at(text, text.index("{"))
    except (ValueError, RecursionError):
        return named[1]
    return None


def _react_calls(text: str) -> Iterator[WrittenCall]:
    for match in _REACT.finditer(text):
        args = match[2].strip()
        with suppress(ValueError, RecursionError):
            if args.startswith(("{", "[", '"')):
                args = decode_at(text, match.start(2))[0]
        yield match[1], args, False


def _json_calls(text: str) -> Iterator[WrittenCall]:
    pending = list(_objects_in(text))[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value[::-1]
        elif isinstance(value, dict):
            if key := _name_key(value):
                yield _as_call(value, key)
            else:
                pending += list(value.values())[::-1]


def _objects_in(text: str) -> Iterator[Any]:
    if '"' not in text:  # as Python prints a dict
        text = text.replace("'", '"')
    position = false_starts = 0
    while (position := text.find("{", position)) >= 0 and false_starts < _MOST_FALSE_STARTS:
        try:
            value, position = decode_at(text, position)
            yield value
        except (ValueError, RecursionError):
            position, false_starts = position + 1, false_starts + 1


def _name_key(value: dict[str, Any]) -> str | None:
    return next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)


def _as_call(value: dict[str, Any], key: str) -> WrittenCall:
    for holder in _ARGUMENT_KEYS:
        if holder in value:
            return value[key], value[holder], False
    beside = {
        name: item
        for name, item in value.items()
        if name not in (key, "action") and not _ASIDE.search(name)
    }
    return value[key], beside, True
