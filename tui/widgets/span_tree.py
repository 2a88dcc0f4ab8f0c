"""The span tree and the waterfall, which share their rows and so scroll as one."""

from typing import ClassVar

from tracetui.spans.display import units
from tracetui.spans.display.labels import rerun_of
from tracetui.spans.display.waterfall import axis
from tracetui.spans.findings import Finding
from tracetui.spans.model.ids import short_id
from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.canvas import Changed
from tracetui.tui.base.list_pane import ListPane
from tracetui.tui.base.pane import Viewport
from tracetui.tui.base.styled_line import Line, fitted, spread
from tracetui.tui.state.open_run import OpenRun
from tracetui.tui.state.session import Session
from tracetui.tui.widgets.empty_state import empty_state
from tracetui.tui.widgets.span_row import CRITICAL, TIME_CELLS, RowRenderer

_TREE_SHARES = (0.0, 0.3, 0.5, 0.68, 0.82, 1.0)
_USUAL_SHARE = 3
_NARROWEST_WATERFALL = 12


class SpanTree(ListPane):
    BINDINGS: ClassVar[Bindings] = [
        bind("enter", "screen.drill_down", "Go to the span's detail", footer="read"),
        bind("space", "fold", "Fold or unfold the span", footer="fold"),
        bind("h,left", "close", "Fold, or go to the parent"),
        bind("l,right", "open", "Unfold, or go to the first child"),
        bind("[", "level(False)", "Fold the deepest level"),
        bind("]", "level(True)", "Unfold one more level"),
        bind("H", "helpers", "Show or hide framework helpers"),
        bind("w", "zoom(0.5)", "Zoom the waterfall in", footer="zoom"),
        bind("s", "zoom(2)", "Zoom the waterfall out"),
        bind("a", "pan(-0.25)", "Pan the waterfall to earlier"),
        bind("d", "pan(0.25)", "Pan the waterfall to later"),
        bind("Z", "fit", "Zoom to the span, or back to the run"),
        bind("<", "divide(-1)", "Widen the waterfall"),
        bind(">", "divide(1)", "Widen the tree"),
    ]
    PINNED = 1

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._share = _USUAL_SHARE
        self._names = 0
        """The cells that the longest name seen in the open run needs."""
        self._rows: RowRenderer | None = None
        self._shown: tuple[OpenRun | None, str | None] = (None, None)
        self._marks: tuple[object, dict[int, Finding]] = (None, {})

    @property
    def _opened(self) -> OpenRun | None:
        opened = self._session.opened
        return opened if opened is not None and opened.outline else None

    def sync(self) -> None:
        """When rows come or go above it, the selected one keeps its place on the screen."""
        opened = self._opened
        before, self._shown = self._shown, (opened, opened.selected if opened else None)
        line = opened.line if opened else 0
        if before == self._shown:
            self.stay_on(line)
        else:
            if before[0] is not opened:
                self.top = self._names = 0
            self.go_to(line, centre=not self._session.following)

    def line_count(self) -> int:
        return len(opened.lines) if (opened := self._opened) else 0

    def body(self, width: int, height: int) -> Viewport:
        session, opened = self._session, self._opened
        self._rows = None
        if opened is not None:
            self._rows = rows = RowRenderer(session, opened, self._marked(opened))
            shown = range(self.top, min(self.top + height, self.line_count()))
            self._names = max([self._names, *map(rows.name_cells, shown)])
        view = super().body(width, height)
        if self.line_count():
            view.lines.extend([self._columns(width, (), ())] * (height - len(view.lines)))
        return view

    def _marked(self, opened: OpenRun) -> dict[int, Finding]:
        analysis = self._session.analysis
        made_for = opened.lines, analysis and analysis.made
        if made_for != self._marks[0]:
            marks: dict[int, Finding] = {}
            for finding, *_ in analysis.findings.values() if analysis else ():
                if (span := opened.run.by_id.get(finding.span)) is not None:
                    marks.setdefault(opened.lines.line(opened.outline.nearest_row(span)), finding)
            self._marks = made_for, marks
        return self._marks[1]

    def _tree_width(self, width: int) -> int:
        """Until the user moves the line, the waterfall gives way to names."""
        if width < 24 or not self._opened:
            return width
        cut = round(width * _TREE_SHARES[self._share])
        if self._share != _USUAL_SHARE:
            return cut
        return max(cut, min(self._names + TIME_CELLS, width - _NARROWEST_WATERFALL))

    def _columns(self, width: int, tree: Line, waterfall: Line) -> Line:
        cut = self._tree_width(width)
        if cut in (0, width):
            return tree if cut else waterfall
        return [*fitted(tree, cut), (" │", "rule"), *waterfall]

    def _waterfall_width(self, width: int) -> int:
        cut = self._tree_width(width)
        return max(2, width - cut - 2) if cut else width

    def line(self, index: int, width: int) -> Line:
        assert self._rows is not None
        tree = self._rows.tree(index, self._tree_width(width))
        return self._columns(width, tree, self._rows.waterfall(index, self._waterfall_width(width)))

    def pinned(self, width: int) -> list[Line]:
        if (opened := self._opened) is None or self._rows is None:
            return [()]
        run, analysis, start = opened.run, self._session.analysis, opened.outline.window.start
        facts = [short_id(run.trace), rerun_of(run), units.plural(len(run.by_id), "span")]
        if not opened.settled and opened.source.progress < 0.99:
            facts.append(f"reading {opened.source.progress:.0%}")
        if analysis is not None:
            thread = analysis.summary.thread
            facts += [f"thread {thread}" if thread else "", str(analysis.cost)]
        facts.append(f"{opened.outline.hidden:,} hidden" if opened.outline.hidden else "")
        ticks = axis(self._rows.window, start, self._waterfall_width(width) - 1)
        gap = self._session.open_gap
        line = [(gap and f"{gap} ", "warning"), (" · ".join(filter(None, facts)), "faint")]
        return [self._columns(width, line, [(f" {ticks}", "faint")])]

    def empty(self, width: int) -> list[Line]:
        return empty_state(self._session, width)

    def heading(self) -> Line:
        span_filter = self._session.span_filter
        return [("Spans", ""), *([(f" {span_filter.text}", "warning")] if span_filter else [])]

    def rule(self, width: int) -> Line:
        cut, opened = self._tree_width(self.room), self._opened
        if cut == self.room or opened is None:
            return super().rule(width)
        legend = f"{CRITICAL} critical path" if width - cut > 32 else f"{CRITICAL} critical"
        notes = [legend] if self._rows and self._rows.critical else []
        if opened.zoom is not None:
            notes.append(f"×{opened.whole.length / opened.window.length:,.0f}")
        left = [*super().rule(cut + len(self.corner) + 1), ("┬", "rule")] if cut else []
        title = [(" Waterfall ", "accent bold" if self.has_focus else "muted")]
        right = [(f" {' · '.join(notes)} ", "muted")] if notes else []
        taken = cut + len(self.corner) + 2 if cut else 0
        return [*left, *spread(title, right, width - taken, ("─", "rule"))]

    def moved(self) -> None:
        if (opened := self._opened) is not None:
            self._session.user_moved()
            opened.select_line(self.cursor)
            self._shown = opened, opened.selected
            self.post_message(Changed())

    def clicked(self, x: int, *, twice: bool) -> None:
        if self._rows is None or not self._opened:
            return
        if 0 <= x - len(self._rows.indent(self.cursor, self._tree_width(self.room))) < 2:
            self.action_fold()
            self.post_message(Changed())
        else:
            super().clicked(x, twice=twice)

    def _stop_following(self) -> OpenRun | None:
        self._session.user_moved()
        return self._opened

    def action_fold(self) -> None:
        if opened := self._stop_following():
            opened.fold()

    def action_close(self) -> None:
        if (opened := self._stop_following()) and not opened.fold(True):
            opened.select_parent()

    def action_open(self) -> None:
        if (opened := self._stop_following()) and not opened.fold(False):
            self.action_move(int(opened.outline.has_children(opened.row)))

    def action_level(self, unfold: bool) -> None:
        if opened := self._stop_following():
            opened.fold_level(unfold=unfold)

    def action_helpers(self) -> None:
        self._session.helpers ^= True
        self._session.notify(
            f"Framework helpers are {'shown' if self._session.helpers else 'hidden'}"
        )

    def action_zoom(self, factor: float) -> None:
        if opened := self._stop_following():
            opened.zoom_by(factor)

    def action_pan(self, share: float) -> None:
        if opened := self._stop_following():
            opened.pan(share)

    def action_fit(self) -> None:
        if opened := self._stop_following():
            opened.zoom_to_span()

    def action_divide(self, step: int) -> None:
        self._share = min(max(0, self._share + step), len(_TREE_SHARES) - 1)
