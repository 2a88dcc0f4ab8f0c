"""A pane that shows a list, and keeps its cursor and scroll position as line numbers."""

from typing import ClassVar

from textual import events

from tracetui.tui.base.pane import Pane, Viewport, scroll_thumb
from tracetui.tui.base.styled_line import Line


class ListPane(Pane):
    """A pane of numbered lines. A subclass gives `line_count` and `line`."""

    PINNED: ClassVar[int] = 0
    """How many lines `pinned` gives."""

    cursor = 0
    top = 0
    """The first visible line."""

    def line_count(self) -> int:
        raise NotImplementedError

    def line(self, index: int, width: int) -> Line:
        raise NotImplementedError

    def entry(self, index: int, width: int) -> list[Line]:
        """The `row_height` screen lines of one entry."""
        return [self.line(index, width)]

    @property
    def row_height(self) -> int:
        return 1

    def pinned(self, width: int) -> list[Line]:
        """Lines under the rule that do not scroll."""
        return []

    def empty(self, width: int) -> list[Line]:
        """What to show when there are no lines."""
        return []

    def clicked(self, x: int, *, twice: bool) -> None:
        """Called on a click in the cursor's line; `x` counts from the start of `line`."""
        if twice:
            self.app.simulate_key("enter")

    @property
    def page(self) -> int:
        return max(1, (self.outer_size.height - 1 - self.PINNED) // self.row_height)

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

    def scroll_by(self, lines: int) -> None:
        self.scroll_lines(self.top + lines)

    def stay_on(self, index: int) -> None:
        """Move the cursor to `index`, and scroll so that it stays at the same height."""
        self.scroll_by(index - self.cursor)
        self.cursor = index

    def action_move(self, lines: int) -> None:
        before = self.cursor
        self.go_to(before + lines)
        if self.cursor != before and self.line_count():
            self.moved()

    def action_first(self) -> None:
        self.action_move(-self.cursor)

    def action_last(self) -> None:
        self.action_move(self.line_count())

    def body(self, width: int, height: int) -> Viewport:
        count, row_height = self.line_count(), self.row_height
        page = max(1, (height - self.PINNED) // row_height)
        self.cursor = max(0, min(self.cursor, count - 1))
        self.top = top = max(0, min(self.top, count - page))
        shown = range(top, min(count, top + page))
        lines = [line for index in shown for line in self.entry(index, width)]
        return Viewport(
            [*self.pinned(width), *(lines or self.empty(width))],
            self.PINNED + (self.cursor - top) * row_height if self.cursor in shown else None,
            scroll_thumb(top * row_height, page * row_height, count * row_height, self.PINNED),
            row_height,
        )

    def on_resize(self) -> None:
        self.go_to(self.cursor)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        y = (event.y - 1 - self.PINNED) // self.row_height
        if y >= 0 and event.x == self.outer_size.width - 1 and self.line_count() > self.page:
            self.begin_drag(event.y)
        elif y >= 0 and self.top + y < self.line_count() and self.top + y != self.cursor:
            self.cursor = self.top + y
            self.redraw()
            self.moved()

    def on_click(self, event: events.Click) -> None:
        if (
            self.line_count()
            and self.top + (event.y - 1 - self.PINNED) // self.row_height == self.cursor
        ):
            self.clicked(event.x - len(self.corner) - 1, twice=event.chain == 2)

    def drag(self, y: int) -> None:
        share = (y - 1 - self.PINNED) / max(1, self.page * self.row_height - 1)
        self.scroll_lines(round(share * (self.line_count() - self.page)))
