"""The detail pane: one span, to be read."""

import asyncio
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.message import Message

from tracetui.spans.analysis.cost import Cost
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Usage
from tracetui.tui.base.pane import View
from tracetui.tui.base.styled_line import Line, highlighted, remarks
from tracetui.tui.detail.document import NO_VALUE, Item, Path, Row
from tracetui.tui.detail.document_pane import OutlinePane
from tracetui.tui.detail.hits import hits
from tracetui.tui.detail.preview import glance
from tracetui.tui.detail.render_context import RenderCache, RenderContext
from tracetui.tui.detail.sections.header import facts, heading
from tracetui.tui.detail.span_page import OUTPUT, raw_page, span_page
from tracetui.tui.state.workers import SLICE

if TYPE_CHECKING:
    from tracetui.spans.findings.finding import Finding

Shown = Literal["span", "state", "raw"]

_REST = 0.04  # on one span, in seconds, before slow work begins: longer than a key takes to repeat
_PAUSE = 0.001
_HITS_UNFOLDED = 20
_DONE = object()


class Detail(OutlinePane):
    """Nothing that `show` sets off takes longer for a larger run or value."""

    SHARED_BINDINGS: ClassVar[list[Binding]] = [
        Binding("v", "view('state')", "state", tooltip="Show the state at this step"),
        Binding("R", "view('raw')", "raw", show=False, tooltip="Show the span as plain JSON"),
        Binding("W", "wrap", "wrap", show=False, tooltip="Wrap long lines, or stop wrapping"),
        Binding("y", "outside('copy')", "copy", tooltip="Copy the value, or the span"),
        Binding("x", "outside('choose')", "save", tooltip="Copy or save a value, span or run"),
        Binding("o", "outside('edit')", "editor", show=False, tooltip="Open the value in $EDITOR"),
        Binding("|", "outside('page')", "pager", show=False, tooltip="Open the value in $PAGER"),
        Binding("O", "outside('source')", "source", show=False, tooltip="Open the source line"),
    ]
    """Those that also make sense while another pane has the focus."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", "open", tooltip="Go where the line leads, or unfold it"),
        Binding("n", "hit(1)", "next hit", show=False, tooltip="Go to the next hit"),
        Binding("N", "hit(-1)", "previous hit", show=False, tooltip="Go to the previous hit"),
        *SHARED_BINDINGS,
    ]

    class Jump(Message):
        """The reader wants to go to another span of the run."""

        def __init__(self, span_id: str) -> None:
            super().__init__()
            self.span_id = span_id

    def __init__(self) -> None:
        super().__init__()
        self.reading: RenderContext | None = None
        self._view: Shown = "span"
        self._wrap = True
        self._words: Sequence[str] = ()
        self._findings: dict[tuple[str, str], list[Finding]] = {}
        self._usage: Mapping[str, Usage] = {}
        self._costs: Mapping[str, Cost] = {}
        self._untouched = True
        self._searched_in_vain = False
        self._timer: asyncio.TimerHandle | None = None
        self._search: Iterator[None] | None = None

    def show(self, run: Run | None, span: Span | None) -> None:
        """A span of the same id, as a replay gives anew, keeps the place and the folds."""
        before = self.reading
        if before is not None and before.span is span:
            self.rebuild()
            return
        kept = before.kept if before and before.run is run else RenderCache()
        self.reading = None if run is None or span is None else RenderContext(run, span, kept)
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

    def set_findings(self, findings: "Sequence[Finding]") -> None:
        """Those of the run, or just of the span."""
        self._findings = {}
        for finding in findings:
            self._findings.setdefault((finding.trace, finding.span), []).append(finding)
        self.rebuild()

    def set_totals(self, usage: Mapping[str, Usage], costs: Mapping[str, Cost]) -> None:
        """By span id, as `spans.rollup` gives them."""
        self._usage, self._costs = usage, costs
        self.rebuild()

    @property
    def busy(self) -> bool:
        """Whether more is about to show without a key being pressed."""
        return self._search is not None or self._unread

    @property
    def _unread(self) -> bool:
        """Whether the page lacks a value, or the end of one."""
        reading = self.reading
        return reading is not None and (reading.waiting or bool(reading.kept.unscanned))

    def document(self, width: int) -> Item:
        if (reading := self.reading) is None:
            return Item()
        reading.width, reading.wrap, reading.words = width, self._wrap, self._words
        run, span, reading.literal = reading.run, reading.span, self._view == "raw"
        if self._view == "raw":
            return raw_page(reading)
        if self._view == "state":
            from tracetui.tui.detail.state_page import state_page

            return state_page(reading)
        said = facts(run, span, self._usage.get(span.id), self._costs.get(span.id))
        return span_page(reading, self._findings.get((span.trace, span.id), ()), said)

    def heading(self) -> Line:
        return heading(self.reading.run, self.reading.span) if self.reading else [("Detail", "")]

    def remark(self) -> Line:
        return remarks(
            {"span": "", "state": "state", "raw": "raw JSON"}[self._view],
            "" if self._wrap else "unwrapped",
            "↓ more" if self.has_more and not self.has_focus else "",
        )

    def body(self, width: int, height: int) -> View:
        if (reading := self.reading) is None:
            return super().body(width, height)
        self._search_on()
        view = super().body(width, height)
        if self._timer is None and self.busy:
            self._go_on_in(_REST if reading.waiting else _PAUSE)
        return view._replace(lines=[highlighted(line, self._words) for line in view.lines])

    def visible_rows(self, height: int) -> list[Row]:
        """Until the reader moves, the output is kept in sight, and so is the end of a stream."""
        if self.reading is None or not self._untouched or self._view != "span":
            return super().visible_rows(height)
        span = self.reading.span
        streaming = bool(span.tokens) and span.status == "running"
        if self.has_focus and streaming:
            self.go_to(next(self.outline.rows_before((OUTPUT + 1,))).path, margin=0)
        rows = super().visible_rows(height)
        if self.has_focus or not self.has_more or span.kind == "node":
            return rows
        return glance(self.outline, rows, streaming=streaming)

    def moved(self) -> None:
        self._untouched, self._search = False, None

    def action_enter(self) -> None:
        trail = [item for _, item in self.outline.trail(self.cursor)]
        if jump := next((item.jump for item in trail if item.jump), None):
            self.post_message(self.Jump(jump))
        elif any(item.source for item in trail):
            self.action_outside("source")
        elif trail[0].folded is not None:
            self.action_fold()

    def action_view(self, view: Shown) -> None:
        self._view = "span" if view == self._view else view
        self._begin()

    def action_wrap(self) -> None:
        self._wrap, self.pan = not self._wrap, 0
        self.rebuild()

    def action_hit(self, step: int) -> None:
        """Past the span's last hit the key goes on to the app, which knows the next span."""
        if not self._words or self._searched_in_vain:
            self._searched_in_vain = False
            raise SkipAction
        self._search = self._next_hit(step)
        self._search_on()
        self.redraw()

    def action_outside(self, what: str) -> None:
        if self.reading is not None:
            from tracetui.tui.detail.external_actions import ExternalActions

            trail = [item for _, item in self.outline.trail(self.cursor)] if self.has_focus else []
            value = next((item.value for item in trail if item.value is not NO_VALUE), NO_VALUE)
            source = next((item.source for item in trail if item.source), None)
            getattr(ExternalActions(self.app, self.reading, value, source), what)()

    def _begin(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer, self._untouched, self._searched_in_vain = None, True, False
        self._search = self._unfold_hits() if self._words else None
        self.start_over()

    def _go_on_in(self, seconds: float) -> None:
        # Not `set_timer`, which never fires if the process is held up for as long as its delay.
        self._timer = asyncio.get_running_loop().call_later(seconds, self.call_next, self._go_on)

    def _go_on(self) -> None:
        self._timer = None
        if (reading := self.reading) is not None and self._unread:
            deadline = time.monotonic() + SLICE
            while reading.kept.unscanned and not reading.waiting:
                if time.monotonic() > deadline:
                    self._go_on_in(_PAUSE)
                    return
                reading.scan()
            if reading.waiting:
                reading.resume()
            self._search = self._unfold_hits() if self._search else None
            self.rebuild()
        self.redraw()

    def _search_on(self) -> None:
        deadline = time.monotonic() + SLICE
        while self._search is not None and not self._unread and time.monotonic() < deadline:
            if next(self._search, _DONE) is _DONE:
                self._search = None

    def _unfold_hits(self) -> Iterator[None]:
        """Go to the first hit, and unfold the next few."""
        count = 0
        for path in hits(self.outline.root, self._words):
            if path is not None:
                self._reveal(path, go=not count)
                if (count := count + 1) == _HITS_UNFOLDED:
                    return
            yield None

    def _next_hit(self, step: int) -> Iterator[None]:
        for path in hits(self.outline.root, self._words, self.cursor, step):
            if path is not None:
                self._reveal(path, go=True)
                return
            yield None
        self._searched_in_vain = True
        self.app.simulate_key("n" if step > 0 else "N")

    def _reveal(self, path: Path, *, go: bool) -> None:
        self.set_folds({path[:depth]: True for depth in range(1, len(path) + 1)})
        self._untouched = False
        if go:
            self.go_to(path)
