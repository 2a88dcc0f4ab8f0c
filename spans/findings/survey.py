"""What several rules need to know of a run, worked out once and only if one of them asks."""

from functools import cached_property

from tracetui.spans.rollup import usage_by_span
from tracetui.spans.run import Run
from tracetui.spans.span import Span, Usage


class Survey:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.kinds: dict[str, list[Span]] = {}
        """The spans of each kind that the run has, in tree order."""
        self.statuses: set[str] = set()
        for span in run.spans:
            self.statuses.add(span.status)
            if span.kind in self.kinds:
                self.kinds[span.kind].append(span)
            else:
                self.kinds[span.kind] = [span]
        self._enclosing: dict[str, dict[str | None, Span]] = {}

    def enclosing(self, span: Span, kind: str) -> Span | None:
        """The nearest ancestor of that kind."""
        if kind not in self._enclosing:
            nearest: dict[str | None, Span] = {}
            for each in self.run.spans if kind in self.kinds else ():
                if each.kind == kind:
                    nearest[each.id] = each
                elif each.parent in nearest:
                    nearest[each.id] = nearest[each.parent]
            self._enclosing[kind] = nearest
        return self._enclosing[kind].get(span.parent)

    def took(self, span: Span) -> int:
        return self.run.end_of(span) - span.start

    def tokens(self, span: Span) -> int:
        """Those of `span` and all below it."""
        usage = self._usage.get(span.id)
        return usage.total if usage else 0

    @cached_property
    def _usage(self) -> dict[str, Usage]:
        return usage_by_span(self.run)
