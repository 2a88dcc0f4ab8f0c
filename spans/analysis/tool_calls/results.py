"""Whether a tool that did not raise says in its result that it failed."""

import re
from typing import Any

from tracetui.spans.analysis.tool_calls.arguments import opened

_ERROR_TEXT = re.compile(r"\s*(?:\w*(?:error|exception)\s*:|error \w+ing\b|failed to\b)", re.I)


def is_error_value(result: Any) -> bool:
    """Such as `Error: no such day`, `{"error": "unauthorized"}` or `{"success": false}`."""
    match opened(result):
        case str(text):
            return _ERROR_TEXT.match(text) is not None
        case {"success": False} | {"ok": False} | {"isError": True} | {"status": "error"}:
            return True
        case {"error": error}:
            return bool(error)
    return False
