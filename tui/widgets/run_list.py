"""The run list."""

from typing import ClassVar

from tracetui.spans.display import units
from tracetui.spans.display.labels import title
from tracetui.spans.display.text import fit
from tracetui.spans.findings import LEVEL_GLYPHS
from tracetui.spans.model import timestamps
from tracetui.spans.model.run import Summary
from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.canvas import Changed
from tracetui.tui.base.list_pane import ListPane
from tracetui.tui.base.styled_line import Line, Piece, dotted, spread
from tracetui.tui.state.run_analysis import RunAnalysis
from tracetui.tui.state.run_list import SORTS
from tracetui.tui.state.session import LOST_LINES, Session

_DAY = 24 * 3600 * 10**6
_ONE_LINE = 64
_UNCHECKED = "·"
_OUTCOME_STYLES = {"failed": "error bold", "passed": "ok"}


class RunListPane(ListPane):
    BINDINGS: ClassVar[Bindings] = [
        bind("enter,l,right", "screen.drill_down", "Go to the run's spans", footer="open"),
        bind("s", "sort", "Sort runs by time, duration, tokens or cost", footer="sort"),
        bind("t", "group", "Group runs by thread, or stop grouping", footer="threads"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._selected: str | None = None

    def sync(self) -> None:
        """When runs arrive above it, the selected one keeps its place on the screen."""
        session, run_list = self._session, self._session.run_list
        if run_list.selected == self._selected and not session.following:
            self.stay_on(run_list.line)
        else:
            self.go_to(run_list.line, centre=True)
        self._selected = run_list.selected

    def scroll_lines(self, top: int) -> None:
        super().scroll_lines(top)
        self._session.visible = range(self.top, self.top + self.page)

    def line_count(self) -> int:
        return len(self._session.run_list)

    def heading(self) -> Line:
        run_list = self._session.run_list
        return [
            ("Runs", ""),
            *([(f" {run_list.filter_text}", "warning")] * bool(run_list.filter_text)),
        ]

    def status_text(self) -> Line:
        run_list = self._session.run_list
        gap = self._session.gap()
        order = dotted(
            f"↑{self.top:,}" * bool(self.top),
            f"by {run_list.sort}" * (run_list.sort != "time"),
            "threads" * run_list.grouped,
        )
        return [(gap + " " * bool(order), "warning"), *order] if gap else order

    def empty(self, width: int) -> list[Line]:
        run_list = self._session.run_list
        searched = run_list.filter_text and not run_list.stale
        return [[("No run matches." if searched else "", "muted")]]

    @property
    def row_height(self) -> int:
        """Beside the other panes, what was asked gets a line to itself."""
        return 2 if self.room < _ONE_LINE and self.outer_size.height > 12 else 1

    def entry(self, index: int, width: int) -> list[Line]:
        session, run_list = self._session, self._session.run_list
        trace, row_height = run_list[index], self.row_height
        if (known := session.summary(trace)) is None:
            return [()] * row_height
        summary, exact = known
        when = _when(summary.start)
        glyph, figures, marks = (" ", ""), "", self._marks(trace)
        if not session.replaying or (exact and trace == run_list.selected):  # else yet to be seen
            analysis = session.analyses.get(trace, session.moment)
            glyph = _glyph(summary, analysis)
            marks += _tags(analysis, exact=exact)
            room = width - len(when) - (2 if row_height > 1 else 24)
            figures = self._figures(summary, analysis, room)
        asked = [*marks, *_title(summary)]
        link, onward = self._links(index)
        right = [(figures, "muted" if exact else "faint")]
        if row_height == 1:
            return [spread([link, glyph, (f" {when} ", "muted"), *asked], right, width)]
        second = spread([onward, (f"  {when}", "faint")], right, width)
        return [[link, glyph, (" ", ""), *asked], second]

    def _links(self, index: int) -> tuple[Piece, Piece]:
        """When grouped, a bracket joins the runs of one thread: its part on each of two lines."""
        run_list = self._session.run_list
        if not run_list.threads or (thread := run_list.threads.get(run_list[index])) is None:
            return (("  " * bool(run_list.threads), ""),) * 2
        above, below = (
            0 <= line < len(run_list) and run_list.threads.get(run_list[line]) == thread
            for line in (index - 1, index + 1)
        )
        return ("─┌└├"[2 * above + below] + " ", "accent"), ("│ " if below else "  ", "accent")

    def _marks(self, trace: str) -> list[Piece]:
        run_list, search = self._session.run_list, self._session.search
        marks: list[Piece] = []
        if trace in run_list.marked:
            marks.append(("◆ ", "accent"))
        if search is not None and trace in search.by_run:
            marks += [(units.count(len(search.by_run[trace])), "hit"), (" ", "")]
        if thread := run_list.threads.get(trace):
            marks.append((f"{fit(thread, 12)} ", "accent"))
        return marks

    def _figures(self, summary: Summary, analysis: RunAnalysis | None, room: int) -> str:
        """Duration, tokens and cost. Without room the cost goes, unless it is the sort key."""
        session, took = self._session, summary.duration
        if summary.status == "running":
            took = (session.replay.clock if session.replay else timestamps.now()) - summary.start
        figures = [
            f"{'' if took is None else units.duration(max(0, took)):>7}",
            f"{_tokens(summary):>10}",
            f"{analysis.cost if analysis else ''!s:>11}",
        ]
        if room < 28 + 2 * bool(session.run_list.threads):
            del figures[1 if session.run_list.sort == "cost" else 2]
        return "".join(figures)

    def moved(self) -> None:
        self._session.user_moved()
        self._selected = self._session.run_list[self.cursor]
        self._session.run_list.select(self._selected, self.cursor)
        self.post_message(Changed())

    def action_sort(self) -> None:
        run_list = self._session.run_list
        run_list.sort = SORTS[(SORTS.index(run_list.sort) + 1) % len(SORTS)]
        self._rearrange()

    def action_group(self) -> None:
        self._session.run_list.grouped ^= True
        self._rearrange()

    def _rearrange(self) -> None:
        self._session.user_moved()
        self._session.run_list.rearrange(to_top=not self._session.run_list.grouped)


def _when(start: int) -> str:
    """The time within the last day, and else the date too."""
    started = units.clock(start, date=True)
    return started[11:] if abs(timestamps.now() - start) < _DAY else started[5:16]


def _title(summary: Summary) -> Line:
    """It begins with the outcome of the run's test, if there is one."""
    text, outcome = title(summary), summary.test_outcome or ""
    style = _OUTCOME_STYLES.get(outcome, "muted")
    return [(text[: len(outcome)], style), (text[len(outcome) :], "")]


def _tokens(summary: Summary) -> str:
    if summary.usage:
        return f"{units.count(summary.usage.total)} tok"
    return "? tok" if summary.model_calls and summary.status != "running" else ""


def _tags(analysis: RunAnalysis | None, *, exact: bool) -> Line:
    if analysis is None:
        return ()
    warnings = {LOST_LINES: analysis.summary.incomplete, "silent": exact and analysis.key.silent}
    marks = [(f"{text} ", "warning") for text, applies in warnings.items() if applies]
    return [("rerun ", "accent"), *marks] if analysis.is_rerun else marks


def _glyph(summary: Summary, analysis: RunAnalysis | None) -> Piece:
    """The run's status. For a run that ended well, the level of its findings once it is checked."""
    if summary.status != "ok":
        is_excused = summary.test_outcome not in (None, "failed")
        return units.STATUS_GLYPHS[summary.status], "muted" if is_excused else summary.status
    if summary.test_outcome == "failed":
        return units.STATUS_GLYPHS["error"], "error"
    if analysis is None:
        return _UNCHECKED, "muted"
    if (worst := analysis.worst) and worst.serious:
        return LEVEL_GLYPHS["warning"], f"{worst.level} bold"
    return units.STATUS_GLYPHS["ok"], "ok"
