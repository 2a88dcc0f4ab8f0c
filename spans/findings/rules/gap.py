"""`gap`: much of a run spent outside every step."""

from bisect import bisect_left
from collections.abc import Iterator

from tracetui.spans.analysis.context import LONG_RUN, RunContext
from tracetui.spans.analysis.intervals import Interval, covered, own_intervals
from tracetui.spans.display import units
from tracetui.spans.display.labels import label
from tracetui.spans.findings.finding import Finding, found
from tracetui.spans.model.span import Span

SHORTEST = 5_000
"""Microseconds. A shorter pause is the framework's ordinary work between steps."""
LEAST_SHARE = 0.25


def find(context: RunContext) -> Iterator[Finding]:
    whole = context.duration(context.run.root)
    enough = max(LONG_RUN, LEAST_SHARE * whole)
    for graph in context.kinds["graph"]:
        if graph.children and context.duration(graph) >= enough:
            gaps = _gaps(context, graph)
            if covered(gaps) >= enough:
                yield _finding(context, graph, gaps, whole)


def _gaps(context: RunContext, graph: Span) -> list[Interval]:
    # The wait before a retry is on purpose, and `retry` reports it.
    retries = {child.start for child in graph.children if (child.attempt or 1) > 1}
    own = own_intervals(context.run, graph)
    return [(start, end) for start, end in own if end - start >= SHORTEST and end not in retries]


def _finding(context: RunContext, graph: Span, gaps: list[Interval], whole: int) -> Finding:
    total, longest = covered(gaps), max(gaps, key=lambda gap: gap[1] - gap[0])
    where, around = _place(context, graph, longest)
    if len(gaps) > 1:
        took = units.duration(longest[1] - longest[0])
        where = f"in {len(gaps):,} pauses, the longest ({took}) {where}"
    cause = "in code that is not traced"
    if any(child.kind == "node" for child in graph.children):
        cause = "as with a slow checkpointer or a slow reader of the stream"
    share = f"{units.duration(total)} of {units.duration(max(whole, total))}"
    return found(graph, "note", f"{share} passed outside every step, {where}, {cause}.", *around)


def _place(context: RunContext, graph: Span, gap: Interval) -> tuple[str, list[Span]]:
    steps = graph.children
    split = bisect_left(steps, gap[1], key=lambda step: step.start)
    before = max(steps[:split], key=context.run.end_of, default=None)
    if before is None:
        return f"before {label(steps[0])}", [steps[0]]
    if split == len(steps):
        return f"after {label(before)}", [before]
    return f"between {label(before)} and {label(steps[split])}", [before, steps[split]]
