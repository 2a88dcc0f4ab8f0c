"""The base of every screen that lies over the explorer."""

from typing import TypeVar

from textual import events
from textual.await_complete import AwaitComplete
from textual.screen import Screen

Result = TypeVar("Result")


class Overlay(Screen[Result]):
    """Closes once, and takes no input after that.

    Input that arrives in one burst is all queued here before any of it is handled. Textual's
    `dismiss` closes whichever screen is on top, so a second one would close the explorer.
    """

    async def on_event(self, event: events.Event) -> None:
        if self.is_active or not isinstance(event, events.InputEvent):
            await super().on_event(event)

    def dismiss(self, result: Result | None = None) -> AwaitComplete:
        return super().dismiss(result) if self.is_active else AwaitComplete()
