"""Spans by kind, and how any two of them stand to each other in the tree and in time."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from tracetui.spans.analysis.fingerprint import Fingerprinter
from tracetui.spans.analysis.supersteps import superstep
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Kind, Span


class SpanIndex:
    """Over all of a run's spans or a few of them. Its cost follows their number, not the run's."""

    def __init__(self, run: Run, spans: Iterable[Span]) -> None:
        self.run = run
        self.kinds: dict[str, list[Span]] = defaultdict(list)
        """The spans of each kind, in the order given; an empty list for any other kind."""
        for span in spans:
            self.kinds[span.kind].append(span)
        self._enclosing: dict[tuple[Kind, ...], dict[str | None, Span | None]] = defaultdict(dict)

    def enclosing(self, span: Span, *kinds: Kind) -> Span | None:
        """The nearest ancestor of any of those kinds."""
        known = self._enclosing[kinds]  # by the id of the parent
        passed = []
        while span.parent not in known:
            parent = self.run.parent(span)
            if parent is None or parent.kind in kinds:
                known[span.parent] = parent
            else:
                passed.append(span.parent)
                span = parent
        nearest = known[span.parent]
        for parent_id in passed:
            known[parent_id] = nearest
        return nearest

    def wrapper(self, model: Span) -> Span | None:
        """The model span that repeats this one's call. A model that a tool calls has none."""
        above = self.enclosing(model, "model", "tool")
        return above if above and above.kind == "model" else None

    def side_by_side(self, one: Span, later: Span) -> bool:
        """Whether they overlap, or are in branches that the graph ran in the same superstep."""
        if one is later or later.start < self.run.end_of(one):
            return True
        first, second = self.enclosing(one, "node"), self.enclosing(later, "node")
        if first is None or second is None or first is second or (second.attempt or 1) > 1:
            return False
        step = superstep(self.run, first)
        return step is not None and (first.parent, step) == (second.parent, second.step)

    def duration(self, span: Span) -> int:
        """So far, if the span has no end."""
        return self.run.end_of(span) - span.start

    @cached_property
    def fingerprinter(self) -> Fingerprinter:
        return Fingerprinter()

    @cached_property
    def exact_fingerprinter(self) -> Fingerprinter:
        return Fingerprinter(exact=True)
