"""Where errors began. One exception marks each span that it passes through."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tracetui.spans.analysis.related_spans import latest_under
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import CALL_KINDS, Span

_AT_ONCE = 50_000
"""Microseconds between two ends that one error can have caused."""


def error_origin(run: Run, span: Span) -> Span:
    """Where the error of `span` began, at or under it. As quick in a run of any size."""
    while source := _source(run, span, _failed_under(span)):
        span = source
    return span


def error_origins(run: Run, among: Sequence[Span] | None = None) -> dict[Span, Span]:
    """Each span where an error began, in tree order, with the outermost that failed with it.

    With `among`, which has parents first, no other span is looked at.
    """
    spans = run.spans if among is None else among
    failed = [span for span in spans if span.status == "error"]
    if not failed:
        return {}
    below = _nearest_failures(spans)
    origins = {}
    outermost: dict[Span, Span] = {}
    for span in failed:
        outermost.setdefault(span, span)
        if source := _source(run, span, below[span]):
            outermost[source] = outermost[span]
        else:
            origins[span] = outermost[span]
    for span in _handed_over(run, failed):
        origins.pop(span, None)
    return origins


def _failed_under(span: Span) -> list[Span]:
    """The nearest failed spans among the latest under `span`, in tree order."""
    under = latest_under(span, stop_at=lambda each: each.status == "error")
    return [each for each in under if each.status == "error"][::-1]


def _nearest_failures(spans: Sequence[Span]) -> dict[Span | None, list[Span]]:
    """For each failed span, the nearest failed spans under it, in tree order."""
    below: dict[Span | None, list[Span]] = defaultdict(list)
    failed_at_or_above: dict[str | None, Span | None] = {}
    for span in spans:
        nearest = failed_at_or_above.get(span.parent)
        if span.status == "error":
            below[nearest].append(span)
            nearest = span
        failed_at_or_above[span.id] = nearest
    return below


def _source(run: Run, outer: Span, failed: Iterable[Span]) -> Span | None:
    """The last of the `failed` spans under `outer` that can have raised its error."""
    possible = [inner for inner in failed if _passed_on(run, inner, outer)]
    return max(possible, key=run.end_of, default=None)


def _passed_on(run: Run, inner: Span, outer: Span) -> bool:
    if inner.kind == "request":  # a reply raises nothing, whatever its status
        return bool(inner.error and not inner.http_status) and _is_quoted(inner, outer)
    if inner.error and outer.error:
        if _is_quoted(inner, outer):
            return True
        if outer.traceback and not _may_have_raised_in_its_sdk(run, inner, outer):
            return False
    # Other tracers word one error anew at each level, or not at all. It ends both spans at once.
    took = run.end_of(outer) - outer.start
    return run.end_of(outer) - run.end_of(inner) <= max(_AT_ONCE, took // 20)


def _may_have_raised_in_its_sdk(run: Run, inner: Span, outer: Span) -> bool:
    """A call that was seen over HTTP has no traceback, and its SDK words the error anew."""
    if inner.kind not in CALL_KINDS or inner.traceback or (caller := run.parent(inner)) is None:
        return False
    return caller.children[-1] is inner or str(inner.http_status) in (outer.error or "")


def _is_quoted(inner: Span, outer: Span) -> bool:
    first_line = (inner.error or "").partition("\n")[0]
    message = first_line.partition(": ")[2]
    return (message if len(message) > 8 else first_line) in (outer.error or "")


def _handed_over(run: Run, failed: list[Span]) -> Iterable[Span]:
    """Those that got their error from a sibling, through a stream or an awaited task."""
    raised: dict[str | None, list[int]] = defaultdict(list)
    for span in sorted(failed, key=run.end_of):
        if span.traceback:
            raised[span.error].append(run.end_of(span))
    for span in failed:
        times = [] if span.traceback else raised[span.error]
        first = bisect_left(times, span.start + 1)
        if first < len(times) and times[first] <= run.end_of(span):
            yield span
