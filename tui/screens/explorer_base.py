"""The explorer screen's panes: their layout and focus, and syncing them with the session."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.screen import Screen

from tracetui.tui.base.pane import Pane
from tracetui.tui.detail.pane import DetailPane
from tracetui.tui.screens.layout import RUNS, TREE, layout
from tracetui.tui.state.session import Session
from tracetui.tui.widgets.footer import Footer
from tracetui.tui.widgets.replay_bar import ReplayBar
from tracetui.tui.widgets.run_list import RunListPane
from tracetui.tui.widgets.span_tree import SpanTree

if TYPE_CHECKING:
    from tracetui.tui.widgets.query_bar import QueryBar


class ExplorerBase(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    DEFAULT_CSS = "ExplorerBase { overflow: hidden hidden; }"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.runs, self.spans, self.detail = RunListPane(session), SpanTree(session), DetailPane()
        self.panes: tuple[Pane, ...] = (self.runs, self.spans, self.detail)
        self.replay_bar, self.footer = ReplayBar(session), Footer(session)
        self.query_bar: QueryBar | None = None
        self._focus = TREE if session.replaying else RUNS
        self._filled = False
        self._view_key: object = None
        self._arranged: object = None
        self._detail_key: object = None

    def compose(self) -> ComposeResult:
        self._arrange()
        yield from (self.footer, self.replay_bar, *self.panes)

    def on_mount(self) -> None:
        self._focus_on(self._focus)
        self.sync()

    def on_resize(self) -> None:
        self._arrange()

    @property
    def typing(self) -> bool:
        return self.query_bar is not None and self.query_bar.display

    @property
    def outdated(self) -> bool:
        return self.session.view_key != self._view_key

    @property
    def waiting(self) -> bool:
        return self.session.waiting or self.detail.busy

    def work(self) -> bool:
        """Do one slice of background work. Returns whether more can be done at once."""
        return self.session.work() | self.detail.work()

    def sync(self) -> None:
        self._view_key = self.session.view_key
        self._arrange()
        self.runs.sync()
        self.spans.sync()
        self._sync_detail()
        self.replay_bar.redraw()
        self.footer.redraw()
        self.session.request_analyses()

    def _sync_detail(self) -> None:
        session, detail = self.session, self.detail
        opened, analysis = session.opened, session.analysis
        detail.highlight(session.search.query.words if session.search else ())
        span = opened.span if opened else None
        gap = session.open_gap
        detail_key = opened and (span, opened.outline, analysis and analysis.made, gap)
        if detail_key != self._detail_key or (span is not None and span.status == "running"):
            self._detail_key = detail_key
            detail.set_analysis(analysis, session.usages, gap)
            detail.show(opened.run if opened else None, span)

    def _arrange(self) -> None:
        width, height = self.app.size
        runs, replaying = self.session.run_list.total, self.session.replaying
        height -= 1 + self.typing + replaying
        wanted = layout(width, height, self._focus, runs, filled=self._filled), replaying
        if wanted == self._arranged:
            return
        self._arranged = wanted
        runs_width, heights = wanted[0]
        self.replay_bar.display = replaying
        self.runs.styles.split = "left" if runs_width else "none"
        self.runs.styles.width = runs_width or "1fr"
        self.spans.corner, self.detail.corner = "┬├" if runs_width else ("", "")
        for pane, lines in zip(self.panes, heights, strict=True):
            pane.display, pane.styles.height = bool(lines), lines
            pane.redraw()

    def _focus_on(self, pane: int) -> None:
        self._focus = pane if self.session.run_list.total else RUNS
        self._arrange()
        self.set_focus(self.panes[self._focus], scroll_visible=False)
