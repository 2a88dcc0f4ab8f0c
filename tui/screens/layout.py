"""How the panes share the screen."""

from typing import NamedTuple

WIDE = 120
"""Columns from which the run list stands beside the other panes, not above them."""

RUNS, TREE, DETAIL = range(3)
_REST = "1fr"
_WIDE_TREE, _STACKED_TREE = (0.52, 0.52, 0.3), (0.55, 0.55, 0.25)  # its share, by the focus


class Layout(NamedTuple):
    runs_width: int | None
    """None if the panes are stacked."""
    heights: list[int | str]
    """Of the three panes, as CSS. A pane with 0 is hidden."""


def layout(width: int, height: int, focus: int, runs: int, *, filled: bool) -> Layout:
    """`runs` is how many the log has. Of stacked panes, the one with the focus grows."""
    if filled:
        return Layout(None, [_REST if pane == focus else 0 for pane in (RUNS, TREE, DETAIL)])
    if width >= WIDE:
        tree = max(1, round(height * _WIDE_TREE[focus]))
        runs_width = 43 if width >= 150 else 34
        return Layout(runs_width, [_REST, tree, _REST] if runs else [_REST, _REST, 0])
    listed = max(2, min(1 + runs, round(height * 0.35))) if focus == RUNS else 2
    tree = max(1, round((height - listed) * _STACKED_TREE[focus]))
    return Layout(None, [listed, tree, _REST] if runs else [1, _REST, 0])
