"""The app: it hands the keys out, and holds what is not part of any one screen."""

from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.worker import Worker

from tracetui.spans.log import Log
from tracetui.tui.base.bindings import Action, actions
from tracetui.tui.base.theme import DARK, LIGHT, PLAIN, first_theme, themes
from tracetui.tui.refresh_loop import RefreshLoop
from tracetui.tui.screens.explorer import ExplorerScreen
from tracetui.tui.state import workers
from tracetui.tui.state.session import Session

_FIRST_LOOK = 0.003


class Explorer(App[None], inherit_bindings=False):
    TITLE = "tracetui"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "B", "skipped", "bad lines", show=False, tooltip="List the lines that were skipped"
        ),
        Binding("T", "switch_theme", "theme", show=False, tooltip="Switch between dark and light"),
        Binding(
            ":,ctrl+p",
            "command_palette",
            "commands",
            show=False,
            tooltip="Open the command palette",
        ),
        Binding("?", "keys", "keys", tooltip="List the keys"),
        Binding("q,ctrl+c,ctrl+q", "quit", "quit", tooltip="Quit"),
    ]

    def __init__(self, log: Log, *, replay: list[str] | None = None) -> None:
        super().__init__(ansi_color=True if first_theme() == PLAIN else None)
        for theme in themes():
            self.register_theme(theme)
        self.theme = first_theme()
        self.animation_level = "none"
        self.session = Session(log)
        if replay is not None:
            self.session.listing.among = replay
            self.session.listing.select(replay[0])
            self.session.set_replaying(True)
        self.session.work(_FIRST_LOOK)

    def get_default_screen(self) -> Screen[None]:
        self.explorer = ExplorerScreen(self.session)
        self._refresh_loop = RefreshLoop(self.explorer)
        return self.explorer

    def on_ready(self) -> None:
        self._pumping: Worker[None] = self.run_worker(self._refresh_loop.run)

    def on_unmount(self) -> None:
        self.session.close()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
            return
        # Textual queues a key at whichever widget has the focus, so a key that is typed ahead can
        # reach the pane that an earlier one is about to leave. Here each is finished in its turn.
        workers.make_way()
        explorer = self.explorer
        if self.screen is not explorer:
            await super().on_event(event)
            return
        if explorer.outdated:  # the log has changed since the last frame
            explorer.sync()
        if explorer.prompt and explorer.asking and event.is_printable and event.character:
            explorer.prompt.input.insert_text_at_cursor(event.character)
        elif not await self._check_bindings(event.key, priority=True):
            await self._check_bindings(event.key)
        self._show_outcome()

    def _show_outcome(self) -> None:
        self.session.settle()
        self.explorer.sync()
        self._refresh_loop.wake()

    def on_changed(self) -> None:
        self._refresh_loop.wake()

    def sections(self) -> dict[str, list[Action]]:
        """Every action, under the name of the place where its keys work."""
        explorer = self.explorer
        runs, spans, detail = (list(actions(pane)) for pane in explorer.panes)
        moves = [a for a in runs if any((a.action, a.does) == (b.action, b.does) for b in spans)]
        moving = {action.does for action in moves}
        return {
            "Moving": moves,
            "Runs": [action for action in runs if action.does not in moving],
            "Everywhere": [*actions(explorer), *actions(self)],
            "Spans and waterfall": [action for action in spans if action.does not in moving],
            "Detail": [action for action in detail if action.does not in moving],
            "Replay": list(actions(explorer.timeline)),
        }

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for place, section in self.sections().items() if screen is self.explorer else ():
            if place != "Replay" or self.session.replaying:
                for action in section:
                    owner = screen.focused if place == "Moving" and screen.focused else action.owner
                    run = partial(self._run_command, action._replace(owner=owner))
                    yield SystemCommand(action.does, f"{place}: {' '.join(action.keys)}", run)

    async def _run_command(self, action: Action) -> None:
        await self.run_action(action.action, action.owner)
        self._show_outcome()

    def action_command_palette(self) -> None:
        from tracetui.tui.screens.palette import Palette

        if not isinstance(self.screen, Palette):
            self.push_screen(Palette())

    def action_keys(self) -> None:
        from tracetui.tui.screens.help import key_sheet

        self.push_screen(key_sheet(self.sections(), self.size.width))

    def action_skipped(self) -> None:
        from tracetui.tui.screens.help import skipped_sheet

        self.push_screen(skipped_sheet(self.session.log))

    def action_switch_theme(self) -> None:
        if not self.no_color:
            self.theme = LIGHT if self.theme == DARK else DARK

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, and so whatever was traced."""
        from rich.traceback import Traceback

        self.panic(Traceback(width=None))
