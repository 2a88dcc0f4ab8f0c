"""Two runs compared, step by step."""

from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.intervals import own_time, run_time
from tracetui.spans.diff.align import Pair, align
from tracetui.spans.diff.changes import Change, Changes
from tracetui.spans.display.tree_rows import outline
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Kind, Span
from tracetui.spans.model.usage import Usage

__all__ = ["Change", "Diff", "Side", "StepDiff", "diff"]

How = Literal["changed", "added", "removed", "slower", "faster"]

LEAST_SLOWDOWN = 200_000
"""Microseconds. A step that did the same differs if its own time moved by this, and twofold."""
_Place = tuple[str | None, str | None, int]
_CALLS = ("model", "tool", "retriever")
_OUTCOME = ("status", "error", "next", "finish")
_PASSED_UP = ("status", "error")
_outcome = attrgetter(*_OUTCOME)


class Side(Struct, frozen=True, gc=False):
    """A step, or the whole run, as one of the two runs had it."""

    trace: str
    span: str
    duration: int
    usage: Usage | None


class StepDiff(Struct, frozen=True):
    change: How
    kind: Kind
    name: str
    model: str | None
    within: str | None
    """The node that ran the subgraph that it is in. Agents' own nodes all have the same names."""
    node: str | None
    """The node that it ran in, or that it is."""
    visit: int
    """Which visit to that node this is within its graph, from 1, as in the tree."""
    before: Side | None
    after: Side | None
    changes: list[Change] = []


class Diff(Struct, frozen=True):
    before: Side
    after: Side
    steps: list[StepDiff]
    """In the order in which the differences arose, so the runs part ways at the first. Steps
    that only took another time come last."""
    aligned: int
    """How many spans have a partner in the other run."""


def diff(before: Run, after: Run) -> Diff:
    """Ids and timestamps aside. A difference that steps only hand on shows where it arose."""
    return _Walk(before, after).diff()


class _Walk:
    def __init__(self, before: Run, after: Run) -> None:
        self._runs = before, after
        self._usage = usage_by_span(before), usage_by_span(after)
        self._places = _places(before), _places(after)
        self._changes = Changes(before, after)
        self._steps: dict[Pair, StepDiff] = {}
        self._retimed: list[StepDiff] = []

    def diff(self) -> Diff:
        before, after = self._runs
        tops: list[Pair] = [(before.root, after.root)]
        if len(before.tops) > 1 or len(after.tops) > 1:
            tops = align(before.roots, after.roots, self._changes.sides)
        # Each pair is taken twice: to enter it, and then, with the moment of that, to leave it.
        pending: list[tuple[Pair, int | None]] = [(pair, None) for pair in reversed(tops)]
        aligned = 0
        while pending:
            (old, new), entered = pending.pop()
            if old is None or new is None:
                self._alone(old, new)
            elif entered is not None:
                self._leave(old, new, entered)
            else:
                aligned += 1
                pending.append(((old, new), self._changes.moment))
                self._note(old, new, list(self._given(old, new)))
                if old.children or new.children:
                    pairs = align(old.children, new.children, self._changes.sides)
                    self._note(old, new, _reordered(pairs))
                    pending += [(pair, None) for pair in reversed(pairs)]
        sides = [Side(run.trace, run.root.id, run_time(run), run.usage) for run in self._runs]
        return Diff(sides[0], sides[1], [*self._steps.values(), *self._retimed], aligned)

    def _given(self, old: Span, new: Span) -> Iterator[Change]:
        if old.model != new.model:
            yield Change("model", old.model, new.model)
        between = self._changes.between
        one, other = self._changes.sides
        if old.raw_input and new.raw_input and one.input(old) != other.input(new):
            # A call's own arguments always matter. State and history are mostly handed on.
            whole = old.kind in ("tool", "retriever", "function")
            yield from between("input", old.input, new.input, since=None if whole else 0)
        if old.raw_params or new.raw_params:
            yield from between("params", old.params or {}, new.params or {})
        if old.raw_tools and new.raw_tools:
            yield from between("tools", old.tools, new.tools)

    def _leave(self, old: Span, new: Span, entered: int) -> None:
        between = self._changes.between
        outcomes = zip(_OUTCOME, _outcome(old), _outcome(new), strict=True)
        changes = [
            Change(name, one, other)
            for name, one, other in outcomes
            if one != other
            and (name != "next" or old.status == new.status)  # one that did not end chose no route
            and between(name, one, other, since=entered if name in _PASSED_UP else None)
        ]
        sides = self._changes.sides
        if old.raw_output and new.raw_output and sides[0].output(old) != sides[1].output(new):
            whole = old.kind in (*_CALLS, "function", "router")
            changes += between("output", old.output, new.output, since=None if whole else entered)
        if old.raw_interrupt or new.raw_interrupt:
            changes += between("interrupt", old.interrupt, new.interrupt)
        if old.usage != new.usage and old.usage and new.usage and not self._steps:
            changes.append(Change("usage", old.usage.total, new.usage.total))
        self._note(old, new, changes)
        longest = max(old.duration or 0, new.duration or 0)
        if longest >= LEAST_SLOWDOWN and (old, new) not in self._steps:
            took = own_time(self._runs[0], old), own_time(self._runs[1], new)
            if max(took) >= max(2 * min(took), min(took) + LEAST_SLOWDOWN):
                change: How = "slower" if took[1] > took[0] else "faster"
                self._retimed.append(self._step(change, old, new))

    def _note(self, old: Span, new: Span, changes: list[Change]) -> None:
        if changes:
            if (old, new) not in self._steps:
                self._steps[old, new] = self._step("changed", old, new)
            self._steps[old, new].changes.extend(changes)

    def _alone(self, old: Span | None, new: Span | None) -> None:
        span = new or old
        assert span is not None
        self._changes.hand_on(span.output, is_new=span is new)
        self._steps[old, new] = self._step("added" if new else "removed", old, new)

    def _step(self, change: How, old: Span | None, new: Span | None) -> StepDiff:
        span = new or old
        assert span is not None
        place = self._places[span is new].get(span.id, (None, None, 1))
        sides = self._side(0, old), self._side(1, new)
        return StepDiff(change, span.kind, span.name, span.model, *place, *sides)

    def _side(self, which: int, span: Span | None) -> Side | None:
        if span is None:
            return None
        took = self._runs[which].end_of(span) - span.start
        return Side(span.trace, span.id, took, self._usage[which].get(span.id))


def _places(run: Run) -> dict[str | None, _Place]:
    """By span id: the node around its node, its node, and the number of that visit."""
    places: dict[str | None, _Place] = {}
    visits = outline(run).visits
    for span in run.spans:
        if span.kind == "node":
            outer = places[span.parent][1] if span.parent in places else None
            places[span.id] = outer, span.name, visits.get(span.id, 1)
        elif span.parent in places:
            places[span.id] = places[span.parent]
    return places


def _reordered(pairs: list[Pair]) -> list[Change]:
    """The first two nodes that ran one after the other in both runs, but in another order."""
    nodes = [(old, new) for old, new in pairs if old and new and old.kind == "node"]
    for (first, later), (second, earlier) in pairwise(nodes):
        if first.name != second.name and _follows(first, second) and _follows(earlier, later):
            return [Change("order", [first.name, second.name], [second.name, first.name])]
    return []


def _follows(one: Span, other: Span) -> bool:
    if one.step is not None and other.step is not None:
        return one.step < other.step
    return one.end is not None and one.end <= other.start
