"""The line in which a search or a filter is typed."""

from typing import ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input

from tracetui.spans.model.errors import InputError
from tracetui.tui.base.canvas import Canvas
from tracetui.tui.base.styled_line import Line, on, spread
from tracetui.tui.state import navigation
from tracetui.tui.state.session import Session

Purpose = Literal["search", "filter"]

_TITLES = {
    "search": ("Search this run", "Search the whole log"),
    "filter": ("Filter spans", "Filter runs"),
}
_EXAMPLE = 'words, "a phrase", kind:tool status:error name:agent duration>2s tokens>1000'


class _Caption(Canvas):
    DEFAULT_CSS = "_Caption { height: 1; }"

    sides: tuple[Line, Line] = ((), ())

    def picture(self, width: int, height: int) -> list[Line]:
        return [on("panel", spread(*self.sides, width))] * height


class Prompt(Vertical):
    DEFAULT_CSS = """
    Prompt { height: 2; split: bottom; }
    Prompt Input, Prompt Input:focus {
        height: 1; border: none; padding: 0 1; background: $surface; background-tint: 0%;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", priority=True),
        Binding("tab,shift+tab", "widen", priority=True),
        Binding("escape", "screen.close_prompt", priority=True),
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
        """A filter that is in force is there to be edited."""
        self._purpose, self._all_runs = purpose, all_runs
        span_filter = self._session.span_filter
        text = self._session.listing.filter_text if all_runs else span_filter and span_filter.text
        self.input.value = (purpose == "filter" and text) or ""
        self.input.cursor_position = len(self.input.value)
        self._explain()

    def action_widen(self) -> None:
        self._all_runs ^= True
        self._explain()

    async def action_submit(self) -> None:
        try:
            if self._purpose == "search":
                navigation.start_search(self._session, self.input.value, whole_log=self._all_runs)
            else:
                navigation.set_filter(self._session, self.input.value, runs=self._all_runs)
        except InputError as error:
            self._caption.sides = [(f" {error}", "error")], ()
            self._caption.redraw()
        else:
            searching = self._purpose == "search" and bool(self.input.value)
            await self.run_action(f"screen.close_prompt({searching or not self._all_runs})")

    def _explain(self) -> None:
        titles = _TITLES[self._purpose]
        other = titles[not self._all_runs].lower()
        keys = [("tab", "bold"), (f" {other}  ", "muted"), ("esc", "bold"), (" cancel ", "muted")]
        self._caption.sides = [(f" {titles[self._all_runs]}", "accent bold")], keys
        self._caption.redraw()
