"""The diff of two runs."""

from functools import partial

from tracetui.spans.diff import diff
from tracetui.spans.diff.report import diff_lines
from tracetui.spans.model.ids import short_id
from tracetui.tui.screens.reports.base import Read, Report, ReportScreen, Work


class CompareScreen(ReportScreen):
    def __init__(
        self, read: Read, before: str, after: str, read_before: Read | None = None
    ) -> None:
        """`read_before` is for a first run that is in another log."""
        work = partial(_compare, read_before or read, before, read, after)
        super().__init__("Compare", [Report(f"{short_id(before)} → {short_id(after)}", work)])


def _compare(read_before: Read, before: str, read: Read, after: str) -> Work:
    old = read_before(before)
    yield 0.25
    new = read(after)
    yield 0.5
    return partial(diff_lines, diff(old, new))
