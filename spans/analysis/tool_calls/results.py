"""Whether a tool failed: it raised, or it says so in its result."""

import re
from typing import Any

from tracetui.spans.analysis.tool_calls.arguments import opened
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.span import Span

_ERROR_TEXT = (
    r"\s*(?:[\w.]{0,80}(?:error|exception)(?:\s*:|\()|error \w+ing\b|failed to\b"
    r"|an (?:unexpected )?error (?:has )?occurred|traceback \(most recent)"
)
# Over a result's JSON text, to spare nearly every one its decoding.
_TELLING_START = (
    rb'(?i)"(?: |\\[nrt]){0,80}(?:[{\[]|[\w.]{0,80}e(?:rror|xception)|failed|an |trace)'
)
_TELLING_KEY = rb'"(?:@|errors?|success|ok|isError|is_error|status|artifact|text)"'
_LONGEST_ERROR = 20_000
_MOST_FIELDS = 6
"""An object with more is a record that has an error in it, such as that of a job."""


def errors_of(tools: list[Span]) -> dict[Span, str]:
    """Each tool that raised an error or returned one, with that error."""
    errors = {tool: tool.error or "" for tool in tools if tool.status == "error"}
    for tool in _suspects(tools) if tools else ():
        if is_error_value(result := tool.output):
            errors[tool] = result if isinstance(result, str) else dumps(result).decode()
    return errors


def _suspects(tools: list[Span]) -> list[Span]:
    start, key = re.compile(_TELLING_START).match, re.compile(_TELLING_KEY).search
    results = [(tool, memoryview(tool.raw_output)) for tool in tools if tool.status == "ok"]
    return [tool for tool, raw in results if (start if raw[:1].tobytes() == b'"' else key)(raw)]


def is_error_value(result: Any) -> bool:
    """Such as `Error: no such day`, `{"error": "unauthorized"}` or `{"success": false}`."""
    if type(result) is str and result.startswith(("{", "[")):
        result = opened(result) if len(result) < _LONGEST_ERROR else None
    match result:
        case (
            str(text)
            | [{"type": "text", "text": str(text)}]
            | {"content": str(text), "artifact": _}
        ):
            return _says_error(text)
        case dict() if len(result) <= _MOST_FIELDS:
            return _is_error_object(result)
    return False


def _says_error(text: str) -> bool:
    opening = text[:200].lower()
    has_a_word = (
        "error" in opening
        or "exception" in opening
        or "failed" in opening
        or "traceback" in opening
    )
    return has_a_word and re.match(_ERROR_TEXT, opening) is not None


def _is_error_object(result: dict[str, Any]) -> bool:
    match result:
        case {"success": bool(worked)} | {"ok": bool(worked)}:
            return not worked
        case {"isError": True} | {"is_error": True} | {"status": "error"}:
            return True
        case {"error": str() | dict() | True as error}:
            return bool(error)
        case {"errors": [_, *_], **rest}:  # as GraphQL has them; with data, they are the data
            return not any(rest.values())
    return False
