"""Whether a tool failed: it raised, or it says so in its result."""

import re
from typing import Any

from tracetui.spans.analysis.tool_calls.arguments import opened
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.span import Span

_ERROR_TEXT = re.compile(
    r"\s*(?:[\w.]{0,80}(?:error|exception)(?:\s*:|\()|error \w+ing\b|failed to\b"
    r"|an (?:unexpected )?error (?:has )?occurred|traceback \(most recent)",
    re.I,
)
_LONGEST_ERROR = 20_000
_MOST_FIELDS = 6
"""An object with more is a record that has an error in it, such as that of a job."""


def error_of(tool: Span) -> str | None:
    """The error that a tool raised or returned, if any."""
    if tool.status != "ok":
        return tool.error or "" if tool.status == "error" else None
    if not is_error_value(result := tool.output):
        return None
    return result if isinstance(result, str) else dumps(result).decode()


def is_error_value(result: Any) -> bool:
    """Such as `Error: no such day`, `{"error": "unauthorized"}` or `{"success": false}`."""
    if type(result) is str and len(result) < _LONGEST_ERROR:
        result = opened(result)
    match result:
        case (
            str(text)
            | [{"type": "text", "text": str(text)}]
            | {"content": str(text), "artifact": _}
        ):
            return _ERROR_TEXT.match(text) is not None
        case dict() if len(result) <= _MOST_FIELDS:
            return _is_error_object(result)
    return False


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
