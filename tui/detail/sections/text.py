"""Text of any length beside a label, wrapped a block at a time."""

import re
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.display.text import printable_lines
from tracetui.spans.model.span import Span
from tracetui.spans.search.prefilter import places
from tracetui.tui.base.styled_line import Line, cells, highlighted
from tracetui.tui.base.wrapping import wrapped
from tracetui.tui.detail.document import Children, Item, LazyItems
from tracetui.tui.detail.render_context import RenderContext

_BLOCK = 2048
_LONGEST_HIT = 200
_HEADING = re.compile(r"#{1,6} ")
_EMPHASIS = re.compile(r"(\*\*[^*]{1,200}\*\*|`[^`]{1,200}`)")


class Slot(Struct, frozen=True):
    """Where on a page a value goes: its indent and label, and how much of it shows."""

    context: RenderContext
    indent: int = 0
    label: Line = ()
    lead: int = 0
    """Extra indent for its children, so that they line up after part of the label."""
    clip: int = 0
    """How many lines or items show before the rest is folded away; 0 for all."""
    depth: int = 0

    @property
    def room(self) -> int:
        """The cells that are left after the label."""
        return self.context.width - self.indent - 2 - cells(self.label)

    def inside(self, label: Line = (), clip: int = 8) -> "Slot":
        indent = min(self.indent + self.lead + 2, self.context.width // 2)
        return Slot(self.context, indent, label, 0, clip, self.depth + 1)

    def then(self, *label: tuple[str, str]) -> Self:
        """The same slot, with `label` added to its label."""
        return replace(self, label=[*self.label, *label])

    def leaf(self, line: Line, value: object) -> Item:
        return Item([*self.label, *line], indent=self.indent, value=value)


def prose(slot: Slot, text: str, roles: str = "") -> Item:
    """Wrapped text. It starts beside the label if there is room, and else under it."""
    room = slot.room
    beside = room >= slot.context.width // 2 or (len(text) <= room and "\n" not in text)
    indent = slot.indent + cells(slot.label) if beside else slot.inside().indent
    blocks = _Blocks(slot.context, text, indent, roles)
    lines = blocks.lines(0)
    rest = Item(below=LazyItems(blocks.count - 1, lambda i: blocks.item(i + 1), blocks.after_first))
    if beside and len(lines) == blocks.count == 1:
        return slot.leaf(lines[0], text)
    clip = _clip(slot.clip, lines, blocks.count)
    below = [blocks.items(lines[beside:clip]), rest]
    if clip:
        left = f"{len(lines) - clip} more lines"
        if blocks.count > 1:
            left = f"the rest of {units.count(len(text))} characters"
        below[1] = more(indent, left, [blocks.items(lines[clip:]), rest])
    head = [*slot.label, *(lines[0] if beside else ())]
    return Item(head, below, slot.indent, [*slot.label, *lines[0], (" …", "faint")], value=text)


def _clip(wanted: int, lines: list[Line], blocks: int) -> int | None:
    """How many of the first block's `lines` show; None for the whole text."""
    if not wanted or (len(lines) <= wanted + 1 and blocks == 1):
        return None
    ends_blank = 1 < wanted <= len(lines) and not cells(lines[wanted - 1])
    return wanted - ends_blank


def more(indent: int, what: str, below: Children) -> Item:
    """A folded `… 3 more` line, which unfolding replaces with `below`."""
    return Item(None, below, indent, [(f"… {what}", "muted")], open=False)


def link(indent: int, caption: str, span: Span) -> Item:
    """A line that leads to another span."""
    line = [(caption, "muted"), (label(span, 60), "accent"), (" ↵", "faint")]
    return Item(line, indent=indent, jump=span.id)


def _styled(paragraph: str, roles: str, context: RenderContext) -> Line:
    """Styles Markdown's emphasis and keeps its marks. Not in a search: it would split a hit."""
    if roles or context.words:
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

    def __init__(self, context: RenderContext, text: str, indent: int, roles: str) -> None:
        self._context, self._text, self._indent, self._roles = context, text, indent, roles
        self.count = max(1, len(text) // _BLOCK)

    def lines(self, block: int) -> list[Line]:
        text = self._text[self._start(block) : self._start(block + 1)]
        context, room = self._context, self._context.width - self._indent - 2
        lines: list[Line] = []
        for paragraph in printable_lines(text.removesuffix("\n").removesuffix("\r")):
            line = highlighted(_styled(paragraph, self._roles, context), context.words)
            fits = not context.wrap or (len(paragraph) <= room and paragraph.isascii())
            lines += [line] if fits else wrapped(line, room)
        return lines

    def items(self, lines: list[Line]) -> Item:
        return Item(below=LazyItems(len(lines), lambda i: Item(lines[i], indent=self._indent)))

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
        if self._context.words:  # a hit is not cut in two
            start = cut - _LONGEST_HIT
            for low, high in places(text[start : cut + _LONGEST_HIT], self._context.words):
                cut = start + high if start + low < cut < start + high else cut
        return cut
