"""A pop-up menu in which each choice has a key."""

from collections.abc import Mapping
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from tracetui.tui.base.bindings import Bindings
from tracetui.tui.base.overlay import Overlay


class _Options(OptionList):
    BINDINGS: ClassVar[Bindings] = [("j", "cursor_down"), ("k", "cursor_up"), ("G", "last")]


class Menu(ModalScreen[str], Overlay[str]):
    """Is dismissed with the key of the choice, or with None."""

    DEFAULT_CSS = """
    Menu { align: center middle; }
    Menu OptionList, Menu OptionList:focus { width: 34; border: round $primary; }
    """
    BINDINGS: ClassVar[Bindings] = [("escape,q", "dismiss")]

    def __init__(self, title: str, labels: Mapping[str, str]) -> None:
        super().__init__()
        options = [Option(Content.assemble((f" {k}  ", "bold"), labels[k]), k) for k in labels]
        self._options = _Options(*options)
        self._options.border_title = title
        for key in labels:
            self._bindings.bind(key, f"dismiss({key!r})")

    def compose(self) -> ComposeResult:
        yield self._options

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        self.dismiss(selected.option_id)
