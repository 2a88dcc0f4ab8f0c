"""The command palette."""

from textual.command import CommandPalette

from tracetui.tui.base.overlay import Overlay


class Palette(CommandPalette, Overlay[None]):
    """Textual's, safe against a burst of clicks."""
