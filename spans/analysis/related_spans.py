"""Spans that bear on a given one, found in a bounded walk, so as quickly in a run of any size."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice

from tracetui.spans.genai.conversation import Call
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span

LONG_SILENCE = 10_000_000
"""Microseconds without a line, after which a running step may be hanging."""

_REACH = 150


def earlier_calls(run: Run, model: Span) -> Iterator[Span]:
    """The model calls that had ended when `model` began, the nearest first."""
    for span in islice(_outwards(run, model, -1), _REACH):
        if span.kind == "model" and span.end is not None and span.end <= model.start:
            yield span


def tools_for(run: Run, model: Span, calls: Sequence[Call]) -> list[Span | None]:
    """The span that ran each of a model's calls: by the call's id, or else by the tool's name."""
    tools = []
    for span in islice(_outwards(run, model, 1), _REACH if calls else 0):
        if span.kind == "tool":
            tools.append(span)
        elif span.kind == "model" and all(run.end_of(tool) <= span.start for tool in tools):
            break  # the next turn, whose calls may have the same ids
    found: list[Span | None] = []
    for call in calls:
        named = (tool for tool in tools if tool.name == call.name and tool not in found)
        found.append(next((tool for tool in named if tool.call_id in (call.id, None)), None))
    return found


def asker(span: Span) -> Span | None:
    """The span, at or under a paused one, that holds the question."""
    return next((each for each in _latest_under(span) if each.raw_interrupt), None)


def error_origin(span: Span) -> Span:
    """The deepest span under `span` that failed with the same error."""
    while True:
        last = islice(reversed(span.children), _REACH)
        inner = next((child for child in last if child.error == span.error), None)
        if inner is None:
            return span
        span = inner


def last_heard(span: Span) -> int:
    """The time of the latest line from an open span, or from the latest spans under it."""
    below = _latest_under(span)
    return max(each.end or (each.tokens[-1][0] if each.tokens else each.start) for each in below)


def place_among(siblings: Sequence[Span], span: Span) -> int:
    """The index of `span` in a list that is ordered by start."""
    first = bisect_left(siblings, span.start, key=lambda each: each.start)
    return next((i for i in range(first, len(siblings)) if siblings[i] is span), first)


def _latest_under(span: Span) -> Iterator[Span]:
    return islice(_downwards([span], range(1), -1), _REACH)


def _outwards(run: Run, span: Span, step: int) -> Iterator[Span]:
    """Siblings on one side with all under them, then the parent and its siblings, and so on."""
    while (parent := run.parent(span)) is not None:
        siblings = parent.children
        stop = len(siblings) if step > 0 else -1
        yield from _downwards(siblings, range(place_among(siblings, span) + step, stop, step), step)
        if parent.kind != "model":
            yield parent
        span = parent


def _downwards(spans: Sequence[Span], indexes: range, step: int) -> Iterator[Span]:
    pending: list[Iterator[Span]] = [map(spans.__getitem__, indexes)]
    while pending:
        if (span := next(pending[-1], None)) is None:
            pending.pop()
        else:
            yield span
            pending.append(iter(span.children) if step > 0 else reversed(span.children))
