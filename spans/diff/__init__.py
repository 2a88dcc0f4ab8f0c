"""Two runs compared, step by step."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal

from msgspec import Raw, Struct

from tracetui.spans.analysis.cost import usage_by_span
from tracetui.spans.analysis.intervals import callees, covered, own_intervals
from tracetui.spans.diff.align import Pair, align
from tracetui.spans.diff.changes import Change, Changes
from tracetui.spans.diff.volatile_values import Noise
from tracetui.spans.display.tree_rows import outline
from tracetui.spans.model.run import Run
from tracetui.spans.model.shared_values import Values
from tracetui.spans.model.span import Kind, Span
from tracetui.spans.model.usage import Usage

__all__ = ["Change", "Diff", "Side", "StepDiff", "diff"]

How = Literal["changed", "added", "removed", "slower", "faster"]

LEAST_SLOWDOWN = 200_000
"""Microseconds. A step that did the same differs if its own time moved by this, and twofold."""
_EDITABLE = 16
"""How many of a prompt's first messages, and how many calls with edits in them, are followed."""
_Place = tuple[str | None, str | None, int]
_Partners = tuple[Span, Span]
# A call's own arguments and results always matter. State and history are mostly handed on.
_OWN_INPUT = ("tool", "retriever", "embedding", "function")
_OWN_OUTPUT = (*_OWN_INPUT, "model", "router")


class Side(Struct, frozen=True, gc=False):
    """A step, or the whole run, as one of the two runs had it."""

    trace: str
    span: str
    duration: int
    usage: Usage | None
    cut_short: bool
    """Whether it stopped with no end, which makes `duration` a lower bound."""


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
    also_in: list[str] = []
    """The later model calls of the second run whose prompts have an edit that arose in this one."""


class Diff(Struct, frozen=True):
    before: Side
    after: Side
    steps: list[StepDiff]
    """In the order in which the differences arose, so the runs part ways at the first. Steps
    that only took another time come last."""
    aligned: int
    """How many spans have a partner in the other run."""
    noise: tuple[Noise, Noise]
    """What is no difference, within the texts of each run."""


def diff(before: Run, after: Run) -> Diff:
    """Ids and timestamps aside. A difference that steps only hand on shows where it arose."""
    return _Walk(before, after).diff()


class _Walk:
    def __init__(self, before: Run, after: Run) -> None:
        self._runs = before, after
        self._usage, self._places = cache(usage_by_span), cache(_places)  # for steps that differ
        self._changes = Changes(before, after)
        self._steps: dict[Pair, StepDiff] = {}
        self._retimed: list[StepDiff] = []
        self._aligned = 0
        self._edits: dict[_Partners, dict[int, tuple[int, int]]] = {}
        """For each model whose prompt was edited, the two digests of those messages, by place."""

    def diff(self) -> Diff:
        before, after = self._runs
        tops: list[Pair] = [(before.root, after.root)]
        if len(before.tops) > 1 or len(after.tops) > 1:
            tops = self._align(before.roots, after.roots)
        # Generators stand in for recursion, so that a run of any depth can be compared.
        levels = [self._siblings(tops, None)]
        while levels:
            if (children := next(levels[-1], None)) is None:
                levels.pop()
            else:
                levels.append(self._siblings(*children))
        old, new = (
            Side(run.trace, run.root.id, run.elapsed, run.usage, run.is_cut_short)
            for run in self._runs
        )
        steps = [*self._steps.values(), *self._retimed]
        return Diff(old, new, steps, self._aligned, self._changes.noise)

    def _align(self, old: Sequence[Span], new: Sequence[Span]) -> list[Pair]:
        """Plain HTTP requests are left out: they vary with retries, caches and telemetry."""
        old, new = ([span for span in side if span.kind != "request"] for side in (old, new))
        return align(old, new, self._changes.sides)

    def _siblings(
        self, pairs: list[Pair], parent: _Partners | None
    ) -> Iterator[tuple[list[Pair], _Partners]]:
        """Compare each pair in turn. Yields its children, to be compared before its results."""
        swapped = _swapped(pairs)
        entered: list[tuple[Span, Span, int]] = []
        for (old, new), following in pairwise([*pairs, (None, None)]):
            if swapped and old is swapped[0]:
                self._note_order(parent, swapped)
            if old is None or new is None:
                self._alone(old, new)
            else:
                self._aligned += 1
                entered.append((old, new, self._changes.moment))
                self._note(old, new, [*self._input(old, new), *self._settings(old, new)])
                if old.children or new.children:
                    yield self._align(old.children, new.children), (old, new)
            while entered and not self._has_called(entered[-1][:2], following):
                self._leave(*entered.pop())

    def _has_called(self, caller: _Partners, sibling: Pair) -> bool:
        """A step's calls may be logged beside it. They are the cause, and its result the effect."""
        sides = zip(self._runs, caller, sibling, strict=True)
        return any(not one.children and other in callees(run, one) for run, one, other in sides)

    def _note_order(self, parent: _Partners | None, swapped: tuple[Span, Span]) -> None:
        names = [span.name for span in swapped]
        if parent:
            self._note(*parent, [Change("order", names, names[::-1])])

    def _input(self, old: Span, new: Span) -> list[Change]:
        one, other = self._changes.sides
        if _is_settled(old, new, old.raw_input, new.raw_input) or one.input(old) == other.input(
            new
        ):
            return []
        since = None if old.kind in _OWN_INPUT else 0
        changes = self._changes.between("input", old.input, new.input, since=since)
        if old.kind == "model" and type(old.input) is type(new.input) is list:
            self._follow_edits(old, new, changes)
        return changes

    def _follow_edits(self, old: Span, new: Span, changes: list[Change]) -> None:
        """An edit of a prompt is listed once, with the later calls that it reaches too."""
        one, other = self._changes.sides
        messages = list(zip(old.input[:_EDITABLE], new.input, strict=False))

        def digests(at: int) -> tuple[int, int]:
            return one.digest(messages[at][0]), other.digest(messages[at][1])

        for origin, edits in self._edits.items():
            if any(at < len(messages) and digests(at) == pair for at, pair in edits.items()):
                self._steps[origin].also_in.append(new.id)
        paths = {change.path.partition(".")[0] for change in changes}
        edits = {at: digests(at) for at in range(len(messages)) if f"input[{at}]" in paths}
        if edits and len(self._edits) < _EDITABLE:
            self._edits[old, new] = edits

    def _settings(self, old: Span, new: Span) -> Iterator[Change]:
        if old.model != new.model:
            yield Change("model", old.model, new.model)
        if old.raw_params or new.raw_params:
            yield from self._changes.between("params", old.params or {}, new.params or {})
        if old.raw_tools and new.raw_tools:
            yield from self._changes.between("tools", old.tools, new.tools)

    def _leave(self, old: Span, new: Span, entered: int) -> None:
        """What was seen since the moment `entered` was passed up from below."""
        changes = [*self._outcome(old, new, entered), *self._output(old, new, entered)]
        if old.raw_interrupt or new.raw_interrupt:
            changes += self._changes.between("interrupt", old.interrupt, new.interrupt)
        if not self._steps and old.usage and new.usage and old.usage.total != new.usage.total:
            changes.append(Change("usage", old.usage.total, new.usage.total))
        self._note(old, new, changes)
        if (old, new) not in self._steps:
            self._compare_times(old, new)

    def _outcome(self, old: Span, new: Span, entered: int) -> Iterator[Change]:
        fields = {"status": entered, "error": entered, "next": None, "finish": None}
        if old.status != new.status:
            del fields["next"]  # one that did not end chose no route
        for name, since in fields.items():
            one, other = getattr(old, name), getattr(new, name)
            if one != other and self._changes.between(name, one, other, since=since):
                yield Change(name, one, other)

    def _output(self, old: Span, new: Span, entered: int) -> list[Change]:
        one, other = self._changes.sides
        if _is_settled(old, new, old.raw_output, new.raw_output) or one.output(old) == other.output(
            new
        ):
            return []
        since = None if old.kind in _OWN_OUTPUT else entered
        return self._changes.between("output", old.output, new.output, since=since)

    def _compare_times(self, old: Span, new: Span) -> None:
        if max(old.duration or 0, new.duration or 0) < LEAST_SLOWDOWN:
            return
        took = _time_with_requests(self._runs[0], old), _time_with_requests(self._runs[1], new)
        if max(took) >= max(2 * min(took), min(took) + LEAST_SLOWDOWN):
            self._retimed.append(self._step("slower" if took[1] > took[0] else "faster", old, new))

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
        place = self._places(self._runs[span is new]).get(span.id, (None, None, 1))
        sides = self._side(0, old), self._side(1, new)
        return StepDiff(change, span.kind, span.name, span.model, *place, *sides)

    def _side(self, which: int, span: Span | None) -> Side | None:
        if span is None:
            return None
        run = self._runs[which]
        took = run.end_of(span) - span.start
        return Side(span.trace, span.id, took, self._usage(run).get(span.id), span.is_cut_short)


def _is_settled(old: Span, new: Span, one: Raw, other: Raw) -> bool:
    """Whether two payloads need no decoding: one is absent, or both are the same plain text."""
    return not (one and other) or (old.values is new.values is Values.NONE and one == other)


def _time_with_requests(run: Run, span: Span) -> int:
    """Its own time, and that of its requests, which are no steps of a diff."""
    requests = [(each.start, run.end_of(each)) for each in span.children if each.kind == "request"]
    return covered(own_intervals(run, span) + requests)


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


def _swapped(pairs: list[Pair]) -> tuple[Span, Span] | None:
    """The first two nodes that ran one after the other in both runs, but in another order."""
    nodes = [(old, new) for old, new in pairs if old and new and old.kind == "node"]
    for (first, later), (second, earlier) in pairwise(nodes):
        if first.name != second.name and _follows(first, second) and _follows(earlier, later):
            return first, second
    return None


def _follows(one: Span, other: Span) -> bool:
    if one.step is not None and other.step is not None:
        return one.step < other.step
    return one.end is not None and one.end <= other.start
