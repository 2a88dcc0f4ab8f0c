"""The critical path: the spans that a run waited for. Speeding up any other gains nothing."""

from collections.abc import Sequence

from tracetui.spans.analysis.intervals import callees
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

# Clocks of other tracers are coarse, so steps that follow each other may overlap a little.
_SLACK = 0.02


def critical_path(run: Run) -> dict[Span, int]:
    """Each span with the time that the run waited for it alone, callers first, in order of time.

    Under each span are its last callee, and what led to that.
    """
    path, pending = {}, _waited_for(run, run.roots)
    while pending:
        span = pending.pop()
        own = run.end_of(span) - span.start
        for callee in _waited_for(run, callees(run, span)):
            own -= run.end_of(callee) - callee.start
            pending.append(callee)
        path[span] = max(0, own)
    return path


def _waited_for(run: Run, siblings: Sequence[Span]) -> list[Span]:
    """The latest first."""
    if len(siblings) < 2:
        return list(siblings)
    chain: list[Span] = []
    reached = length = 0
    for span in sorted(siblings, key=lambda span: (run.end_of(span), span.start), reverse=True):
        end = run.end_of(span)
        if not chain or end - reached <= _SLACK * min(length, end - span.start):
            chain.append(span)
            reached, length = span.start, end - span.start
    return chain
