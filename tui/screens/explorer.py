"""The explorer's screen: the keys that work in every pane."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import ClassVar, Literal

from textual.binding import Binding

from tracetui.spans.model.errors import InputError
from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.canvas import Changed
from tracetui.tui.detail.pane import DetailPane
from tracetui.tui.screens.explorer_base import ExplorerBase
from tracetui.tui.screens.layout import DETAIL, RUNS, TREE
from tracetui.tui.state import navigation
from tracetui.tui.widgets.replay_bar import ReplayBar

_READING_SECONDS = 12


def _forwarded(owner: str, bindings: list[Binding], *, priority: bool = False) -> list[Binding]:
    """A widget's bindings, made to work from any pane. The help lists them under the widget."""
    return [
        replace(each, action=f"{owner}({each.action!r})", tooltip="", priority=priority)
        for each in bindings
    ]


class ExplorerScreen(ExplorerBase):
    BINDINGS: ClassVar[Bindings] = [
        *_forwarded("replay_bar", ReplayBar.KEYS, priority=True),
        bind("/", "query('search')", "Search the run or the whole log", footer="search"),
        bind("n", "hit(1)", "Go to the next hit", footer="next hit"),
        bind("N", "hit(-1)", "Go to the hit before"),
        bind("*", "every", "Find every span that holds the word, or stop", footer="all spans"),
        bind("c", "transcript", "Read the run or thread as a conversation", footer="transcript"),
        bind("e", "problem(1)", "Go to the next problem", footer="problem"),
        bind("E", "problem(-1)", "Go to the problem before"),
        bind("f", "query('filter')", "Filter runs or spans", footer="filter"),
        bind("tab", "cycle(1)", "Go to the next pane"),
        bind("shift+tab", "cycle(-1)", "Go to the pane before"),
        bind("escape", "back", "Go back; end a search or filter"),
        bind("z", "fill", "Fill the screen with the pane, or stop"),
        bind("F", "follow", "Follow the newest run, or stop", footer="follow"),
        bind("r", "replay", "Replay the run, or stop", footer="replay"),
        bind("m", "mark", "Mark the run; two marked are compared"),
        bind("L", "copy_rerun", "Copy the rerun command that makes the call live"),
        bind("C", "compare_rerun", "Compare a rerun with its recording"),
        bind("S", "stats", "Show where the time went"),
        bind("P", "path", "Show the path taken"),
        *_forwarded("detail", DetailPane.SHARED_BINDINGS),
    ]

    def on_descendant_focus(self) -> None:
        if self.focused in self.panes and (self.typing or self.focused != self.panes[self._focus]):
            self._focus = self.panes.index(self.focused)
            self._stop_following()
            self.action_close_query_bar()
            self.sync()

    def on_changed(self) -> None:
        self.session.settle()
        if self.outdated:
            self.sync()

    def on_detail_pane_jump(self, jump: DetailPane.Jump) -> None:
        if (opened := self.session.opened) is not None:
            self.session.perform(navigation.to_span(self.session, opened.run.trace, jump.span_id))
            self.post_message(Changed())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.typing:
            return action == "close_query_bar"
        if action in ("hit", "every"):
            return self.session.search is not None
        return action != "replay_bar" or self.session.replaying

    async def action_replay_bar(self, action: str) -> None:
        await self.replay_bar.run_action(action)

    async def action_detail(self, action: str) -> None:
        await self.detail.run_action(action)

    def action_drill_down(self) -> None:
        self.action_cycle(int(self._focus != DETAIL))

    def action_cycle(self, step: int) -> None:
        if self.session.run_list:
            self._stop_following()
            self._focus_on((self._focus + step) % len(self.panes))

    def _stop_following(self) -> None:
        """A new run must not take the place of one that is being read. A replay has no new runs."""
        self.session.following &= self.session.replaying

    def action_back(self) -> None:
        """Undo one thing: a filled screen, a drill-down, a search or a filter."""
        session = self.session
        session.pending_action = None
        if self._filled:
            self._filled = False
        elif self._focus == DETAIL:
            self._focus_on(TREE)
        elif session.search is not None:
            session.end_search()
        elif session.span_filter is not None:
            session.span_filter = None
        elif self._focus == TREE:
            self._focus_on(RUNS)
        else:
            session.run_list.marked.clear()
            session.run_list.filter("", None)

    def action_fill(self) -> None:
        self._filled ^= True

    def action_follow(self) -> None:
        following = self.session.following
        self.session.user_moved()
        self.session.following = not following

    def action_replay(self) -> None:
        if self.session.run_list:
            self.session.set_replaying(not self.session.replaying)
            self._focus_on(TREE)

    def action_hit(self, step: int) -> None:
        self.session.perform(navigation.to_hit(self.session, step))

    def action_every(self) -> None:
        if (search := self.session.search) is not None:
            self.session.search = search.with_every_toggled()
            self.action_hit(1)

    def action_problem(self, step: int) -> None:
        self.session.perform(navigation.to_problem(self.session, step))
        self._focus_on(max(TREE, self._focus))

    def action_mark(self) -> None:
        session, run_list = self.session, self.session.run_list
        session.user_moved()
        run_list.mark()
        if len(run_list.marked) == 1:
            session.notify("Marked; m on another run compares the two")
        elif run_list.marked:
            from tracetui.tui.screens.reports.diff import CompareScreen

            (before, after), run_list.marked = run_list.marked, []
            self.app.push_screen(
                CompareScreen(session.cache.read, before, after), self._go_to_place
            )

    def action_transcript(self) -> None:
        session = self.session
        follows, keeps_following = session.following, session.following and session.replaying
        session.perform(self._open_transcript(follows=follows))
        session.following = keeps_following

    def _open_transcript(self, *, follows: bool) -> Iterator[None]:
        """It waits for a run that is still being read."""
        from tracetui.tui.screens.transcript import TranscriptScreen

        session = self.session
        while session.run_list.selected is not None:
            if (opened := session.opened) is not None and (span := opened.span) is not None:
                screen = TranscriptScreen(session, opened.run, span, follows=follows)
                self.app.push_screen(screen, self._go_to_place)
                return
            yield

    def action_copy_rerun(self) -> None:
        from tracetui.tui.screens.rerun_actions import command_for

        if (opened := self.session.opened) is not None and (span := opened.span) is not None:
            with self._telling_why_not():
                command = command_for(self.session.log, opened.run, span)
                self.app.copy_to_clipboard(command)
                self.notify(command, title="Copied", markup=False, timeout=_READING_SECONDS)

    def action_compare_rerun(self) -> None:
        from tracetui.tui.screens.rerun_actions import comparison_with_recording

        if (opened := self.session.opened) is not None and opened.outline:
            with self._telling_why_not():
                screen = comparison_with_recording(self.session, opened.run)
                self.app.push_screen(screen, self._go_to_place)

    @contextmanager
    def _telling_why_not(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.session.notify(str(error), "warning")

    def action_stats(self) -> None:
        from tracetui.tui.screens.reports.stats import StatsScreen

        if (trace := self.session.run_list.selected) is not None:
            read, every = self.session.cache.read, list(self.session.log.traces())
            self.app.push_screen(StatsScreen(read, trace, self._listed(), every), self._go_to_place)

    def action_path(self) -> None:
        from tracetui.tui.screens.reports.path import PathScreen

        if (trace := self.session.run_list.selected) is not None:
            screen = PathScreen(self.session.cache.read, trace, self._listed())
            self.app.push_screen(screen, self._go_to_place)

    def _listed(self) -> list[str]:
        return [] if self.session.replaying else list(self.session.run_list.runs)

    def _go_to_place(self, place: tuple[str, str] | None) -> None:
        if place is not None:
            self.session.perform(navigation.to_span(self.session, *place))
            self._focus_on(TREE)
            self.post_message(Changed())

    async def action_query(self, purpose: Literal["search", "filter"]) -> None:
        if self.query_bar is None:
            from tracetui.tui.widgets.query_bar import QueryBar

            self.query_bar = QueryBar(self.session)
            await self.mount(self.query_bar, before=self.footer)
        self.query_bar.begin(purpose, all_runs=self._focus == RUNS)
        self.query_bar.display, self.footer.display = True, False
        self.set_focus(self.query_bar.input)

    def action_close_query_bar(self, to_spans: bool = False) -> None:
        if self.query_bar is not None:
            self.query_bar.display, self.footer.display = False, True
        self._focus_on(max(TREE, self._focus) if to_spans else self._focus)
