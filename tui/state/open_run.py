"""The run that is open: its rows, what is folded, the selected span and the waterfall's zoom."""

import math
import time
from collections.abc import Iterator

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.replay import Replay
from tracetui.spans.display.tree_rows import Outline
from tracetui.spans.display.waterfall import Window
from tracetui.spans.log.run_reader import RunReader
from tracetui.spans.model.span import Span
from tracetui.spans.model.usage import Usage
from tracetui.tui.state.folds import Folded

_SMALL = 1000
"""Up to this many spans, tokens are added up between two frames."""
_BETWEEN_PEEKS = 0.5


class OpenRun:
    """`work` reads the run and builds its outline in slices; the last outline shows meanwhile."""

    def __init__(self, source: RunReader | Replay) -> None:
        self.source = source
        self.run = source.run
        self.outline = Outline(self.run)
        self.lines = Folded(self.outline)
        self.selected: str | None = None
        """A span's id, or None for the first row."""
        self.problem: str | None = None
        """The span of the finding that was visited last."""
        self.zoom: Window | None = None
        self.usages: dict[str, Usage] | None = None
        """Tokens by span; None in a large run, whose analysis has them."""
        self.notes: dict[str, str] = {}
        """By span id, the notes of the outline's rows that have been drawn."""
        self.helpers = False
        self.only: frozenset[str] | None = None
        self._revealed: set[str] = set()
        self._built = -1
        self._reading = False
        self._building: tuple[Outline, Iterator[None]] | None = None
        self._spent = self._rested_at = 0.0

    @property
    def settled(self) -> bool:
        """Whether the rows are those of the run as far as it is indexed."""
        return not self._reading and self._building is None and self._built == self.run.version

    @property
    def row(self) -> int:
        """The row of the selected span, or of its nearest visible ancestor."""
        return self.lines.row(self.line)

    @property
    def line(self) -> int:
        span = self.run.by_id.get(self.selected or "")
        return 0 if span is None else self.lines.line(self.outline.nearest_row(span))

    @property
    def span(self) -> Span | None:
        return self.run.by_id.get(self.outline.spans[self.row].id) if self.outline else None

    @property
    def whole(self) -> Window:
        """The whole run's time. While it is live this leaves room on the right for bars to grow."""
        window = self.outline.window
        if not self.outline.running:
            return window
        notch = math.ceil(math.log(max(1.0, window.length / 1e6), 1.5))
        return Window(window.start, window.start + round(1e6 * 1.5**notch))

    @property
    def window(self) -> Window:
        return self.whole if self.zoom is None else self.zoom.within(self.whole)

    def work(self, seconds: float) -> bool:
        """Returns whether more is waiting."""
        began = time.perf_counter()
        if self._building is None:
            self._reading = self.source.read(seconds)
            if not self._rebuild_is_due(began):
                return self._reading
            outline = Outline(self.run, helpers=self.helpers, also=self._revealed, only=self.only)
            self._building = outline, outline.build()
            self._built, self._spent = self.run.version, 0.0
            began = time.perf_counter()
        outline, steps = self._building
        for _ in steps:
            if time.perf_counter() > began + seconds:
                self._spent += time.perf_counter() - began
                return True
        self._building, self._rested_at = None, time.perf_counter() + 2 * self._spent
        self.outline, self.lines, self.notes = outline, self.lines.over(outline), {}
        self.usages = usage_by_span(self.run) if len(self.run.by_id) <= _SMALL else None
        return self._reading

    def _rebuild_is_due(self, now: float) -> bool:
        if not self._reading:
            return not self.settled and now >= self._rested_at
        # A large run shows as far as it has been read: at once, and then now and again.
        due = not self.outline or now > self._rested_at + _BETWEEN_PEEKS
        return due and not isinstance(self.source, Replay)

    def show(self, *, helpers: bool, only: frozenset[str] | None) -> None:
        if helpers != self.helpers or only is not self.only:
            self.helpers, self.only = helpers, only
            self._rebuild()

    def select_line(self, line: int) -> None:
        self.selected = self.outline.spans[self.lines.row(line)].id

    def can_reveal(self, span_id: str) -> bool:
        """Whether the span has been read, or never will be."""
        return self.settled or (bool(self.outline) and span_id in self.run.by_id)

    def reveal(self, span_id: str) -> bool:
        """Select a span, though it is folded away or hidden. False if a filter leaves it out."""
        if (span := self.run.by_id.get(span_id)) is None:
            return True
        self.selected = span.id
        above = [each.id for each in self.run.ancestors(span)]
        self.lines = self.lines.with_spans(above, folded=False)
        if span.id not in self.outline.rows:
            self._revealed.add(span.id)
            self._rebuild()
        return self.only is None or span.id in self.outline.rows

    def track(self) -> None:
        """Select what is happening now: the step that began last and is still running."""
        if isinstance(self.source, Replay) and not self.source.playing:
            self.selected = self.source.latest[2].id
        else:
            running = self.outline.running[::-1]
            self.selected = max(running, key=lambda span: span.start).id if running else None

    def fold(self, folded: bool | None = None) -> bool:
        """Fold, unfold or toggle the selected span. Returns whether that changed anything."""
        span, row = self.span, self.row
        if span is not None and span.id in self.outline.series.calls and not folded:
            self._revealed.update([call.id for call in self.outline.series.calls[span.id]])
            self._rebuild()
            return True
        if span is None or not self.outline.has_children(row):
            return False
        if (was_folded := self.lines.is_folded(row)) == folded:
            return False
        self.selected = span.id
        self.lines = self.lines.with_spans([span.id], folded=not was_folded)
        return True

    def fold_level(self, *, unfold: bool) -> None:
        self.lines = self.lines.level_unfolded() if unfold else self.lines.level_folded()

    def select_parent(self) -> None:
        if (span := self.span) is not None and self.outline.depths[self.row]:
            self.selected = span.parent

    def zoom_by(self, factor: float) -> None:
        """Zoom around the selected span if that is in view, else around the middle."""
        window, span = self.window, self.span
        around = (window.start + window.end) // 2
        if span is not None and span.start <= window.end and self.run.end_of(span) >= window.start:
            around = (max(span.start, window.start) + min(self.run.end_of(span), window.end)) // 2
        self._set_zoom(window.zoomed(factor, around))

    def zoom_to_span(self) -> None:
        """Zoom to the selected span, or back to the whole run if that is the zoom already."""
        if (span := self.span) is not None:
            end = self.run.end_of(span)
            wanted = Window(span.start, end).zoomed(1.1, (span.start + end) // 2)
            self._set_zoom(self.whole if wanted.within(self.whole) == self.zoom else wanted)

    def pan(self, share: float) -> None:
        self._set_zoom(self.window.panned(share))

    def _set_zoom(self, window: Window) -> None:
        self.zoom = window.within(self.whole) if window.length < self.whole.length else None

    def _rebuild(self) -> None:
        self._building, self._built, self._rested_at = None, -1, 0.0
