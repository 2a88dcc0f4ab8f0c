"""A screen of reports that are worked out off the keys' path, and whose lines lead to spans."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.worker import get_current_worker

from tracetui.spans.display import labels
from tracetui.spans.model.run import Run
from tracetui.tui.base.bindings import key_name
from tracetui.tui.base.canvas import Canvas
from tracetui.tui.base.list_pane import LinePane
from tracetui.tui.base.overlay import Overlay
from tracetui.tui.base.pane import PAN_CELLS
from tracetui.tui.base.styled_line import Line, Piece, on, spread
from tracetui.tui.base.wrapping import panned

Place = tuple[str, str]
"""The ids of a run and of a span in it."""
Read = Callable[[str], Run]
"""Gives a run by its id, on another thread, so one that nothing else changes: `Log.run`."""
Draw = Callable[[int], Sequence[labels.ReportLine]]
"""A report's lines for a width."""

_ROLES = {"heading": "bold", "dim": "muted"}
_DRAWING = re.compile("([█-▏]+|[─-╿▲▼◀▶]+)")


@dataclass(eq=False)
class Report:
    title: str
    work: Callable[[], Iterator[float | Draw]]
    """Yields the share that is done, as often as it can, and at last the result."""
    progress: float = 0.0
    draw: Draw | None = None
    lines: Sequence[labels.ReportLine] = ()


class ReportScreen(Overlay[Place | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "go", "go to span", tooltip="Go to the span that the line names"),
        Binding("tab", "turn(1)", "next view", tooltip="Show the next view"),
        Binding("shift+tab", "turn(-1)", "previous view", show=False),
        Binding("a,h,left", "pan(-1)", "left", show=False, tooltip="Pan to the left"),
        Binding("d,l,right", "pan(1)", "right", show=False, tooltip="Pan to the right"),
        Binding("y", "copy", "copy", tooltip="Copy the report as text"),
        Binding("r", "again", "refresh", tooltip="Read the runs again"),
        Binding("escape,q", "dismiss", "back", tooltip="Go back to the explorer"),
    ]

    def __init__(self, name: str, reports: Sequence[Report]) -> None:
        super().__init__()
        self.pane = _ReportPane(name, reports)

    def compose(self) -> ComposeResult:
        yield self.pane
        keys = [b for b in ReportScreen.BINDINGS if isinstance(b, Binding) and b.show]
        yield _Keys([b for b in keys if b.key != "tab" or len(self.pane.reports) > 1])

    def on_resize(self) -> None:
        self._start(anew=False)

    def action_go(self) -> None:
        for line in self.pane.lines[self.pane.cursor : self.pane.cursor + 1]:
            if line.trace is not None and line.span is not None:
                self.dismiss((line.trace, line.span))

    def action_turn(self, step: int) -> None:
        pane = self.pane
        pane.shown = pane.reports[(pane.reports.index(pane.shown) + step) % len(pane.reports)]
        pane.cursor = pane.top = pane.pan = 0
        pane.redraw()
        self._start(anew=False)

    def action_again(self) -> None:
        self._start(anew=True)

    def action_pan(self, way: int) -> None:
        pane = self.pane
        longest = max((len(line.text) for line in pane.lines), default=0)
        pane.pan = max(0, min(pane.pan + way * PAN_CELLS, longest - pane.room))
        pane.redraw()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard("".join(line.text + "\n" for line in self.pane.lines))
        self.notify("Copied the report.")

    def _start(self, *, anew: bool) -> None:
        work = partial(self._work, self.pane.shown, max(40, self.size.width - 4), anew=anew)
        self.run_worker(work, thread=True, exclusive=True)

    def _work(self, wanted: Report, width: int, *, anew: bool) -> None:
        worker, due = get_current_worker(), 0.0
        try:
            for result in wanted.work() if anew or wanted.draw is None else [wanted.draw]:
                if worker.is_cancelled:
                    return
                if callable(result):
                    wanted.draw, wanted.lines = result, result(width)
                elif time.monotonic() > due:
                    wanted.progress, due = result, time.monotonic() + 0.1
                    self.call_later(self.pane.redraw)
        except (KeyError, OSError):
            wanted.lines = [labels.ReportLine("The run is no longer in the log.", "warning")]
        self.call_later(self.pane.redraw)


class _ReportPane(LinePane):
    def __init__(self, name: str, reports: Sequence[Report]) -> None:
        super().__init__()
        self.reports, self.shown = reports, reports[0]
        self.pan = 0
        self._title = name

    @property
    def lines(self) -> Sequence[labels.ReportLine]:
        return self.shown.lines

    def heading(self) -> Line:
        line: list[Piece] = [(self._title, "")]
        for each in self.reports:
            roles = "text bold underline" if each is self.shown else "muted"
            line += [("   ", ""), (each.title, roles if len(self.reports) > 1 else "text")]
        return line

    def line_count(self) -> int:
        return len(self.lines)

    def line(self, index: int, width: int) -> Line:
        shown = self.lines[index]
        roles = _ROLES.get(shown.style, shown.style)
        pieces = [
            (text, ("node" if text[0] in "█▉▊▋▌▍▎▏" else "muted") if number % 2 else roles)
            for number, text in enumerate(_DRAWING.split(shown.text))
        ]
        leads = index == self.cursor and shown.span is not None
        return [*panned(pieces, self.pan), (" ↵" * leads, "faint")]

    def empty(self, width: int) -> list[Line]:
        progress = self.shown.progress
        return [[(f"Working… {progress:.0%}" if progress else "Working…", "muted")]]

    def clicked(self, x: int, *, twice: bool) -> None:
        if twice and isinstance(self.screen, ReportScreen):
            self.screen.action_go()


class _Keys(Canvas):
    DEFAULT_CSS = "_Keys { height: 1; }"

    def __init__(self, bindings: Sequence[Binding]) -> None:
        super().__init__()
        self._line: list[Piece] = []
        for binding in bindings:
            key = key_name(binding.key.partition(",")[0])
            self._line += [(f" {key}", "bold"), (f" {binding.description} ", "muted")]

    def picture(self, width: int, height: int) -> list[Line]:
        return [on("panel", spread((), self._line, width))] * height
