"""Stretches of time, as pairs of a start and an end in microseconds."""

from collections.abc import Iterable

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

Interval = tuple[int, int]


def own_intervals(run: Run, span: Span) -> list[Interval]:
    """The stretches of `span` in which none of its children ran."""
    reached, end = span.start, run.end_of(span)
    own = []
    for child in span.children:
        if reached >= end:
            break
        if child.start > reached:
            own.append((reached, min(child.start, end)))
        reached = max(reached, run.end_of(child))
    if reached < end:
        own.append((reached, end))
    return own


def own_time(run: Run, span: Span) -> int:
    return sum([end - start for start, end in own_intervals(run, span)])


def covered(intervals: Iterable[Interval]) -> int:
    """The time in which at least one of them lasts."""
    total, reached = 0, None
    for start, end in sorted(intervals):
        if reached is None or start >= reached:
            total, reached = total + end - start, end
        elif end > reached:
            total, reached = total + end - reached, end
    return total


def most_at_once(intervals: list[Interval]) -> int:
    ends = sorted([end for _, end in intervals])
    most = ended = 0
    for begun, start in enumerate(sorted([start for start, _ in intervals]), 1):
        while ended < len(ends) and ends[ended] <= start:
            ended += 1
        most = max(most, begun - ended)
    return most


def run_time(run: Run) -> int:
    """From the run's start to its end, or as far as it has come."""
    roots = run.tops.values()
    return max(map(run.end_of, roots)) - min([root.start for root in roots])
