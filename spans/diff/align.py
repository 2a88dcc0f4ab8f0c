"""Which child of one span answers to which child of another, in about linear time.

An edit script over names cannot tell one round of a loop from the next, and is quadratic on a
long one. Here steps are paired by what they were given, then by what they returned, then by place.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from itertools import filterfalse

from tracetui.spans.diff.digests import Payloads
from tracetui.spans.model.span import Span

Pair = tuple[Span | None, Span | None]


def align(old: Sequence[Span], new: Sequence[Span], sides: tuple[Payloads, Payloads]) -> list[Pair]:
    """In the order of `old`, with what only `new` has after the step that it followed."""
    olds, news = list(map(_step, old)), list(map(_step, new))
    if olds == news and len(set(olds)) == len(olds):
        return list(zip(old, new, strict=True))
    partner = _partners(old, new, sides)
    added: dict[Span | None, list[Pair]] = {}
    for span, before in _followed(new, partner).items():
        added.setdefault(before and partner[before], []).append((None, span))
    pairs: list[Pair] = []
    pending = added.get(None, [])
    for span in old:
        if span in partner:
            pairs += pending
            pending = added.get(span, [])
        pairs.append((span, partner.get(span)))
    return pairs + pending


def _partners(
    old: Sequence[Span], new: Sequence[Span], sides: tuple[Payloads, Payloads]
) -> dict[Span, Span]:
    """For each span of either side that has one."""
    partner: dict[Span, Span] = {}

    def pair_by(key: Callable[[Span, Payloads], Hashable | None]) -> None:
        """The first with the first, and so on, among those that are still alone."""
        if len(partner) == 2 * min(len(old), len(new)):
            return
        waiting: dict[Hashable, deque[Span]] = {}
        for span in filterfalse(partner.__contains__, new):
            if (its := key(span, sides[1])) is not None:
                waiting.setdefault((_step(span), its), deque()).append(span)
        for span in filterfalse(partner.__contains__, old):
            if queue := waiting.get((_step(span), key(span, sides[0]))):
                partner[span] = queue.popleft()
                partner[partner[span]] = span

    counts = Counter(map(_step, old)) | Counter(map(_step, new))
    pair_by(lambda span, _: counts[_step(span)] == 1 or None)
    pair_by(lambda span, payloads: (span.status, payloads.input(span)))
    pair_by(lambda span, payloads: payloads.input(span))
    pair_by(lambda span, payloads: payloads.output(span) if span.raw_output else None)
    # Between the same two neighbours; else, as in a fan-out, anywhere in the same superstep.
    after = _followed(old, partner)
    after |= {span: before and partner[before] for span, before in _followed(new, partner).items()}
    pair_by(lambda span, _: (after[span],))
    pair_by(lambda span, _: (span.step,))
    return partner


def _step(span: Span) -> tuple[str, str]:
    # A change of model changes its span's name too, and is still the same step.
    return span.kind, "" if span.kind in ("model", "graph") else span.name


def _followed(spans: Sequence[Span], partner: dict[Span, Span]) -> dict[Span, Span | None]:
    """For each span with no partner, the nearest one before it that has."""
    before, found = None, {}
    for span in spans:
        if span in partner:
            before = span
        else:
            found[span] = before
    return found
