"""Whether a run lost lines: to a full disk, to a rotation, or to damage."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from msgspec import Raw

from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import FIELDS, Record, Span

NO_START = "(start not in this log)"
"""The name of a span of which only later events were found."""


class Gaps:
    """Keeps `incomplete` on the root of one run. It goes again if the missing lines turn up."""

    def __init__(self, values: Values) -> None:
        self.losses: list[Record] = []
        """The `loss` events that the lines read so far do not make up for."""
        self._values = values
        self._marked: Span | None = None

    def mark(self, run: Run) -> bool:
        """Call it when no earlier line is still to come. Returns whether the run changed."""
        root = run.root if run.tops and self._lacks_lines(run) else None
        before, self._marked = self._marked, root
        if before is not None:
            before.incomplete = None
        if root is not None:
            root.incomplete = True
        return root is not before

    def _lacks_lines(self, run: Run) -> bool:
        spans = run.by_id.values()
        if self.losses:
            ends = sorted([span.end for span in spans if span.end is not None])
            self.losses = [loss for loss in self.losses if _is_real(loss, ends)]
        return (
            bool(self.losses)
            or any(map(_lacks_a_start, run.tops.values()))
            or self._values.lacks_any(_payloads_that_share(spans))
        )


def _is_real(loss: Record, ends: list[int]) -> bool:
    return bool(loss.unwritten) or bisect_right(ends, loss.time or 0) < (loss.ended or 0)


def _lacks_a_start(top: Span) -> bool:
    """Its own or its parent's. That of a one-line span may well be in another service's log."""
    return top.values is not Values.NONE and (top.name == NO_START or top.parent is not None)


def _payloads_that_share(spans: Iterable[Span]) -> Iterator[Raw]:
    for span in spans:
        if span.values is not Values.NONE:
            yield from (getattr(span, field.attribute) for field in FIELDS if field.is_payload)
