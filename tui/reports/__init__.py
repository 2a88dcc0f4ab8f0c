"""Screens over the reports of `tracetui.spans`. Each is dismissed with a span to go to, or None."""

from tracetui.tui.reports.compare import CompareScreen
from tracetui.tui.reports.path import PathScreen
from tracetui.tui.reports.stats import StatsScreen

__all__ = ["CompareScreen", "PathScreen", "StatsScreen"]
