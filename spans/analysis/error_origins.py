"""Where errors began. One exception marks each span that it passes through."""

from bisect import bisect_left

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span


def error_origins(run: Run) -> list[Span]:
    """The failed spans that did not just pass an error on, in tree order. Reads no payload."""
    return [origin for origin, _ in trace_errors(run)]


def trace_errors(run: Run) -> list[tuple[Span, Span]]:
    """For each error, the span where it began and the outermost one that failed with it."""
    failed = [span for span in run.spans if span.status == "error"]
    if not failed:
        return []
    raised: dict[str | None, list[int]] = {}
    for span in failed:
        if span.traceback:
            raised.setdefault(span.error, []).append(run.end_of(span))
    for times in raised.values():
        times.sort()

    # For each failed span that passed an error on, the last one below it that can have raised it.
    sources: dict[Span, Span] = {}
    failed_above: dict[str | None, Span | None] = {}
    for span in run.spans:
        above = failed_above.get(span.parent)
        failed_above[span.id] = span if span.status == "error" else above
        if span.status == "error" and above is not None and _passed_on(run, span, above):
            sources[above] = max(span, sources.get(above, span), key=run.end_of)
    outermost: dict[Span, Span] = {}
    for span in failed:
        outermost.setdefault(span, span)
        if span in sources:
            outermost[sources[span]] = outermost[span]

    def was_handed(span: Span) -> bool:
        """A stream or an awaited task hands an exception to a sibling."""
        times = [] if span.traceback else raised.get(span.error, [])
        first = bisect_left(times, span.start + 1)
        return first < len(times) and times[first] <= run.end_of(span)

    return [(s, outermost[s]) for s in failed if s not in sources and not was_handed(s)]


def _passed_on(run: Run, inner: Span, outer: Span) -> bool:
    if inner.error and outer.error and _message(inner.error) in outer.error:
        return True
    if inner.error and outer.error and outer.traceback:
        return False
    # Other tracers word one error anew at each level, or not at all. It ends both spans at once.
    took = run.end_of(outer) - outer.start
    return run.end_of(outer) - run.end_of(inner) <= max(50_000, took // 20)


def _message(error: str) -> str:
    first_line = error.partition("\n")[0]
    message = first_line.partition(": ")[2]
    return message if len(message) > 8 else first_line
