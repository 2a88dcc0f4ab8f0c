"""The Textual app: key dispatch, the command palette, and the keys of every screen."""

from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import Screen, SystemModalScreen

from tracetui.spans.findings import check
from tracetui.spans.log import Log
from tracetui.tui.base.bindings import Action, Bindings, actions, bind
from tracetui.tui.base.pane import Pane
from tracetui.tui.base.theme import DARK, LIGHT, PLAIN, first_theme, themes
from tracetui.tui.refresh_loop import RefreshLoop
from tracetui.tui.screens.explorer import ExplorerScreen
from tracetui.tui.state import jobs
from tracetui.tui.state.run_analysis import Checker
from tracetui.tui.state.session import Session

_FIRST_READ = 0.003  # seconds of reading before the first frame
_MOVES = {binding.action for binding in Binding.make_bindings(Pane.BINDINGS)}


class Explorer(App[None], inherit_bindings=False):
    TITLE = "tracetui"
    BINDINGS: ClassVar[Bindings] = [
        bind("B", "skipped", "List the lines that were skipped"),
        bind("T", "switch_theme", "Switch between dark and light"),
        bind(":,ctrl+p", "command_palette", "Open the command palette"),
        bind("?", "keys", "List the keys", footer="keys"),
        bind("q,ctrl+c,ctrl+q", "quit", "Quit", footer="quit"),
    ]

    def __init__(
        self, log: Log, *, replay: list[str] | None = None, check: Checker = check
    ) -> None:
        super().__init__(ansi_color=True if first_theme() == PLAIN else None)
        for theme in themes():
            self.register_theme(theme)
        self.theme = first_theme()
        self.animation_level = "none"
        self.session = Session(log, check)
        if replay is not None:
            self.session.run_list.among = replay
            self.session.run_list.select(replay[0])
            self.session.set_replaying(True)
        self.session.work(_FIRST_READ)

    def get_default_screen(self) -> Screen[None]:
        self.explorer = ExplorerScreen(self.session)
        self._refresh_loop = RefreshLoop(self.explorer)
        return self.explorer

    def on_ready(self) -> None:
        self.run_worker(self._refresh_loop.run())

    def on_unmount(self) -> None:
        self.session.close()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
            return
        # Textual queues a key at whichever widget has the focus, so a key that is typed ahead can
        # reach the pane that an earlier one is about to leave. So run each one here, in order.
        jobs.pause_for_key()
        self.call_after_refresh(jobs.key_answered)
        explorer, screen = self.explorer, self.screen
        if isinstance(screen, SystemModalScreen) or not screen.is_mounted:
            await super().on_event(event)
            return
        if explorer.outdated:  # the log has changed since the last frame
            explorer.sync()
        query_bar = explorer.query_bar if screen is explorer and explorer.typing else None
        if query_bar and event.is_printable:
            query_bar.input.insert_text_at_cursor(event.character or "")
        elif not await self._check_bindings(event.key, priority=True):
            await self._check_bindings(event.key)
        self._refresh_after_action()

    def _refresh_after_action(self) -> None:
        self.session.settle()
        self.explorer.sync()
        self._refresh_loop.wake()

    def on_changed(self) -> None:
        self._refresh_loop.wake()

    def sections(self) -> dict[str, list[Action]]:
        """Every action, under the name of the place where its keys work."""
        explorer = self.explorer
        moves = [action for action in actions(explorer.runs) if action.action in _MOVES]
        runs, spans, detail = (
            [action for action in actions(pane) if action.action not in _MOVES]
            for pane in explorer.panes
        )
        return {
            "Moving": moves,
            "Runs": runs,
            "Everywhere": [*actions(explorer), *actions(self)],
            "Spans and waterfall": spans,
            "Detail": detail,
            "Replay": list(actions(explorer.replay_bar)),
        }

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for place, section in self.sections().items() if screen is self.explorer else ():
            if place != "Replay" or self.session.replaying:
                for action in section:
                    owner = screen.focused if place == "Moving" and screen.focused else action.owner
                    run = partial(self._run_command, action._replace(owner=owner))
                    yield SystemCommand(action.help, f"{place}: {' '.join(action.keys)}", run)

    async def _run_command(self, action: Action) -> None:
        await self.run_action(action.action, action.owner)
        self._refresh_after_action()

    def action_command_palette(self) -> None:
        from tracetui.tui.screens.palette import Palette

        if not isinstance(self.screen, Palette):
            self.push_screen(Palette())

    def action_keys(self) -> None:
        from tracetui.tui.screens.help import keys_screen

        self.push_screen(keys_screen(self.sections(), self.size.width))

    def action_skipped(self) -> None:
        from tracetui.tui.screens.help import skipped_screen

        self.push_screen(skipped_screen(self.session.log))

    def action_switch_theme(self) -> None:
        if not self.no_color:
            self.theme = LIGHT if self.theme == DARK else DARK

    def _fatal_error(self) -> None:
        """Print a plain traceback: Textual's own shows local variables, which hold traced data."""
        from rich.traceback import Traceback

        self.panic(Traceback(width=None))
