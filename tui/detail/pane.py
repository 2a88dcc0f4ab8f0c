"""The detail pane, which shows one span."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Literal

from textual.actions import SkipAction
from textual.binding import Binding
from textual.message import Message

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Usage
from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.canvas import Changed
from tracetui.tui.base.pane import Viewport
from tracetui.tui.base.styled_line import Line, dotted, highlighted
from tracetui.tui.detail.document import NO_VALUE, Item, Path, Row
from tracetui.tui.detail.document_pane import DocumentPane
from tracetui.tui.detail.hits import HitFinder
from tracetui.tui.detail.preview import preview
from tracetui.tui.detail.render_context import RenderCache, RenderContext
from tracetui.tui.detail.sections.header import facts, heading
from tracetui.tui.detail.span_page import OUTPUT, raw_page, span_page
from tracetui.tui.detail.state_page import state_page
from tracetui.tui.state.jobs import SLICE
from tracetui.tui.state.run_analysis import RunAnalysis

Page = Literal["span", "state", "raw"]

_REST = 0.04  # on one span, in seconds, before slow work begins: longer than a key takes to repeat
_HITS_UNFOLDED = 20
_DONE = object()


class DetailPane(DocumentPane):
    """`show` takes the same time for a run or value of any size: `work` does what is slow."""

    SHARED_BINDINGS: ClassVar[list[Binding]] = [
        bind("v", "view('state')", "Show the state at this step", footer="state"),
        bind("R", "view('raw')", "Show the span as plain JSON"),
        bind("W", "wrap", "Wrap long lines, or stop wrapping"),
        bind("y", "external('copy')", "Copy the value, or the span", footer="copy"),
        bind("x", "external('choose')", "Copy or save a value, span or run", footer="save"),
        bind("o", "external('edit')", "Open the value in $EDITOR"),
        bind("|", "external('page')", "Open the value in $PAGER"),
        bind("O", "external('source')", "Open the source line"),
    ]
    """The keys that also work while another pane has the focus."""
    BINDINGS: ClassVar[Bindings] = [
        bind("enter", "enter", "Go where the line leads, or unfold it", footer="open"),
        bind("n", "hit(1)", "Go to the next hit"),
        bind("N", "hit(-1)", "Go to the previous hit"),
        *SHARED_BINDINGS,
    ]

    class Jump(Message):
        """The reader wants to go to another span of the run."""

        def __init__(self, span_id: str) -> None:
            super().__init__()
            self.span_id = span_id

    def __init__(self) -> None:
        super().__init__()
        self.context: RenderContext | None = None
        self._view: Page = "span"
        self._wrap = True
        self._words: Sequence[str] = ()
        self._analysis: RunAnalysis | None = None
        self._usages: Mapping[str, Usage] = {}
        self._gap = ""
        self._untouched = True
        self._no_more_hits = False
        self._rested_at = 0.0
        self._search: Iterator[None] | None = None

    def show(self, run: Run | None, span: Span | None) -> None:
        """The cursor and the folds stay if the span's id does, as when a replay rebuilds it."""
        before = self.context
        if before is not None and before.span is span:
            self.rebuild()
            return
        cache = before.cache if before and before.run is run else RenderCache()
        self.context = RenderContext(run, span, cache) if run and span else None
        if before and span and (before.span.trace, before.span.id) == (span.trace, span.id):
            self.rebuild()
        else:
            self._begin()

    def highlight(self, words: Sequence[str]) -> None:
        """Unfold to the folded `words` and mark them, in this span and the next ones shown."""
        if tuple(words) != self._words:
            self._words = tuple(words)
            self._search = self._unfold_hits() if words else None
            self.rebuild()

    def set_analysis(
        self, analysis: RunAnalysis | None, usages: Mapping[str, Usage], gap: str = ""
    ) -> None:
        """Set the run's analysis, its tokens by span id, and why spans may be missing from it."""
        self._analysis, self._usages, self._gap = analysis, usages, gap
        self.rebuild()

    def work(self) -> bool:
        """Do a slice of what drawing put off. Returns whether more can be done at once."""
        context, now = self.context, time.perf_counter()
        if context is None or not self.busy or (context.waiting and now < self._rested_at):
            return False
        if not self._unread:
            self._search_on()
            self.redraw()
        elif context.catch_up(now + SLICE):
            self._search = self._unfold_hits() if self._search else None
            self.rebuild()
        return self.busy

    @property
    def busy(self) -> bool:
        """Whether more is about to show without a key being pressed."""
        return self._search is not None or self._unread

    @property
    def _unread(self) -> bool:
        """Whether a value is still to be decoded or counted."""
        context = self.context
        return context is not None and (context.waiting or bool(context.cache.unscanned))

    def build(self, width: int) -> Item:
        if (context := self.context) is None:
            return Item()
        context.width, context.wrap, context.words = width, self._wrap, self._words
        run, span, context.raw_json = context.run, context.span, self._view == "raw"
        if self._view == "raw":
            return raw_page(context)
        if self._view == "state":
            return state_page(context)
        analysis = self._analysis
        findings = analysis.findings.get(span.id, ()) if analysis else ()
        cost = analysis.costs.get(span.id) if analysis else None
        header = facts(run, span, self._usages.get(span.id), cost)
        if self._gap:
            header.insert(0, [(f"{self._gap}: spans and values may be missing", "warning")])
        return span_page(context, findings, header)

    def heading(self) -> Line:
        return heading(self.context.run, self.context.span) if self.context else [("Detail", "")]

    def status_text(self) -> Line:
        return dotted(
            {"span": "", "state": "state", "raw": "raw JSON"}[self._view],
            "" if self._wrap else "unwrapped",
            "↓ more" if self.has_more and not self.has_focus else "",
        )

    def body(self, width: int, height: int) -> Viewport:
        self._search_on()
        view = super().body(width, height)
        if self.busy:
            self.post_message(Changed())  # so that `work` is called
        return view._replace(lines=[highlighted(line, self._words) for line in view.lines])

    def visible_rows(self, height: int) -> list[Row]:
        """Until the reader moves, the output is kept in sight, and so is the end of a stream."""
        if self.context is None or not self._untouched or self._view != "span":
            return super().visible_rows(height)
        span = self.context.span
        streaming = bool(span.tokens) and span.status == "running"
        if self.has_focus and streaming:
            self.go_to(next(self.document.rows_before((OUTPUT + 1,))).path, margin=0)
        rows = super().visible_rows(height)
        if self.has_focus or not self.has_more or span.kind == "node":
            return rows
        return preview(self.document, rows, streaming=streaming)

    def moved(self) -> None:
        self._untouched, self._search = False, None

    def action_enter(self) -> None:
        trail = [item for _, item in self.document.trail(self.cursor)]
        if jump := next((item.jump for item in trail if item.jump), None):
            self.post_message(self.Jump(jump))
        elif any(item.source for item in trail):
            self.action_external("source")
        elif trail[0].folded is not None:
            self.action_fold()

    def action_view(self, view: Page) -> None:
        self._view = "span" if view == self._view else view
        self._begin()

    def action_wrap(self) -> None:
        self._wrap, self.pan = not self._wrap, 0
        self.rebuild()

    def action_hit(self, step: int) -> None:
        """Past the span's last hit the key goes on to the app, which knows the next span."""
        if not self._words or self._no_more_hits:
            self._no_more_hits = False
            raise SkipAction
        self._search = self._next_hit(step)
        self._search_on()
        self.redraw()

    def action_external(self, what: str) -> None:
        if self.context is not None:
            from tracetui.tui.detail.external_actions import ExternalActions

            trail = [item for _, item in self.document.trail(self.cursor)] if self.has_focus else []
            value = next((item.value for item in trail if item.value is not NO_VALUE), NO_VALUE)
            source = next((item.source for item in trail if item.source), None)
            getattr(ExternalActions(self.app, self.context, value, source), what)()

    def _begin(self) -> None:
        self._rested_at = time.perf_counter() + _REST
        self._untouched, self._no_more_hits = True, False
        self._search = self._unfold_hits() if self._words else None
        self.start_over()

    def _search_on(self) -> None:
        deadline = time.perf_counter() + SLICE
        while self._search is not None and not self._unread and time.perf_counter() < deadline:
            if next(self._search, _DONE) is _DONE:
                self._search = None

    def _unfold_hits(self) -> Iterator[None]:
        """Go to the first hit, and unfold the next few."""
        count = 0
        for path in HitFinder(self._words).under(self.document.root):
            if path is not None:
                self._reveal(path, go=not count)
                if (count := count + 1) == _HITS_UNFOLDED:
                    return
            yield None

    def _next_hit(self, step: int) -> Iterator[None]:
        for path in HitFinder(self._words, step).under(self.document.root, (), self.cursor):
            if path is not None:
                self._reveal(path, go=True)
                return
            yield None
        self._no_more_hits = True
        self.app.simulate_key("n" if step > 0 else "N")

    def _reveal(self, path: Path, *, go: bool) -> None:
        self.set_folds({path[:depth]: True for depth in range(1, len(path) + 1)})
        self._untouched = False
        if go:
            self.go_to(path)
