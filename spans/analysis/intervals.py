"""Stretches of time, as pairs of a start and an end in microseconds."""

from collections.abc import Iterable, Sequence

from tracetui.spans.analysis.related_spans import place_among
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

Interval = tuple[int, int]

_REACH = 64
_RETURN_TIME = 20_000
"""Microseconds that a caller may take to return after its callee; or a tenth of its own time."""


def callees(run: Run, span: Span) -> Sequence[Span]:
    """The spans that `span` waited for, by start: its children, or the siblings that it called.

    Code that passes on its node's config, as `create_react_agent` does, has its calls logged
    beside it. They lie within its time, and it ends just after them.
    """
    if span.children or span.kind not in ("chain", "tool"):
        return span.children
    node = run.parent(span)
    if node is None or node.kind != "node" or node.children[-1] is span:
        return ()
    after, end = place_among(node.children, span) + 1, run.end_of(span)
    later = [each for each in node.children[after : after + _REACH] if _may_call(span, each)]
    within = later if span.end is None else [each for each in later if run.end_of(each) <= end]
    last_end = max(map(run.end_of, within), default=end)
    return within if end - last_end <= max(_RETURN_TIME, (end - span.start) // 10) else ()


def _may_call(span: Span, sibling: Span) -> bool:
    """Tools, and the items of a batch, do run side by side."""
    return sibling.kind in ("chain", "graph", "model") and sibling.name != span.name


def own_intervals(run: Run, span: Span) -> list[Interval]:
    """The stretches of `span` in which none of its callees ran."""
    reached, end = span.start, run.end_of(span)
    own = []
    for child in callees(run, span):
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
