"""A value as one line of highlighted JSON, made only as far as there is room for it."""

import json
from collections.abc import Iterator
from typing import Any

from tracetui.spans.display import units
from tracetui.spans.genai.media import Binary, binary_in
from tracetui.spans.model.shared_values import MISSING, TOO_DEEP
from tracetui.tui.base.styled_line import Line, Piece
from tracetui.tui.detail.lazy_json import LazyList, LazyObject

_quoted = json.JSONEncoder(ensure_ascii=False).encode


def inline(value: Any, room: int) -> tuple[Line, bool]:
    """The first `room` characters or so, and whether they show the whole value plainly."""
    line, plain = [], True
    for piece in _pieces(value, max(room, 1), depth=20):
        line.append(piece)
        room -= len(piece[0])
        plain = plain and not (piece[1] == "string" and "\\" in piece[0])
        if room < 0:
            return line, False
    return line, plain and ("…", "faint") not in line


def binary_line(binary: Binary) -> Line:
    return [(f"‹{binary.media_type}, {units.size(binary.size)}›", "literal")]


def _pieces(value: Any, room: int, depth: int) -> Iterator[Piece]:
    if value is None or isinstance(value, bool):
        yield _quoted(value), "literal"
    elif isinstance(value, int | float):
        yield repr(value), "number"
    elif binary := binary_in(value):
        yield from binary_line(binary)
    elif isinstance(value, str):
        absent = value in (MISSING, TOO_DEEP)
        yield (value, "warning") if absent else (_quoted(value[:room]), "string")
    elif not depth:
        yield "…", "faint"
    elif isinstance(value, dict | LazyObject | list | tuple | LazyList):
        yield from _container(value, room, depth - 1)
    else:
        yield str(value)[:room], ""


def _container(value: Any, room: int, depth: int) -> Iterator[Piece]:
    is_object = isinstance(value, dict | LazyObject)
    opening, closing = "{}" if is_object else "[]"
    yield opening, "muted"
    for number, member in enumerate(value.items() if is_object else value):
        if number:
            yield ", ", "muted"
        if is_object:
            key, member = member
            yield from [(_quoted(str(key)[:room]), "key"), (": ", "muted")]
        yield from _pieces(member, room, depth)
    yield closing, "muted"
