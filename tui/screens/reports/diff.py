"""The diff of two runs."""

from functools import partial

from tracetui.spans.diff import diff
from tracetui.spans.diff.report import diff_lines
from tracetui.spans.model.ids import short_id
from tracetui.tui.screens.reports.base import Read, Report, ReportScreen, Work


class CompareScreen(ReportScreen):
    def __init__(self, read: Read, before: str, after: str) -> None:
        title = f"{short_id(before)} → {short_id(after)}"
        super().__init__("Compare", [Report(title, partial(_compare, read, before, after))])


def _compare(read: Read, before: str, after: str) -> Work:
    old = read(before)
    yield 0.25
    new = read(after)
    yield 0.5
    return partial(diff_lines, diff(old, new))
