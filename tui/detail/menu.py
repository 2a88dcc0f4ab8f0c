"""A few choices, each on a key."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import ModalScreen

from tracetui.tui.base.list_pane import FixedLines
from tracetui.tui.base.overlay import Overlay

Choices = Mapping[str, tuple[str, Callable[[], None]]]


class Menu(ModalScreen[None], Overlay[None]):
    DEFAULT_CSS = """
    Menu { align: center middle; }
    Menu > Container { width: 34; height: auto; border: round $primary; background: $background; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss", "close"),
        Binding("enter", "choose", "choose"),
    ]

    def __init__(self, title: str, choices: Choices) -> None:
        super().__init__()
        self._choices = choices
        lines = [[(f" {key}  ", "key bold"), (said, "")] for key, (said, _) in choices.items()]
        self._list = FixedLines(title, lines)
        self._list.styles.height = len(lines) + 1

    def compose(self) -> ComposeResult:
        yield Container(self._list)

    def on_key(self, event: events.Key) -> None:
        if event.character in self._choices:
            event.stop()
            self.action_choose(event.character)

    def on_click(self, event: events.Click) -> None:
        if event.widget is not self._list:
            self.dismiss()
        elif 0 < event.y <= len(self._choices):
            self.action_choose()

    def action_choose(self, key: str | None = None) -> None:
        self.dismiss()
        self._choices[key or list(self._choices)[self._list.cursor]][1]()
