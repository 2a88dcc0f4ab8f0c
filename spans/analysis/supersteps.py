"""Sibling steps grouped into waves: those of one wave ran side by side."""

from collections.abc import Iterable

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span


def superstep(run: Run, node: Span) -> int | None:
    """None for a `@task`: it has the superstep of the node that calls it, whenever that does."""
    above = run.parent(node)
    return None if above is not None and above.kind == "node" else node.step


def waves(run: Run, siblings: Iterable[Span]) -> list[list[Span]]:
    """By the graph's superstep where the log has it, and else by overlap in time."""
    grouped: list[list[Span]] = []
    step: int | None = None
    nearly_over = 0
    for span in siblings:
        own = superstep(run, span)
        if own is None or step is None:
            joins = span.start < nearly_over or (span.attempt or 1) > 1
        else:
            joins = own == step
        if joins and grouped:
            grouped[-1].append(span)
        else:
            grouped.append([span])
        # Coarse clocks make steps that follow each other overlap, but only at their very ends.
        nearly_over = max(nearly_over, span.start + (run.end_of(span) - span.start) * 9 // 10)
        step = own
    return grouped
