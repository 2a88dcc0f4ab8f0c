"""A pane that scrolls and folds a `Document`. Its cursor and its top row are paths."""

from bisect import bisect_left
from itertools import chain, islice
from typing import ClassVar

from textual import events

from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.pane import PAN_CELLS, Pane, Viewport, scroll_thumb
from tracetui.tui.base.wrapping import panned
from tracetui.tui.detail.document import Document, Item, Path, Row

_COUNTED = 300
"""Up to this many rows the scroll bar is exact."""


class DocumentPane(Pane):
    """A subclass implements `build`, and calls `rebuild` when its result would change."""

    BINDINGS: ClassVar[Bindings] = [
        bind("space", "fold", "Fold or unfold the value", footer="fold"),
        bind("h,left", "close", "Fold, or go to the parent"),
        bind("l,right", "open", "Unfold the value"),
        bind("[", "level(False)", "Fold a level in view"),
        bind("]", "level(True)", "Unfold a level in view"),
        bind("a", "pan(-1)", "Pan unwrapped text to the left"),
        bind("d", "pan(1)", "Pan unwrapped text to the right"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.pan = 0
        self.has_more = False
        """Whether rows follow those that were last drawn."""
        self._document = Document(Item(), {})
        self._made_for: int | None = None  # the width; None once the document is out of date
        self._top: Path = ()
        self._cursor: Path = ()
        self._paths: list[Path] | None = None  # of the first rows, for the scroll bar

    def build(self, width: int) -> Item:
        raise NotImplementedError

    def rebuild(self) -> None:
        """Make the document anew before the next frame, keeping the place and the folds."""
        self._made_for = None
        self.redraw()

    def start_over(self) -> None:
        self._document.folds, self._top, self._cursor, self.pan = {}, (), (), 0
        self.rebuild()

    @property
    def document(self) -> Document:
        if self._made_for != self.room:
            self._made_for, self._paths = self.room, None
            self._document.root = self.build(self.room)
        return self._document

    @property
    def cursor(self) -> Path:
        return self._step(self._cursor, 0)

    def go_to(self, path: Path, *, margin: int = 2) -> None:
        """Put the cursor on a row, and scroll until `margin` rows show on either side."""
        before = self._top, self._cursor
        self._cursor = path = self._step(path, 0)
        margin = min(margin, (self.page - 1) // 2)
        lowest = self._step(path, margin + 1 - self.page)
        self._top = max(lowest, min(self._top, self._step(path, -margin)))
        if self._top == self._step((), 0):
            self._top = ()  # so that what arrives above the first row shows
        if (self._top, self._cursor) != before:  # `body` may be the caller
            self.redraw()

    def set_folds(self, folds: dict[Path, bool]) -> None:
        self._document.folds |= folds
        self._paths = None
        self.redraw()

    def visible_rows(self, height: int) -> list[Row]:
        rows = list(islice(self.document.rows_from(self._top), height + 1))
        self.has_more = len(rows) > height
        if self._top and len(rows) < height:
            rows[:0] = list(islice(self.document.rows_before(self._top), height - len(rows)))[::-1]
            self._top = rows[0].path if rows else ()
        return rows[:height]

    def body(self, width: int, height: int) -> Viewport:
        rows = self.visible_rows(height)
        lines = [panned(row.line, self.pan) if self.pan else row.line for row in rows]
        if not self.has_focus:
            return Viewport(lines)
        paths = [row.path for row in rows]
        cursor = self.cursor
        return Viewport(
            lines, paths.index(cursor) if cursor in paths else None, self._thumb(height)
        )

    def action_move(self, lines: int) -> None:
        self.go_to(self._step(self.cursor, lines))
        self.moved()

    def action_first(self) -> None:
        self.go_to(())
        self.moved()

    def action_last(self) -> None:
        self.go_to((len(self.document.root.children),))
        self.moved()

    def action_fold(self) -> None:
        """Toggle the cursor's row, or its nearest ancestor that can be folded."""
        for path, item in self.document.trail(self.cursor):
            if item.folded is not None:
                self._fold(path, not self.document.is_open(item, path))
                return

    def action_open(self) -> None:
        path, item = self.document.trail(self.cursor)[0]
        if not self.document.is_open(item, path):
            self._fold(path, True)

    def action_close(self) -> None:
        cursor = self.cursor
        for path, item in self.document.trail(cursor):
            if item.folded is not None and self.document.is_open(item, path):
                self._fold(path, path != cursor and item.line is not None)
                return

    def action_level(self, opening: bool) -> None:
        """Of the rows near the view, unfold the outermost folded, or fold the innermost open."""
        before = islice(self.document.rows_before(self._top), self.page)
        levels: dict[int, list[Path]] = {}
        for row in chain(before, islice(self.document.rows_from(self._top), _COUNTED)):
            if _margin(row).endswith("▸ " if opening else "▾ "):
                levels.setdefault(len(_margin(row)), []).append(row.path)
        if levels:
            self.set_folds(dict.fromkeys(levels[(min if opening else max)(levels)], opening))
            self.action_move(0)

    def action_pan(self, way: int) -> None:
        rows = islice(self.document.rows_from(self._top), self.page)
        longest = max((sum(len(text) for text, _ in row.line) for row in rows), default=0)
        self.pan = max(0, min(self.pan + way * PAN_CELLS, longest - self.room + 1))
        self.redraw()

    def action_enter(self) -> None:
        self.action_fold()

    def scroll_by(self, lines: int) -> None:
        self._move_view(self._step(self._top, lines))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.y and event.x == self.outer_size.width - 1:
            self.begin_drag(event.y)
        elif row := self._row_at(event.y):
            self._cursor = row.path
            self.redraw()
            self.moved()

    def drag(self, y: int) -> None:
        share = max(0, min(1, (y - 1) / max(1, self.page - 1)))
        paths = self._first_paths()
        if len(paths) < _COUNTED:
            self._move_view(paths[round(share * max(0, len(paths) - self.page))] if paths else ())
        else:
            path, count = self.document.longest(max(self._top, paths[-1]))
            self._move_view((*path[:-1], round(share * (count - 1))) if share else ())

    def on_click(self, event: events.Click) -> None:
        if (row := self._row_at(event.y)) and row.path == self._cursor:
            if _margin(row).strip() and event.x + self.pan <= len(self.corner + _margin(row)):
                self.action_fold()
            elif event.chain == 2:
                self.action_enter()

    def _step(self, path: Path, rows: int) -> Path:
        """The path of the row `rows` away from `path`, clamped to the document."""
        if rows < 0:
            reached = list(islice(self.document.rows_before(path), -rows))
            return reached[-1].path if reached else self._step(path, 0)
        reached = list(islice(self.document.rows_from(path), rows + 1))
        reached = reached or list(islice(self.document.rows_before(), 1))
        return reached[-1].path if reached else ()

    def _fold(self, path: Path, is_open: bool) -> None:
        self.set_folds({path: is_open})
        self.go_to(path, margin=0)
        self.moved()

    def _move_view(self, top: Path) -> None:
        self._top = top
        self.redraw()
        self.moved()

    def _row_at(self, y: int) -> Row | None:
        return next(islice(self.document.rows_from(self._top), y - 1, y), None) if y > 0 else None

    def _first_paths(self) -> list[Path]:
        document = self.document
        if self._paths is None:
            self._paths = [row.path for row in islice(document.rows_from(), _COUNTED)]
        return self._paths

    def _thumb(self, height: int) -> range:
        """In a long document it shows the position within the longest list on the current path."""
        paths = self._first_paths()
        if len(paths) < _COUNTED:
            return scroll_thumb(bisect_left(paths, self._top), height, len(paths))
        path, count = self.document.longest(max(self._top, paths[-1]))
        share = 0 if self._top < paths[-1] else path[-1] / count if self.has_more else 1
        return range(first := round(share * (height - 1)), first + 1)


def _margin(row: Row) -> str:
    """The indent and the fold marker."""
    return row.line[0][0]
