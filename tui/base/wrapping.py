"""Wrapping, flowing and panning styled lines."""

from collections.abc import Sequence

from tracetui.spans.display.text import line_breaks, printable
from tracetui.tui.base.styled_line import Line, Piece, cells


def wrapped(line: Line, room: int) -> list[Line]:
    """`line`, printable, as lines of at most `room` cells."""
    pieces = [(printable(text), roles) for text, roles in line]
    whole = "".join([text for text, _ in pieces])
    return [_cut(pieces, start, end) for start, end in line_breaks(whole, room)]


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


def _cut(line: Line, start: int, end: int) -> Line:
    kept = []
    for text, roles in line:
        if start < len(text) and end > 0:
            kept.append((text[max(0, start) : end], roles))
        start, end = start - len(text), end - len(text)
    return kept
