"""Where the time went: in one run, in those listed, and in those against the rest."""

from collections.abc import Generator
from functools import partial

from tracetui.spans.display import units
from tracetui.spans.display.labels import ReportLine
from tracetui.spans.stats import Stats, measure
from tracetui.spans.stats.compare import compare
from tracetui.spans.stats.report import comparison_lines, stats_lines
from tracetui.tui.screens.reports.base import Read, Report, ReportScreen, Work

_MOST_STEPS = 2_000


class StatsScreen(ReportScreen):
    def __init__(self, read: Read, trace: str, listed: list[str], every: list[str]) -> None:
        """`listed` are the runs that pass the run list's filter, and `every` all in the log."""
        reports = [Report("this run", partial(_stats, read, [trace]))]
        if len(listed) > 1:
            reports.append(Report(units.plural(len(listed), "run"), partial(_stats, read, listed)))
        if 0 < len(listed) < len(every):
            reports.append(Report("against the rest", partial(_against, read, listed, every)))
        super().__init__("Stats", reports)


def _stats(read: Read, traces: list[str]) -> Work:
    stats = yield from _gather(read, traces, 0, len(traces))
    return partial(stats_lines, stats, most_steps=_MOST_STEPS)


def _against(read: Read, listed: list[str], every: list[str]) -> Work:
    taken = set(listed)
    after = yield from _gather(read, listed, 0, len(every))
    rest = [trace for trace in every if trace not in taken]
    before = yield from _gather(read, rest, len(listed), len(every))
    lines = comparison_lines(compare(before, after))
    note = ReportLine("Before: the runs that the filter hides. After: those that it lists.", "dim")
    return lambda _width: [lines[0], note, *lines[1:]]


def _gather(read: Read, traces: list[str], done: int, whole: int) -> Generator[float, None, Stats]:
    stats = Stats()
    for number, trace in enumerate(traces, done):
        yield number / whole
        stats.add(measure(read(trace)))
    return stats
