"""The run list."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from tracetui.spans.display import units
from tracetui.spans.display.text import fit
from tracetui.spans.findings import LEVEL_GLYPHS
from tracetui.spans.model import timestamps
from tracetui.spans.model.run import Summary
from tracetui.tui.base.list_pane import LinePane
from tracetui.tui.base.messages import Changed, DrillDown
from tracetui.tui.base.styled_line import Line, Piece, remarks, spread
from tracetui.tui.state.run_analysis import RunAnalysis
from tracetui.tui.state.run_list import SORTS
from tracetui.tui.state.session import Session

_DAY = 24 * 3600 * 10**6
_ONE_LINE = 64
_UNCHECKED = "·"


class RunList(LinePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,l,right", "screen.drill_down", "open", tooltip="Go to the run's spans"),
        Binding("s", "sort", "sort", tooltip="Sort runs by time, duration, tokens or cost"),
        Binding("t", "group", "threads", tooltip="Group runs by thread, or stop grouping"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._selected: str | None = None

    def sync(self) -> None:
        """When runs arrive above it, the selected one keeps its place on the screen."""
        session, listing = self._session, self._session.listing
        if listing.selected == self._selected and not session.following:
            self.stay_on(listing.line)
        else:
            self.go_to(listing.line, centre=True)
        self._selected = listing.selected

    def scroll_lines(self, top: int) -> None:
        super().scroll_lines(top)
        self._session.visible = range(self.top, self.top + self.page)

    def line_count(self) -> int:
        return len(self._session.listing)

    def heading(self) -> Line:
        listing = self._session.listing
        return [
            ("Runs", ""),
            *([(f" {listing.filter_text}", "warning")] * bool(listing.filter_text)),
        ]

    def remark(self) -> Line:
        listing = self._session.listing
        return remarks(
            f"↑{self.top:,}" * bool(self.top),
            f"by {listing.sort}" * (listing.sort != "time"),
            "threads" * listing.grouped,
        )

    def empty(self, width: int) -> list[Line]:
        listing = self._session.listing
        searched = listing.filter_text and not listing.stale
        return [[("No run matches." if searched else "", "muted")]]

    @property
    def tall(self) -> int:
        """Beside the other panes, what was asked gets a line to itself."""
        return 2 if self.room < _ONE_LINE and self.outer_size.height > 12 else 1

    def entry(self, index: int, width: int) -> list[Line]:
        session, listing = self._session, self._session.listing
        trace, tall = listing[index], self.tall
        if trace not in session.log:
            return [()] * tall
        summary, exact = session.summary(trace)
        started = units.clock(summary.start, date=True)
        when = started[11:] if abs(timestamps.now() - summary.start) < _DAY else started[5:16]
        glyph, figures, marks = (" ", ""), [], self._marks(trace)
        if not session.replaying or (exact and trace == listing.selected):  # else yet to be seen
            review = session.reviews.get(trace, session.moment)
            glyph = _glyph(summary, review)
            if exact and review is not None and review.edition.silent:
                marks = [*marks, ("silent ", "warning")]
            figures = self._figures(summary, review, width - len(when) - (2 if tall > 1 else 24))
        asked = [*marks, (summary.asked or summary.name, "")]
        link, onward = self._links(index)
        right = [("".join(figures), "muted" if exact else "faint")]
        if tall == 1:
            return [spread([link, glyph, (f" {when} ", "muted"), *asked], right, width)]
        return [
            [link, glyph, (" ", ""), *asked],
            spread([onward, (f"  {when}", "faint")], right, width),
        ]

    def _links(self, index: int) -> tuple[Piece, Piece]:
        """When grouped, a bracket joins the runs of one thread: its part on each of two lines."""
        listing = self._session.listing
        if not listing.threads or (thread := listing.threads.get(listing[index])) is None:
            return (("  " * bool(listing.threads), ""),) * 2
        above, below = (
            0 <= line < len(listing) and listing.threads.get(listing[line]) == thread
            for line in (index - 1, index + 1)
        )
        return ("─┌└├"[2 * above + below] + " ", "accent"), ("│ " if below else "  ", "accent")

    def _marks(self, trace: str) -> Line:
        listing, search = self._session.listing, self._session.search
        marks: list[Piece] = []
        if trace in listing.marked:
            marks.append(("◆ ", "accent"))
        if search is not None and trace in search.by_run:
            marks += [(units.count(len(search.by_run[trace])), "hit"), (" ", "")]
        if thread := listing.threads.get(trace):
            marks.append((f"{fit(thread, 12)} ", "accent"))
        return marks

    def _figures(self, summary: Summary, review: RunAnalysis | None, room: int) -> list[str]:
        """Duration, tokens and cost. Where one must go it is the cost, unless that is the order."""
        session, took = self._session, summary.duration
        if summary.status == "running":
            took = (session.replay.clock if session.replay else timestamps.now()) - summary.start
        unknown = "?" if summary.model_calls and summary.status != "running" else ""
        tokens = units.count(summary.usage.total) if summary.usage else unknown
        figures = [
            f"{'' if took is None else units.duration(max(0, took)):>7}",
            f"{tokens and tokens + ' tok':>10}",
            f"{review.cost if review else ''!s:>11}",
        ]
        if room < 28 + 2 * bool(session.listing.threads):
            del figures[1 if session.listing.sort == "cost" else 2]
        return figures

    def moved(self) -> None:
        self._session.take_over()
        self._selected = self._session.listing[self.cursor]
        self._session.listing.select(self._selected, self.cursor)
        self.post_message(Changed())

    def clicked(self, x: int, *, twice: bool) -> None:
        if twice:
            self.post_message(DrillDown())

    def action_sort(self) -> None:
        listing = self._session.listing
        listing.sort = SORTS[(SORTS.index(listing.sort) + 1) % len(SORTS)]
        self._rearrange()

    def action_group(self) -> None:
        self._session.listing.grouped ^= True
        self._rearrange()

    def _rearrange(self) -> None:
        self._session.take_over()
        self._session.listing.rearrange(to_top=not self._session.listing.grouped)


def _glyph(summary: Summary, review: RunAnalysis | None) -> Piece:
    """The status; of a run that ended well, what its findings say, once it has been checked."""
    if summary.status != "ok":
        return units.STATUS_GLYPHS[summary.status], summary.status
    if review is None:
        return _UNCHECKED, "muted"
    if review.level in ("error", "warning"):
        return LEVEL_GLYPHS["warning"], f"{review.level} bold"
    return units.STATUS_GLYPHS["ok"], "ok"
