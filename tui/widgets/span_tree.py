"""The span tree and the waterfall, which share their rows and so scroll as one."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from tracetui.spans.display import units
from tracetui.spans.display.waterfall import axis
from tracetui.spans.findings import Finding
from tracetui.spans.model.ids import short_id
from tracetui.tui.base.list_pane import LinePane
from tracetui.tui.base.messages import Changed, DrillDown
from tracetui.tui.base.pane import View
from tracetui.tui.base.styled_line import Line, fitted, spread
from tracetui.tui.state.open_run import OpenRun
from tracetui.tui.state.session import Session
from tracetui.tui.widgets.empty_state import welcome
from tracetui.tui.widgets.span_row import CRITICAL, Rows

_TREE_SHARES = (0.0, 0.3, 0.45, 0.63, 0.78, 1.0)


class SpanTree(LinePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.drill_down", "read", tooltip="Go to the span's detail"),
        Binding("space", "fold", "fold", tooltip="Fold or unfold the span"),
        Binding("h,left", "close", "fold", show=False, tooltip="Fold, or go to the parent"),
        Binding(
            "l,right", "open", "unfold", show=False, tooltip="Unfold, or go to the first child"
        ),
        Binding("[", "level(False)", "fold level", show=False, tooltip="Fold the deepest level"),
        Binding("]", "level(True)", "unfold level", show=False, tooltip="Unfold one more level"),
        Binding("H", "helpers", "helpers", show=False, tooltip="Show or hide framework helpers"),
        Binding("w", "zoom(0.5)", "zoom", tooltip="Zoom the waterfall in"),
        Binding("s", "zoom(2)", "zoom out", show=False, tooltip="Zoom the waterfall out"),
        Binding("a", "pan(-0.25)", "earlier", show=False, tooltip="Pan the waterfall to earlier"),
        Binding("d", "pan(0.25)", "later", show=False, tooltip="Pan the waterfall to later"),
        Binding("Z", "fit", "fit", show=False, tooltip="Zoom to the span, or back to the run"),
        Binding("<", "divide(-1)", "less tree", show=False, tooltip="Widen the waterfall"),
        Binding(">", "divide(1)", "more tree", show=False, tooltip="Widen the tree"),
    ]
    PINNED = 1

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._share = 3
        self._rows: Rows | None = None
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
            self.top *= before[0] is opened
            self.go_to(line, centre=not self._session.following)

    def line_count(self) -> int:
        return len(opened.lines) if (opened := self._opened) else 0

    def body(self, width: int, height: int) -> View:
        session, opened = self._session, self._opened
        self._rows = None
        if opened is not None:
            self._rows = Rows(session, opened, self._marked(opened))
        view = super().body(width, height)
        if self.line_count():
            view.lines.extend([self._columns(width, (), ())] * (height - len(view.lines)))
        return view

    def _marked(self, opened: OpenRun) -> dict[int, Finding]:
        review = self._session.review
        made_for = opened.lines, review and review.made
        if made_for != self._marks[0]:
            marks: dict[int, Finding] = {}
            for finding in review.findings if review else ():
                if (span := opened.run.by_id.get(finding.span)) is not None:
                    marks.setdefault(opened.lines.line(opened.outline.nearest_row(span)), finding)
            self._marks = made_for, marks
        return self._marks[1]

    def _tree_width(self, width: int) -> int:
        return round(width * _TREE_SHARES[self._share]) if width >= 24 and self._opened else width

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
        run, review, start = opened.run, self._session.review, opened.outline.window.start
        facts = [
            short_id(run.trace),
            units.plural(len(run.by_id), "span"),
            not opened.settled
            and opened.source.progress < 0.99
            and f"reading {opened.source.progress:.0%}",
            review and review.summary.thread and f"thread {review.summary.thread}",
            review and str(review.cost),
            opened.outline.hidden and f"{opened.outline.hidden:,} hidden",
        ]
        ticks = axis(self._rows.window, start, self._waterfall_width(width) - 1)
        said = " · ".join([fact for fact in facts if fact])
        return [self._columns(width, [(said, "faint")], [(f" {ticks}", "faint")])]

    def empty(self, width: int) -> list[Line]:
        return welcome(self._session, width)

    def heading(self) -> Line:
        span_filter = self._session.span_filter
        return [("Spans", ""), *([(f" {span_filter.text}", "warning")] if span_filter else [])]

    def rule(self, width: int) -> Line:
        cut, opened = self._tree_width(self.room), self._opened
        if cut == self.room or opened is None:
            return super().rule(width)
        remarks = [f"{CRITICAL} critical path"] if self._rows and self._rows.critical else []
        if opened.zoom is not None:
            remarks.append(f"×{opened.whole.length / opened.window.length:,.0f}")
        left = [*super().rule(cut + len(self.corner) + 1), ("┬", "rule")] if cut else []
        title = [(" Waterfall ", "accent bold" if self.has_focus else "muted")]
        right = [(f" {' · '.join(remarks)} ", "muted")] if remarks else []
        taken = cut + len(self.corner) + 2 if cut else 0
        return [*left, *spread(title, right, width - taken, ("─", "rule"))]

    def moved(self) -> None:
        if (opened := self._opened) is not None:
            self._session.take_over()
            opened.select_line(self.cursor)
            self._shown = opened, opened.selected
            self.post_message(Changed())

    def clicked(self, x: int, *, twice: bool) -> None:
        if self._rows is None or not self._opened:
            return
        if 0 <= x - len(self._rows.indent(self.cursor, self._tree_width(self.room))) < 2:
            self.action_fold()
            self.post_message(Changed())
        elif twice:
            self.post_message(DrillDown())

    def _taken_over(self) -> OpenRun | None:
        self._session.take_over()
        return self._opened

    def action_fold(self) -> None:
        if opened := self._taken_over():
            opened.fold()

    def action_close(self) -> None:
        if (opened := self._taken_over()) and not opened.fold(True):
            opened.select_parent()

    def action_open(self) -> None:
        if (opened := self._taken_over()) and not opened.fold(False):
            self.action_move(int(opened.outline.has_children(opened.row)))

    def action_level(self, unfold: bool) -> None:
        if opened := self._taken_over():
            opened.fold_level(unfold=unfold)

    def action_helpers(self) -> None:
        self._session.helpers ^= True
        self._session.say(f"Framework helpers are {'shown' if self._session.helpers else 'hidden'}")

    def action_zoom(self, factor: float) -> None:
        if opened := self._taken_over():
            opened.zoom_by(factor)

    def action_pan(self, share: float) -> None:
        if opened := self._taken_over():
            opened.pan(share)

    def action_fit(self) -> None:
        if opened := self._taken_over():
            opened.zoom_to_span()

    def action_divide(self, step: int) -> None:
        self._share = min(max(0, self._share + step), len(_TREE_SHARES) - 1)
