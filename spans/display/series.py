"""A series: calls in a row that went well and differ in nothing but their time, as polls do."""

from collections.abc import Container, Iterator, Sequence
from operator import attrgetter

from tracetui.spans.model.run import Run
from tracetui.spans.model.span import FIELDS, Span, Trait

_SHORTEST = 5
_SPANS_A_STEP = 500
_KINDS = ("request", "function")
_JITTER = 500_000
"""Microseconds by which any two calls may differ. Slow ones may differ by half."""
_facts = attrgetter(
    *[each.attribute for each in FIELDS if not each.traits & (Trait.ID | Trait.TIME | Trait.NOTE)]
)


class Series:
    """Those of one run. None holds a span whose id is in `apart`, or a span above one."""

    def __init__(self, run: Run, apart: Container[str]) -> None:
        self.calls: dict[str, Sequence[Span]] = {}
        """By the id of its first call, all the calls of each series."""
        self.repeats: set[Span] = set()
        """The calls that are not the first of theirs."""
        self._run, self._apart = run, apart

    def find(self) -> Iterator[None]:
        """Pauses every so often, for a caller that also has keys to answer."""
        families = [span.children for span in self._run.by_id.values() if span.children]
        for number, siblings in enumerate(families, 1):
            if len(siblings) >= _SHORTEST:
                yield from self._find_among(siblings)
            if not number % _SPANS_A_STEP:
                yield

    def times(self, span: Span) -> str:
        """`43 times`; empty if `span` is not the first of a series."""
        return f"{len(self.calls[span.id]):,} times" if span.id in self.calls else ""

    def _find_among(self, siblings: Sequence[Span]) -> Iterator[None]:
        alike: list[Span] = []
        for number, span in enumerate(siblings, 1):
            if span.kind in _KINDS and alike and self._goes_on(alike, span):
                alike.append(span)
            else:
                alike = [span]
            if len(alike) >= _SHORTEST:
                self.calls[alike[0].id] = alike
                self.repeats.update(alike[1 - _SHORTEST :])
            if not number % _SPANS_A_STEP:
                yield

    def _goes_on(self, alike: list[Span], span: Span) -> bool:
        if span.name != alike[0].name or span.raw_input != alike[0].raw_input:
            return False
        return span.start >= alike[-1].last_heard and _are_alike(alike[0], span, self._apart)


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
