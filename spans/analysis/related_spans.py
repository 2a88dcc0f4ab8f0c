"""Walks of the span tree. Those from one span are bounded, so as quick in a run of any size."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

LONG_SILENCE = 10_000_000
"""Microseconds without a line, after which a running step may be hanging."""

_REACH = 150


def earlier_calls(run: Run, model: Span) -> Iterator[Span]:
    """The model calls that had ended when `model` began, the nearest first."""
    for span in spans_before(run, model):
        if span.kind == "model" and span.end is not None and span.end <= model.start:
            yield span


def asker(span: Span) -> Span | None:
    """The span, at or under a paused one, that holds the question."""
    return next((each for each in (span, *latest_under(span)) if each.raw_interrupt), None)


def last_heard(span: Span) -> int:
    """The time of the latest line from an open span, or from the latest spans under it."""
    return max(each.last_heard for each in (span, *latest_under(span)))


def innermost(run: Run, accepts: Callable[[Span], bool]) -> list[Span]:
    """The spans that it accepts and that have no such span under them. It walks the whole run."""
    holders: set[str | None] = set()
    spans = []
    for span in reversed(run.spans):
        if span.id in holders:
            holders.add(span.parent)
        elif accepts(span):
            holders.add(span.parent)
            spans.append(span)
    return spans[::-1]


def place_among(siblings: Sequence[Span], span: Span) -> int:
    """The index of `span` in a list that is ordered by start."""
    first = bisect_left(siblings, span.start, key=lambda each: each.start)
    return next((i for i in range(first, len(siblings)) if siblings[i] is span), first)


def latest_under(span: Span, stop_at: Callable[[Span], bool] | None = None) -> Iterator[Span]:
    """Its descendants, the latest first, but for those under a span that `stop_at` accepts."""
    return islice(_downwards(reversed(span.children), reversed, stop_at), _REACH)


def spans_before(run: Run, span: Span) -> Iterator[Span]:
    """Earlier siblings and all under them, then the parent and its earlier siblings, and so on."""
    return islice(_outwards(run, span, -1), _REACH)


def spans_after(run: Run, span: Span, extra: int = 0) -> Iterator[Span]:
    """As `spans_before`, the other way. It begins under `span`, and goes `extra` spans further."""
    under = _downwards(iter(span.children), iter)
    return islice(chain(under, _outwards(run, span, 1)), _REACH + extra)


def _outwards(run: Run, span: Span, step: int) -> Iterator[Span]:
    while (parent := run.parent(span)) is not None:
        siblings = parent.children
        places = range(place_among(siblings, span) + step, len(siblings) if step > 0 else -1, step)
        yield from _downwards(map(siblings.__getitem__, places), iter if step > 0 else reversed)
        if parent.kind != "model":
            yield parent
        span = parent


def _downwards(
    spans: Iterator[Span],
    order: Callable[[Sequence[Span]], Iterator[Span]],
    stop_at: Callable[[Span], bool] | None = None,
) -> Iterator[Span]:
    pending = [spans]
    while pending:
        if (span := next(pending[-1], None)) is None:
            pending.pop()
            continue
        yield span
        if not (stop_at and stop_at(span)):
            pending.append(order(span.children))
