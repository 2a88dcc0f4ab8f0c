"""The base of every pane: a titled list of lines, of which only the visible ones are ever made."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tracetui.tui.line import Line, Piece, fitted, on, spread, strip

_WHEEL_LINES = 3


class Canvas(Widget):
    """Draws what `picture` returns, and repaints only the lines that differ from last time."""

    ALLOW_SELECT = False

    _strips: list[Strip] | None = None
    _stale = False

    def picture(self, width: int, height: int) -> list[Line]:
        """`height` lines, each `width` cells wide."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Call after any change. It is cheap: the work is done once, before the next frame."""
        self._stale = True
        self.check_idle()

    def on_idle(self) -> None:
        if self._stale and self._strips is not None:
            old, self._strips = self._strips, self._draw()
            pairs = enumerate(zip(old, self._strips, strict=False))
            width = self.outer_size.width
            if changed := [Region(0, y, width, 1) for y, (was, now) in pairs if was is not now]:
                self.refresh(*changed)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual's own pass for borders, padding and filters would double the time of a repaint.
        width, height = self.region.size
        if not self._strips or (self._strips[0].cell_length, len(self._strips)) != (width, height):
            self._strips = self._draw()
        strips = self._strips[crop.y : crop.bottom]
        return strips if crop.width == width else [s.crop(crop.x, crop.right) for s in strips]

    def _draw(self) -> list[Strip]:
        self._stale = False
        dark, plain = self.app.current_theme.dark, self.app.no_color
        return [strip(tuple(line), dark, plain) for line in self.picture(*self.region.size)]


class LinePane(Canvas, can_focus=True):
    """A subclass gives `line_count`, `line` and `heading`, and calls `redraw` when they change.

    The pane draws its own frame, cursor and scroll bar, so give it no CSS border or padding.
    """

    DEFAULT_CSS = "LinePane { width: 1fr; height: 1fr; }"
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
    PINNED: ClassVar[int] = 0
    """How many lines `pinned` gives."""

    cursor = 0
    top = 0
    """The first visible line."""
    corner = ""
    """Where the pane has a neighbour on its left: the glyph that joins their frames."""
    _dragging = False

    def line_count(self) -> int:
        raise NotImplementedError

    def line(self, index: int, width: int) -> Line:
        """It is sanitised, and cut or filled to `width`, by the caller."""
        raise NotImplementedError

    def heading(self) -> Line:
        """The title, on the left of the top rule."""
        return ()

    def remark(self) -> Line:
        """What stands on the right of the top rule."""
        return ()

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
    def room(self) -> int:
        """The width of a line."""
        return max(1, self.region.width - len(self.corner) - 2)

    @property
    def page(self) -> int:
        """How many lines are visible."""
        return max(1, self.region.height - 1 - self.PINNED)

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

    def rule(self, width: int) -> Line:
        """The top of the frame."""
        tone = "accent bold" if self.has_focus else "muted"
        title = [(text, roles or tone) for text, roles in self.heading()]
        left = [(" ", ""), *title, (" ", "")] if title else []
        right = [(" ", ""), *remark, (" ", "")] if (remark := self.remark()) else []
        return spread(left, right, width, ("─", "rule"))

    def picture(self, width: int, height: int) -> list[Line]:
        count, room, page = self.line_count(), self.room, self.page
        self.cursor = max(0, min(self.cursor, count - 1))
        self.top = top = max(0, min(self.top, count - page))
        body = [self.line(index, room) for index in range(top, min(count, top + page))]
        body = [*self.pinned(room), *(body or self.empty(room))]
        thumb = range(0)
        if count > page:
            size = max(1, page * page // count)
            first = self.PINNED + round((page - size) * top / (count - page))
            thumb = range(first, first + size)
        edge: list[Piece] = [("│", "rule")] if self.corner else []
        lines: list[Line] = [[(self.corner or "─", "rule"), *self.rule(width - 1)]]
        for y in range(height - 1):
            line = fitted(body[y] if y < len(body) else (), room)
            line.append(("▐" if y in thumb else " ", "rule"))
            if count and y >= self.PINNED and top + y - self.PINNED == self.cursor:
                mark = ("▌", "accent") if self.has_focus else ("▏", "muted")
                lines.append(edge + on("cursor" if self.has_focus else "resting", [mark, *line]))
            else:
                lines.append([*edge, (" ", ""), *line])
        return [fitted(line, width) for line in lines[:height]] if width < 4 else lines[:height]

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()  # in place of Textual's pass over the style sheet

    def on_resize(self) -> None:
        self.go_to(self.cursor)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(self.top + _WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(self.top - _WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        y = event.y - 1 - self.PINNED
        if y >= 0 and event.x == self.region.width - 1 and self.line_count() > self.page:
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
        if self.line_count() and self.top + event.y - 1 - self.PINNED == self.cursor:
            self.clicked(event.x - len(self.corner) - 1, twice=event.chain == 2)

    def _drag(self, event: events.MouseEvent) -> None:
        share = (event.y - 1 - self.PINNED) / max(1, self.page - 1)
        self.scroll_lines(round(share * (self.line_count() - self.page)))
