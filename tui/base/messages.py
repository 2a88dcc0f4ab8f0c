"""What panes tell the screen."""

from textual.message import Message


class Changed(Message):
    """A pane has changed the session, so the others may be out of date."""


class DrillDown(Message):
    """The user wants to go on from the selected line to the next pane."""
