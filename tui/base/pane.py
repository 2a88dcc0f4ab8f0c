"""The base of every pane: a frame, a cursor and a scroll bar around just the visible lines."""

from functools import lru_cache
from typing import ClassVar, NamedTuple

from textual import events

from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.canvas import Canvas
from tracetui.tui.base.styled_line import Line, Piece, fitted, on, spread

PAN_CELLS = 16
_WHEEL_LINES = 3


class Viewport(NamedTuple):
    """What is inside a frame. `cursor` and `thumb` count from its first line."""

    lines: list[Line]
    """They are sanitised, and cut or filled to the width, by the frame."""
    cursor: int | None = None
    thumb: range = range(0)
    row_height: int = 1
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
    """A subclass implements the methods that raise below, and calls `redraw` on a change.

    The pane draws its own frame, so give it no CSS border or padding.
    """

    DEFAULT_CSS = "Pane { width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[Bindings] = [
        bind("j,down", "move(1)", "Move down"),
        bind("k,up", "move(-1)", "Move up"),
        bind("g,home", "first", "Go to the first line"),
        bind("G,end", "last", "Go to the last line"),
        bind("ctrl+d", "page(0.5)", "Half a page down"),
        bind("ctrl+u", "page(-0.5)", "Half a page up"),
        bind("pagedown", "page(1)", "A page down"),
        bind("pageup", "page(-1)", "A page up"),
    ]

    corner = ""
    """Where the pane has a neighbour on its left: the glyph that joins their frames."""

    def body(self, width: int, height: int) -> Viewport:
        raise NotImplementedError

    def scroll_by(self, lines: int) -> None:
        """Move the view, and not the cursor."""
        raise NotImplementedError

    def drag(self, y: int) -> None:
        """Called when the scroll bar is dragged to line `y` of the pane."""
        raise NotImplementedError

    def action_move(self, lines: int) -> None:
        raise NotImplementedError

    def moved(self) -> None:
        """Called when the user has moved."""

    def heading(self) -> Line:
        """The title, on the left of the top rule."""
        return ()

    def status_text(self) -> Line:
        """The text on the right of the top rule."""
        return ()

    @property
    def room(self) -> int:
        """The width of a line."""
        return max(1, self.outer_size.width - len(self.corner) - 2)

    @property
    def page(self) -> int:
        """How many lines are visible."""
        return max(1, self.outer_size.height - 1)

    def rule(self, width: int) -> Line:
        """The top of the frame."""
        tone = "accent bold" if self.has_focus else "muted"
        title = [(text, roles or tone) for text, roles in self.heading()]
        left = [(" ", ""), *title, (" ", "")] if title else []
        right = [(" ", ""), *status_text, (" ", "")] if (status_text := self.status_text()) else []
        return spread(left, right, width, ("─", "rule"))

    def draw_lines(self, width: int, height: int) -> list[Line]:
        room = max(1, width - len(self.corner) - 2)
        body, cursor, thumb, row_height = self.body(room, max(1, height - 1))
        lines: list[Line] = [[(self.corner or "─", "rule"), *self.rule(width - 1)]]
        edge, ground = bool(self.corner), "cursor" if self.has_focus else "resting"
        for y in range(height - 1):
            line = tuple(body[y]) if y < len(body) else ()
            selected = cursor is not None and cursor <= y < cursor + row_height
            lines.append(_framed(line, room, edge, y in thumb, ground if selected else ""))
        return [fitted(line, width) for line in lines[:height]] if width < 4 else lines[:height]

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()  # in place of Textual's pass over the style sheet

    def action_page(self, pages: float) -> None:
        lines = int(pages * self.page) or (1 if pages > 0 else -1)
        self.scroll_by(lines)
        self.action_move(lines)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_by(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_by(-_WHEEL_LINES)

    def begin_drag(self, y: int) -> None:
        self.capture_mouse()
        self.drag(y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self.drag(event.y)

    def on_mouse_up(self) -> None:
        self.release_mouse()
