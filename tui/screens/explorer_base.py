"""The screen's panes: where each one stands, and how they keep in step with the session."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.screen import Screen

from tracetui.tui.base.pane import Pane
from tracetui.tui.detail import Detail
from tracetui.tui.screens.layout import RUNS, TREE, layout
from tracetui.tui.state.run_analysis import RunAnalysis
from tracetui.tui.state.session import Session
from tracetui.tui.widgets.footer import Footer
from tracetui.tui.widgets.replay_bar import ReplayBar
from tracetui.tui.widgets.run_list import RunList
from tracetui.tui.widgets.span_tree import SpanTree

if TYPE_CHECKING:
    from tracetui.tui.widgets.query_bar import Prompt


class Panes(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    DEFAULT_CSS = "Panes { overflow: hidden hidden; }"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.runs, self.spans, self.detail = RunList(session), SpanTree(session), Detail()
        self.panes: tuple[Pane, ...] = (self.runs, self.spans, self.detail)
        self.timeline, self.footer = ReplayBar(session), Footer(session)
        self.prompt: Prompt | None = None
        self._focus = TREE if session.replaying else RUNS
        self._filled = False
        self._stamp: object = None
        self._arranged: object = None
        self._detailed: object = None
        self._review: RunAnalysis | None = None

    def compose(self) -> ComposeResult:
        self._arrange()
        yield from (self.footer, self.timeline, *self.panes)

    def on_mount(self) -> None:
        self._go(self._focus)
        self.sync()

    def on_resize(self) -> None:
        self._arrange()

    @property
    def asking(self) -> bool:
        return self.prompt is not None and self.prompt.display

    @property
    def outdated(self) -> bool:
        return self.session.stamp != self._stamp

    def sync(self) -> None:
        self._stamp = self.session.stamp
        self._arrange()
        self.runs.sync()
        self.spans.sync()
        self._sync_detail()
        self.timeline.redraw()
        self.footer.redraw()
        self.session.ask_for_reviews()

    def _sync_detail(self) -> None:
        session, detail = self.session, self.detail
        opened, review = session.opened, session.review
        detail.highlight(session.search.query.words if session.search else ())
        if opened is None or (span := opened.span) is None:
            if self._detailed is not None:
                self._detailed = None
                detail.show(None, None)
            return
        if review is not self._review:
            self._review = review
            detail.set_findings(review.findings if review else [])
        detailed = span, opened.outline, review and review.made
        if detailed != self._detailed or span.status == "running":
            self._detailed = detailed
            detail.set_totals(session.usages, review.costs if review else {})
            detail.show(opened.run, span)

    def _arrange(self) -> None:
        width, height = self.app.size
        height -= 1 + self.asking + self.session.replaying
        empty = not self.session.listing.total
        wanted = layout(width, height, self._focus, self.session.listing.total)
        alone = self.panes[self._focus] if self._filled else None
        arranged = wanted, alone, self.session.replaying, empty
        if arranged == self._arranged:
            return
        self._arranged = arranged
        beside = wanted.runs_width is not None and alone is None
        self.timeline.display = self.session.replaying
        self.runs.styles.split = "left" if beside else "none"
        self.runs.styles.width = wanted.runs_width if beside else "1fr"
        self.runs.styles.height = "1fr" if alone or beside else wanted.runs
        self.spans.styles.height = "1fr" if alone or empty else wanted.tree
        self.spans.corner, self.detail.corner = "┬├" if beside else ("", "")
        for pane in self.panes:
            pane.display = pane is alone if alone else pane is not self.detail or not empty
            pane.redraw()

    def _go(self, pane: int) -> None:
        self._focus = pane if self.session.listing.total else RUNS
        self._arrange()
        self.set_focus(self.panes[self._focus], scroll_visible=False)
