"""The detail pane, and the pages that it shows."""

from tracetui.tui.detail.pane import Detail

__all__ = ["Detail"]
