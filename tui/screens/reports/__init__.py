"""Screens over the reports of `tracetui.spans`. Each is dismissed with a span to go to, or None."""

from tracetui.tui.screens.reports.diff import CompareScreen
from tracetui.tui.screens.reports.path import PathScreen
from tracetui.tui.screens.reports.stats import StatsScreen

__all__ = ["CompareScreen", "PathScreen", "StatsScreen"]
