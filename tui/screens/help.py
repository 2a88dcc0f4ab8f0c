"""Screens of plain text over the explorer: the list of keys, and the lines that were skipped."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from tracetui.spans.log import Log
from tracetui.tui.base.bindings import Action, Bindings
from tracetui.tui.base.list_pane import ListPane
from tracetui.tui.base.overlay import Overlay
from tracetui.tui.base.pane import Viewport
from tracetui.tui.base.styled_line import Line, fitted

_COLUMN = 72


class _Page(ListPane):
    """It has no cursor, so the keys scroll."""

    def __init__(self, title: str, lines: Sequence[Line]) -> None:
        super().__init__()
        self._title, self._lines = title, lines

    def heading(self) -> Line:
        return [(self._title, "")]

    def line_count(self) -> int:
        return len(self._lines)

    def line(self, index: int, width: int) -> Line:
        return self._lines[index]

    def status_text(self) -> Line:
        return [("j k scroll · " * (len(self._lines) > self.page) + "esc closes", "muted")]

    def body(self, width: int, height: int) -> Viewport:
        return super().body(width, height)._replace(cursor=None)

    def action_move(self, lines: int) -> None:
        self.scroll_by(lines)

    def action_page(self, pages: float) -> None:
        self.action_move(int(pages * self.page))

    def action_first(self) -> None:
        self.scroll_lines(0)


class TextScreen(ModalScreen[None], Overlay[None]):
    DEFAULT_CSS = "TextScreen { background: $background; }"
    BINDINGS: ClassVar[Bindings] = [Binding("escape,q,?,B,enter", "dismiss")]

    def __init__(self, title: str, lines: list[Line]) -> None:
        super().__init__()
        self._page = _Page(title, lines)

    def compose(self) -> ComposeResult:
        yield self._page


def keys_screen(sections: Mapping[str, Sequence[Action]], width: int) -> TextScreen:
    """In two columns where there is room."""
    blocks: list[list[Line]] = [
        [
            (),
            [(title, "bold")],
            *([(f"  {' '.join(a.keys):<16}", "accent"), (a.help, "")] for a in actions),
        ]
        for title, actions in sections.items()
    ]
    left = [line for block in blocks for line in block]
    if width < 2 * _COLUMN:
        return TextScreen("Keys", left[1:])
    right: list[Line] = []
    while len(right) + len(blocks[-1]) / 2 < (len(left) + len(right)) / 2:
        right[:0] = blocks.pop()
        left = [line for block in blocks for line in block]
    pairs = zip_longest(left[1:], right[1:], fillvalue=())
    return TextScreen("Keys", [[*fitted(one, _COLUMN), *other] for one, other in pairs])


def skipped_screen(log: Log) -> TextScreen:
    lines: list[Line] = [[(problem.text, "warning")] for problem in log.problems()]
    bad_lines = log.bad_lines()
    for bad in bad_lines:
        place = bad.file if bad.number is None else f"{bad.file}:{bad.number}"
        lines += [[(place, "accent"), (f"  {bad.reason}", "")], [(f"    {bad.text}", "muted")]]
    if more := log.bad_line_count - len(bad_lines):
        lines.append([(f"and {more:,} more", "")])
    return TextScreen("Not read", lines or [[("Every line was read.", "ok")]])
