"""A screen of reports that are computed by a job, and whose lines lead to spans."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding

from tracetui.spans.display import labels
from tracetui.spans.model.run import Run
from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.list_pane import ListPane
from tracetui.tui.base.overlay import Overlay
from tracetui.tui.base.pane import PAN_CELLS
from tracetui.tui.base.styled_line import Line, Piece
from tracetui.tui.base.wrapping import panned
from tracetui.tui.state.jobs import Job
from tracetui.tui.widgets.footer import KeyBar

Place = tuple[str, str]
"""The ids of a run and of a span in it."""
Read = Callable[[str], Run]
"""Reads a run by its id. It is called from a job, so it must return a fresh copy."""
Draw = Callable[[int], Sequence[labels.ReportLine]]
"""A report's lines for a width."""
Work = Generator[float, None, Draw]
"""Yields the share that is done, as often as it can."""

_ROLES = {"heading": "bold", "dim": "muted"}
_DRAWING = re.compile("([█-▏]+|[─-╿▲▼◀▶]+)")


@dataclass(eq=False)
class Report:
    title: str
    work: Callable[[], Work]
    draw: Draw | None = None
    lines: Sequence[labels.ReportLine] = ()


class ReportScreen(Overlay[Place | None]):
    BINDINGS: ClassVar[Bindings] = [
        bind("enter", "go", "Go to the span that the line names", footer="go to span"),
        bind("tab", "turn(1)", "Show the next view", footer="next view"),
        Binding("shift+tab", "turn(-1)"),
        bind("a,h,left", "pan(-1)", "Pan to the left"),
        bind("d,l,right", "pan(1)", "Pan to the right"),
        bind("y", "copy", "Copy the report as text", footer="copy"),
        bind("r", "again", "Read the runs again", footer="refresh"),
        bind("escape,q", "dismiss", "Go back to the explorer", footer="back"),
    ]

    def __init__(self, name: str, reports: Sequence[Report]) -> None:
        super().__init__()
        self.pane = _ReportPane(name, reports)

    def compose(self) -> ComposeResult:
        yield from (KeyBar(), self.pane)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or len(self.pane.reports) > 1

    def on_resize(self) -> None:
        self.pane.compute()

    def action_go(self) -> None:
        for line in self.pane.lines[self.pane.cursor : self.pane.cursor + 1]:
            if line.trace is not None and line.span is not None:
                self.dismiss((line.trace, line.span))

    def action_turn(self, step: int) -> None:
        pane = self.pane
        pane.shown = pane.reports[(pane.reports.index(pane.shown) + step) % len(pane.reports)]
        pane.cursor = pane.top = pane.pan = 0
        pane.compute()

    def action_again(self) -> None:
        self.pane.shown.draw = None
        self.pane.compute()

    def action_pan(self, way: int) -> None:
        pane = self.pane
        longest = max((len(line.text) for line in pane.lines), default=0)
        pane.pan = max(0, min(pane.pan + way * PAN_CELLS, longest - pane.room))
        pane.redraw()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard("".join(line.text + "\n" for line in self.pane.lines))
        self.notify("Copied the report.")


class _ReportPane(ListPane):
    def __init__(self, name: str, reports: Sequence[Report]) -> None:
        super().__init__()
        self.reports, self.shown = reports, reports[0]
        self.pan = 0
        self._title = name
        self._job: Job | None = None

    def compute(self) -> None:
        """Lay the shown report out for the width, and first compute it if that is still to do."""
        self.on_unmount()
        steps = self._steps(self.shown, max(40, self.screen.size.width - 4))
        self._job = Job(steps, lambda _: self.call_later(self.redraw))
        self.redraw()

    def on_mount(self) -> None:
        self.set_interval(0.2, self.redraw)  # for the progress; unchanged lines are not repainted

    def on_unmount(self) -> None:
        if self._job is not None:
            self._job.cancel()

    def _steps(self, report: Report, width: int) -> Iterator[float]:
        if report.draw is None:
            report.lines = ()
            report.draw = yield from report.work()
        report.lines = report.draw(width)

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
        job = self._job
        if job is None or not job.done:
            return [[(f"Working… {job.progress:.0%}" if job and job.slow else "Working…", "muted")]]
        if job.failure is None:
            return [[("The run is no longer in the log.", "warning")]]
        return [[(f"The report failed: {job.failure!r}", "error")]]
