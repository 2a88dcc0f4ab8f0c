"""The base of every pane: a frame, a cursor and a scroll bar around just the visible lines."""

from functools import lru_cache
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType

from tracetui.tui.canvas import Canvas
from tracetui.tui.line import Line, Piece, fitted, on, spread

__all__ = ["WHEEL_LINES", "Canvas", "LinePane", "Pane", "View", "scroll_thumb"]

WHEEL_LINES = 3


class View(NamedTuple):
    """What is inside a frame. `cursor` and `thumb` count from its first line."""

    lines: list[Line]
    """They are sanitised, and cut or filled to the width, by the frame."""
    cursor: int | None = None
    thumb: range = range(0)
    tall: int = 1
    """How many lines the cursor covers."""


def scroll_thumb(top: int, page: int, count: int, first: int = 0) -> range:
    """The lines that the scroll bar's thumb covers, if the bar begins at line `first`."""
    if count <= page:
        return range(0)
    size = max(1, page * page // count)
    first += round((page - size) * top / (count - page))
    return range(first, first + size)


@lru_cache(maxsize=512)
def _framed(line: tuple[Piece, ...], room: int, edge: bool, thumb: bool, ground: str) -> Line:
    mark = {"cursor": ("▌", "accent"), "resting": ("▏", "muted"), "": (" ", "")}[ground]
    pieces = [mark, *fitted(line, room), ("▐" if thumb else " ", "rule")]
    return (*[("│", "rule")] * edge, *(on(ground, pieces) if ground else pieces))


class Pane(Canvas, can_focus=True):
    """A subclass gives `body`, `heading` and the actions below, and calls `redraw` on a change.

    The pane draws its own frame, so give it no CSS border or padding.
    """

    DEFAULT_CSS = "Pane { width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "move(1)", "down", show=False, tooltip="Move down"),
        Binding("k,up", "move(-1)", "up", show=False, tooltip="Move up"),
        Binding("g,home", "first", "first", show=False, tooltip="Go to the first line"),
        Binding("G,end", "last", "last", show=False, tooltip="Go to the last line"),
        Binding("ctrl+d", "page(0.5)", "half down", show=False, tooltip="Half a page down"),
        Binding("ctrl+u", "page(-0.5)", "half up", show=False, tooltip="Half a page up"),
        Binding("pagedown", "page(1)", "page down", show=False, tooltip="A page down"),
        Binding("pageup", "page(-1)", "page up", show=False, tooltip="A page up"),
    ]

    corner = ""
    """Where the pane has a neighbour on its left: the glyph that joins their frames."""

    def body(self, width: int, height: int) -> View:
        raise NotImplementedError

    def heading(self) -> Line:
        """The title, on the left of the top rule."""
        return ()

    def remark(self) -> Line:
        """What stands on the right of the top rule."""
        return ()

    @property
    def room(self) -> int:
        """The width of a line."""
        return max(1, self.outer_size.width - len(self.corner) - 2)

    def rule(self, width: int) -> Line:
        """The top of the frame."""
        tone = "accent bold" if self.has_focus else "muted"
        title = [(text, roles or tone) for text, roles in self.heading()]
        left = [(" ", ""), *title, (" ", "")] if title else []
        right = [(" ", ""), *remark, (" ", "")] if (remark := self.remark()) else []
        return spread(left, right, width, ("─", "rule"))

    def picture(self, width: int, height: int) -> list[Line]:
        room = max(1, width - len(self.corner) - 2)
        body, cursor, thumb, tall = self.body(room, max(1, height - 1))
        lines: list[Line] = [[(self.corner or "─", "rule"), *self.rule(width - 1)]]
        edge, ground = bool(self.corner), "cursor" if self.has_focus else "resting"
        for y in range(height - 1):
            line = tuple(body[y]) if y < len(body) else ()
            selected = cursor is not None and cursor <= y < cursor + tall
            lines.append(_framed(line, room, edge, y in thumb, ground if selected else ""))
        return [fitted(line, width) for line in lines[:height]] if width < 4 else lines[:height]

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()  # in place of Textual's pass over the style sheet


class LinePane(Pane):
    """A pane of numbered lines. A subclass gives `line_count` and `line`."""

    PINNED: ClassVar[int] = 0
    """How many lines `pinned` gives."""

    cursor = 0
    top = 0
    """The first visible line."""
    _dragging = False

    def line_count(self) -> int:
        raise NotImplementedError

    def line(self, index: int, width: int) -> Line:
        raise NotImplementedError

    def entry(self, index: int, width: int) -> list[Line]:
        """For a pane that takes `tall` lines of the screen for each of its own."""
        return [self.line(index, width)]

    @property
    def tall(self) -> int:
        return 1

    def pinned(self, width: int) -> list[Line]:
        """Lines under the rule that do not scroll."""
        return []

    def empty(self, width: int) -> list[Line]:
        """What to show when there are no lines."""
        return []

    def moved(self) -> None:
        """Called when the user has moved the cursor."""

    def clicked(self, x: int, *, twice: bool) -> None:
        """Called on a click in the cursor's line; `x` counts from the start of `line`."""

    @property
    def page(self) -> int:
        """How many lines are visible."""
        return max(1, (self.outer_size.height - 1 - self.PINNED) // self.tall)

    def go_to(self, index: int, *, centre: bool = False) -> None:
        """Put the cursor on a line and bring it into view, without calling `moved`."""
        self.cursor = cursor = max(0, min(index, self.line_count() - 1))
        page = self.page
        margin = min(2, (page - 1) // 2)
        if centre and not self.top <= cursor < self.top + page:
            self.top = cursor - page // 3
        self.scroll_lines(max(min(self.top, cursor - margin), cursor + margin + 1 - page))

    def scroll_lines(self, top: int) -> None:
        """Make `top` the first visible line, as far as that is possible."""
        self.top = max(0, min(top, self.line_count() - self.page))
        self.redraw()

    def action_move(self, lines: int) -> None:
        before = self.cursor
        self.go_to(before + lines)
        if self.cursor != before:
            self.moved()

    def action_first(self) -> None:
        self.action_move(-self.cursor)

    def action_last(self) -> None:
        self.action_move(self.line_count())

    def action_page(self, pages: float) -> None:
        lines = int(pages * self.page) or (1 if pages > 0 else -1)
        self.scroll_lines(self.top + lines)
        self.action_move(lines)

    def body(self, width: int, height: int) -> View:
        count, tall = self.line_count(), self.tall
        page = max(1, (height - self.PINNED) // tall)
        self.cursor = max(0, min(self.cursor, count - 1))
        self.top = top = max(0, min(self.top, count - page))
        shown = range(top, min(count, top + page))
        lines = [line for index in shown for line in self.entry(index, width)]
        return View(
            [*self.pinned(width), *(lines or self.empty(width))],
            self.PINNED + (self.cursor - top) * tall if self.cursor in shown else None,
            scroll_thumb(top * tall, page * tall, count * tall, self.PINNED),
            tall,
        )

    def on_resize(self) -> None:
        self.go_to(self.cursor)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(self.top + WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(self.top - WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        y = (event.y - 1 - self.PINNED) // self.tall
        if y >= 0 and event.x == self.outer_size.width - 1 and self.line_count() > self.page:
            self._dragging = True
            self.capture_mouse()
            self._drag(event)
        elif y >= 0 and self.top + y < self.line_count() and self.top + y != self.cursor:
            self.cursor = self.top + y
            self.redraw()
            self.moved()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragging:
            self._drag(event)

    def on_mouse_up(self) -> None:
        if self._dragging:
            self._dragging = False
            self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        if self.line_count() and self.top + (event.y - 1 - self.PINNED) // self.tall == self.cursor:
            self.clicked(event.x - len(self.corner) - 1, twice=event.chain == 2)

    def _drag(self, event: events.MouseEvent) -> None:
        share = (event.y - 1 - self.PINNED) / max(1, self.page * self.tall - 1)
        self.scroll_lines(round(share * (self.line_count() - self.page)))
