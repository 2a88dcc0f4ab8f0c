"""Screens over the reports of `tracetui.spans`. Each is dismissed with a span to go to, or None."""
