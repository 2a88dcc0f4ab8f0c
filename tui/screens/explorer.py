"""The explorer's screen: the keys that work in every pane."""

from dataclasses import replace
from typing import ClassVar, Literal

from textual.binding import Binding, BindingType

from tracetui.tui.base.messages import Changed
from tracetui.tui.detail import Detail
from tracetui.tui.screens.explorer_base import Panes
from tracetui.tui.screens.layout import DETAIL, RUNS, TREE
from tracetui.tui.state import navigation
from tracetui.tui.widgets.replay_bar import ReplayBar


def _lent(owner: str, bindings: list[Binding], *, priority: bool = False) -> list[Binding]:
    """A widget's keys, for use from any pane. The widget itself explains them."""
    return [
        replace(each, action=f"{owner}({each.action!r})", tooltip="", priority=priority)
        for each in bindings
    ]


class ExplorerScreen(Panes):
    BINDINGS: ClassVar[list[BindingType]] = [
        *_lent("timeline", ReplayBar.KEYS, priority=True),
        Binding("/", "ask('search')", "search", tooltip="Search the run or the whole log"),
        Binding("n", "hit(1)", "next hit", tooltip="Go to the next hit"),
        Binding("N", "hit(-1)", "previous hit", show=False, tooltip="Go to the hit before"),
        Binding("e", "problem(1)", "problem", tooltip="Go to the next problem"),
        Binding("E", "problem(-1)", "problem", show=False, tooltip="Go to the problem before"),
        Binding("f", "ask('filter')", "filter", tooltip="Filter runs or spans"),
        Binding("tab", "cycle(1)", "pane", show=False, tooltip="Go to the next pane"),
        Binding("shift+tab", "cycle(-1)", "pane", show=False, tooltip="Go to the pane before"),
        Binding("escape", "back", "back", show=False, tooltip="Go back; end a search or filter"),
        Binding("z", "fill", "fill", show=False, tooltip="Fill the screen with the pane, or stop"),
        Binding("F", "follow", "follow", tooltip="Follow the newest run, or stop"),
        Binding("r", "replay", "replay", tooltip="Replay the run, or stop"),
        Binding("m", "mark", "mark", show=False, tooltip="Mark the run; two marked are compared"),
        Binding("S", "report('stats')", "stats", show=False, tooltip="Show where the time went"),
        Binding("P", "report('path')", "path", show=False, tooltip="Show the path taken"),
        *_lent("detail", Detail.SHARED_BINDINGS),
    ]

    def on_descendant_focus(self) -> None:
        if self.focused in self.panes and (self.asking or self.focused != self.panes[self._focus]):
            self._focus = self.panes.index(self.focused)
            self._stop_following()
            self.action_close_prompt()
            self.sync()

    def on_changed(self) -> None:
        self.session.settle()
        if self.outdated:
            self.sync()

    def on_drill_down(self) -> None:
        self.action_drill_down()
        self.sync()

    def on_detail_jump(self, jump: Detail.Jump) -> None:
        if (opened := self.session.opened) is not None:
            navigation.go_to_span(self.session, opened.run.trace, jump.span_id)
            self.post_message(Changed())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.asking:
            return action == "close_prompt"
        if action == "hit":
            return self.session.search is not None
        return action != "timeline" or self.session.replaying

    async def action_timeline(self, action: str) -> None:
        await self.timeline.run_action(action)

    async def action_detail(self, action: str) -> None:
        await self.detail.run_action(action)

    def action_drill_down(self) -> None:
        if self.session.listing:
            self._stop_following()
            self._go(min(DETAIL, self._focus + 1))

    def action_cycle(self, step: int) -> None:
        if self.session.listing:
            self._stop_following()
            self._go((self._focus + step) % len(self.panes))

    def _stop_following(self) -> None:
        """A new run must not take the place of one that is being read. A replay has no new runs."""
        self.session.following &= self.session.replaying

    def action_back(self) -> None:
        """Undo one thing: the nearest to hand."""
        session = self.session
        session.pending_action = None
        if self._filled:
            self._filled = False
        elif self._focus == DETAIL:
            self._go(TREE)
        elif session.search is not None:
            session.end_search()
        elif session.span_filter is not None:
            navigation.set_filter(session, "", runs=False)
        elif self._focus == TREE:
            self._go(RUNS)
        else:
            session.listing.marked.clear()
            navigation.set_filter(session, "", runs=True)

    def action_fill(self) -> None:
        self._filled ^= True

    def action_follow(self) -> None:
        following = self.session.following
        self.session.take_over()
        self.session.following = not following

    def action_replay(self) -> None:
        if self.session.listing:
            self.session.set_replaying(not self.session.replaying)
            self._go(TREE)

    def action_hit(self, step: int) -> None:
        navigation.go_to_hit(self.session, step)

    def action_problem(self, step: int) -> None:
        navigation.go_to_problem(self.session, step)
        self._go(max(TREE, self._focus))

    def action_mark(self) -> None:
        session, listing = self.session, self.session.listing
        session.take_over()
        listing.mark()
        if len(listing.marked) == 1:
            session.say("Marked; m on another run compares the two")
        elif listing.marked:
            from tracetui.tui.screens.reports import CompareScreen

            pair, listing.marked = listing.marked, []
            self.app.push_screen(CompareScreen(session.opener.read, *pair), self._go_to_place)

    def action_report(self, report: Literal["stats", "path"]) -> None:
        from tracetui.tui.screens.reports import PathScreen, StatsScreen

        session = self.session
        if (trace := session.listing.selected) is None:
            return
        listed, every = (
            ([], []) if session.replaying else (session.listing.runs, session.log.traces())
        )
        if report == "stats":
            self.app.push_screen(
                StatsScreen(session.opener.read, trace, listed, every), self._go_to_place
            )
        else:
            self.app.push_screen(PathScreen(session.opener.read, trace, listed), self._go_to_place)

    def _go_to_place(self, place: tuple[str, str | None] | None) -> None:
        if place is not None:
            navigation.go_to_span(self.session, *place)
            self._go(TREE)
            self.post_message(Changed())

    async def action_ask(self, purpose: Literal["search", "filter"]) -> None:
        if self.prompt is None:
            from tracetui.tui.widgets.query_bar import Prompt

            self.prompt = Prompt(self.session)
            await self.mount(self.prompt, before=self.footer)
        self.prompt.begin(purpose, all_runs=self._focus == RUNS)
        self.prompt.display, self.footer.display = True, False
        self.set_focus(self.prompt.input)

    def action_close_prompt(self, to_spans: bool = False) -> None:
        if self.prompt is not None:
            self.prompt.display, self.footer.display = False, True
        self._go(max(TREE, self._focus) if to_spans else self._focus)
