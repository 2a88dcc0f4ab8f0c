"""How the panes share the screen."""

from typing import NamedTuple

WIDE = 120
"""Columns from which the run list stands beside the other panes, not above them."""

RUNS, TREE, DETAIL = range(3)


class Layout(NamedTuple):
    """Lines for the run list and for the tree; the detail has the rest."""

    runs_width: int | None
    """None if the panes are stacked."""
    runs: int
    tree: int


def layout(width: int, height: int, focus: int, runs: int) -> Layout:
    """Stacked panes take turns: the one with the focus grows. `runs` is how many the log has."""
    empty = not runs
    if width >= WIDE:
        tree = height if empty else round(height * (0.3 if focus == DETAIL else 0.52))
        return Layout(43 if width >= 150 else 34, height, tree)
    if empty:
        return Layout(None, 1, height - 1)
    listed = max(2, min(1 + runs, round(height * 0.35))) if focus == RUNS else 2
    return Layout(None, listed, round((height - listed) * (0.25 if focus == DETAIL else 0.55)))
