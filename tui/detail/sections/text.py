"""Text of any length beside a label, wrapped a block at a time."""

import re
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.display.text import printable_lines
from tracetui.spans.model.span import Span
from tracetui.tui.base.styled_line import Line, cells, highlighted
from tracetui.tui.base.wrapping import wrapped
from tracetui.tui.detail.document import Children, Item, Many
from tracetui.tui.detail.render_context import RenderContext

_BLOCK = 2048
_LONGEST_HIT = 200
_HEADING = re.compile(r"#{1,6} ")
_EMPHASIS = re.compile(r"(\*\*[^*]{1,200}\*\*|`[^`]{1,200}`)")


class Spot(Struct, frozen=True):
    """Where on a page a value goes."""

    reading: RenderContext
    indent: int = 0
    label: Line = ()
    lead: int = 0
    """How many cells of the label also stand clear of what hangs under it."""
    clip: int = 0
    """How many lines or items show before the rest is folded away; 0 for all."""
    depth: int = 0

    @property
    def room(self) -> int:
        """The cells that are left after the label."""
        return self.reading.width - self.indent - 2 - cells(self.label)

    def inside(self, label: Line = (), clip: int = 8) -> "Spot":
        indent = min(self.indent + self.lead + 2, self.reading.width // 2)
        return Spot(self.reading, indent, label, 0, clip, self.depth + 1)

    def then(self, *label: tuple[str, str]) -> Self:
        """With more on its label."""
        return replace(self, label=[*self.label, *label])

    def leaf(self, line: Line, value: object) -> Item:
        return Item([*self.label, *line], indent=self.indent, value=value)


def prose(spot: Spot, text: str, roles: str = "") -> Item:
    """It starts beside the label if there is room, and else under it."""
    room = spot.room
    beside = room >= spot.reading.width // 2 or (len(text) <= room and "\n" not in text)
    indent = spot.indent + cells(spot.label) if beside else spot.inside().indent
    blocks = _Blocks(spot.reading, text, indent, roles)
    lines = blocks.lines(0)
    rest = Item(below=Many(blocks.count - 1, lambda i: blocks.item(i + 1), blocks.after_first))
    if beside and len(lines) == blocks.count == 1:
        return spot.leaf(lines[0], text)
    clip = spot.clip if spot.clip and (len(lines) > spot.clip + 1 or blocks.count > 1) else None
    if clip and clip > 1 and not cells(lines[clip - 1]):
        clip -= 1
    below = [blocks.items(lines[beside:clip]), rest]
    if clip:
        left = f"{len(lines) - clip} more lines"
        if blocks.count > 1:
            left = f"the rest of {units.count(len(text))} characters"
        below[1] = more(indent, left, [blocks.items(lines[clip:]), rest])
    head = [*spot.label, *(lines[0] if beside else ())]
    return Item(head, below, spot.indent, [*spot.label, *lines[0], (" …", "faint")], value=text)


def more(indent: int, what: str, below: Children) -> Item:
    """A line that gives way to what it stands for."""
    return Item(None, below, indent, [(f"… {what}", "muted")], open=False)


def link(indent: int, said: str, span: Span) -> Item:
    """A line that leads to another span."""
    line = [(said, "muted"), (label(span, 60), "accent"), (" ↵", "faint")]
    return Item(line, indent=indent, jump=span.id)


def _styled(paragraph: str, roles: str, reading: RenderContext) -> Line:
    """Markdown's emphasis shows, and so does each of its characters. A hit must stay one piece."""
    if roles or reading.words:
        return [(paragraph, roles)]
    if _HEADING.match(paragraph):
        return [(paragraph, "bold")]
    parts = _EMPHASIS.split(paragraph)
    return [
        (part, "" if number % 2 == 0 else "literal" if part[0] == "`" else "bold")
        for number, part in enumerate(parts)
    ]


class _Blocks:
    """A text cut at line ends that can be found without reading what comes before them."""

    def __init__(self, reading: RenderContext, text: str, indent: int, roles: str) -> None:
        self._reading, self._text, self._indent, self._roles = reading, text, indent, roles
        self.count = max(1, len(text) // _BLOCK)

    def lines(self, block: int) -> list[Line]:
        text = self._text[self._start(block) : self._start(block + 1)]
        reading, room = self._reading, self._reading.width - self._indent - 2
        lines: list[Line] = []
        for paragraph in printable_lines(text.removesuffix("\n").removesuffix("\r")):
            line = highlighted(_styled(paragraph, self._roles, reading), reading.words)
            fits = not reading.wrap or (len(paragraph) <= room and paragraph.isascii())
            lines += [line] if fits else wrapped(line, room)
        return lines

    def items(self, lines: list[Line]) -> Item:
        return Item(below=Many(len(lines), lambda i: Item(lines[i], indent=self._indent)))

    def item(self, block: int) -> Item:
        return self.items(self.lines(block))

    def after_first(self, low: int, high: int) -> str:
        return self._text[self._start(low + 1) : self._start(high + 1)]

    def _start(self, block: int) -> int:
        if not 0 < block < self.count:
            return len(self._text) if block else 0
        text, at = self._text, block * _BLOCK
        cut = text.find("\n", at, at + _BLOCK - _LONGEST_HIT) + 1
        if cut:
            return cut
        cut = text.find(" ", at, at + 80) + 1 or at
        if self._reading.words:  # a hit is not cut in two
            from tracetui.spans.search.prefilter import places

            start = cut - _LONGEST_HIT
            for low, high in places(text[start : cut + _LONGEST_HIT], self._reading.words):
                cut = start + high if start + low < cut < start + high else cut
        return cut
