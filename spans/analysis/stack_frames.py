"""The frames in the text of a traceback or a stack, and which of them are the user's own."""

import os
import re
import sys

from msgspec import Struct

from tracetui.spans.model.span import Span

FRAME = re.compile(r'^  File "(.+)", line (\d+)(?:, in (.+))?((?:\n    .*)*)\n?', re.MULTILINE)
"""Its groups are the path, the line's number, the function, and the indented code below."""
_LIBRARY = re.compile(
    r"[/\\](?:(?:site|dist)-packages|python3\.\d+t?(?![\d/\\t]*(?:site|dist)-))[/\\]"
    r"(?!tracetui[/\\]fixtures)(\w+)"  # the demo's agents stand for the user's code
    r"|^<frozen (\w+)"
)
_STANDARD_ON_WINDOWS = re.compile(r"\\[Ll]ib\\(\w+)(?=\\|\.py)")
_ALTERNATIVE = re.compile(r"^One of several.*", re.MULTILINE)
_LONGEST = 100_000


class Frame(Struct, frozen=True):
    path: str
    line: int
    function: str
    code: str

    def __str__(self) -> str:
        """`app.py:12 in fetch`."""
        place = f"{os.path.basename(self.path)}:{self.line}"
        return f"{place} in {self.function}" if self.function else place


def library_of(path: str) -> str:
    """The installed or standard package that a file belongs to; empty for the user's own."""
    if found := _LIBRARY.search(path):
        return found[1] or found[2]
    names = _STANDARD_ON_WINDOWS.findall(path)  # a project may have a `lib` of its own
    return next((name for name in names if name in sys.stdlib_module_names), "")


def own_lines(text: str) -> list[Frame]:
    """The user's innermost frame: none, one, or one for each of the stacks that a step may have."""
    frames = map(_innermost_own, _ALTERNATIVE.split(text[-_LONGEST:]))
    return list(dict.fromkeys(filter(None, frames)))


def stopped_at(span: Span) -> list[Frame]:
    """Where a step raised, was stopped, or hangs. One that went on has left its stack behind."""
    if span.status in ("ok", "interrupted"):
        return []
    return own_lines(span.traceback or "") or own_lines(span.stack or "")


def _innermost_own(text: str) -> Frame | None:
    for path, line, function, below in reversed(FRAME.findall(text)):
        if not library_of(path) and len(line) < 10:
            return Frame(path, int(line), function, below.strip().partition("\n")[0])
    return None
