"""Steps that failed and were tried again."""

from collections import defaultdict
from collections.abc import Iterator

from tracetui.spans.analysis.span_index import SpanIndex
from tracetui.spans.model.span import Span

Attempts = list[Span]
"""The attempts at one step, in order."""

_STOPPED = ("error", "cancelled")
_MOST_CANDIDATES = 8


def retried_steps(index: SpanIndex) -> list[Attempts]:
    names: dict[Span | None, set[str]] = defaultdict(set)
    for span in index.run.spans:
        if span.status in _STOPPED:
            names[index.run.parent(span)].add(span.name)
    retried: list[Attempts] = []
    for parent in filter(None, names):
        suspects = [span for span in parent.children if span.name in names[parent]]
        retried += _retried_among(index, suspects)
    return retried


def _retried_among(index: SpanIndex, siblings: list[Span]) -> Iterator[Attempts]:
    waiting: dict[object, list[Attempts]] = defaultdict(list)
    for span in siblings:
        numbered = _numbers_its_attempts(span)
        is_first = numbered and span.attempt in (None, 0, 1)
        if is_first and span.status not in _STOPPED:
            continue
        step = (span.kind, span.name, span.model, span.step)
        queues = [waiting[step, index.fingerprinter.digest(span.input)]]
        if numbered:
            queues.append(waiting[step])
        attempts = [] if is_first else _take_earlier_attempts(index, queues, span)
        attempts.append(span)
        if len(attempts) == 2:
            yield attempts  # which later attempts still join
        if span.status in (_STOPPED if numbered else ("error",)):
            for queue in queues:
                queue.append(attempts)


def _numbers_its_attempts(span: Span) -> bool:
    """A node may have changed its input before it failed, and a request has none to go by."""
    is_of_a_graph = span.kind == "node" and (span.step, span.attempt) != (None, None)
    return is_of_a_graph or span.kind == "request"


def _take_earlier_attempts(index: SpanIndex, queues: list[list[Attempts]], span: Span) -> Attempts:
    """The earliest attempts that `span` can be the next of; a new list if there are none."""
    for queue in queues:
        for attempts in queue[:_MOST_CANDIDATES]:
            last = attempts[-1]
            is_next = span.attempt in (None, len(attempts) + 1, (last.attempt or 1) + 1)
            if last.status not in _STOPPED:
                queue.remove(attempts)
            elif index.run.end_of(last) <= span.start and is_next:
                queue.remove(attempts)
                return attempts
    return []
