"""Breaking lines at spaces, or anywhere in a script that has none."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from rich.cells import get_character_cell_size

from tracetui.spans.display.text import printable
from tracetui.tui.base.styled_line import Line, Piece, cells


def wrapped(line: Line, room: int) -> list[Line]:
    """`line`, printable, as lines of at most `room` cells."""
    pieces = [(printable(text), roles) for text, roles in line]
    whole = "".join([text for text, _ in pieces])
    return [_cut(pieces, start, end) for start, end in _breaks(whole, max(2, room))]


def flowed(parts: Sequence[Line], room: int) -> list[Line]:
    """`parts` with dots between them, in as few lines as keep each part whole."""
    lines: list[list[Piece]] = []
    used = 0
    for part in parts:
        size = cells(part)
        if lines and used + 3 + size <= room:
            lines[-1] += [(" · ", "faint"), *part]
            used += 3 + size
        else:
            lines.append(list(part))
            used = size
    return list(lines)


def panned(line: Line, offset: int) -> Line:
    """`line` without its first `offset` characters."""
    return _cut(line, offset, offset + 4096)


def _breaks(text: str, room: int) -> Iterator[tuple[int, int]]:
    reach: Sequence[int] = range(len(text) + 1)
    if not text.isascii():
        reach = list(accumulate(map(get_character_cell_size, text), initial=0))
    start = 0
    while reach[-1] - reach[start] > room:
        end = bisect_right(reach, reach[start] + room) - 1
        space = text.rfind(" ", start + (end - start) // 2, end + 1)
        yield start, space if space > start else end
        start = space + 1 if space > start else end
    if start < len(text) or not text:
        yield start, len(text)


def _cut(line: Line, start: int, end: int) -> Line:
    kept = []
    for text, roles in line:
        if start < len(text) and end > 0:
            kept.append((text[max(0, start) : end], roles))
        start, end = start - len(text), end - len(text)
    return kept
