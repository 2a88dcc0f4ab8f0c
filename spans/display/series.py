"""A series: calls in a row that went well and differ in nothing but their time, as polls do."""

from collections.abc import Container, Iterator, Sequence
from operator import attrgetter

from tracetui.spans.model.span import FIELDS, Span, Trait

SHORTEST_SERIES = 5

_KINDS = ("request", "function")
_JITTER = 500_000
"""Microseconds by which any two calls may differ. Slow ones may differ by half."""
_facts = attrgetter(
    *[each.attribute for each in FIELDS if not each.traits & (Trait.ID | Trait.TIME | Trait.NOTE)]
)


def series_among(siblings: Sequence[Span], apart: Container[str]) -> Iterator[Sequence[Span]]:
    """The spans whose ids are in `apart` are in none, nor are those above them."""
    first = 0
    for at in range(1, len(siblings) + 1):
        if at == len(siblings) or not _goes_on(siblings[first], siblings, at, apart):
            if at - first >= SHORTEST_SERIES:
                yield siblings[first:at]
            first = at


def times(series: Sequence[Span]) -> str:
    return f"{len(series):,} times"


def _goes_on(first: Span, siblings: Sequence[Span], at: int, apart: Container[str]) -> bool:
    span = siblings[at]
    if span.kind not in _KINDS or span.name != first.name or span.raw_input != first.raw_input:
        return False
    return span.start >= siblings[at - 1].last_heard and _are_alike(first, span, apart)


def _are_alike(first: Span, later: Span, apart: Container[str]) -> bool:
    pairs = [(first, later)]
    for one, other in pairs:
        is_plain = one.status == "ok" and one.kind in _KINDS and not one.logs
        if not is_plain or one.id in apart or other.id in apart or _facts(one) != _facts(other):
            return False
        if len(one.children) != len(other.children) or not _took_as_long(one, other):
            return False
        pairs += zip(one.children, other.children, strict=True)
    return True


def _took_as_long(one: Span, other: Span) -> bool:
    usual = one.duration or 0
    return abs((other.duration or 0) - usual) <= max(_JITTER, usual // 2)
