"""The line in which a search or a filter is typed."""

from typing import ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input

from tracetui.spans.model.errors import InputError
from tracetui.spans.search.query import parse
from tracetui.tui.base.bindings import Bindings
from tracetui.tui.base.canvas import Canvas
from tracetui.tui.base.styled_line import Line, on, spread
from tracetui.tui.state.navigation import to_first_hit
from tracetui.tui.state.search import SpanFilter
from tracetui.tui.state.session import Session

Purpose = Literal["search", "filter"]

_TITLES = {
    "search": ("Search this run", "Search the whole log"),
    "filter": ("Filter spans", "Filter runs"),
}
_EXAMPLE = 'words, "a phrase", kind:tool status:error name:agent duration>2s tokens>1000'


class _Caption(Canvas):
    DEFAULT_CSS = "_Caption { height: 1; }"

    _sides: tuple[Line, Line] = ((), ())

    def show(self, left: Line, right: Line) -> None:
        self._sides = left, right
        self.redraw()

    def draw_lines(self, width: int, height: int) -> list[Line]:
        return [on("panel", spread(*self._sides, width))] * height


class QueryBar(Vertical):
    DEFAULT_CSS = """
    QueryBar { height: 2; split: bottom; }
    QueryBar Input, QueryBar Input:focus {
        height: 1; border: none; padding: 0 1; background: $surface; background-tint: 0%;
    }
    """
    BINDINGS: ClassVar[Bindings] = [
        Binding("enter", "submit", priority=True),
        Binding("tab,shift+tab", "switch_scope", priority=True),
        Binding("escape", "screen.close_query_bar", priority=True),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._purpose: Purpose = "search"
        self._all_runs = False
        self._caption = _Caption()
        self.input = Input(placeholder=_EXAMPLE, select_on_focus=False)
        self.input.cursor_blink = False

    def compose(self) -> ComposeResult:
        yield self._caption
        yield self.input

    def begin(self, purpose: Purpose, *, all_runs: bool) -> None:
        """Starts empty, or with the text of the filter that is in force."""
        self._purpose, self._all_runs = purpose, all_runs
        span_filter = self._session.span_filter
        text = self._session.run_list.filter_text if all_runs else span_filter and span_filter.text
        self.input.value = (purpose == "filter" and text) or ""
        self.input.cursor_position = len(self.input.value)
        self._explain()

    def action_switch_scope(self) -> None:
        self._all_runs ^= True
        self._explain()

    async def action_submit(self) -> None:
        session, text = self._session, self.input.value.strip()
        try:
            query = parse(text) if text else None
        except InputError as error:
            self._caption.show([(f" {error}", "error")], ())
            return
        if self._purpose == "search":
            session.end_search()
            if query is not None:
                session.perform(to_first_hit(session, text, query, whole_log=self._all_runs))
        elif self._all_runs:
            session.run_list.filter(text, query)
        else:
            session.span_filter = None if query is None else SpanFilter(text, query)
        searching = self._purpose == "search" and bool(text)
        await self.run_action(f"screen.close_query_bar({searching or not self._all_runs})")

    def _explain(self) -> None:
        titles = _TITLES[self._purpose]
        other = titles[not self._all_runs].lower()
        keys = [("tab", "bold"), (f" {other}  ", "muted"), ("esc", "bold"), (" cancel ", "muted")]
        self._caption.show([(f" {titles[self._all_runs]}", "accent bold")], keys)
