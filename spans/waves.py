"""Sibling steps grouped into waves: those of one wave ran side by side."""

from collections.abc import Iterable

from tracetui.spans.run import Run
from tracetui.spans.span import Span


def waves(run: Run, siblings: Iterable[Span]) -> list[list[Span]]:
    """By the graph's superstep where the log has it, and else by overlap in time."""
    grouped: list[list[Span]] = []
    step: int | None = None
    middle = 0
    for span in siblings:
        if span.step is None or step is None:
            joins = span.start < middle or (span.attempt or 1) > 1
        else:
            joins = span.step == step
        if joins and grouped:
            grouped[-1].append(span)
        else:
            grouped.append([span])
        # Coarse clocks make steps that follow each other overlap, but only at their very ends.
        step, middle = (
            span.step,
            max(middle, span.start + (run.end_of(span) - span.start) * 9 // 10),
        )
    return grouped
