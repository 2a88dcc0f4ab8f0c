"""The command palette."""

from textual.command import CommandPalette

from tracetui.tui.base.overlay import Overlay


class Palette(CommandPalette, Overlay[None]):
    """Textual's command palette, safe against a burst of clicks."""
